/* For the CPU's engines: from a product's sums to c. */
#ifndef CCU_OPS_GEMM_CPU_EPILOGUE_H
#define CCU_OPS_GEMM_CPU_EPILOGUE_H

#include "ops/cpu/lanes.h"
#include "ops/gemm/product.h"

/* x / (1 + e^-u) */
LANES_FUNCTION void times_sigmoid(floats *x, const floats *u) {
  const ints is_negative = *u < 0;
  floats small = (floats)CHOOSE(is_negative, *u, -*u);
  exponentiate(&small);
  *x *= (floats)CHOOSE(is_negative, small, SPLAT(1.f)) / (1 + small);
}

/* With u as tanh's argument, GELU's x / 2 (1 + tanh u) is x / (1 + e^-2u). */
LANES_FUNCTION void activate_lanes(floats *x, ccu_matmul_activation activation) {
  if (activation == CCU_MATMUL_RELU) *x = (floats)CHOOSE(*x < 0, SPLAT(0.f), *x);
  if (activation == CCU_MATMUL_SILU) times_sigmoid(x, x);
  if (activation != CCU_MATMUL_GELU) return;
  const floats twice = *x * (1 + 0.044715f * *x * *x) * 1.5957691216f /* 2 sqrt(2 / pi) */;
  times_sigmoid(x, &twice);
}

/* A run of elements in one row of c, and their sums, which lie `stride` apart. */
typedef struct ccu_cpu_sums {
  size_t index, row, column, count;
  const float *sums, *gated_sums; /* the latter are n columns on, and count only with a gate */
  size_t stride;
} ccu_cpu_sums;

void ccu_finish_on_cpu(const ccu_epilogue_args *epilogue, const ccu_cpu_sums *run);

#endif
