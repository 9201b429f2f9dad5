#include "files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../example.h"

path path_in(const char *folder, const char *name) {
  path joined;
  if (snprintf(joined.text, sizeof joined.text, "%s/%s", folder, name) >= (int)sizeof joined.text)
    fail("%s: the path of %s is too long", folder, name);
  return joined;
}

bool exists(const char *file) {
  struct stat status;
  return !lstat(file, &status); /* so that a broken link is an error, and not an absent file */
}

static bool starts_with(mapping mapped, const char *text) {
  return mapped.size >= strlen(text) && !memcmp(mapped.bytes, text, strlen(text));
}

mapping map_file(const char *file) {
  struct stat status;
  const int descriptor = open(file, O_RDONLY);
  if (descriptor < 0 || fstat(descriptor, &status)) fail("%s: %s", file, strerror(errno));
  if (!S_ISREG(status.st_mode)) fail("%s is not a file", file);
  if (!status.st_size) fail("%s is empty", file);
  const size_t size = (size_t)status.st_size;
  const mapping mapped = {mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0), size};
  if (mapped.bytes == MAP_FAILED) fail("%s: %s", file, strerror(errno));
  close(descriptor);
  if (starts_with(mapped, "version https://git-lfs"))
    fail("%s is only Git LFS's pointer to the file; fetch it with `git lfs pull`", file);
  return mapped;
}

void unmap_file(mapping mapped) { munmap((void *)mapped.bytes, mapped.size); }

json parse_json(const char *file, const char *bytes, size_t size) {
  json_error_t error;
  json_t *root = json_loadb(bytes, size, JSON_DECODE_INT_AS_REAL, &error);
  if (!root && json_error_code(&error) == json_error_premature_end_of_input)
    fail("%s is truncated: its JSON stops on line %d", file, error.line);
  if (!root) fail("%s:%d: not valid JSON in UTF-8: %s", file, error.line, error.text);
  if (!json_is_object(root)) fail("%s must hold a JSON object", file);
  return (json){root, file, "the file"};
}

json read_json(const char *file) {
  const mapping mapped = map_file(file);
  const size_t mark = starts_with(mapped, "\xef\xbb\xbf") ? 3 : 0;
  const json root = parse_json(file, mapped.bytes + mark, mapped.size - mark);
  unmap_file(mapped);
  return root;
}

void reject(json field, const char *complaint) {
  char value[200] = "missing";
  if (field.value) {
    char *whole = json_dumps(field.value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    if (json_is_number(field.value))
      snprintf(value, sizeof value, "%.15g", json_number_value(field.value));
    else if (whole)
      snprintf(value, sizeof value, "%.150s%s", whole, strlen(whole) > 150 ? "..." : "");
    free(whole);
  }
  fail("%s: %s is %s, but %s", field.file, field.name, value, complaint);
}

static json part_of(json whole, json_t *value, const char *name) {
  return (json){json_is_null(value) ? NULL : value, whole.file, name};
}

json member(json object, const char *name) {
  if (object.value && !json_is_object(object.value)) reject(object, "must be an object");
  return part_of(object, json_object_get(object.value, name), name);
}

json element(json array, size_t index) {
  return part_of(array, json_array_get(array.value, index), array.name);
}

size_t length_of(json array) {
  if (array.value && !json_is_array(array.value)) reject(array, "must be a list");
  return json_array_size(array.value);
}

const char *text_of(json field) {
  if (!json_is_string(field.value)) reject(field, "must be a string");
  return json_string_value(field.value);
}

bool text_is(json field, const char *text) {
  return json_is_string(field.value) && !strcmp(text_of(field), text);
}

size_t whole_of(json field, size_t least, size_t most) {
  const double number = json_is_number(field.value) ? json_number_value(field.value) : -1;
  if (number < (double)least || number > (double)most || number != floor(number)) {
    char complaint[100];
    snprintf(complaint, sizeof complaint, "must be a whole number from %zu to %zu", least, most);
    reject(field, complaint);
  }
  return (size_t)number;
}

double positive_of(json field) {
  if (json_number_value(field.value) <= 0) reject(field, "must be a number above 0");
  return json_number_value(field.value);
}

bool flag_or(json field, bool if_absent) {
  if (field.value && !json_is_boolean(field.value)) reject(field, "must be true or false");
  return field.value ? json_is_true(field.value) : if_absent;
}

void require_off(json option) {
  if (option.value && !json_is_false(option.value) && !text_is(option, ""))
    reject(option, "that is not supported");
}
