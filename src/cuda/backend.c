/* The CUDA back end's table: streams, events and operations. */
#include "cuda/gpu.h"

#include <limits.h>

/* Destroys an object on a path that has no way to report a failure. */
#define DESTROY(gpu, function, object)                                                    \
  do {                                                                                    \
    const bool entered = !ccu_driver.cuCtxPushCurrent(((const ccu_gpu *)(gpu))->context); \
    ccu_driver.function(object);                                                          \
    if (entered) ccu_gpu_leave(CCU_OK);                                                   \
  } while (0)

static void *native_context(void *gpu) { return ((ccu_gpu *)gpu)->context; }

static ccu_status stream_create(void *gpu, const ccu_stream_desc *desc, void **stream) {
  const int priority = desc->priority == INT_MIN ? INT_MAX : -desc->priority; /* lower runs first */
  return CCU_ON_GPU(gpu, CCU_DRIVER(cuStreamCreateWithPriority, (CUstream *)stream,
                                    CU_STREAM_NON_BLOCKING, priority));
}

static void stream_destroy(void *gpu, void *stream) { DESTROY(gpu, cuStreamDestroy, stream); }

static ccu_status stream_sync(void *gpu, void *stream) {
  return CCU_ON_GPU(gpu, CCU_DRIVER(cuStreamSynchronize, stream));
}

static ccu_status launch_clusters(CUstream stream, const ccu_launch_op *op) {
  ccu_launch_attribute cluster = {
      CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
      .value.clusterDim = {op->cluster.x, op->cluster.y, op->cluster.z}};
  const CUlaunchConfig config = {
      op->grid.x,  op->grid.y,       op->grid.z, op->block.x, op->block.y,
      op->block.z, op->shared_bytes, stream,     &cluster,    1};
  return CCU_DRIVER(cuLaunchKernelEx, &config, op->function->native, op->args, NULL);
}

static ccu_status launch(CUstream stream, const ccu_launch_op *op) {
  if (op->cluster.x) return launch_clusters(stream, op);
  return CCU_DRIVER(cuLaunchKernel, op->function->native, op->grid.x, op->grid.y, op->grid.z,
                    op->block.x, op->block.y, op->block.z, op->shared_bytes, stream, op->args,
                    NULL);
}

static ccu_status run(const ccu_gpu *gpu, CUstream stream, const ccu_op *op) {
  void *dst = op->memory.dst;
  const void *src = op->memory.src;
  const size_t bytes = op->memory.bytes;
  switch (op->kind) {
  case CCU_OP_ALLOC: return ccu_gpu_alloc(gpu, stream, op);
  case CCU_OP_FREE: return ccu_gpu_free(gpu, stream, dst);
  case CCU_OP_ZERO: return CCU_DRIVER(cuMemsetD8Async, (CUdeviceptr)dst, 0, bytes, stream);
  case CCU_OP_UPLOAD: return CCU_DRIVER(cuMemcpyHtoDAsync, (CUdeviceptr)dst, src, bytes, stream);
  case CCU_OP_DOWNLOAD: return CCU_DRIVER(cuMemcpyDtoHAsync, dst, (CUdeviceptr)src, bytes, stream);
  case CCU_OP_COPY:
    return CCU_DRIVER(cuMemcpyDtoDAsync, (CUdeviceptr)dst, (CUdeviceptr)src, bytes, stream);
  case CCU_OP_LAUNCH: return launch(stream, &op->launch);
  case CCU_OP_RECORD: return CCU_DRIVER(cuEventRecord, op->event, stream);
  case CCU_OP_WAIT: return CCU_DRIVER(cuStreamWaitEvent, stream, op->event, 0);
  }
  __builtin_unreachable();
}

static ccu_status enqueue(void *gpu, void *stream, const ccu_op *op) {
  return CCU_ON_GPU(gpu, run(gpu, stream, op));
}

static ccu_status event_create(void *gpu, const ccu_event_desc *desc, void **event) {
  return CCU_ON_GPU(gpu, CCU_DRIVER(cuEventCreate, (CUevent *)event,
                                    desc->untimed ? CU_EVENT_DISABLE_TIMING : 0));
}

static void event_destroy(void *gpu, void *event) { DESTROY(gpu, cuEventDestroy, event); }

static ccu_status event_sync(void *gpu, void *event) {
  return CCU_ON_GPU(gpu, CCU_DRIVER(cuEventSynchronize, event));
}

static ccu_status event_elapsed(void *gpu, void *start, void *end, double *milliseconds) {
  float elapsed;
  CCU_TRY(CCU_ON_GPU(gpu, CCU_DRIVER(cuEventElapsedTime, &elapsed, start, end)));
  *milliseconds = elapsed;
  return CCU_OK;
}

static ccu_status program_load(void *gpu, ccu_program *program) {
  return CCU_ON_GPU(gpu, ccu_gpu_load(gpu, program));
}

static void program_unload(void *gpu, ccu_program *program) {
  DESTROY(gpu, cuModuleUnload, program->native);
}

const ccu_backend_table ccu_cuda_backend = {
    .count = ccu_gpu_count,
    .describe = ccu_gpu_describe,
    .open = ccu_gpu_open,
    .close = ccu_gpu_close,
    .native_context = native_context,
    .stream_create = stream_create,
    .stream_destroy = stream_destroy,
    .stream_sync = stream_sync,
    .enqueue = enqueue,
    .event_create = event_create,
    .event_destroy = event_destroy,
    .event_sync = event_sync,
    .event_elapsed = event_elapsed,
    .program_load = program_load,
    .program_unload = program_unload,
};
