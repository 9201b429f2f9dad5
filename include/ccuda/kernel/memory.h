/* The part of the C library's memory functions that the device has. */
#ifndef CCUDA_KERNEL_MEMORY_H
#define CCUDA_KERNEL_MEMORY_H

#include <ccuda/kernel/base.h>

CCU_INTRINSIC void *memcpy(void *dst, const void *src, size_t bytes) {
  return __builtin_memcpy(dst, src, bytes);
}
CCU_INTRINSIC void *memset(void *dst, int byte, size_t bytes) {
  return __builtin_memset(dst, byte, bytes);
}

/* The device's heap, which the host cannot reach. */
void *malloc(size_t bytes);
void free(void *pointer);

#endif
