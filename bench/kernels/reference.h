/* The suite's inputs, and each kernel's output at one index, worked out in double on the host. */
#ifndef REFERENCE_H
#define REFERENCE_H

#include <stddef.h>

enum { INPUT_COUNT = 1 << 26, SPARSE_ROWS = 1 << 20, SCAN_BLOCK = 512 };

typedef struct inputs {
  float *a, *b;
  int *sparse; /* row starts, then columns */
} inputs;

inputs make_inputs(void);

typedef double reference(const inputs *in, size_t n, size_t index);
reference expect_triad, expect_dot, expect_scan, expect_softmax, expect_layer_norm,
    expect_transpose, expect_stencil, expect_histogram, expect_matmul, expect_nbody,
    expect_black_scholes, expect_sparse_product, expect_sort;

#endif
