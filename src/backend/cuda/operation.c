/* Handing one operation to the driver. */
#include "backend/cuda/session.h"

#include <string.h>

static ccu_status launch(const ccu_gpu *gpu, CUstream stream, const ccu_launch_op *op) {
  ccu_launch_attribute attributes[3];
  unsigned count = 0;
  if (CCU_RARELY(op->cluster.x))
    attributes[count++] =
        (ccu_launch_attribute){CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                               .value.clusterDim = {op->cluster.x, op->cluster.y, op->cluster.z}};
  if (CCU_RARELY(op->cooperative))
    attributes[count++] =
        (ccu_launch_attribute){CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
  if (CCU_RARELY(op->starts_early) && op->function->can_start_early)
    attributes[count++] =
        (ccu_launch_attribute){CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = 1};
  ccu_launched_form form;
  ccu_find_launched_form(op, &form);
  const CUlaunchConfig config = {form.grid_x,
                                 op->grid.y,
                                 op->grid.z,
                                 op->block.x,
                                 op->block.y,
                                 op->block.z,
                                 op->shared_bytes,
                                 stream,
                                 count ? attributes : NULL,
                                 count};
  return CCU_ON_STREAM(gpu, stream, cuLaunchKernelEx, &config, form.function, form.args, NULL);
}

/* Repeats the first 1, 2 or 4 bytes of the pattern. */
static ccu_status set_words(CUstream stream, CUdeviceptr dst, const void *pattern,
                            size_t word_bytes, size_t count) {
  uint32_t word = 0;
  memcpy(&word, pattern, word_bytes);
  if (word_bytes == 4) return CCU_DRIVER(cuMemsetD32Async, dst, word, count, stream);
  if (word_bytes == 2)
    return CCU_DRIVER(cuMemsetD16Async, dst, (unsigned short)word, count, stream);
  return CCU_DRIVER(cuMemsetD8Async, dst, (unsigned char)word, count, stream);
}

/* The driver repeats only aligned words. Any other pattern is written once and then doubled. */
static ccu_status fill(CUstream stream, const ccu_fill_op *op) {
  const CUdeviceptr dst = (CUdeviceptr)op->dst;
  size_t word = 4;
  while ((dst | op->pattern_bytes) % word) word /= 2;
  if (op->pattern_bytes == word) return set_words(stream, dst, op->pattern, word, op->bytes / word);
  for (size_t at = 0; at < op->pattern_bytes; at += word)
    CCU_TRY(set_words(stream, dst + at, (const char *)op->pattern + at, word, 1));
  for (size_t done = op->pattern_bytes; done < op->bytes; done *= 2)
    CCU_TRY(CCU_DRIVER(cuMemcpyAsync, dst + done, dst,
                       done < op->bytes - done ? done : op->bytes - done, stream));
  return CCU_OK;
}

static ccu_status copy(const ccu_gpu *gpu, CUstream stream, const ccu_copy_op *op) {
  const CUdeviceptr dst = (CUdeviceptr)op->dst, src = (CUdeviceptr)op->src;
  const ccu_gpu *peer = op->src_context;
  if (peer)
    return CCU_DRIVER(cuMemcpyPeerAsync, dst, gpu->context, src, peer->context, op->bytes, stream);
  if (op->rows == 1) return CCU_DRIVER(cuMemcpyAsync, dst, src, op->bytes, stream);
  const CUDA_MEMCPY2D rows = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                              .srcDevice = src,
                              .srcPitch = op->src_pitch,
                              .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                              .dstDevice = dst,
                              .dstPitch = op->dst_pitch,
                              .WidthInBytes = op->bytes,
                              .Height = op->rows};
  return CCU_DRIVER(cuMemcpy2DAsync, &rows, stream);
}

static ccu_status run_in_context(const ccu_gpu *gpu, CUstream stream, const ccu_op *op) {
  switch (op->kind) {
  case CCU_OP_FILL: return fill(stream, &op->fill);
  case CCU_OP_COPY: return copy(gpu, stream, &op->copy);
  case CCU_OP_PREFETCH: return ccu_gpu_prefetch(gpu, stream, op);
  case CCU_OP_CALLBACK: return CCU_DRIVER(cuLaunchHostFunc, stream, ccu_callback_run, op->callback);
  case CCU_OP_RECORD: return CCU_DRIVER(cuEventRecord, op->event, stream);
  case CCU_OP_WAIT: return CCU_DRIVER(cuStreamWaitEvent, stream, op->event, 0);
  default: __builtin_unreachable();
  }
}

__attribute__((noinline)) static ccu_status enqueue_other(void *gpu, void *stream,
                                                          const ccu_op *op) {
  switch (op->kind) {
  case CCU_OP_CALL: return ccu_gpu_call(gpu, stream, &op->call);
  case CCU_OP_EMPTY: return CCU_OK;
  default: return CCU_ON_GPU(gpu, run_in_context(gpu, stream, op));
  }
}

__attribute__((noinline)) static ccu_status replay(const ccu_gpu *gpu, CUstream stream,
                                                   CUgraphExec graph) {
  return CCU_ON_STREAM(gpu, stream, cuGraphLaunch, graph, stream);
}

/* The quickest operations come first, with no frame and no table of jumps. */
ccu_status ccu_gpu_enqueue(void *gpu, void *stream, const ccu_op *op) {
  if (op->kind == CCU_OP_LAUNCH) return launch(gpu, stream, &op->launch);
  if (op->kind == CCU_OP_GRAPH) return replay(gpu, stream, op->graph);
  if (op->kind == CCU_OP_ALLOC) return ccu_gpu_alloc(gpu, stream, op);
  if (op->kind == CCU_OP_FREE) return ccu_gpu_free(gpu, stream, op->memory.address);
  return enqueue_other(gpu, stream, op);
}
