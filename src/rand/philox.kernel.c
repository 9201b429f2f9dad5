/* A value depends only on its place in the sequence, so two calls give what one longer call would.
 * A double takes two words, from an even offset. */
#include "rand/philox_fill.h"

#include <ccuda/philox.h>

typedef enum shape { BITS, UNIFORM, NORMAL, UNIFORM_DOUBLE, NORMAL_DOUBLE } shape;

/* What one block of the sequence becomes. */
typedef union values {
  uint4 vector;
  uint32_t words[4];
  float floats[4];
  double doubles[2];
} values;

typedef struct moments {
  double mean, deviation;
  bool is_logarithmic;
} moments;

static __forceinline__ values convert(shape shape, values in, moments moments) {
  values out = in;
  if (shape == UNIFORM)
    for (int i = 0; i < 4; i++) out.floats[i] = ccu_uniform_of(in.words[i]);
  if (shape == UNIFORM_DOUBLE)
    for (int i = 0; i < 2; i++)
      out.doubles[i] = ccu_uniform_double_of(in.words[2 * i], in.words[2 * i + 1]);
  if (shape == NORMAL) {
    for (int i = 0; i < 4; i += 2) {
      const float2 pair = ccu_normal_pair_of(in.words[i], in.words[i + 1]);
      out.floats[i] = (float)moments.mean + (float)moments.deviation * pair.x;
      out.floats[i + 1] = (float)moments.mean + (float)moments.deviation * pair.y;
    }
    if (moments.is_logarithmic)
      for (int i = 0; i < 4; i++) out.floats[i] = __expf(out.floats[i]);
  }
  if (shape == NORMAL_DOUBLE) {
    const double2 pair = ccu_normal_double_pair_of(in.vector);
    out.doubles[0] = moments.mean + moments.deviation * pair.x;
    out.doubles[1] = moments.mean + moments.deviation * pair.y;
    if (moments.is_logarithmic)
      for (int i = 0; i < 2; i++) out.doubles[i] = ccu_series_exp(out.doubles[i]);
  }
  return out;
}

static __forceinline__ void fill(shape shape, uint32_t *words, size_t count, const uint64_t *state,
                                 moments moments) {
  const uint64_t seed = state[CCU_PHILOX_SEED], offset = state[CCU_PHILOX_OFFSET],
                 start = offset + (shape >= UNIFORM_DOUBLE ? offset % 2 : 0);
  const unsigned skipped = start % 4;
  const bool is_aligned = (uintptr_t)words / sizeof *words % 4 == skipped;
  size_t block = (size_t)blockIdx.x * blockDim.x * CCU_PHILOX_BLOCKS_PER_THREAD + threadIdx.x;
#pragma nounroll
  for (int turn = 0; turn < CCU_PHILOX_BLOCKS_PER_THREAD; turn++, block += blockDim.x) {
    if (4 * block >= count + skipped) return;
    const values made =
        convert(shape, (values){ccu_philox_block(seed, 0, start / 4 + block)}, moments);
    const size_t first = 4 * block - skipped; /* which wraps around before the slice */
    if (is_aligned && first < count && first + 3 < count) *(uint4 *)(words + first) = made.vector;
    else
      for (unsigned i = 0; i < 4; i++)
        if (first + i < count) words[first + i] = made.words[i];
  }
}

#define KERNEL(name, shape)                                                                  \
  __global__ void ccu_rand_fill_##name(uint32_t *words, size_t count, const uint64_t *state, \
                                       double mean, double deviation, bool is_logarithmic) { \
    fill(shape, words, count, state, (moments){mean, deviation, is_logarithmic});            \
  }
KERNEL(bits, BITS)
KERNEL(uniform, UNIFORM)
KERNEL(normal, NORMAL)
KERNEL(uniform_double, UNIFORM_DOUBLE)
KERNEL(normal_double, NORMAL_DOUBLE)

/* Rejection takes any number of words, so each value has a sequence of its own. */
__global__ void ccu_rand_fill_poisson(uint32_t *words, size_t count, const uint64_t *state,
                                      double mean) {
  ccu_grid_stride (i, count) {
    ccu_philox philox =
        ccu_philox_init(state[CCU_PHILOX_SEED], (state[CCU_PHILOX_OFFSET] + i) | 1ull << 63, 0);
    words[i] = ccu_philox_poisson(&philox, mean);
  }
}

__global__ void ccu_rand_advance(uint64_t *state, size_t count, bool from_even) {
  state[CCU_PHILOX_OFFSET] += (from_even ? state[CCU_PHILOX_OFFSET] % 2 : 0) + count;
}

__global__ void ccu_rand_restart(uint64_t *state, uint64_t seed, uint64_t offset) {
  state[CCU_PHILOX_SEED] = seed;
  state[CCU_PHILOX_OFFSET] = offset;
}
