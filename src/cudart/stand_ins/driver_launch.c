#include "cudart/stand_ins/driver.h"

/* Points `args` into the buffer that `extra` names. */
static cudaError_t unpack(CUfunction function, void **extra, void **args) {
  CCU_CUDART_TRY(cudaFuncGetName(&(const char *){0}, function));
  const ccu_kernel_info *kernel = (const ccu_kernel_info *)function;
  char *buffer = NULL;
  size_t bytes = 0;
  for (; *extra != CU_LAUNCH_PARAM_END; extra += 2)
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = extra[1];
    else if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[1]) bytes = *(size_t *)extra[1];
    else return ccu_cudart_fail_value("extra holds %p, which is no CU_LAUNCH_PARAM", *extra);
  for (uint32_t i = 0; i < kernel->param_count; i++) {
    const ccu_param_info *param = &kernel->params[i];
    if (!buffer || param->offset + param->size > bytes)
      return ccu_cudart_fail_value("kernel %s: the buffer has %zu bytes, and %s ends at byte %u",
                                   kernel->name, buffer ? bytes : 0, param->name,
                                   param->offset + param->size);
    args[i] = buffer + param->offset;
  }
  return cudaSuccess;
}

static cudaError_t launch(CUfunction function, dim3 grid, dim3 block, unsigned shared_bytes,
                          CUstream stream, void **args, void **extra) {
  void *unpacked[CCU_MAX_PARAMS];
  if (args && extra) return ccu_cudart_fail_value("both the arguments and extra are given");
  if (extra) CCU_CUDART_TRY(unpack(function, extra, unpacked));
  return cudaLaunchKernel(function, grid, block, extra ? unpacked : args, shared_bytes, stream);
}

#define LAUNCH \
  function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream, args
#define SHAPE \
  (dim3){grid_x, grid_y, grid_z}, (dim3) { block_x, block_y, block_z }

DRIVER_CALL(cuLaunchKernel, (CCU_DRIVER_LAUNCH, void **extra), (LAUNCH, extra),
            launch(function, SHAPE, shared_bytes, stream, args, extra))
DRIVER_CALL(cuLaunchCooperativeKernel, (CCU_DRIVER_LAUNCH), (LAUNCH),
            cudaLaunchCooperativeKernel(function, SHAPE, args, shared_bytes, stream))

static cudaError_t get_attribute(int *value, CUfunction_attribute attribute, CUfunction function) {
  struct cudaFuncAttributes all;
  CCU_CUDART_TRY(cudaFuncGetAttributes(&all, function));
  const int values[] = {
      [CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = all.maxThreadsPerBlock,
      [CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = (int)all.sharedSizeBytes,
      [CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES] = (int)all.constSizeBytes,
      [CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = (int)all.localSizeBytes,
      [CU_FUNC_ATTRIBUTE_NUM_REGS] = all.numRegs,
      [CU_FUNC_ATTRIBUTE_PTX_VERSION] = all.ptxVersion,
      [CU_FUNC_ATTRIBUTE_BINARY_VERSION] = all.binaryVersion,
      [CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = all.maxDynamicSharedSizeBytes,
      [CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = all.preferredShmemCarveout};
  if ((unsigned)attribute >= sizeof values / sizeof *values)
    return ccu_cudart_fail_lacking("the CPU does not have the attribute %d", (int)attribute);
  return CCU_GIVE(value, values[attribute]);
}

typedef struct shared_need {
  CUoccupancyB2DSize function;
  size_t bytes;
} shared_need;

static size_t shared_bytes_for(void *context, int threads) {
  const shared_need *need = context;
  return need->function ? need->function(threads) : need->bytes;
}

DRIVER_CALL(cuFuncGetAttribute, (int *value, CUfunction_attribute attribute, CUfunction function),
            (value, attribute, function), get_attribute(value, attribute, function))
DRIVER_CALL(cuFuncSetAttribute, (CUfunction function, CUfunction_attribute attribute, int value),
            (function, attribute, value),
            cudaFuncSetAttribute(function, (enum cudaFuncAttribute)attribute, value))
DRIVER_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor,
            (int *blocks, CUfunction function, int threads, size_t shared_bytes),
            (blocks, function, threads, shared_bytes),
            cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes))
DRIVER_CALL(cuOccupancyMaxPotentialBlockSize,
            (int *blocks, int *threads, CUfunction function, CUoccupancyB2DSize bytes_for,
             size_t shared_bytes, int limit),
            (blocks, threads, function, bytes_for, shared_bytes, limit),
            ccu_cudart_best_block(blocks, threads, function, shared_bytes_for,
                                  &(shared_need){bytes_for, shared_bytes}, limit))
