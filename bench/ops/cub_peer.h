/* CUB's sum and inclusive prefix sum of floats. Each gives a cudaError_t. With NULL for `scratch`
 * it only sets `*scratch_bytes`. */
#ifndef CUB_PEER_H
#define CUB_PEER_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int cub_call(void *scratch, size_t *scratch_bytes, float *y, const float *x, int count,
                     void *stream);
cub_call cub_sum, cub_prefix_sum;

#ifdef __cplusplus
}
#endif

#endif
