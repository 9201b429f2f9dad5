/* On the CPU, all contexts are the runtime's one device. A context only stands on threads' stacks,
 * and knows the memory and the modules that end with it. */
#include "cudart/stand_ins/driver.h"

enum { MAX_CONTEXTS = 256, MAX_DEPTH = 64 };

typedef struct belonging {
  ccu_view memory;
  ccu_module module;
  struct belonging *next;
} belonging;

static struct CUctx_st {
  atomic_bool is_live;
  belonging *belongings; /* some have ended already */
  size_t count, next_sweep;
} contexts[MAX_CONTEXTS] = {{true}};
static struct CUctx_st *const primary = contexts;

static pthread_mutex_t owning = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local CUcontext stack[MAX_DEPTH];
static _Thread_local size_t depth;

/* What ends with a context */

static bool is_alive(const belonging *item, ccu_raw_allocation *found) {
  if (item->module.id) return !ccu_raw_module_info(item->module, &(const ccu_module_info *){0});
  return ccu_raw_find(item->memory.address, found) && found->view.buffer == item->memory.buffer;
}

static void release(const belonging *item, ccu_memory_kind kind) {
  if (item->module.id) ccu_driver_unload(item->module);
  else (kind == CCU_MEMORY_PINNED ? cudaFreeHost : cudaFree)(item->memory.address);
}

/* Forgets what has ended, or ends all. */
static void sweep(CUcontext context, bool ends_all) {
  for (belonging **link = &context->belongings, *item; (item = *link);) {
    ccu_raw_allocation found = {0};
    const bool lives = is_alive(item, &found);
    if (lives && !ends_all) {
      link = &item->next;
      continue;
    }
    if (lives) release(item, found.kind);
    *link = item->next;
    context->count--;
    free(item);
  }
  context->next_sweep = 2 * context->count + 64;
}

/* The runtime shares the primary context, so that never ends. */
void ccu_driver_own(void *memory, ccu_module module) {
  CUcontext context = depth ? stack[depth - 1] : primary;
  belonging *item = context == primary ? NULL : malloc(sizeof *item);
  if (!item) return;
  ccu_raw_allocation found = {0};
  ccu_raw_find(memory, &found);
  pthread_mutex_lock(&owning);
  if (context->count >= context->next_sweep) sweep(context, false);
  *item = (belonging){found.view, module, context->belongings};
  context->belongings = item;
  context->count++;
  pthread_mutex_unlock(&owning);
}

/* The stack */

static cudaError_t check_context(CUcontext context) {
  const uintptr_t offset = (uintptr_t)context - (uintptr_t)contexts;
  if (context && offset < sizeof contexts && offset % sizeof *contexts == 0 && context->is_live)
    return cudaSuccess;
  return ccu_cudart_fail(cudaErrorDeviceUninitialized, "%p is no context, or was destroyed",
                         (void *)context);
}

static cudaError_t push(CUcontext context) {
  CCU_CUDART_TRY(check_context(context));
  if (depth == MAX_DEPTH)
    return ccu_cudart_fail_lacking("the thread has %d contexts on its stack, the limit", MAX_DEPTH);
  stack[depth++] = context;
  return cudaSuccess;
}

static cudaError_t pop(CUcontext *context) {
  if (!depth) return ccu_cudart_fail(cudaErrorDeviceUninitialized, "the thread has no context");
  if (context) *context = stack[depth - 1];
  depth--;
  return cudaSuccess;
}

static cudaError_t set_current(CUcontext context) {
  if (context) CCU_CUDART_TRY(check_context(context));
  depth -= depth > 0;
  return context ? push(context) : cudaSuccess;
}

static cudaError_t retain(CUcontext *context, CUdevice device) {
  CCU_CUDART_TRY(cudaSetDevice(device));
  return CCU_GIVE(context, primary);
}

/* The runtime makes the primary context current on a thread that has none. */
DRIVER_CALL(cuCtxGetCurrent, (CUcontext * context), (context),
            CCU_GIVE(context, depth                  ? stack[depth - 1]
                              : ccu_cudart_is_open() ? primary
                                                     : NULL))
DRIVER_CALL(cuCtxSetCurrent, (CUcontext context), (context), set_current(context))
DRIVER_CALL(cuCtxPushCurrent_v2, (CUcontext context), (context), push(context))
DRIVER_CALL(cuCtxPopCurrent_v2, (CUcontext * context), (context), pop(context))
DRIVER_CALL(cuCtxGetDevice, (CUdevice * device), (device), cudaGetDevice(device))
DRIVER_CALL(cuCtxSynchronize, (void), (), cudaDeviceSynchronize())
DRIVER_CALL(cuDevicePrimaryCtxRetain, (CUcontext * context, CUdevice device), (context, device),
            retain(context, device))
DRIVER_CALL(cuDevicePrimaryCtxRelease_v2, (CUdevice device), (device), cudaSetDevice(device))

/* Making and destroying */

static cudaError_t create(CUcontext *context, bool is_plain, unsigned flags, CUdevice device) {
  CCU_CUDART_NEED(context);
  if (!is_plain) return ccu_cudart_fail_lacking("the CPU has no affinities and no graphics");
  CCU_CUDART_TRY(cudaSetDevice(device));
  if (flags) CCU_CUDART_TRY(cudaSetDeviceFlags(flags));
  for (size_t i = 0; i < MAX_CONTEXTS; i++)
    if (!atomic_exchange(&contexts[i].is_live, true)) return push(*context = &contexts[i]);
  return ccu_cudart_fail_lacking("there are %d contexts, the limit", MAX_CONTEXTS);
}

static cudaError_t destroy(CUcontext context) {
  CCU_CUDART_TRY(check_context(context == primary ? NULL : context));
  cudaDeviceSynchronize(); /* a fault does not keep it from ending */
  pthread_mutex_lock(&owning);
  sweep(context, true);
  pthread_mutex_unlock(&owning);
  context->is_live = false;
  depth -= depth && stack[depth - 1] == context;
  return cudaSuccess;
}

/* On a GPU the runtime works only in the primary context. So that is *lent* to a program that asks
 * for a context of its own, and the two APIs mix. */

static CUcontext lent[CCU_CUDART_MAX_DEVICES];

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *is_active);
CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice device, unsigned flags);

static CUresult get_primary_state(CUdevice device, unsigned *flags, int *is_active) {
  CCU_FORWARD(CCU_LIBRARY_DRIVER, cuDevicePrimaryCtxGetState, (device, flags, is_active),
              CUDA_ERROR_UNKNOWN);
  return CUDA_ERROR_NOT_SUPPORTED;
}

static CUresult set_primary_flags(CUdevice device, unsigned flags) {
  CCU_FORWARD(CCU_LIBRARY_DRIVER, cuDevicePrimaryCtxSetFlags_v2, (device, flags),
              CUDA_ERROR_UNKNOWN);
  return CUDA_ERROR_NOT_SUPPORTED;
}

/* What is left in a context that the runtime keeps cannot end with the loan, so there is one such.
 */
static bool may_lend(unsigned flags, CUdevice device) {
  static bool was_shared[CCU_CUDART_MAX_DEVICES];
  int is_active = 1;
  if (get_primary_state(device, &(unsigned){0}, &is_active)) return false;
  if (!is_active) return !set_primary_flags(device, flags);
  if (flags || lent[device] || was_shared[device] || !ccu_cudart_is_open()) return false;
  return was_shared[device] = true;
}

static bool lend(CUcontext *context, unsigned flags, CUdevice device) {
  pthread_mutex_lock(&owning);
  const bool is_lent = context && (unsigned)device < CCU_CUDART_MAX_DEVICES &&
                       may_lend(flags, device) && !cuDevicePrimaryCtxRetain(context, device);
  if (is_lent) lent[device] = *context;
  pthread_mutex_unlock(&owning);
  return is_lent;
}

/* Gives its device, or -1 if it was not lent. */
static CUdevice take_back(CUcontext context) {
  CUdevice device = CCU_CUDART_MAX_DEVICES - 1;
  pthread_mutex_lock(&owning);
  while (device >= 0 && (!context || lent[device] != context)) device--;
  if (device >= 0) lent[device] = NULL;
  pthread_mutex_unlock(&owning);
  return device;
}

CUresult cuCtxCreate_v4(CUcontext *context, CUctxCreateParams *params, unsigned flags,
                        CUdevice device) {
  const bool is_plain = !params || (!params->execAffinityParams && !params->cigParams);
  if (is_plain && lend(context, flags, device)) return cuCtxPushCurrent_v2(*context);
  DRIVER_BODY(cuCtxCreate_v4, (context, params, flags, device),
              create(context, is_plain, flags, device));
}

CUresult cuCtxDestroy_v2(CUcontext context) {
  const CUdevice device = take_back(context);
  if (device >= 0) {
    CUcontext current = NULL;
    if (!cuCtxGetCurrent(&current) && current == context) cuCtxPopCurrent_v2(&current);
    return cuDevicePrimaryCtxRelease_v2(device);
  }
  DRIVER_BODY(cuCtxDestroy_v2, (context), destroy(context));
}
