/* The linker sends the program's calls of NAME to __wrap_NAME, and __real_NAME to the original. */
#include "heap.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct heap heap;

#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name
WRAP(malloc);
WRAP(calloc);
WRAP(realloc);
WRAP(strdup);
WRAP(aligned_alloc);
WRAP(posix_memalign);
WRAP(free);

static bool fails(void) {
  const size_t attempt = ++heap.attempts, at = heap.fail_at;
  return attempt == at || (heap.stays_full && at && attempt > at);
}

static void *counted(void *block) {
  heap.live += block != NULL;
  return block;
}

void *__wrap_malloc(size_t bytes) { return fails() ? NULL : counted(__real_malloc(bytes)); }

void *__wrap_calloc(size_t count, size_t size) {
  return fails() ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_realloc(void *old, size_t bytes) {
  if (fails()) return NULL;
  return old ? __real_realloc(old, bytes) : counted(__real_realloc(NULL, bytes));
}

char *__wrap_strdup(const char *text) { return fails() ? NULL : counted(__real_strdup(text)); }

void *__wrap_aligned_alloc(size_t alignment, size_t bytes) {
  return fails() ? NULL : counted(__real_aligned_alloc(alignment, bytes));
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t bytes) {
  const int error = fails() ? ENOMEM : __real_posix_memalign(block, alignment, bytes);
  heap.live += !error;
  return error;
}

void __wrap_free(void *block) {
  heap.live -= block != NULL;
  __real_free(block);
}
