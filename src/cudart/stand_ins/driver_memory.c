#include "cudart/stand_ins/driver.h"

static cudaError_t own(cudaError_t error, void *const *pointer) {
  if (!error) ccu_driver_own(*pointer, (ccu_module){0});
  return error;
}

/* `call` allocates at `&made`. Unlike the runtime, the driver refuses to allocate nothing. */
#define ALLOCATE(call)                                                                      \
  __extension__({                                                                           \
    void *made = NULL;                                                                      \
    const cudaError_t error =                                                               \
        address && bytes                                                                    \
            ? own(call, &made)                                                              \
            : ccu_cudart_fail_value("the size is 0, or the place for the address is NULL"); \
    if (!error) *address = (uintptr_t)made;                                                 \
    error;                                                                                  \
  })

static cudaError_t find_on_device(CUdeviceptr *address, void *host, unsigned flags) {
  void *found;
  CCU_CUDART_TRY(cudaHostGetDevicePointer(&found, host, flags));
  return CCU_GIVE(address, (uintptr_t)found);
}

DRIVER_CALL(cuMemAlloc_v2, (CUdeviceptr * address, size_t bytes), (address, bytes),
            ALLOCATE(cudaMalloc(&made, bytes)))
DRIVER_CALL(cuMemAllocPitch_v2,
            (CUdeviceptr * address, size_t *pitch, size_t bytes, size_t rows,
             unsigned element_bytes),
            (address, pitch, bytes, rows, element_bytes),
            ALLOCATE(cudaMallocPitch(&made, pitch, bytes, rows)))
DRIVER_CALL(cuMemAllocManaged, (CUdeviceptr * address, size_t bytes, unsigned flags),
            (address, bytes, flags), ALLOCATE(cudaMallocManaged(&made, bytes, flags)))
DRIVER_CALL(cuMemAllocAsync, (CUdeviceptr * address, size_t bytes, CUstream stream),
            (address, bytes, stream), ALLOCATE(cudaMallocAsync(&made, bytes, stream)))
DRIVER_CALL(cuMemFree_v2, (CUdeviceptr address), (address), cudaFree((void *)address))
DRIVER_CALL(cuMemFreeAsync, (CUdeviceptr address, CUstream stream), (address, stream),
            cudaFreeAsync((void *)address, stream))
DRIVER_CALL(cuMemAllocHost_v2, (void **pointer, size_t bytes), (pointer, bytes),
            own(cudaMallocHost(pointer, bytes), pointer))
DRIVER_CALL(cuMemHostAlloc, (void **pointer, size_t bytes, unsigned flags), (pointer, bytes, flags),
            own(cudaHostAlloc(pointer, bytes, flags), pointer))
DRIVER_CALL(cuMemFreeHost, (void *pointer), (pointer), cudaFreeHost(pointer))
DRIVER_CALL(cuMemHostRegister_v2, (void *pointer, size_t bytes, unsigned flags),
            (pointer, bytes, flags), cudaHostRegister(pointer, bytes, flags))
DRIVER_CALL(cuMemHostUnregister, (void *pointer), (pointer), cudaHostUnregister(pointer))
DRIVER_CALL(cuMemHostGetDevicePointer_v2, (CUdeviceptr * address, void *pointer, unsigned flags),
            (address, pointer, flags), find_on_device(address, pointer, flags))
DRIVER_CALL(cuMemGetInfo_v2, (size_t *free_bytes, size_t *total_bytes), (free_bytes, total_bytes),
            cudaMemGetInfo(free_bytes, total_bytes))

#define COPIES(name, async_name, Dst, Src, kind)                             \
  DRIVER_CALL(name, (Dst dst, Src src, size_t bytes), (dst, src, bytes),     \
              cudaMemcpy((void *)dst, (const void *)src, bytes, kind))       \
  DRIVER_CALL(async_name, (Dst dst, Src src, size_t bytes, CUstream stream), \
              (dst, src, bytes, stream),                                     \
              cudaMemcpyAsync((void *)dst, (const void *)src, bytes, kind, stream))

COPIES(cuMemcpy, cuMemcpyAsync, CUdeviceptr, CUdeviceptr, cudaMemcpyDefault)
COPIES(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, CUdeviceptr, const void *, cudaMemcpyHostToDevice)
COPIES(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, void *, CUdeviceptr, cudaMemcpyDeviceToHost)
COPIES(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, CUdeviceptr, CUdeviceptr, cudaMemcpyDeviceToDevice)

static cudaError_t fill(CUdeviceptr dst, unsigned value, size_t size, size_t count, CUstream stream,
                        bool is_async) {
  if (dst % size) return ccu_cudart_fail_value("dst is not aligned to %zu bytes", size);
  const size_t bytes = count > SIZE_MAX / size ? SIZE_MAX : count * size;
  return ccu_cudart_run_fill((struct ccu_cudart_side){(void *)dst, bytes},
                             make_cudaExtent(bytes, 1, 1), value, size, stream, is_async);
}

#define FILLS(bits, T)                                                                             \
  DRIVER_CALL(cuMemsetD##bits##_v2, (CUdeviceptr dst, T value, size_t count), (dst, value, count), \
              fill(dst, value, sizeof value, count, NULL, false))                                  \
  DRIVER_CALL(cuMemsetD##bits##Async, (CUdeviceptr dst, T value, size_t count, CUstream stream),   \
              (dst, value, count, stream), fill(dst, value, sizeof value, count, stream, true))

FILLS(8, unsigned char)
FILLS(16, unsigned short)
FILLS(32, unsigned)
