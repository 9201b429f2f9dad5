/* Stacks and first frames for fibers. switch.S holds the other half. */
#include "system/system.h"

#include <stdint.h>
#include <sys/mman.h>

enum { GUARD_BYTES = 64 * 1024 }; /* a whole page at every page size */

void ccu_context_start(void);

void *ccu_stack_create(size_t bytes) {
  char *base = mmap(NULL, GUARD_BYTES + bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (base == MAP_FAILED) return NULL;
  if (mprotect(base, GUARD_BYTES, PROT_NONE) == 0) return base + GUARD_BYTES + bytes;
  munmap(base, GUARD_BYTES + bytes);
  return NULL;
}

void ccu_stack_destroy(void *top, size_t bytes) {
  munmap((char *)top - bytes - GUARD_BYTES, GUARD_BYTES + bytes);
}

/* Where ccu_context_switch finds each saved register, in words. */
#if defined(__x86_64__)
enum {
  FRAME_WORDS = 9,
  ARGUMENT_WORD = 2,
  ENTRY_WORD = 3,
  FRAME_POINTER_WORD = 5,
  RETURN_WORD = 6
};
#elif defined(__aarch64__)
enum {
  FRAME_WORDS = 20,
  ENTRY_WORD = 0,
  ARGUMENT_WORD = 1,
  FRAME_POINTER_WORD = 10,
  RETURN_WORD = 11
};
#else
#error "ccuda runs on x86-64 and AArch64"
#endif

void *ccu_context_prepare(void *top, void (*entry)(void *), void *argument) {
  uintptr_t *frame = (uintptr_t *)top - FRAME_WORDS;
  frame[ENTRY_WORD] = (uintptr_t)entry;
  frame[ARGUMENT_WORD] = (uintptr_t)argument;
  frame[FRAME_POINTER_WORD] = 0;
  frame[RETURN_WORD] = (uintptr_t)ccu_context_start;
  return frame;
}
