/* Programs that call NVIDIA's driver or libraries themselves, beside this runtime.
 *
 * Those take the program's streams and events, use the thread's current context, and queue work
 * that the core never sees. So in such a program a stream or an event is named by the driver's own
 * handle, the default stream is the driver's own, which makes the driver keep that stream's rule,
 * and the current device is that of the current context. Other programs are spared the cost. */
#include "cudart/stand_in.h"

#include <ccuda/interop.h>
#include <dlfcn.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

const char *_Atomic ccu_cudart_partner;
static const char *_Atomic expected_partner;

void ccu_cudart_expect_partner(const char *name) { expected_partner = name; }

/* ccuda opens its own libraries privately, so only the program's are seen. */
static const char *find_partner(void) {
  static const char *const partners[][2] = {
      {"cusolverDnCreate", "cuSOLVER"}, {"cusparseCreate", "cuSPARSE"},
      {"cudnnCreate", "cuDNN"},         {"cutensorCreate", "cuTENSOR"},
      {"cublasLtCreate", "cuBLASLt"},   {"ncclGetVersion", "NCCL"},
      {"nppGetLibVersion", "NPP"},      {"nvjpegCreate", "nvJPEG"},
      {"cuCtxCreate", "driver API"}};
  for (size_t i = 0; i < sizeof partners / sizeof *partners; i++)
    if (dlsym(RTLD_DEFAULT, partners[i][0])) return partners[i][1];
  return ccu_cudart_is_on_cpu ? NULL : expected_partner;
}

cudaError_t ccu_cudart_refuse_partner(cudaError_t error, const char *reason) {
  static _Atomic cudaError_t printed;
  ccu_cudart_record(error, "the program is linked with NVIDIA's %s, %s", ccu_cudart_partner,
                    reason);
  if (atomic_exchange(&printed, error) != error)
    fprintf(stderr, "ccuda: %s\n", ccu_last_error()->message);
  return error;
}

cudaError_t ccu_cudart_look_for_partner(void) {
  ccu_cudart_partner = find_partner();
  if (!ccu_cudart_partner || !ccu_cudart_is_on_cpu) return cudaSuccess;
  return ccu_cudart_refuse_partner(cudaErrorNoDevice,
                                   "for a call that runs only on a GPU, not on the CPU");
}

/* Names */

typedef struct alias {
  uintptr_t native;
  uint64_t id;
} alias;

static pthread_mutex_t naming = PTHREAD_MUTEX_INITIALIZER;
static void *aliases;

static int compare_aliases(const void *one, const void *other) {
  const uintptr_t a = ((const alias *)one)->native, b = ((const alias *)other)->native;
  return (a > b) - (a < b);
}

/* An entry stays, with an id that has gone stale, until the driver gives out its handle again. */
cudaError_t ccu_cudart_add_native_name(const void *native, uint64_t id) {
  alias *made = malloc(sizeof *made);
  if (!made) return ccu_cudart_fail_host_memory();
  made->native = (uintptr_t)native;
  pthread_mutex_lock(&naming);
  alias **kept = tsearch(made, &aliases, compare_aliases);
  if (kept) (*kept)->id = id;
  if (!kept || *kept != made) free(made);
  pthread_mutex_unlock(&naming);
  return kept ? cudaSuccess : ccu_cudart_fail_host_memory();
}

uint64_t ccu_cudart_find_native_name(const void *name) {
  pthread_mutex_lock(&naming);
  alias **kept = tfind(&(alias){(uintptr_t)name}, &aliases, compare_aliases);
  const uint64_t id = kept ? (*kept)->id : (uintptr_t)name;
  pthread_mutex_unlock(&naming);
  return id;
}

/* Contexts */

/* Called outside the core, which puts the thread's context back after each of its calls. */
static struct {
  unsigned (*_Atomic get_context)(void **context);
  unsigned (*_Atomic set_context)(void *context);
  unsigned (*_Atomic get_device)(int *index);
  unsigned (*_Atomic describe_pointer)(unsigned count, const int *attributes, void **answers,
                                       const void *pointer);
} driver;

static unsigned keep_function(void (*function)(void), void *place) {
  *(void (*_Atomic *)(void))place = function;
  return 0;
}

cudaError_t ccu_cudart_share(ccu_cudart_gpu *gpu) {
  const struct {
    const char *name;
    void *place;
  } functions[] = {{"cuCtxGetCurrent", (void *)&driver.get_context},
                   {"cuCtxSetCurrent", (void *)&driver.set_context},
                   {"cuCtxGetDevice", (void *)&driver.get_device},
                   {"cuPointerGetAttributes", (void *)&driver.describe_pointer}};
  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
    CCU_CUDART_CALL(
        ccu_raw_call_driver(gpu->handle, functions[i].name, keep_function, functions[i].place));
  CCU_CUDART_CALL(ccu_device_native(gpu->handle, &gpu->context));
  return ccu_cudart_check(ccu_stream_borrow(gpu->handle, &gpu->legacy, cudaStreamLegacy));
}

/* The driver's codes are the runtime's too. */
static cudaError_t check_driver(unsigned result, const char *function) {
  if (!result) return cudaSuccess;
  return ccu_cudart_fail((cudaError_t)result, "the driver's %s gave %u", function, result);
}

cudaError_t ccu_cudart_make_current(const ccu_cudart_gpu *gpu) {
  return check_driver(driver.set_context(gpu->context), "cuCtxSetCurrent");
}

cudaError_t ccu_cudart_follow_context(ccu_cudart_gpu **gpu) {
  void *context;
  int index;
  CCU_CUDART_TRY(check_driver(driver.get_context(&context), "cuCtxGetCurrent"));
  if (context == (*gpu)->context) return cudaSuccess;
  if (!context) return ccu_cudart_make_current(*gpu);
  CCU_CUDART_TRY(check_driver(driver.get_device(&index), "cuCtxGetDevice"));
  CCU_CUDART_TRY(ccu_cudart_open(index, gpu));
  if (context != (*gpu)->context)
    return ccu_cudart_refuse_partner(
        cudaErrorIncompatibleDriverContext,
        "and a context of its own is current; ccuda's runtime works only in the one that "
        "cuDevicePrimaryCtxRetain gives");
  ccu_cudart_thread.device = index;
  return cudaSuccess;
}

/* Memory */

cudaError_t ccu_cudart_ask_driver_about(const void *pointer,
                                        struct cudaPointerAttributes *attributes) {
  enum { MEMORY_TYPE = 2, DEVICE_POINTER = 3, HOST_POINTER = 4, IS_MANAGED = 8, DEVICE = 9 };
  static const int questions[] = {MEMORY_TYPE, DEVICE_POINTER, HOST_POINTER, IS_MANAGED, DEVICE};
  struct cudaPointerAttributes found = {0};
  unsigned is_managed = 0;
  void *answers[] = {&found.type, &found.devicePointer, &found.hostPointer, &is_managed,
                     &found.device};
  ccu_cudart_gpu *gpu;
  CCU_CUDART_TRY(ccu_cudart_current(&gpu));
  CCU_CUDART_TRY(check_driver(
      driver.describe_pointer(sizeof questions / sizeof *questions, questions, answers, pointer),
      "cuPointerGetAttributes"));
  if (is_managed) found.type = cudaMemoryTypeManaged;
  if (found.type != cudaMemoryTypeUnregistered) *attributes = found;
  return cudaSuccess;
}
