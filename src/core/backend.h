/* The one interface between the checks and a back end. Every argument has been checked by the time
 * it gets here, and the state lock is not held. A back end records its own failures. */
#ifndef CCU_CORE_BACKEND_H
#define CCU_CORE_BACKEND_H

#include <ccuda/abi/module.h>
#include <ccuda/event.h>
#include <ccuda/stream.h>

/* A kernel, as loaded on one device. */
typedef struct ccu_function {
  const ccu_kernel_info *info;
  void *native;
  size_t max_threads;   /* as far as its registers allow */
  const char *obstacle; /* why it cannot run on this device, or NULL */
} ccu_function;

/* A module, as loaded on one device. The core provides the arrays. */
typedef struct ccu_program {
  const ccu_module_info *info;
  void *native;
  ccu_function *functions;
  void **variables;
} ccu_program;

typedef enum ccu_op_kind {
  CCU_OP_ALLOC,
  CCU_OP_FREE,
  CCU_OP_ZERO,
  CCU_OP_UPLOAD,
  CCU_OP_DOWNLOAD,
  CCU_OP_COPY,
  CCU_OP_LAUNCH,
  CCU_OP_RECORD,
  CCU_OP_WAIT,
} ccu_op_kind;

typedef struct ccu_launch_op {
  const ccu_function *function;
  dim3 grid, block;
  dim3 cluster; /* divides the grid; zero for none */
  unsigned shared_bytes;
  void **args; /* one for each parameter, valid only during the call */
} ccu_launch_op;

typedef struct ccu_op {
  ccu_op_kind kind;
  union {
    struct {
      void **address; /* set during the call */
      size_t bytes;
      bool zeroed;
    } alloc;
    struct {
      void *dst;
      const void *src;
      size_t bytes;
    } memory; /* free and zero use only `dst` and `bytes` */
    ccu_launch_op launch;
    void *event;
  };
} ccu_op;

/* `context`, `stream` and `event` are the back end's own objects. A kernel's fault is reported as
 * CCU_ERROR_KERNEL or CCU_ERROR_DEADLOCK. */
typedef struct ccu_backend_table {
  /* Fails with CCU_ERROR_NO_DEVICE, saying why, where there is none. */
  ccu_status (*count)(int *count);
  ccu_status (*describe)(int index, ccu_device_info *info);
  ccu_status (*open)(const ccu_device_info *info, void **context);
  void (*close)(void *context);
  void *(*native_context)(void *context); /* NULL where there are no native handles */

  ccu_status (*stream_create)(void *context, const ccu_stream_desc *desc, void **stream);
  void (*stream_destroy)(void *context, void *stream);
  ccu_status (*stream_sync)(void *context, void *stream);
  ccu_status (*enqueue)(void *context, void *stream, const ccu_op *op);

  ccu_status (*event_create)(void *context, const ccu_event_desc *desc, void **event);
  void (*event_destroy)(void *context, void *event);
  ccu_status (*event_sync)(void *context, void *event);
  ccu_status (*event_elapsed)(void *context, void *start, void *end, double *milliseconds);

  ccu_status (*program_load)(void *context, ccu_program *program);
  void (*program_unload)(void *context, ccu_program *program);
} ccu_backend_table;

extern const ccu_backend_table ccu_cuda_backend, ccu_cpu_backend;

#endif
