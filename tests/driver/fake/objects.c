/* Streams, events, memory and modules. Each is a heap block, so a sanitizer sees its misuse. A call
 * that releases one does so even where it reports a failure, since nobody could try again. */
#include "fake.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static CUresult create(void *object, size_t bytes) {
  void *block = aligned_alloc(256, (bytes + 255) / 256 * 256);
  if (!block) return CUDA_ERROR_OUT_OF_MEMORY;
  memcpy(object, (void *)&block, sizeof block);
  fake.live_objects++;
  return CUDA_SUCCESS;
}

#define CREATES(name, bytes, ...) \
  CUresult name(__VA_ARGS__) {    \
    FAKE_CALL(true);              \
    return create(object, bytes); \
  }
#define DESTROYS(name)                  \
  CUresult name(void *object) {         \
    free(object);                       \
    fake.live_objects--;                \
    return fake_enter(__func__, false); \
  }

CREATES(cuStreamCreateWithPriority, 1, void *object)
CREATES(cuMemPoolCreate, 1, void *object)
CREATES(cuMemAlloc_v2, bytes, void *object, size_t bytes)
CREATES(cuMemAllocManaged, bytes, void *object, size_t bytes)
CREATES(cuMemHostAlloc, bytes, void *object, size_t bytes)
CREATES(cuGraphInstantiateWithFlags, 1, void *object)
CREATES(cuArray3DCreate_v2, 1, void *object)
CREATES(cuTexObjectCreate, 1, void *object)
CREATES(cuSurfObjectCreate, 1, void *object)
DESTROYS(cuArrayDestroy)
DESTROYS(cuTexObjectDestroy)
DESTROYS(cuSurfObjectDestroy)
DESTROYS(cuStreamDestroy_v2)
DESTROYS(cuEventDestroy_v2)
DESTROYS(cuMemPoolDestroy)
DESTROYS(cuMemFree_v2)
DESTROYS(cuMemFreeHost)
DESTROYS(cuModuleUnload)
DESTROYS(cuGraphDestroy)
DESTROYS(cuGraphExecDestroy)

CUresult cuEventCreate(unsigned **event, unsigned flags) {
  FAKE_CALL(true);
  const CUresult result = create((void *)event, sizeof flags);
  if (!result) **event = flags;
  return result;
}

CUresult cuEventSynchronize(const unsigned *event) {
  FAKE_CALL(true);
  fake.sleeping_waits += *event & CU_EVENT_BLOCKING_SYNC;
  return CUDA_SUCCESS;
}

static _Alignas(256) char packed[FAKE_PACKED_BYTES];

CUresult cuMemAllocFromPoolAsync(void *object, size_t bytes) {
  FAKE_CALL(fake.needs_context);
  fake.last_pool_bytes = bytes;
  if (!fake.packs_pool) return create(object, bytes);
  if (bytes > sizeof packed - fake.packed_bytes) return CUDA_ERROR_OUT_OF_MEMORY;
  *(void **)object = packed + fake.packed_bytes;
  fake.packed_bytes += (bytes + 255) / 256 * 256;
  fake.live_objects++;
  return CUDA_SUCCESS;
}

CUresult cuMemFreeAsync(void *object) {
  if ((uintptr_t)object - (uintptr_t)packed >= sizeof packed) free(object);
  fake.live_objects--;
  return fake_enter(__func__, false);
}

CUresult cuMemHostRegister_v2(void) {
  FAKE_CALL(true);
  fake.live_objects++;
  return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void) {
  fake.live_objects--;
  return fake_enter(__func__, false);
}

CUresult cuPointerGetAttribute(void **address, CUpointer_attribute attribute, void *pointer) {
  FAKE_CALL(true);
  if (attribute == CU_POINTER_ATTRIBUTE_DEVICE_POINTER) *address = pointer;
  return CUDA_SUCCESS;
}

#define ON_A_STREAM(name) \
  CUresult name(void) { return fake_enter(__func__, fake.needs_context); }
ON_A_STREAM(cuGraphLaunch)
ON_A_STREAM(cuStreamSynchronize)

/* A function is its module's address, plus 1 for an apart form or 2 for a sized one. */
static bool is_apart_form(CUfunction function) { return (uintptr_t)function & 1; }
static bool is_sized_form(CUfunction function) { return (uintptr_t)function & 2; }

static void note_launch(CUfunction function, unsigned grid_x) {
  fake.chose_apart_form = is_apart_form(function);
  fake.chose_sized_form = is_sized_form(function);
  fake.grid_x = grid_x;
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec graph, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS_v1 *params) {
  FAKE_CALL(true);
  note_launch(params->func, params->gridDimX);
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function) {
  FAKE_CALL(fake.needs_context);
  note_launch(function, config->gridDimX);
  for (unsigned i = 0; i < config->numAttrs; i++)
    fake.early_launches +=
        config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  return CUDA_SUCCESS;
}

CUresult cuStreamQuery(void) {
  FAKE_CALL(true);
  return fake.is_busy ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *state) {
  FAKE_CALL(fake.needs_context);
  return *state = fake.is_capturing, CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(void *dst, const void *src, size_t bytes, CUstream stream) {
  FAKE_CALL(true);
  fake.null_stream_calls += !stream;
  return memcpy(dst, src, bytes), CUDA_SUCCESS;
}

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *copy) {
  FAKE_CALL(true);
  for (size_t row = 0; row < copy->Height; row++)
    memcpy((char *)copy->dstDevice + row * copy->dstPitch,
           (const char *)copy->srcDevice + row * copy->srcPitch, copy->WidthInBytes);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyPeerAsync(void *dst, CUcontext to, const void *src, CUcontext from, size_t bytes) {
  FAKE_CALL(true);
  if (to == from || to != fake_current_context()) return CUDA_ERROR_INVALID_CONTEXT;
  return memcpy(dst, src, bytes), CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(void *dst, unsigned char value, size_t bytes, CUstream stream) {
  FAKE_CALL(fake.needs_context);
  fake.null_stream_calls += !stream;
  return memset(dst, value, bytes), CUDA_SUCCESS;
}

CUresult cuStreamGetCaptureInfo_v2(CUstream stream, void *state, void *id, void *graph,
                                   const CUgraphNode **last, size_t *count) {
  static const CUgraphNode node;
  FAKE_CALL(true);
  return *last = &node, *count = 1, CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture_v2(void) {
  FAKE_CALL(true);
  fake.live_objects++;
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, void *graph) {
  fake.live_objects--;
  FAKE_CALL(true);
  return create(graph, 1);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks) {
  FAKE_CALL(true);
  return *blocks = 1, CUDA_SUCCESS;
}

/* Every kernel takes one pointer. */
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size) {
  FAKE_CALL(true);
  *offset = 0, *size = sizeof(void *);
  return index ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float *milliseconds) {
  FAKE_CALL(true);
  return *milliseconds = 1, CUDA_SUCCESS;
}

enum { MODULE_BYTES = 4096 }; /* which its variables all share */

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned option_count,
                            CUjit_option *options, void **values) {
  FAKE_CALL(true);
  strncpy(fake.last_image, image, sizeof fake.last_image - 1);
  char word[sizeof fake.last_image] = "";
  memcpy(word, fake.last_image, strcspn(fake.last_image, " "));
  if (fake.refused_images && strstr(fake.refused_images, word))
    return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  if (!fake.load_result) return create((void *)module, MODULE_BYTES);
  for (unsigned i = 0; i + 1 < option_count; i++)
    if (options[i] == CU_JIT_ERROR_LOG_BUFFER)
      snprintf(values[i], (size_t)values[i + 1], "the fake assembler's log");
  return fake.load_result;
}

CUresult cuModuleGetFunction(void **function, CUmodule module, const char *name) {
  FAKE_CALL(true);
  const bool is_sized = strstr(name, "__few") || strstr(name, "__many");
  *function = (char *)module + (is_sized ? 2 : strstr(name, "__apart") != NULL);
  return strcmp(name, "missing") == 0 ? CUDA_ERROR_NOT_FOUND : CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal_v2(void **address, size_t *bytes, CUmodule module, const char *name) {
  FAKE_CALL(true);
  if (bytes) *bytes = MODULE_BYTES;
  return *address = module, CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
  FAKE_CALL(true);
  const bool is_apart = is_apart_form(function);
  *value = 0;
  if (attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
    *value = is_apart ? FAKE_APART_THREADS : 1024;
  if (is_sized_form(function) && attribute == CU_FUNC_ATTRIBUTE_NUM_REGS)
    *value = fake.sized_registers;
  if (is_sized_form(function) && attribute == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)
    *value = !fake.sized_registers;
  if (is_apart && attribute == CU_FUNC_ATTRIBUTE_NUM_REGS) *value = FAKE_APART_REGISTERS;
  if (is_apart && attribute == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES) *value = fake.apart_local_bytes;
  return CUDA_SUCCESS;
}
