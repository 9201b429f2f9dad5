/* The CUDA runtime API, as one more front end on libccuda.
 *
 * How to read it. A cudaStream_t or cudaEvent_t is the id of ccuda's handle, and a pointer is found
 * in the core's list of allocations, so little state is kept here. Order, the default stream's rule
 * included, is the core's work; abi/raw.h has what that needs beyond the public calls. Whatever
 * gives a cudaError_t has recorded it as the thread's last error, so a call only passes it on.
 *
 *   error.c, device.c, properties.c    errors, and devices with their state
 *   stream.c, event.c                  streams and events
 *   memory.c, managed.c, pool.c        the kinds of memory; copy.c copies and fills them
 *   texture.h                          arrays, textures and surfaces
 *   registry.c                         the kernels and variables that .cu objects announce
 *   launch.c, kernel.c, symbol.c       launches, questions about kernels, and variables
 *   hints.c                            the profiler and the L2 cache
 *   sharing.c                          programs that also call NVIDIA's driver or libraries
 *   graph.h                            captures and graphs
 *   cublas/, math/                     the calls of cuBLAS, cuFFT and cuRAND
 *   stand_in.h                         those of the driver API and NVIDIA's other libraries
 *   check.c                            what --check finds on the host's side */
#ifndef CCU_CUDART_CUDART_H
#define CCU_CUDART_CUDART_H

#include <ccuda/abi/raw.h>
#include <ccuda/cudart/ccuda_interop.h>
#include <ccuda/cudart/cuda_runtime.h>
#include <ccuda/event.h>
#include <ccuda/stream.h>
#include <pthread.h>
#include <stdatomic.h>

enum { CCU_CUDART_MAX_DEVICES = 64, CCU_CUDART_MESSAGE_BYTES = 1024 };

/* Errors */

extern _Thread_local struct ccu_cudart_thread {
  const char *call;
  const void *caller; /* where that returns to */
  cudaError_t last_error;
  int device;
  bool has_unread_launch; /* see check.c */
} ccu_cudart_thread;

/* Starts a public call, whose name goes in front of any message. */
#define CCU_CUDART_ENTER() \
  (ccu_cudart_thread.call = __func__, ccu_cudart_thread.caller = __builtin_return_address(0))

/* Returns an error from the enclosing function. */
#define CCU_CUDART_TRY(call)                                             \
  do {                                                                   \
    const cudaError_t ccu_tried = (call);                                \
    if (__builtin_expect(ccu_tried != cudaSuccess, 0)) return ccu_tried; \
  } while (0)
/* The same for a ccu_ call. */
#define CCU_CUDART_CALL(call) CCU_CUDART_TRY(ccu_cudart_check(call))

/* Records the thread's last error, with a cause for ccu_last_error, and gives it. */
#define ccu_cudart_fail(error, ...) (ccu_cudart_record(error, __VA_ARGS__), (cudaError_t)(error))
CCU_CUDART_API
__attribute__((cold, format(printf, 2, 3))) void ccu_cudart_record(cudaError_t error,
                                                                   const char *format, ...);
#define ccu_cudart_fail_value(...) ccu_cudart_fail(cudaErrorInvalidValue, __VA_ARGS__)
#define ccu_cudart_fail_host_memory() \
  ccu_cudart_fail(cudaErrorMemoryAllocation, "the host is out of memory")
#define CCU_CUDART_NEED(pointer) \
  CCU_CUDART_TRY((pointer) ? cudaSuccess : ccu_cudart_fail_value(#pointer " is NULL"))
#define CCU_CUDART_ALLOW(flags, known)                                                       \
  CCU_CUDART_TRY((flags) & ~(unsigned long long)(known)                                      \
                     ? ccu_cudart_fail_value("flags is %#llx; only %#x are supported",       \
                                             (unsigned long long)(flags), (unsigned)(known)) \
                     : cudaSuccess)

/* Records the failure of the ccu_ call just made, as `error` or, given cudaSuccess, as the one that
 * its status stands for. */
CCU_CUDART_API __attribute__((cold)) cudaError_t ccu_cudart_adopt(cudaError_t error);

static inline cudaError_t ccu_cudart_check(ccu_status status) {
  if (!status) return cudaSuccess;
  const cudaError_t error = ccu_cudart_adopt(cudaSuccess);
  return error ? error : cudaErrorUnknown;
}

/* Where one status has a more exact error in this call. */
static inline cudaError_t ccu_cudart_check_as(ccu_status status, ccu_status special,
                                              cudaError_t error) {
  return status == special ? (ccu_cudart_adopt(error), error) : ccu_cudart_check(status);
}

/* Devices */

typedef struct ccu_cudart_gpu {
  atomic_bool is_open;
  int index;
  ccu_device handle;
  void *context; /* the driver's; only with a partner */
  ccu_stream legacy;
  ccu_stream allocator; /* has no other work, so that cudaMalloc waits for none */
  ccu_stream recorder;  /* captures graphs' nodes, under graph.c's lock; made on first need */
  _Atomic cudaError_t fault;
  _Atomic unsigned flags;
  _Atomic uint64_t peers; /* a bit for each that is enabled */
  _Atomic uint64_t release_threshold;
} ccu_cudart_gpu;

extern ccu_cudart_gpu ccu_cudart_gpus[CCU_CUDART_MAX_DEVICES];
/* Known once any device has been counted or opened. */
extern atomic_bool ccu_cudart_is_on_cpu;

/* Fails unless there is such a device. */
cudaError_t ccu_cudart_check_index(int index);
/* Opens it unless it is open. */
cudaError_t ccu_cudart_open(int index, ccu_cudart_gpu **gpu);

/* The *partner* is a library of NVIDIA's that the program calls itself, or NULL. It is known once
 * any device has been counted. */
extern const char *_Atomic ccu_cudart_partner;
cudaError_t ccu_cudart_look_for_partner(void);
/* Records and prints that the partner rules this call out. */
cudaError_t ccu_cudart_refuse_partner(cudaError_t error, const char *reason);

/* These are only for a program with a partner. */
cudaError_t ccu_cudart_share(ccu_cudart_gpu *gpu);
cudaError_t ccu_cudart_make_current(const ccu_cudart_gpu *gpu);
/* Gives the device of the thread's context. A thread with none gets that of `*gpu`. */
cudaError_t ccu_cudart_follow_context(ccu_cudart_gpu **gpu);
cudaError_t ccu_cudart_add_native_name(const void *native, uint64_t id);
uint64_t ccu_cudart_find_native_name(const void *name);
/* Leaves the attributes alone if the driver does not know the pointer. */
cudaError_t ccu_cudart_ask_driver_about(const void *pointer,
                                        struct cudaPointerAttributes *attributes);

/* The id of ccuda's handle for a cudaStream_t or a cudaEvent_t. */
static inline uint64_t ccu_cudart_id_of(const void *name) {
  return ccu_cudart_partner ? ccu_cudart_find_native_name(name) : (uintptr_t)name;
}

static inline cudaError_t ccu_cudart_current(ccu_cudart_gpu **gpu) {
  *gpu = &ccu_cudart_gpus[ccu_cudart_thread.device];
  if (!(*gpu)->is_open) CCU_CUDART_TRY(ccu_cudart_open(ccu_cudart_thread.device, gpu));
  return ccu_cudart_partner ? ccu_cudart_follow_context(gpu) : cudaSuccess;
}

/* The two limits of the L2 cache. */
cudaError_t ccu_cudart_set_cache_limit(enum cudaLimit limit, size_t value);
cudaError_t ccu_cudart_get_cache_limit(enum cudaLimit limit, size_t *value);

/* Streams */

/* The stream that the name stands for on this thread. */
cudaError_t ccu_cudart_name_stream(cudaStream_t name, ccu_stream *stream);
/* The same for work that is about to go there, which a capture may forbid. */
cudaError_t ccu_cudart_find_stream(cudaStream_t name, ccu_stream *stream);
/* The same for a call that no graph can hold. */
cudaError_t ccu_cudart_find_running(cudaStream_t name, ccu_stream *stream);

/* Memory */

/* Who can touch it. */
typedef enum ccu_cudart_place {
  CCU_CUDART_PAGEABLE,
  CCU_CUDART_PINNED,
  CCU_CUDART_MANAGED,
  CCU_CUDART_ON_DEVICE
} ccu_cudart_place;

/* `found` is zero for memory that is not ccuda's, which counts as pageable. */
ccu_cudart_place ccu_cudart_locate(const void *pointer, ccu_raw_allocation *found);
/* Device memory that every stream can use at once. */
cudaError_t ccu_cudart_allocate(const ccu_cudart_gpu *gpu, size_t bytes, ccu_view *view);
/* Finds the allocation that starts there. `kinds` has a bit for each ccu_memory_kind allowed. */
cudaError_t ccu_cudart_find_start(const void *pointer, unsigned kinds, ccu_raw_allocation *found);
/* Waits for its device, and frees it. */
cudaError_t ccu_cudart_release(ccu_raw_allocation *allocation);

/* Slices of rows of bytes. With one row or one slice, the steps between them do not matter. */
typedef struct ccu_cudart_copy {
  struct ccu_cudart_side {
    void *pointer;
    size_t pitch, slice_bytes;
    bool is_array; /* and then these stand for the pointer; x counts bytes */
    ccu_array array;
    struct cudaPos at;
  } dst, src;
  struct cudaExtent extent;
  enum cudaMemcpyKind kind;
} ccu_cudart_copy;

/* Makes the side that of the array, unless it is NULL. `*texel_bytes` is 0 or must agree. */
cudaError_t ccu_cudart_place_in_array(cudaArray_const_t array, struct cudaPos at,
                                      struct ccu_cudart_side *side, size_t *texel_bytes);
/* Too many stay too many. */
static inline size_t ccu_cudart_texels_to_bytes(size_t count, size_t texel_bytes) {
  return (count < UINT32_MAX ? count : UINT32_MAX) * texel_bytes;
}

/* These check the bounds and wait as CUDA does, which an asynchronous one does less often. */
CCU_CUDART_API cudaError_t ccu_cudart_run_copy(const ccu_cudart_copy *copy, cudaStream_t stream,
                                               bool is_async);
/* `value` has 1, 2 or 4 bytes. */
CCU_CUDART_API cudaError_t ccu_cudart_run_fill(struct ccu_cudart_side dst, struct cudaExtent extent,
                                               unsigned value, size_t value_bytes,
                                               cudaStream_t stream, bool is_async);

/* Kernels and variables */

typedef struct ccu_cudart_symbol {
  const void *host;                      /* a kernel's stub, or a variable's shadow */
  const ccu_module_info *_Atomic module; /* NULL once that is unloaded */
  size_t index;                          /* there, or SIZE_MAX if it is missing */
  bool is_kernel, is_managed;
  _Atomic int max_dynamic_shared_bytes, carveout; /* -1 until they are set */
  void *_Atomic managed_address;                  /* NULL until it is asked for */
  ccu_module loaded;                              /* zero for one that is part of the program */
} ccu_cudart_symbol;

/* Gives NULL if there is none. It takes no lock. */
ccu_cudart_symbol *ccu_cudart_lookup(const void *host);
/* The first for which `matches` holds, or NULL. */
ccu_cudart_symbol *ccu_cudart_search(bool (*matches)(ccu_cudart_symbol *, const void *),
                                     const void *context);
/* Lets a managed variable be found by its address too. */
void ccu_cudart_add_alias(const ccu_cudart_symbol *symbol, const void *address);
/* Forgets what belonged to a device that has been reset. */
void ccu_cudart_reset_symbols(void);
cudaError_t ccu_cudart_find_symbol(const void *host, bool is_kernel, ccu_cudart_symbol **symbol);

static inline ccu_kernel ccu_cudart_kernel(const ccu_cudart_symbol *symbol) {
  return (ccu_kernel){symbol->loaded, symbol->loaded.id ? NULL : symbol->module, symbol->index};
}
/* The most that a launch of the kernel may ask for. */
size_t ccu_cudart_shared_limit(const ccu_cudart_symbol *symbol);

/* The checker; all do nothing without --check */

__attribute__((format(printf, 1, 2))) void ccu_cudart_report_text(const char *format, ...);
/* Reports the failure just recorded, and gives `error`. */
static inline cudaError_t ccu_cudart_report(const char *title, cudaError_t error) {
  ccu_cudart_report_text("%s: %s", title, ccu_last_error()->message);
  return error;
}
/* The program has to free this. */
void ccu_cudart_watch(ccu_view allocation);
/* A launch has just failed that has no result to tell it by; and then, its error was asked for. */
void ccu_cudart_note_failed_launch(const void *caller);
void ccu_cudart_note_error_read(void);

#endif
