/* Strings, lists and fatal errors. */
#include "cli/cli.h"

#include "core/bytes.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void die(int status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("ccuda: error: ", stderr);
  vfprintf(stderr, format, arguments);
  fputs("\n", stderr);
  va_end(arguments);
  exit(status);
}

/* Memory stays on a list, so that leak checkers see that it is meant to last. */
static void *lasting(size_t bytes) {
  static void **all;
  void **block = (void **)calloc(1, sizeof *block + bytes);
  if (!block) die(EXIT_FAILURE, "out of memory");
  *block = (void *)all;
  all = block;
  return (void *)(block + 1);
}

char *format(const char *format, ...) {
  va_list arguments, again;
  va_start(arguments, format);
  va_copy(again, arguments);
  const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
  char *text = lasting(size);
  vsnprintf(text, size, format, again);
  va_end(again);
  va_end(arguments);
  return text;
}

void add_word(word_list *list, const char *word) {
  const char **items = (const char **)lasting((list->count + 2) * sizeof *items);
  for (size_t i = 0; i < list->count; i++) items[i] = list->items[i];
  items[list->count++] = word;
  list->items = items;
}

void add_words(word_list *list, const word_list *more) {
  for (size_t i = 0; i < more->count; i++) add_word(list, more->items[i]);
}

bool ends_with(const char *string, const char *suffix) {
  return strlen(string) >= strlen(suffix) &&
         strcmp(string + strlen(string) - strlen(suffix), suffix) == 0;
}

const char *text_of(const char *path) {
  ccu_bytes file = {0};
  const char *text = ccu_bytes_add_file(&file, AT_FDCWD, path) ? format("%s", file.data) : "";
  ccu_bytes_free(&file);
  return text;
}
