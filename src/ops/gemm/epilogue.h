/* For kernels: from a product's sums to c. A kernel with few results calls `finish_element` for
 * each. One with many applies the pieces to its registers. */
#ifndef CCU_OPS_GEMM_EPILOGUE_H
#define CCU_OPS_GEMM_EPILOGUE_H

#include "ops/gemm/epilogue_layout.h"

#include <ccuda/kernel.h>

static __forceinline__ float2 widen_pair(uint32_t pair, bool is_f16) {
  return is_f16 ? __half22float2(CCU_BITS_AS(__half2, pair))
                : __bfloat1622float2(CCU_BITS_AS(__nv_bfloat162, pair));
}

static __forceinline__ uint32_t narrow_pair(float x, float y, bool is_f16) {
  return is_f16 ? CCU_BITS_AS(uint32_t, __floats2half2_rn(x, y))
                : CCU_BITS_AS(uint32_t, __floats2bfloat162_rn(x, y));
}

static __forceinline__ float gelu(float x) {
  const float scale = 0.7978845608f /* sqrt(2 / pi) */, half_x = 0.5f * x;
  return half_x + half_x * __tanhf(x * (scale + scale * 0.044715f * (x * x)));
}

/* A NaN stays one. */
static __forceinline__ float relu(float x) { return x < 0 ? 0 : x; }

static __forceinline__ float silu(float x) { return __fdividef(x, 1 + __expf(-x)); }

static __forceinline__ float activate(const ccu_epilogue *e, float x) {
  return e->silu ? silu(x) : e->gelu ? gelu(x) : e->relu ? relu(x) : x;
}

static __forceinline__ float load_element(const void *data, ccu_gemm_type type, size_t offset) {
  if (type == CCU_GEMM_F32) return ((const float *)data)[offset];
  return widen_pair(((const uint16_t *)data)[offset], type == CCU_GEMM_F16).x;
}

static __forceinline__ void store_element(void *data, ccu_gemm_type type, size_t offset, float x) {
  if (type == CCU_GEMM_F32) ((float *)data)[offset] = x;
  else ((uint16_t *)data)[offset] = (uint16_t)narrow_pair(x, 0, type == CCU_GEMM_F16);
}

/* An element of c: its matrix in the batch, its row and its column. */
typedef struct place {
  size_t index;
  unsigned row, column;
} place;

/* What one element adds to its sums. A kernel can load it before it has them. */
typedef struct addends {
  float bias, gated_bias, residual;
} addends;

/* `bias` and `residual` are NULL where there is none. */
static __forceinline__ addends load_addends(const ccu_epilogue *e, const void *bias,
                                            const void *residual, place at) {
  addends x = {0};
  if (bias) x.bias = load_element(bias, e->bias_type, at.column * e->bias_stride);
  if (bias && e->gated)
    x.gated_bias = load_element(bias, e->bias_type, (e->n + at.column) * e->bias_stride);
  if (residual)
    x.residual = load_element(residual, e->c_type,
                              ccu_gemm_offset(e->residual, at.index, at.row, at.column));
  return x;
}

/* `gated_sum` is that of column n + at.column, and counts only with a gate. */
static __forceinline__ void finish_element(const ccu_epilogue *e, void *c, place at, float sum,
                                           float gated_sum, addends added) {
  float x = activate(e, e->scale * sum + added.bias);
  if (e->gated) x *= e->scale * gated_sum + added.gated_bias;
  store_element(c, e->c_type, ccu_gemm_offset(e->c, at.index, at.row, at.column),
                x + added.residual);
}

#endif
