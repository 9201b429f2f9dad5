/* The one interface between the checks and a back end. Every argument has been checked by the time
 * it gets here, and the lock is not held unless an entry says so. A back end records its own
 * failures. */
#ifndef CCU_CORE_BACKEND_H
#define CCU_CORE_BACKEND_H

#include "core/engine.h"

#include <ccuda/abi/raw.h>
#include <ccuda/abi/sampler.h>
#include <ccuda/event.h>
#include <ccuda/host_memory.h>
#include <ccuda/kernel_query.h>
#include <ccuda/stream.h>
#include <stdatomic.h>

/* A kernel's code for pointers that are apart; see launch/apart.c. */
typedef struct ccu_apart_form {
  void *native; /* NULL if it has none */
  size_t max_threads;
  uint64_t pointers, written; /* a bit for each parameter */
} ccu_apart_form;

/* And for a grid of few or of many blocks; see launch/forms.c. */
typedef struct ccu_sized_form {
  void *native;           /* NULL if it has none */
  unsigned merged_blocks; /* into one; 1 in a form for few */
  bool is_apart;
  size_t max_threads;
  size_t multiprocessors, warps; /* that fit on each */
} ccu_sized_form;

/* A kernel, as loaded on one device. */
typedef struct ccu_function {
  const ccu_kernel_info *info;
  void *native;
  struct ccu_object *module; /* which a graph must keep alive; NULL if it is built in */
  bool is_foreign;           /* from PTX or a cubin, so its parameters have sizes but no slices */
  size_t max_threads;        /* as far as its registers allow */
  bool can_start_early;      /* its code is known to wait for the kernel before it */
  const char *obstacle;      /* why it cannot run on this device, or NULL */
  ccu_apart_form apart;
  ccu_sized_form sized;
  bool is_exposed; /* the user has its handle, and what they set there would miss its forms */
} ccu_function;

/* A module, as loaded on one device. The core provides the arrays. */
typedef struct ccu_program {
  const ccu_module_info *info;
  void *native;
  ccu_function *functions;
  void **variables;
} ccu_program;

enum { CCU_MAX_PATTERN_BYTES = 256 };

typedef enum ccu_op_kind {
  CCU_OP_ALLOC,
  CCU_OP_FREE,
  CCU_OP_FILL,
  CCU_OP_COPY,
  CCU_OP_PREFETCH,
  CCU_OP_LAUNCH,
  CCU_OP_CALLBACK,
  CCU_OP_CALL, /* of a math library */
  CCU_OP_GRAPH,
  CCU_OP_RECORD,
  CCU_OP_WAIT,
  CCU_OP_EMPTY, /* it only takes a place in the order */
} ccu_op_kind;

typedef struct ccu_launch_op {
  const ccu_function *function;
  dim3 grid, block;
  dim3 cluster; /* divides the grid; zero for none */
  unsigned shared_bytes;
  bool cooperative, starts_early;
  bool is_raw;             /* its pointers come with no ranges */
  bool is_apart, is_sized; /* it runs that form, the second if both */
  void **args;             /* one for each parameter, valid only during the call */
} ccu_launch_op;

typedef struct ccu_fill_op {
  char *dst;
  size_t bytes;
  const void *pattern; /* valid only during the call */
  size_t pattern_bytes;
} ccu_fill_op;

/* Either side may be the host's memory. */
typedef struct ccu_copy_op {
  char *dst;
  const char *src;
  size_t bytes, rows; /* of one row; the pitches matter only with more than one */
  size_t dst_pitch, src_pitch;
  void *src_context; /* where it is another device's */
} ccu_copy_op;

typedef struct ccu_array_shape {
  ccu_texel texel;
  unsigned rank;
  size_t size[3];            /* at least 1; layers count along the last */
  size_t pitch, slice_bytes; /* if it were dense */
  bool is_layered, gathers, has_surfaces;
} ccu_array_shape;

/* Along x, places and sizes count bytes. */
typedef struct ccu_box_copy {
  struct ccu_box_side {
    void *base; /* the back end's array, or any memory */
    bool is_array;
    size_t at[3]; /* only in an array */
    size_t pitch, slice_bytes;
  } dst, src;
  size_t size[3];
} ccu_box_copy;

typedef struct ccu_callback {
  void (*function)(void *data);
  void *data;
  _Atomic bool done;
  struct ccu_callback *next;
} ccu_callback;

/* How a back end runs a ccu_callback. */
void ccu_callback_run(void *callback);

/* Past 80 bytes, gcc would clear one with a string instruction, which is slow to start. */
typedef struct ccu_op {
  ccu_op_kind kind;
  unsigned range_count;
  union {
    struct {
      void **address; /* set during the call */
      size_t bytes;
      bool zeroed;
      void **copy; /* set too, unless it is NULL */
    } alloc;
    struct {
      void *address;
      size_t bytes;
      ccu_place place;
    } memory; /* to free or to prefetch */
    ccu_fill_op fill;
    ccu_copy_op copy;
    ccu_launch_op launch;
    ccu_callback *callback;
    ccu_call_op call;
    struct {
      void *graph, *event;
      bool may_block; /* of a replay or a wait; see order/checkpoint.h */
    };
  };
  const struct ccu_range *ranges; /* only for the checker, and valid only during the call */
} ccu_op;

/* A graph, in an order in which it could run. It stays in place as long as the back end's form. */
typedef struct ccu_graph_plan {
  size_t count;
  struct ccu_step {
    const ccu_op *op;
    size_t edges_end; /* its edges begin where those of the step before it end */
  } *steps;
  uint32_t *edges; /* each names an earlier step to follow */
} ccu_graph_plan;

static inline size_t ccu_step_edges_begin(const ccu_graph_plan *plan, size_t step) {
  return step ? plan->steps[step - 1].edges_end : 0;
}

typedef enum ccu_event_flags { CCU_EVENT_UNTIMED = 1, CCU_EVENT_SLEEPS = 2 } ccu_event_flags;

/* `context`, `stream` and `event` are the back end's own objects. A kernel's fault is reported as
 * CCU_ERROR_KERNEL or CCU_ERROR_DEADLOCK. */
typedef struct ccu_backend_table {
  /* Fails with CCU_ERROR_NO_DEVICE, saying why, where there is none. */
  ccu_status (*count)(int *count);
  ccu_status (*describe)(int index, ccu_device_info *info);
  /* As the driver numbers them. These three are NULL on the CPU. */
  ccu_status (*attribute)(int index, int attribute, int *value);
  ccu_status (*driver_version)(int *version);
  ccu_status (*call_driver)(void *context, const char *name, ccu_driver_caller *caller, void *data);
  ccu_status (*open)(const ccu_device_info *info, void **context);
  void (*close)(void *context);
  void *(*native_context)(
      void *context);                /* like all that concerns native handles, NULL on the CPU */
  ccu_status (*sync)(void *context); /* also waits for other libraries' work */
  ccu_status (*sync_all)(void *context); /* and for that of every stream of ours */
  ccu_status (*get)(void *context, ccu_setting setting, size_t *value);
  ccu_status (*set)(void *context, ccu_setting setting, size_t value);
  /* Between two different contexts, so NULL on the CPU. */
  ccu_status (*peer_can_access)(void *context, void *peer, bool *can);
  ccu_status (*peer_enable)(void *context, void *peer);

  ccu_status (*memory_usage)(void *context, ccu_memory_usage *usage);
  ccu_status (*memory_trim)(void *context, size_t keep_bytes);
  /* Sets `*host` for pinned and managed memory, and reads it for registered and borrowed. */
  ccu_status (*memory_attach)(void *context, ccu_memory_kind kind, size_t bytes, void **host,
                              void **address);
  /* Whether borrowed memory is the device's own, which neither the host nor a peer holds. NULL on
   * the CPU, where none is. */
  bool (*memory_is_own)(void *context, void *address);
  void (*memory_detach)(void *context, ccu_memory_kind kind, void *host);
  ccu_status (*memory_advise)(void *context, void *address, size_t bytes, ccu_advice advice,
                              ccu_place place);

  ccu_status (*array_create)(void *context, const ccu_array_shape *shape, void **array);
  void (*array_destroy)(void *context, void *array);
  ccu_status (*sampler_create)(void *context, const ccu_sampler *sampler,
                               unsigned long long *object);
  void (*sampler_destroy)(void *context, ccu_sampler_kind kind, unsigned long long object);
  const ccu_engine *box_copier; /* its arguments are a ccu_box_copy */

  /* One that `is_blocking` is ordered with other libraries' work on the driver's default stream. */
  ccu_status (*stream_create)(void *context, int priority, bool is_blocking, void **stream);
  ccu_status (*stream_check_native)(void *context, void *stream);
  /* Whether another library is capturing its stream. This is asked with the lock held. */
  bool (*stream_is_captured)(void *context, void *stream);
  void (*stream_destroy)(void *context, void *stream);
  ccu_status (*stream_sync)(void *context, void *stream);
  ccu_status (*stream_query)(void *context, void *stream, bool *done);
  ccu_status (*enqueue)(void *context, void *stream, const ccu_op *op);
  void (*close_session)(void *context, ccu_session *session); /* NULL on the CPU, which has none */

  ccu_status (*event_create)(void *context, unsigned flags, void **event);
  void (*event_destroy)(void *context, void *event);
  ccu_status (*event_sync)(void *context, void *event);
  ccu_status (*event_query)(void *context, void *event, bool *reached);
  ccu_status (*event_elapsed)(void *context, void *start, void *end, double *milliseconds);

  ccu_status (*graph_build)(void *context, const ccu_graph_plan *plan, void **graph);
  /* For a launch of the same kernel, with the same clusters and cooperation. */
  ccu_status (*graph_update)(void *context, void *graph, size_t step, const ccu_launch_op *op);
  void (*graph_destroy)(void *context, void *graph);
  void *(*graph_instance)(void *graph); /* for CCU_OP_GRAPH */

  ccu_status (*program_load)(void *context, ccu_program *program);
  void (*program_unload)(void *context, void *native);
  ccu_status (*function_attributes)(void *context, const ccu_function *function,
                                    ccu_kernel_attributes *attributes);
  ccu_status (*function_occupancy)(void *context, const ccu_function *function, size_t threads,
                                   size_t shared_bytes, ccu_occupancy *occupancy);
  ccu_status (*function_set_cache)(void *context, const ccu_function *function, ccu_cache cache);

  /* NVIDIA's formats; NULL on the CPU. A name that is missing is CCU_ERROR_ARGUMENT. */
  ccu_status (*image_load)(void *context, const void *image, void **native);
  ccu_status (*image_function)(void *context, void *native, ccu_function *function);
  /* Gives a size of 0 past the last parameter. */
  ccu_status (*image_parameter)(void *context, const ccu_function *function, size_t index,
                                size_t *size);
  ccu_status (*image_variable)(void *context, void *native, const char *name, void **address,
                               size_t *bytes);
} ccu_backend_table;

/* Whether the program has kernels that were compiled with --check. Set before main. */
extern atomic_bool ccu_is_checking;
/* Whether it uses the CUDA runtime API. Set before main too. */
extern atomic_bool ccu_has_raw_pointers;

/* Gives the user one of the checker's findings, and has the program fail when it ends. */
void ccu_check_print(const char *line);

extern const ccu_backend_table ccu_cuda_backend, ccu_cpu_backend;

#endif
