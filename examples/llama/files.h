/* Reading a model's folder: mapped files, and JSON whose errors name the file and the field. Every
 * call ends the program at bad input. */
#ifndef FILES_H
#define FILES_H

#include <jansson.h>
#include <stdbool.h>

typedef struct path {
  char text[4096];
} path;

path path_in(const char *folder, const char *name);
bool exists(const char *file);

typedef struct mapping {
  const char *bytes;
  size_t size;
} mapping;

mapping map_file(const char *file);
void unmap_file(mapping mapped);

/* A value, and where it is from. `value` is NULL for one that is absent or null. */
typedef struct json {
  json_t *value;
  const char *file, *name;
} json;

/* These give an object, which the caller frees with json_decref. `file` must outlive it. */
json parse_json(const char *file, const char *bytes, size_t size);
json read_json(const char *file);

json member(json object, const char *name);
json element(json array, size_t index);
/* An absent array is empty. */
size_t length_of(json array);

const char *text_of(json field);
bool text_is(json field, const char *text);
size_t whole_of(json field, size_t least, size_t most);
double positive_of(json field);
bool flag_or(json field, bool if_absent);

/* Says "FILE: NAME is VALUE, but " and then the complaint. */
_Noreturn void reject(json field, const char *complaint);
/* Rejects an option unless it is absent, false or empty. */
void require_off(json option);

#endif
