/* Device memory, from a pool of our own where the GPU has pools. */
#include "cuda/gpu.h"

ccu_status ccu_gpu_create_pool(ccu_gpu *gpu) {
  int supported = 0;
  if (ccu_driver.has_pools)
    CCU_TRY(CCU_DRIVER(cuDeviceGetAttribute, &supported, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED,
                       gpu->device));
  if (!supported) return CCU_OK;
  /* Not the default pool, whose settings other libraries rely on. */
  const CUmemPoolProps props = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                .location = {CU_MEM_LOCATION_TYPE_DEVICE, gpu->device}};
  CCU_TRY(CCU_DRIVER(cuMemPoolCreate, &gpu->pool, &props));
  uint64_t keep_all = UINT64_MAX; /* or each sync would give the memory back */
  return CCU_DRIVER(cuMemPoolSetAttribute, gpu->pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep_all);
}

static CUresult take(const ccu_gpu *gpu, CUstream stream, size_t bytes, CUdeviceptr *address) {
  if (!gpu->pool) return ccu_driver.cuMemAlloc(address, bytes);
  CUresult result = ccu_driver.cuMemAllocFromPoolAsync(address, bytes, gpu->pool, stream);
  if (result != CUDA_ERROR_OUT_OF_MEMORY) return result;
  /* Frees that are still queued may make room. */
  result = ccu_driver.cuCtxSynchronize();
  if (result) return result;
  ccu_driver.cuMemPoolTrimTo(gpu->pool, 0);
  result = ccu_driver.cuMemAllocFromPoolAsync(address, bytes, gpu->pool, stream);
  if (result) ccu_driver.cuMemPoolTrimTo(gpu->pool, 0); /* the attempt may have grown the pool */
  return result;
}

ccu_status ccu_gpu_alloc(const ccu_gpu *gpu, CUstream stream, const ccu_op *op) {
  CUdeviceptr address;
  CUresult result = take(gpu, stream, op->alloc.bytes, &address);
  if (result == CUDA_ERROR_OUT_OF_MEMORY)
    return ccu_fail_vendor(CCU_ERROR_OUT_OF_MEMORY, (int)result,
                           "out of memory: the GPU has no room for %zu more bytes",
                           op->alloc.bytes);
  CCU_TRY(ccu_driver_check(result, "an allocation"));
  ccu_status status =
      op->alloc.zeroed ? CCU_DRIVER(cuMemsetD8Async, address, 0, op->alloc.bytes, stream) : CCU_OK;
  if (!status) *op->alloc.address = (void *)address;
  else if (gpu->pool) ccu_driver.cuMemFreeAsync(address, stream);
  else ccu_driver.cuMemFree(address);
  return status;
}

ccu_status ccu_gpu_free(const ccu_gpu *gpu, CUstream stream, void *address) {
  if (gpu->pool) return CCU_DRIVER(cuMemFreeAsync, (CUdeviceptr)address, stream);
  CCU_TRY(CCU_DRIVER(cuStreamSynchronize, stream));
  return CCU_DRIVER(cuMemFree, (CUdeviceptr)address);
}
