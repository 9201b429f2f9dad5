/* The part of the driver's ABI that ccuda uses, so that it builds without the toolkit. A test
 * includes cuda.h first and checks each list against it. */
#ifndef CCU_CUDA_ABI_H
#define CCU_CUDA_ABI_H

#include <stddef.h>

#define CCU_DRIVER_CONSTANTS(X)                                \
  X(CUDA_SUCCESS, 0)                                           \
  X(CUDA_ERROR_OUT_OF_MEMORY, 2)                               \
  X(CUDA_ERROR_STUB_LIBRARY, 34)                               \
  X(CUDA_ERROR_NO_DEVICE, 100)                                 \
  X(CUDA_ERROR_ECC_UNCORRECTABLE, 214)                         \
  X(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222)                   \
  X(CUDA_ERROR_ILLEGAL_ADDRESS, 700)                           \
  X(CUDA_ERROR_LAUNCH_TIMEOUT, 702)                            \
  X(CUDA_ERROR_ASSERT, 710)                                    \
  X(CUDA_ERROR_HARDWARE_STACK_ERROR, 714)                      \
  X(CUDA_ERROR_ILLEGAL_INSTRUCTION, 715)                       \
  X(CUDA_ERROR_MISALIGNED_ADDRESS, 716)                        \
  X(CUDA_ERROR_INVALID_ADDRESS_SPACE, 717)                     \
  X(CUDA_ERROR_INVALID_PC, 718)                                \
  X(CUDA_ERROR_LAUNCH_FAILED, 719)                             \
  X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)              \
  X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 2)                    \
  X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 3)                    \
  X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 4)                    \
  X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5)                     \
  X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 6)                     \
  X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 7)                     \
  X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)              \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)          \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)          \
  X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
  X(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 115)           \
  X(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)                \
  X(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)                    \
  X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)        \
  X(CU_JIT_ERROR_LOG_BUFFER, 5)                                \
  X(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                     \
  X(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, 4)                  \
  X(CU_STREAM_NON_BLOCKING, 1)                                 \
  X(CU_EVENT_DISABLE_TIMING, 2)                                \
  X(CU_MEM_ALLOCATION_TYPE_PINNED, 1)                          \
  X(CU_MEM_LOCATION_TYPE_DEVICE, 1)                            \
  X(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, 4)

/* X(name, type) */
#define CCU_DRIVER_TYPES(X)          \
  X(CUresult, unsigned)              \
  X(CUdevice, int)                   \
  X(CUdeviceptr, unsigned long long) \
  X(CUdevice_attribute, unsigned)    \
  X(CUfunction_attribute, unsigned)  \
  X(CUjit_option, unsigned)          \
  X(CUmemPool_attribute, unsigned)   \
  X(CUcontext, struct CUctx_st *)    \
  X(CUstream, struct CUstream_st *)  \
  X(CUevent, struct CUevent_st *)    \
  X(CUmodule, struct CUmod_st *)     \
  X(CUfunction, struct CUfunc_st *)  \
  X(CUmemoryPool, struct CUmemPoolHandle_st *)

typedef struct ccu_pool_props {
  unsigned allocType, handleTypes;
  struct {
    unsigned type;
    int id;
  } location;
  void *win32SecurityAttributes;
  unsigned char reserved[64];
} ccu_pool_props;

typedef struct ccu_launch_attribute {
  unsigned id;
  union {
    struct {
      unsigned x, y, z;
    } clusterDim;
    _Alignas(8) char bytes[64];
  } value;
} ccu_launch_attribute;

typedef struct ccu_launch_config {
  unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
  struct CUstream_st *hStream;
  ccu_launch_attribute *attrs;
  unsigned numAttrs;
} ccu_launch_config;

/* X(our struct, their struct, a member that we use) */
#define CCU_DRIVER_MEMBERS(X)                                    \
  X(ccu_launch_config, CUlaunchConfig, gridDimX)                 \
  X(ccu_launch_config, CUlaunchConfig, gridDimY)                 \
  X(ccu_launch_config, CUlaunchConfig, gridDimZ)                 \
  X(ccu_launch_config, CUlaunchConfig, blockDimX)                \
  X(ccu_launch_config, CUlaunchConfig, blockDimY)                \
  X(ccu_launch_config, CUlaunchConfig, blockDimZ)                \
  X(ccu_launch_config, CUlaunchConfig, sharedMemBytes)           \
  X(ccu_launch_config, CUlaunchConfig, hStream)                  \
  X(ccu_launch_config, CUlaunchConfig, attrs)                    \
  X(ccu_launch_config, CUlaunchConfig, numAttrs)                 \
  X(ccu_launch_attribute, CUlaunchAttribute, id)                 \
  X(ccu_launch_attribute, CUlaunchAttribute, value.clusterDim.x) \
  X(ccu_launch_attribute, CUlaunchAttribute, value.clusterDim.y) \
  X(ccu_launch_attribute, CUlaunchAttribute, value.clusterDim.z) \
  X(ccu_pool_props, CUmemPoolProps, allocType)                   \
  X(ccu_pool_props, CUmemPoolProps, location.type)               \
  X(ccu_pool_props, CUmemPoolProps, location.id)

#ifndef CUDA_VERSION
#define CCU_DECLARE_CONSTANT(name, value) name = (value),
#define CCU_DECLARE_TYPE(name, type) typedef type name;
enum { CCU_DRIVER_CONSTANTS(CCU_DECLARE_CONSTANT) };
CCU_DRIVER_TYPES(CCU_DECLARE_TYPE)
typedef ccu_pool_props CUmemPoolProps;
typedef ccu_launch_config CUlaunchConfig;
#endif

/* X(name, version suffix, parameters). The suffix is part of the symbol, because the plain name of
 * many calls is an older ABI. All return CUresult. */
#define CCU_DRIVER_FUNCTIONS(X)                                                                  \
  X(cuInit, , (unsigned))                                                                        \
  X(cuGetErrorName, , (CUresult, const char **))                                                 \
  X(cuGetErrorString, , (CUresult, const char **))                                               \
  X(cuDeviceGetCount, , (int *))                                                                 \
  X(cuDeviceGet, , (CUdevice *, int))                                                            \
  X(cuDeviceGetName, , (char *, int, CUdevice))                                                  \
  X(cuDeviceTotalMem, _v2, (size_t *, CUdevice))                                                 \
  X(cuDeviceGetAttribute, , (int *, CUdevice_attribute, CUdevice))                               \
  X(cuDevicePrimaryCtxRetain, , (CUcontext *, CUdevice))                                         \
  X(cuDevicePrimaryCtxRelease, _v2, (CUdevice))                                                  \
  X(cuCtxGetCurrent, , (CUcontext *))                                                            \
  X(cuCtxPushCurrent, _v2, (CUcontext))                                                          \
  X(cuCtxPopCurrent, _v2, (CUcontext *))                                                         \
  X(cuStreamCreateWithPriority, , (CUstream *, unsigned, int))                                   \
  X(cuStreamDestroy, _v2, (CUstream))                                                            \
  X(cuStreamSynchronize, , (CUstream))                                                           \
  X(cuStreamWaitEvent, , (CUstream, CUevent, unsigned))                                          \
  X(cuEventCreate, , (CUevent *, unsigned))                                                      \
  X(cuEventDestroy, _v2, (CUevent))                                                              \
  X(cuEventRecord, , (CUevent, CUstream))                                                        \
  X(cuEventSynchronize, , (CUevent))                                                             \
  X(cuEventElapsedTime, , (float *, CUevent, CUevent))                                           \
  X(cuMemAlloc, _v2, (CUdeviceptr *, size_t))                                                    \
  X(cuMemFree, _v2, (CUdeviceptr))                                                               \
  X(cuMemsetD8Async, , (CUdeviceptr, unsigned char, size_t, CUstream))                           \
  X(cuMemcpyHtoDAsync, _v2, (CUdeviceptr, const void *, size_t, CUstream))                       \
  X(cuMemcpyDtoHAsync, _v2, (void *, CUdeviceptr, size_t, CUstream))                             \
  X(cuMemcpyDtoDAsync, _v2, (CUdeviceptr, CUdeviceptr, size_t, CUstream))                        \
  X(cuModuleLoadDataEx, , (CUmodule *, const void *, unsigned, CUjit_option *, void **))         \
  X(cuModuleUnload, , (CUmodule))                                                                \
  X(cuModuleGetFunction, , (CUfunction *, CUmodule, const char *))                               \
  X(cuModuleGetGlobal, _v2, (CUdeviceptr *, size_t *, CUmodule, const char *))                   \
  X(cuFuncGetAttribute, , (int *, CUfunction_attribute, CUfunction))                             \
  X(cuFuncSetAttribute, , (CUfunction, CUfunction_attribute, int))                               \
  X(cuLaunchKernelEx, , (const CUlaunchConfig *, CUfunction, void **, void **))                  \
  X(cuLaunchKernel, ,                                                                            \
    (CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream, \
     void **, void **))

/* Without these, memory is allocated plainly. */
#define CCU_DRIVER_POOL_FUNCTIONS(X)                                            \
  X(cuMemPoolCreate, , (CUmemoryPool *, const CUmemPoolProps *))                \
  X(cuMemPoolDestroy, , (CUmemoryPool))                                         \
  X(cuMemPoolSetAttribute, , (CUmemoryPool, CUmemPool_attribute, void *))       \
  X(cuMemPoolTrimTo, , (CUmemoryPool, size_t))                                  \
  X(cuMemAllocFromPoolAsync, , (CUdeviceptr *, size_t, CUmemoryPool, CUstream)) \
  X(cuMemFreeAsync, , (CUdeviceptr, CUstream))                                  \
  X(cuCtxSynchronize, , (void))

#endif
