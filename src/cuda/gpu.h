/* One open GPU, and the parts of the back end that work on it. */
#ifndef CCU_CUDA_GPU_H
#define CCU_CUDA_GPU_H

#include "core/backend.h"
#include "cuda/driver.h"

typedef struct ccu_gpu {
  CUdevice device;
  CUcontext context;
  CUmemoryPool pool; /* NULL where the GPU has no pools */
  int sm;
  size_t max_shared_bytes;
} ccu_gpu;

/* Makes the GPU's context current for a while. The thread may be using another one. */
static inline ccu_status ccu_gpu_enter(const ccu_gpu *gpu) {
  return CCU_DRIVER(cuCtxPushCurrent, gpu->context);
}

/* Restores the thread's context and gives `status`. */
static inline ccu_status ccu_gpu_leave(ccu_status status) {
  CUcontext ours;
  ccu_driver.cuCtxPopCurrent(&ours);
  return status;
}

/* Evaluates an expression that gives a status, with the GPU's context current. */
#define CCU_ON_GPU(gpu, call) (ccu_gpu_enter(gpu) ? CCU_ERROR_DRIVER : ccu_gpu_leave(call))

ccu_status ccu_gpu_count(int *count);
ccu_status ccu_gpu_describe(int index, ccu_device_info *info);
ccu_status ccu_gpu_open(const ccu_device_info *info, void **context);
void ccu_gpu_close(void *context);

/* These need the context to be current. */
ccu_status ccu_gpu_create_pool(ccu_gpu *gpu);
ccu_status ccu_gpu_alloc(const ccu_gpu *gpu, CUstream stream, const ccu_op *op);
ccu_status ccu_gpu_free(const ccu_gpu *gpu, CUstream stream, void *address);
ccu_status ccu_gpu_load(const ccu_gpu *gpu, ccu_program *program);

#endif
