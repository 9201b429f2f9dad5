#include "cudart/math/math.h"

#include <stdio.h>
#include <string.h>

/* NVIDIA's libraries do not look for these faults, so a program may not look at the status. */
static cudaError_t tell(const char *title, cudaError_t error) {
  enum { MAX_PRINTED = 10 };
  static atomic_int printed;
  if (!ccu_raw_is_checking() && printed < MAX_PRINTED) {
    printed++;
    fprintf(stderr, "ccuda: %s\n", ccu_last_error()->message);
  }
  return ccu_cudart_report(title, error);
}

cudaError_t ccu_cudart_view_operand(const char *name, const void *pointer, size_t size,
                                    size_t count, ccu_view *view) {
  ccu_raw_allocation found;
  if (!ccu_raw_find(pointer, &found))
    return found.is_freed
               ? tell("use after free", ccu_cudart_fail_value("%s (%p) was freed", name, pointer))
               : tell("invalid pointer",
                      ccu_cudart_fail_value("%s (%p) is not device memory", name, pointer));
  const size_t room = (found.view.len - found.offset) / size;
  if (count > room)
    return tell("wrong size", ccu_cudart_fail_value("out of bounds: %s needs %zu elements of %zu "
                                                    "bytes, but its allocation has %zu from there",
                                                    name, count, size, room));
  *view = (ccu_view){(char *)found.view.address + found.offset, count, found.view.buffer};
  return cudaSuccess;
}

cudaError_t ccu_cudart_check_operand(const char *name, const void *pointer, size_t size,
                                     size_t count) {
  if (!count) return cudaSuccess;
  ccu_cudart_gpu *gpu;
  ccu_raw_allocation found;
  CCU_CUDART_TRY(ccu_cudart_current(&gpu));
  if (ccu_raw_find(pointer, &found) ? count <= (found.view.len - found.offset) / size
                                    : pointer && ccu_raw_reaches(gpu->handle, pointer))
    return cudaSuccess;
  return ccu_cudart_view_operand(name, pointer, size, count, &found.view);
}

cudaError_t ccu_cudart_check_host(const char *name, const void *pointer) {
  ccu_raw_allocation found;
  if (!pointer) return ccu_cudart_fail_value("%s is NULL", name);
  if (ccu_cudart_locate(pointer, &found) != CCU_CUDART_ON_DEVICE ||
      found.kind == CCU_MEMORY_BORROWED)
    return cudaSuccess;
  return tell(
      "wrong direction",
      ccu_cudart_fail_value("%s (%p) has to be the host's, but is device memory", name, pointer));
}

cudaError_t ccu_cudart_take_factor(const char *name, const void *pointer, unsigned type,
                                   bool is_on_device, ccu_raw_factor *factor) {
  const size_t size = ccu_raw_type_size(type);
  CCU_CUDART_TRY(is_on_device ? ccu_cudart_check_operand(name, pointer, size, 1)
                              : ccu_cudart_check_host(name, pointer));
  memset(factor, 0, sizeof *factor);
  if (is_on_device) factor->on_device = pointer;
  else memcpy(factor->value, pointer, size);
  return cudaSuccess;
}
