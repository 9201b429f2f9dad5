/* A handle holds only the program's choices. NVIDIA's own handles belong to the streams. */
#include "cudart/cublas/cublas.h"

#include <stdlib.h>

cublasStatus_t ccu_cublas_status_of(cudaError_t error) {
  switch (error) {
  case cudaSuccess: return CUBLAS_STATUS_SUCCESS;
  case cudaErrorInvalidValue: return CUBLAS_STATUS_INVALID_VALUE;
  case cudaErrorInitializationError:
  case cudaErrorInvalidResourceHandle: return CUBLAS_STATUS_NOT_INITIALIZED;
  case cudaErrorMemoryAllocation: return CUBLAS_STATUS_ALLOC_FAILED;
  case cudaErrorNotSupported: return CUBLAS_STATUS_NOT_SUPPORTED;
  default: return CUBLAS_STATUS_EXECUTION_FAILED;
  }
}

const char *cublasGetStatusName(cublasStatus_t status) {
#define NAME(name, value) \
  case name: return #name;
  switch (status) { CCU_CUBLAS_STATUSES(NAME) }
  return "<unknown>";
}

const char *cublasGetStatusString(cublasStatus_t status) { return cublasGetStatusName(status); }

/* An empty batch opens the library and starts it, which a program's first call is not to pay for.
 */
static cudaError_t create(cublasHandle_t *handle) {
  CCU_CUDART_NEED(handle);
  *handle = NULL;
  ccu_cudart_gpu *gpu;
  CCU_CUDART_TRY(ccu_cudart_current(&gpu));
  CCU_CUDART_CALL(ccu_raw_blas_run(ccu_cudart_capture_count ? gpu->allocator : gpu->legacy,
                                   ccu_cudart_thread.call, &(ccu_raw_blas){CCU_GEMM, .batch = 0}));
  return (*handle = calloc(1, sizeof **handle)) ? cudaSuccess : ccu_cudart_fail_host_memory();
}

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle) {
  const cudaError_t error = CCU_CUDART_APART(create(handle));
  if (!error) return CUBLAS_STATUS_SUCCESS;
  return error == cudaErrorMemoryAllocation ? CUBLAS_STATUS_ALLOC_FAILED
                                            : CUBLAS_STATUS_NOT_INITIALIZED;
}

/* NVIDIA's waits for the device, and programs with managed memory rely on that. */
static cudaError_t destroy(cublasHandle_t handle) {
  CCU_CUBLAS_NEED_HANDLE();
  free(handle);
  const ccu_cudart_gpu *gpu = &ccu_cudart_gpus[ccu_cudart_thread.device];
  return gpu->is_open && !ccu_cudart_capture_count ? ccu_cudart_check(ccu_raw_sync(gpu->handle))
                                                   : cudaSuccess;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  return ccu_cublas_status_of(CCU_CUDART_APART(destroy(handle)));
}

static cudaError_t check_choice(cublasHandle_t handle, bool is_valid, const char *complaint) {
  CCU_CUBLAS_NEED_HANDLE();
  return is_valid ? cudaSuccess : ccu_cudart_fail_value("%s", complaint);
}

#define PROPERTY(Name, Type, member, is_valid)                                                    \
  CCU_CUBLAS_DEFINE(Set##Name, __extension__({                                                    \
                      const cudaError_t error =                                                   \
                          check_choice(handle, is_valid, #member " is no " #Type);                \
                      if (!error) handle->member = member;                                        \
                      error;                                                                      \
                    }),                                                                           \
                    Type member)                                                                  \
  CCU_CUBLAS_DEFINE(Get##Name, __extension__({                                                    \
                      const cudaError_t error = check_choice(handle, member, #member " is NULL"); \
                      if (!error) *member = handle->member;                                       \
                      error;                                                                      \
                    }),                                                                           \
                    Type *member)

PROPERTY(Stream_v2, cudaStream_t, stream, true)
PROPERTY(PointerMode_v2, cublasPointerMode_t, pointer_mode,
         (unsigned)pointer_mode <= CUBLAS_POINTER_MODE_DEVICE)
PROPERTY(MathMode, cublasMath_t, math_mode,
         (math_mode & ~(unsigned)CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION) <=
             CUBLAS_TF32_TENSOR_OP_MATH)

cublasStatus_t cublasGetVersion_v2(cublasHandle_t handle, int *version) {
  (void)handle;
  if (!version) return CUBLAS_STATUS_INVALID_VALUE;
  *version = CUBLAS_VERSION;
  return CUBLAS_STATUS_SUCCESS;
}
