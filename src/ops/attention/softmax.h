/* A softmax that takes a block of keys at a time, for 16 queries of a warp. In both kinds of
 * product, a thread's x[i] is in the first or second of its two rows by i / 2 % 2, and in column 8
 * * (i / 4) + 2 * (lane % 4) + i % 2. */
#ifndef CCU_OPS_ATTENTION_SOFTMAX_H
#define CCU_OPS_ATTENTION_SOFTMAX_H

#include "ops/attention/jobs.h"

static __forceinline__ int row_of(int i) { return i / 2 % 2; }

/* Hides the keys that the 16 queries from `first_query` on do not see. Most blocks need neither
 * loop, and few need both. */
static __forceinline__ void mask_scores(problem p, const job *work, int first_query, int first_key,
                                        float *scores, int keys) {
  const int query = first_query + (int)ccu_lane() / 4, key = first_key + (int)ccu_lane() % 4 * 2;
  const ccu_attention_range all = seen_by_all(p, work, first_query, CCU_ATTENTION_WARP_QUERIES),
                            seen[2] = {seen_by(p, work, query), seen_by(p, work, query + 8)};
  if (first_key < all.first) {
    FOR_UNROLLED (int i = 0; i < keys / 2; i++) {
      if (i / 4 * 8 + i % 2 < seen[row_of(i)].first - key) scores[i] = -INFINITY;
    }
  }
  if (first_key + keys > all.end) {
    FOR_UNROLLED (int i = 0; i < keys / 2; i++) {
      if (i / 4 * 8 + i % 2 >= seen[row_of(i)].end - key) scores[i] = -INFINITY;
    }
  }
}

/* A probe starts as 0, and stays finite as long as it meets finite pairs. Those of bf16 are taken
 * two at a time, and their product overflows only if they are huge too. */
static __forceinline__ uint32_t probe_pairs(element type, uint32_t probe, uint32_t a, uint32_t b) {
#define FMA(T, x, y, z) \
  CCU_BITS_AS(uint32_t, __hfma2(CCU_BITS_AS(T, x), CCU_BITS_AS(T, y), CCU_BITS_AS(T, z)))
  const uint32_t zero = 0;
  if (type == BF16) return FMA(__nv_bfloat162, a, b, probe);
  probe = FMA(__half2, a, zero, probe);
  return FMA(__half2, b, zero, probe);
}

static __forceinline__ bool is_finite(element type, uint32_t pair) {
  return isfinite(unpack_pair(type, pair, 0)) && isfinite(unpack_pair(type, pair, 1));
}

/* Takes a probe for each of the thread's rows. Of the warp's 16, only the first `rows` count. */
static __forceinline__ bool needs_double(element type, const uint32_t *probes, int rows) {
  const int row = (int)ccu_lane() / 4;
  const bool is_lost = (row < rows && !is_finite(type, probes[0])) ||
                       (row + 8 < rows && !is_finite(type, probes[1]));
  return __builtin_expect(__any_sync(CCU_FULL_MASK, is_lost), 0);
}

/* A weight is 2^(scale * score - base). The base need not be the largest scaled score, only near
 * enough that nothing overflows. So it seldom moves, and the output is seldom rescaled. */
typedef struct softmax {
  float base[2];
  float sum[2]; /* of this thread's weights */
} softmax;

/* A row's largest weight is 2^lift to 2^(lift + HEADROOM). That is the top of f16's narrow range,
 * which leaves it the most room for the small ones. */
enum { HEADROOM = 8 };
static __forceinline__ float lift(element type) { return type == F16 ? 7 : 0; }

/* What the output so far must be multiplied by, if the base has moved. */
typedef struct correction {
  bool is_needed;
  float factor[2];
} correction;

static __forceinline__ softmax new_softmax(void) { return (softmax){.base = {-FLT_MAX, -FLT_MAX}}; }

/* A score's sum could overflow to minus infinity midway, and would then pass for a weight of 0. So
 * queries of bf16 are shrunk until no key can make that happen, and the scale makes up for it. */
static __forceinline__ uint32_t shrink(element type, uint32_t pair) {
  if (type != BF16) return pair;
  const __nv_bfloat162 down = 1.f / CCU_ATTENTION_SHRINK;
  return CCU_BITS_AS(uint32_t, __hmul2(CCU_BITS_AS(__nv_bfloat162, pair), down));
}

/* Looks for queries that shrinking rounds, or leaves too large. None is 2^19 or more in size if
 * their running sum, times 2^110, stays finite. */
typedef struct shrink_check {
  uint32_t size, lost;
} shrink_check;
_Static_assert(CCU_ATTENTION_SHRINK >> 19 >= 256,
               "a query's shrunk elements add up to less than 1");

static __forceinline__ void check_pair(shrink_check *check, uint32_t pair) {
  const __nv_bfloat162 back = -CCU_ATTENTION_SHRINK, magnify = 0x1p110f;
  const uint32_t shrunk = shrink(BF16, pair);
  check->size = FMA(__nv_bfloat162, pair, magnify, check->size);
  check->lost |= FMA(__nv_bfloat162, shrunk, back, pair);
}

static __forceinline__ bool has_failed(shrink_check check) {
  return check.lost || !is_finite(BF16, check.size);
}

/* For this thread's scores. Hopper finds the largest of three integers in one instruction. Positive
 * floats order as their bits do, and taking the others for 0 errs on the safe side. */
static __forceinline__ bool base_is_near(problem p, const softmax *state, const float *scores,
                                         int keys) {
  const float scale = p.plan->scale;
  int top[2] = {0, 0};
  FOR_UNROLLED (int i = 0; i < keys / 2; i += 2) {
    top[row_of(i)] =
        max(top[row_of(i)], max(__float_as_int(scores[i]), __float_as_int(scores[i + 1])));
  }
  return fmaxf(__int_as_float(top[0]) * scale - state->base[0],
               __int_as_float(top[1]) * scale - state->base[1]) <= lift(p.type) + HEADROOM;
}

static __forceinline__ correction raise_base(problem p, softmax *state, const float *scores,
                                             int keys) {
  correction change = {.is_needed = true};
  float top[2] = {scores[0], scores[2]};
  FOR_UNROLLED (int i = 0; i < keys / 2; i++) top[row_of(i)] = fmaxf(top[row_of(i)], scores[i]);
  FOR_UNROLLED (int row = 0; row < 2; row++) {
    top[row] = fmaxf(top[row], __shfl_xor_sync(CCU_FULL_MASK, top[row], 1));
    top[row] = fmaxf(top[row], __shfl_xor_sync(CCU_FULL_MASK, top[row], 2));
    const float base = fmaxf(state->base[row], top[row] * p.plan->scale - lift(p.type));
    change.factor[row] = ccu_exp2_ftz(state->base[row] - base);
    state->base[row] = base;
    state->sum[row] *= change.factor[row];
  }
  return change;
}

/* Turns scores into weights, once the base is near. */
static __forceinline__ void exponentiate(problem p, softmax *state, float *scores, int keys) {
  FOR_UNROLLED (int i = 0; i < keys / 2; i++) {
    scores[i] = ccu_exp2_ftz(scores[i] * p.plan->scale - state->base[row_of(i)]);
    state->sum[row_of(i)] += scores[i];
  }
}

static __forceinline__ correction weigh(problem p, softmax *state, float *scores, int keys) {
  correction change = {false, {1, 1}};
  if (__builtin_expect(!__all_sync(CCU_FULL_MASK, base_is_near(p, state, scores, keys)), 0))
    change = raise_base(p, state, scores, keys);
  exponentiate(p, state, scores, keys);
  return change;
}

static __forceinline__ void scale_rows(float *out, int columns, const float *factor) {
  FOR_UNROLLED (int i = 0; i < columns / 2; i++) out[i] *= factor[row_of(i)];
}

static __forceinline__ void correct(float *out, int columns, correction change) {
  if (__builtin_expect(change.is_needed, 0)) scale_rows(out, columns, change.factor);
}

/* A row whose base is too large becomes NaN, as one does whose scores or sums overflowed, or that
 * saw no key. */
static __forceinline__ void normalize(float *out, int columns, softmax state) {
  FOR_UNROLLED (int row = 0; row < 2; row++) {
    state.sum[row] += __shfl_xor_sync(CCU_FULL_MASK, state.sum[row], 1);
    state.sum[row] += __shfl_xor_sync(CCU_FULL_MASK, state.sum[row], 2);
    state.sum[row] =
        fabsf(state.base[row]) <= CCU_ATTENTION_MAX_BASE ? __fdividef(1, state.sum[row]) : NAN;
  }
  scale_rows(out, columns, state.sum);
}

/* 16 columns of a result in pairs, which is also the layout of a product's left operand. */
static __forceinline__ void pack_columns(element type, uint32_t *words, const float *x, int step) {
  FOR_UNROLLED (int i = 0; i < 4; i++)
    words[i] = pack_pair(type, x[8 * step + 2 * i], x[8 * step + 2 * i + 1]);
}

#endif
