/* What the calls of cuBLAS, cuFFT and cuRAND share. Inside, they fail as the runtime's calls do,
 * and each public call turns that into its library's status. */
#ifndef CCU_CUDART_MATH_MATH_H
#define CCU_CUDART_MATH_MATH_H

#include "cudart/graph.h"

#include <ccuda/abi/raw_math.h>

/* Starts a public call and gives what `work` gives, which cudaGetLastError is not to see. */
#define CCU_CUDART_APART(work)                                    \
  __extension__({                                                 \
    CCU_CUDART_ENTER();                                           \
    const cudaError_t ccu_earlier = ccu_cudart_thread.last_error; \
    const __auto_type ccu_outcome = (work);                       \
    ccu_cudart_thread.last_error = ccu_earlier;                   \
    ccu_outcome;                                                  \
  })

/* Fails unless a kernel could reach `count` elements from `pointer`. */
CCU_CUDART_API cudaError_t ccu_cudart_check_operand(const char *name, const void *pointer,
                                                    size_t size, size_t count);
/* The same for memory that has to be ccuda's, of which it gives a view. */
cudaError_t ccu_cudart_view_operand(const char *name, const void *pointer, size_t size,
                                    size_t count, ccu_view *view);
/* Fails if the host cannot touch it. */
cudaError_t ccu_cudart_check_host(const char *name, const void *pointer);
/* Copies alpha or beta, or if that is on the device, its address. */
CCU_CUDART_API cudaError_t ccu_cudart_take_factor(const char *name, const void *pointer,
                                                  unsigned type, bool is_on_device,
                                                  ccu_raw_factor *factor);

#endif
