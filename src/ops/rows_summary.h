/* The arithmetic of the row operations. Each needs a summary of the row, and the summaries of a
 * row's pieces merge in any order, so one reduction serves. */
#ifndef CCU_OPS_ROWS_SUMMARY_H
#define CCU_OPS_ROWS_SUMMARY_H

#include <ccuda/kernel.h>

/*               center       spread
 *   SOFTMAX     the largest  the sum of exp(x - center)
 *   LAYER_NORM  the mean     the sum of (x - center)^2
 *   RMS_NORM    0            the same */
typedef enum operation { SOFTMAX, LAYER_NORM, RMS_NORM } operation;
typedef struct summary {
  float count, center, spread;
} summary;

/* The center is finite, so that it can be subtracted from minus infinity. */
static __forceinline__ summary empty_summary(operation op) {
  return (summary){.center = op == SOFTMAX ? -FLT_MAX : 0};
}

static __forceinline__ float exponential(float x) { return __exp2f(x * (float)M_LOG2E); }

static __forceinline__ summary merge(operation op, summary a, summary b) {
  const float count = a.count + b.count;
  if (op == RMS_NORM) return (summary){count, 0, a.spread + b.spread};
  if (op == SOFTMAX) {
    const float top = fmaxf(a.center, b.center);
    return (summary){count, top,
                     a.spread * exponential(a.center - top) +
                         b.spread * exponential(b.center - top)};
  }
  /* Chan's update, which stays accurate where the mean is far larger than the deviations. */
  const float distance = b.center - a.center;
  const float step = a.count ? distance * __fdividef(b.count, count) : distance;
  return (summary){count, a.center + step, a.spread + b.spread + distance * (step * a.count)};
}

static __forceinline__ summary include(operation op, summary so_far, const float *x, int count) {
  summary piece = {(float)count, op == SOFTMAX ? so_far.center : 0, 0};
#pragma unroll
  for (int i = 0; i < count; i++) {
    if (op == SOFTMAX) piece.center = fmaxf(piece.center, x[i]);
    if (op == LAYER_NORM) piece.center += (x[i] - x[0]) / (float)count;
  }
  if (op == LAYER_NORM) piece.center += x[0];
#pragma unroll
  for (int i = 0; i < count; i++) {
    const float offset = x[i] - piece.center;
    piece.spread += op == SOFTMAX ? exponential(offset) : offset * offset;
  }
  if (op != SOFTMAX) return merge(op, so_far, piece);
  piece.spread += so_far.spread * exponential(so_far.center - piece.center);
  return piece;
}

/* Merges within groups of `width` lanes, a power of two. All of a group get the same bits. */
static __forceinline__ summary merge_lanes(operation op, summary mine, unsigned width) {
  for (unsigned distance = width / 2; distance; distance /= 2) {
    summary other = {.spread = __shfl_xor_sync(CCU_FULL_MASK, mine.spread, (int)distance)};
    if (op != RMS_NORM) other.center = __shfl_xor_sync(CCU_FULL_MASK, mine.center, (int)distance);
    if (op == LAYER_NORM) other.count = __shfl_xor_sync(CCU_FULL_MASK, mine.count, (int)distance);
    mine = merge(op, mine, other);
  }
  if (op == RMS_NORM) return mine;
  mine.center = __shfl_sync(CCU_FULL_MASK, mine.center, 0, (int)width);
  mine.spread = __shfl_sync(CCU_FULL_MASK, mine.spread, 0, (int)width);
  return mine;
}

/* What turns an element of a row into its result. */
typedef struct transform {
  float center, scale;
} transform;

static __forceinline__ transform transform_of(operation op, summary row, int cols, float epsilon) {
  return (transform){op == RMS_NORM ? 0 : row.center,
                     op == SOFTMAX ? 1 / row.spread : rsqrtf(row.spread / (float)cols + epsilon)};
}

static __forceinline__ float apply(operation op, transform by, float x, float weight, float bias) {
  if (op == SOFTMAX) return exponential(x - by.center) * by.scale;
  if (op == RMS_NORM) return x * by.scale * weight;
  return (x - by.center) * by.scale * weight + bias;
}

#endif
