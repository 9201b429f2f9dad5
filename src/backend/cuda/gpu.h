/* One open GPU, and the parts of the back end that work on it. */
#ifndef CCU_BACKEND_CUDA_GPU_H
#define CCU_BACKEND_CUDA_GPU_H

#include "backend/cuda/driver.h"
#include "core/backend.h"

#include <ccuda/abi/fault.h>
#include <pthread.h>

typedef struct ccu_gpu {
  CUdevice device;
  CUcontext context;
  CUmemoryPool pool; /* NULL where the GPU has no pools */
  int sm, pages_on_demand;
  size_t multiprocessors, max_shared_bytes, memory_bytes;
  _Atomic size_t allocations;             /* of device and managed memory that are live */
  ccu_fault_record *_Atomic fault_record; /* from the first module that can report one */
  pthread_mutex_t capturing;              /* waiting for the whole context would ruin a capture */
  struct ccu_handle *idle_handles;        /* of the math libraries; see session.c */
} ccu_gpu;

/* Replaces the driver's words for a fault with the kernel's own, if it left any. Gives `status`. */
__attribute__((cold)) ccu_status ccu_gpu_explain(const ccu_gpu *gpu, ccu_status status);

static inline ccu_status ccu_gpu_check(const ccu_gpu *gpu, CUresult result, const char *function) {
  return result ? ccu_gpu_explain(gpu, ccu_driver_fail(result, function)) : CCU_OK;
}

/* Makes the GPU's context current for a while. The thread may be using another one. */
static inline CUresult ccu_gpu_push(const ccu_gpu *gpu) {
  return ccu_driver.cuCtxPushCurrent(gpu->context);
}

/* Restores the thread's context and gives `result`. */
static inline CUresult ccu_gpu_pop(CUresult result) {
  CUcontext ours;
  ccu_driver.cuCtxPopCurrent(&ours);
  return result;
}

static inline ccu_status ccu_gpu_leave(const ccu_gpu *gpu, ccu_status status) {
  ccu_gpu_pop(CUDA_SUCCESS);
  return status ? ccu_gpu_explain(gpu, status) : CCU_OK;
}

/* Evaluates an expression that gives a status, with the GPU's context current. */
#define CCU_ON_GPU(gpu, call)                                                                 \
  __extension__({                                                                             \
    const ccu_status ccu_entered = ccu_gpu_check(gpu, ccu_gpu_push(gpu), "cuCtxPushCurrent"); \
    ccu_entered ? ccu_entered : ccu_gpu_leave(gpu, call);                                     \
  })

/* Releases an object on a path that has no way to report a failure. */
#define CCU_RELEASE(gpu, function, object)       \
  do {                                           \
    const bool ccu_entered = !ccu_gpu_push(gpu); \
    ccu_driver.function(object);                 \
    if (ccu_entered) ccu_gpu_pop(CUDA_SUCCESS);  \
  } while (0)

/* The default streams are small numbers, which mean those of the current context. */
static inline bool ccu_stream_has_context(CUstream stream) { return (uintptr_t)stream > 2; }

/* For the calls that must be fastest. They take the context from the stream, so it is pushed only
 * where an older driver asks for it. Gives a CUresult. */
#define CCU_TRY_STREAM(gpu, stream, function, ...)                                             \
  __extension__({                                                                              \
    CUresult ccu_result = ccu_stream_has_context(stream) ? ccu_driver.function(__VA_ARGS__)    \
                                                         : CUDA_ERROR_INVALID_CONTEXT;         \
    if (ccu_result == CUDA_ERROR_INVALID_CONTEXT || ccu_result == CUDA_ERROR_INVALID_HANDLE) { \
      ccu_result = ccu_gpu_push(gpu);                                                          \
      if (!ccu_result) ccu_result = ccu_gpu_pop(ccu_driver.function(__VA_ARGS__));             \
    }                                                                                          \
    ccu_result;                                                                                \
  })
#define CCU_ON_STREAM(gpu, stream, function, ...) \
  ccu_gpu_check(gpu, CCU_TRY_STREAM(gpu, stream, function, __VA_ARGS__), #function)

/* What the driver is given for the form that a launch runs. */
typedef struct ccu_launched_form {
  CUfunction function;
  unsigned grid_x;
  void **args, *more_args[CCU_MAX_APART_PARAMS + 1];
} ccu_launched_form;

static inline void ccu_find_launched_form(const ccu_launch_op *op, ccu_launched_form *form) {
  const ccu_function *function = op->function;
  form->function = op->is_sized   ? function->sized.native
                   : op->is_apart ? function->apart.native
                                  : function->native;
  form->grid_x = op->grid.x;
  form->args = op->args;
  const unsigned merged = op->is_sized ? function->sized.merged_blocks : 1;
  if (!CCU_RARELY(merged > 1)) return;
  form->grid_x = (op->grid.x + merged - 1) / merged;
  form->args = form->more_args;
  for (size_t i = 0; i < function->info->param_count; i++) form->args[i] = op->args[i];
  form->args[function->info->param_count] = (void *)&op->grid.x;
}

/* forms.c */
ccu_status ccu_gpu_find_forms(const ccu_gpu *gpu, const char *ptx, ccu_program *program);

/* program.c */
ccu_status ccu_gpu_find_entry(const ccu_gpu *gpu, CUmodule module, const char *name, void **entry,
                              size_t *max_threads);

/* device.c */
ccu_status ccu_gpu_count(int *count);
ccu_status ccu_gpu_describe(int index, ccu_device_info *info);
ccu_status ccu_gpu_attribute(int index, int attribute, int *value);
ccu_status ccu_gpu_driver_version(int *version);
ccu_status ccu_gpu_call_driver(void *gpu, const char *name, ccu_driver_caller *caller, void *data);
ccu_status ccu_gpu_open(const ccu_device_info *info, void **context);
void ccu_gpu_close(void *context);
ccu_status ccu_gpu_sync(void *gpu);
ccu_status ccu_gpu_get(void *gpu, ccu_setting setting, size_t *value);
ccu_status ccu_gpu_set(void *gpu, ccu_setting setting, size_t value);
ccu_status ccu_gpu_can_access(void *gpu, void *peer, bool *can);
ccu_status ccu_gpu_enable_peer(void *gpu, void *peer);

/* memory.c */
ccu_status ccu_gpu_alloc(ccu_gpu *gpu, CUstream stream, const ccu_op *op);
ccu_status ccu_gpu_free(ccu_gpu *gpu, CUstream stream, void *address);
ccu_status ccu_gpu_usage(void *gpu, ccu_memory_usage *usage);
ccu_status ccu_gpu_trim(void *gpu, size_t keep_bytes);
ccu_status ccu_gpu_attach(void *gpu, ccu_memory_kind kind, size_t bytes, void **host,
                          void **address);
void ccu_gpu_detach(void *gpu, ccu_memory_kind kind, void *host);
bool ccu_gpu_owns(void *gpu, void *address);
ccu_status ccu_gpu_advise(void *gpu, void *address, size_t bytes, ccu_advice advice,
                          ccu_place place);

/* operation.c */
ccu_status ccu_gpu_enqueue(void *gpu, void *stream, const ccu_op *op);

/* texture.c */
ccu_status ccu_gpu_array_create(void *gpu, const ccu_array_shape *shape, void **array);
void ccu_gpu_array_destroy(void *gpu, void *array);
ccu_status ccu_gpu_sampler_create(void *gpu, const ccu_sampler *sampler,
                                  unsigned long long *object);
void ccu_gpu_sampler_destroy(void *gpu, ccu_sampler_kind kind, unsigned long long object);
extern const ccu_engine ccu_gpu_box_copier;

/* graph.c */
ccu_status ccu_gpu_graph_build(void *gpu, const ccu_graph_plan *plan, void **graph);
ccu_status ccu_gpu_graph_update(void *gpu, void *graph, size_t step, const ccu_launch_op *op);
void ccu_gpu_graph_destroy(void *gpu, void *graph);
void *ccu_gpu_graph_instance(void *graph);

/* program.c */
ccu_status ccu_gpu_load(void *gpu, ccu_program *program);
void ccu_gpu_unload(void *gpu, void *native);
ccu_status ccu_gpu_load_image(void *gpu, const void *image, void **native);
ccu_status ccu_gpu_find_function(void *gpu, void *native, ccu_function *function);
ccu_status ccu_gpu_find_variable(void *gpu, void *native, const char *name, void **address,
                                 size_t *bytes);
ccu_status ccu_gpu_parameter(void *gpu, const ccu_function *function, size_t index, size_t *size);
ccu_status ccu_gpu_attributes(void *gpu, const ccu_function *function,
                              ccu_kernel_attributes *attributes);
ccu_status ccu_gpu_occupancy(void *gpu, const ccu_function *function, size_t threads,
                             size_t shared_bytes, ccu_occupancy *occupancy);
ccu_status ccu_gpu_set_cache(void *gpu, const ccu_function *function, ccu_cache cache);

/* These need the context to be current. */
CUresult ccu_gpu_await_context(ccu_gpu *gpu);
ccu_status ccu_gpu_create_pool(ccu_gpu *gpu);
ccu_status ccu_gpu_prefetch(const ccu_gpu *gpu, CUstream stream, const ccu_op *op);
/* Tells a module where its kernels can say why they trap. Modules load one at a time. */
ccu_status ccu_gpu_connect_faults(ccu_gpu *gpu, CUmodule module);

#endif
