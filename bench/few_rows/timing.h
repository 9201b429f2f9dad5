/* Times of products of few rows, each as one of a chain in a graph. The chain's weights are far
 * more than the caches hold. */
#ifndef FEW_ROWS_TIMING_H
#define FEW_ROWS_TIMING_H

#include "support/bench.h"

#include <ccuda/ops.h>

enum { PLAIN = 16 /* bits */ };

typedef struct shape {
  unsigned bits;
  size_t m, n, k;
} shape;

typedef struct model {
  const char *name;
  size_t width, qkv, hidden;
} model;

/* Fills a pool of that many bytes with random bf16, which also make valid quantised weights. */
void make_weights(size_t pool_bytes);
size_t weight_bytes(shape s);
/* The products in a chain. */
size_t chain_length(shape s);

/* The views of a chain's product. */
ccu_matrix rows_of(shape s);
ccu_matrix results_of(shape s);
ccu_matrix weights_of(shape s, size_t index);

/* The median microseconds of the work that `enqueue` gives the stream. */
double time_work(void (*enqueue)(void *context), void *context);

/* In microseconds: of a product, and of the four products of a Llama layer, fused as in decoding.
 */
double time_product(shape s);
double time_layer(const model *model, unsigned bits, size_t *bytes);
/* The bytes that a copy reads and writes in a microsecond. */
double copy_speed(void);

#endif
