/* Stand-ins for the common calls of NVIDIA's driver, NVRTC, cuSPARSE, cuSOLVER and cuBLASLt.
 *
 * How to read it. Each call has NVIDIA's name and first asks where it is to go. On a GPU it goes on
 * to NVIDIA's library as it is, so handles are NVIDIA's, and calls that have no stand-in mix freely
 * with those that do. On the CPU it does the work, with the runtime's own calls and abi/raw_cpu.h.
 * A program that has a call with no stand-in is linked with NVIDIA's library, which then gets all.
 *
 * stand_ins/ is an archive apart, since the runtime has to know before its first stream whether the
 * program has a partner, and the linker takes only the members that are called. stand_in.c is what
 * the runtime exports for it. */
#ifndef CCU_CUDART_STAND_IN_H
#define CCU_CUDART_STAND_IN_H

#include "cudart/math/math.h"

#include <ccuda/library.h>
#include <stdlib.h>

/* Called before main, with the partner that the program has on a GPU. */
CCU_CUDART_API void ccu_cudart_expect_partner(const char *name);
#define CCU_STANDS_IN_FOR(name) \
  __attribute__((constructor(101))) static void announce(void) { ccu_cudart_expect_partner(name); }

/* Where one call goes; zero at first. */
typedef struct ccu_cudart_route {
  atomic_bool stays;
  void (*_Atomic function)(void);
} ccu_cudart_route;

/* Whether the call is NVIDIA's to answer. The route has no function if that library is missing. */
CCU_CUDART_API bool ccu_cudart_forwards(ccu_library library, const char *name,
                                        ccu_cudart_route *route);

#define CCU_FORWARD(library, name, arguments, missing) \
  static ccu_cudart_route route;                       \
  if (ccu_cudart_forwards(library, #name, &route))     \
  return route.function ? ((__typeof__(&name))route.function)arguments : (missing)

/* These two surround a call's work, which cudaGetLastError is not to see. The first gives what the
 * second takes as `earlier`, and the second gives `error`. */
CCU_CUDART_API cudaError_t ccu_cudart_begin(const char *name, const void *caller);
CCU_CUDART_API cudaError_t ccu_cudart_end(const char *name, cudaError_t earlier, cudaError_t error);

/* A call's statements. The last argument is what the CPU does, and `result_of` translates its
 * cudaError_t. */
#define CCU_STAND_IN_BODY(library, result_of, name, arguments, ...)                 \
  CCU_FORWARD(library, name, arguments, result_of(cudaErrorInitializationError));   \
  const cudaError_t earlier = ccu_cudart_begin(#name, __builtin_return_address(0)); \
  return result_of(ccu_cudart_end(#name, earlier, __VA_ARGS__))
#define CCU_STAND_IN(library, Result, result_of, name, parameters, arguments, ...) \
  Result name parameters { CCU_STAND_IN_BODY(library, result_of, name, arguments, __VA_ARGS__); }

/* For what works only on a GPU. It is printed, since the program may never have looked for it. */
#define ccu_cudart_fail_lacking(...)                      \
  (ccu_cudart_record(cudaErrorNotSupported, __VA_ARGS__), \
   (void)ccu_cudart_adopt(cudaErrorNotSupported), cudaErrorNotSupported)

/* Evaluates the rest unless the pointer is NULL. */
#define CCU_WITH(pointer, ...) \
  ((pointer) ? (cudaError_t)(__VA_ARGS__) : ccu_cudart_fail_value(#pointer " is NULL"))
#define CCU_GIVE(pointer, ...) CCU_WITH(pointer, *(pointer) = (__VA_ARGS__), cudaSuccess)
#define CCU_NEW(pointer)                                                       \
  CCU_WITH(pointer, (*(pointer) = calloc(1, sizeof **(pointer))) ? cudaSuccess \
                                                                 : ccu_cudart_fail_host_memory())
#define CCU_DELETE(pointer) (free((void *)(pointer)), cudaSuccess)

/* The thread's device, for a call that has begun. */
CCU_CUDART_API cudaError_t ccu_cudart_find_device(ccu_device *device);
/* Whether the thread's device is in use. */
CCU_CUDART_API bool ccu_cudart_is_open(void);
/* Lets the runtime's calls take the address of each kernel's info for that kernel. */
CCU_CUDART_API void ccu_cudart_add_loaded(ccu_module module, const ccu_module_info *info);
/* The stream for a call's work, and the name of that call. */
CCU_CUDART_API cudaError_t ccu_cudart_prepare(cudaStream_t name, ccu_stream *stream,
                                              const char **call);

#endif
