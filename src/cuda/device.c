/* Finding, describing, opening and closing GPUs. */
#include "cuda/gpu.h"

#include <stdlib.h>

ccu_status ccu_gpu_count(int *count) {
  CCU_TRY(ccu_driver_load());
  CCU_TRY(CCU_DRIVER(cuDeviceGetCount, count));
  return *count ? CCU_OK : ccu_fail(CCU_ERROR_NO_DEVICE, "the NVIDIA driver sees no GPU");
}

ccu_status ccu_gpu_describe(int index, ccu_device_info *info) {
  CUdevice device;
  CCU_TRY(CCU_DRIVER(cuDeviceGet, &device, index));
  size_t major, minor, multiprocessors;
  const struct {
    CUdevice_attribute attribute;
    size_t *value;
  } queries[] = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &multiprocessors},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &info->max_block_threads},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, &info->max_block.x},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, &info->max_block.y},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, &info->max_block.z},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, &info->max_grid.x},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, &info->max_grid.y},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, &info->max_grid.z},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &info->max_shared_bytes},
  };
  for (size_t i = 0; i < CCU_COUNT(queries); i++) {
    int value;
    CCU_TRY(CCU_DRIVER(cuDeviceGetAttribute, &value, queries[i].attribute, device));
    *queries[i].value = (size_t)value;
  }
  info->backend = CCU_BACKEND_CUDA;
  info->index = index;
  info->sm = (int)(10 * major + minor);
  info->multiprocessors = (int)multiprocessors;
  CCU_TRY(CCU_DRIVER(cuDeviceTotalMem, &info->memory_bytes, device));
  return CCU_DRIVER(cuDeviceGetName, info->name, sizeof info->name, device);
}

/* The primary context is shared with other libraries, so it is released and never reset. */
void ccu_gpu_close(void *context) {
  ccu_gpu *gpu = context;
  if (gpu->pool) ccu_driver.cuMemPoolDestroy(gpu->pool);
  if (gpu->context) ccu_driver.cuDevicePrimaryCtxRelease(gpu->device);
  free(gpu);
}

static ccu_status attach(ccu_gpu *gpu, const ccu_device_info *info) {
  CCU_TRY(CCU_DRIVER(cuDeviceGet, &gpu->device, info->index));
  gpu->sm = info->sm;
  gpu->max_shared_bytes = info->max_shared_bytes;
  CCU_TRY(CCU_DRIVER(cuDevicePrimaryCtxRetain, &gpu->context, gpu->device));
  return CCU_ON_GPU(gpu, ccu_gpu_create_pool(gpu));
}

ccu_status ccu_gpu_open(const ccu_device_info *info, void **context) {
  ccu_gpu *gpu = calloc(1, sizeof *gpu);
  if (!gpu) return ccu_fail_host_memory();
  ccu_status status = attach(gpu, info);
  if (status) ccu_gpu_close(gpu);
  else *context = gpu;
  return status;
}
