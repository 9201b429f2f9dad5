#include "cudart/stand_in.h"

#include <dlfcn.h>
#include <string.h>

/* Where that cannot be told, the runtime's own calls are left to say why. */
static bool is_on_gpu(void) {
  static _Atomic ccu_backend backend;
  ccu_device_info info;
  if (!backend && !ccu_device_describe(NULL, &info)) backend = info.backend;
  return backend == CCU_BACKEND_CUDA;
}

static void *find_in_library(ccu_library library, const char *name) {
  ccu_library_info info;
  if (ccu_cudart_check(ccu_library_get_info(library, &info))) return NULL;
  void *function = dlsym(dlopen(info.path, RTLD_LAZY | RTLD_NOLOAD), name);
  if (!function) (void)ccu_cudart_fail_lacking("%s lacks it; install a newer one", info.path);
  return function;
}

/* The stand-ins are hidden, so a name that the program knows is that of a library that it links. */
bool ccu_cudart_forwards(ccu_library library, const char *name, ccu_cudart_route *route) {
  if (route->function || route->stays) return !route->stays;
  void *found = dlsym(RTLD_DEFAULT, name);
  if (!found && !is_on_gpu()) {
    route->stays = true;
    return false;
  }
  const cudaError_t earlier = ccu_cudart_begin(name, NULL);
  if (!found) found = find_in_library(library, name);
  ccu_cudart_thread.last_error = earlier;
  void (*function)(void);
  memcpy((void *)&function, (const void *)&found, sizeof function);
  route->function = function;
  return true;
}

cudaError_t ccu_cudart_begin(const char *name, const void *caller) {
  ccu_cudart_thread.call = name;
  ccu_cudart_thread.caller = caller;
  return ccu_cudart_thread.last_error;
}

/* The message may have the name of one of the runtime's calls. */
cudaError_t ccu_cudart_end(const char *name, cudaError_t earlier, cudaError_t error) {
  const ccu_error *failure = ccu_last_error();
  const char *name_end = strstr(failure->message, ": ");
  if (error && error != cudaErrorNotReady && name_end && ccu_cudart_thread.call != name)
    ccu_raw_fail(name, failure->status, failure->vendor_code, name_end + 2);
  ccu_cudart_thread.last_error = earlier;
  return error;
}

cudaError_t ccu_cudart_prepare(cudaStream_t name, ccu_stream *stream, const char **call) {
  *call = ccu_cudart_thread.call;
  return ccu_cudart_find_stream(name, stream);
}

bool ccu_cudart_is_open(void) { return ccu_cudart_gpus[ccu_cudart_thread.device].is_open; }

cudaError_t ccu_cudart_find_device(ccu_device *device) {
  ccu_cudart_gpu *gpu;
  CCU_CUDART_TRY(ccu_cudart_current(&gpu));
  *device = gpu->handle;
  return cudaSuccess;
}
