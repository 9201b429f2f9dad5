/* Draws a token from each row of logits, by the method in rules.h. A team takes a row. Each warp
 * has a range of its groups, and each lane a quad of each of those. The quads are read once and
 * kept in shared memory, as far as there is room. A lane reads only the quads that it put there. */
#include "ops/pick/team.h"

typedef struct __align__(16) quad {
  float at[4];
} quad;

/* A lane's share of the row. */
typedef struct share {
  element type;
  const void *row;
  unsigned cols;
  unsigned first_column, quads;
  quad *stage;
  unsigned staged;
  float largest;
} share;

static __forceinline__ unsigned column_of(share s, unsigned index, unsigned within) {
  return s.first_column + index * CCU_SAMPLE_GROUP + within * warpSize;
}

/* No load depends on a branch, so a batch of them is in flight at once. */
static __forceinline__ void load_bits(uint32_t *bits, share s, unsigned index) {
  FOR_UNROLLED (unsigned i = 0; i < 4; i++)
    bits[i] = element_bits(s.type, s.row, min(column_of(s, index, i), s.cols - 1));
}

/* Past the row's end lies minus infinity. */
static __forceinline__ quad widen_quad(share s, unsigned index, const uint32_t *bits) {
  quad x;
  FOR_UNROLLED (unsigned i = 0; i < 4; i++) {
    const float value = widen_element(s.type, kept_here(bits[i]));
    x.at[i] = column_of(s, index, i) < s.cols ? value : -INFINITY;
  }
  return x;
}

static __forceinline__ quad quad_at(share s, unsigned index) {
  if (index < s.staged) return s.stage[index * warpSize];
  uint32_t bits[4];
  load_bits(bits, s, index);
  return widen_quad(s, index, bits);
}

static __forceinline__ float largest_of(quad x) {
  return fmaxf(fmaxf(x.at[0], x.at[1]), fmaxf(x.at[2], x.at[3]));
}

/* Gives the share's largest logit. */
static __forceinline__ float stage_share(share s, element type) {
  enum { BATCH = 8 };
  float largest = -INFINITY;
  s.type = type;
  s.cols = min(s.cols, column_of(s, s.quads, 0));
  FOR_ROLLED (unsigned first = 0; first < s.quads; first += BATCH) {
    uint32_t bits[BATCH][4];
    FOR_UNROLLED (unsigned i = 0; i < BATCH; i++) load_bits(bits[i], s, first + i);
    FOR_UNROLLED (unsigned i = 0; i < BATCH; i++) {
      const quad x = widen_quad(s, first + i, bits[i]);
      if (first + i < s.staged) s.stage[(first + i) * warpSize] = x;
      FOR_UNROLLED (int j = 0; j < 4; j++) largest = larger_or_nan(largest, x.at[j]);
    }
  }
  return largest;
}

static __forceinline__ void count_key(unsigned *counts, ccu_key_search search, int shift, float x) {
  const uint32_t depth = search.high - ccu_key_of(x);
  if (depth <= search.high - search.low) atomicAdd(&counts[depth >> shift], 1u);
}

/* One step of the search, with a bin for each thread of a block. */
static __forceinline__ ccu_key_search narrow_search(const team *t, share s, ccu_key_search search,
                                                    int grain, unsigned step) {
  __shared__ unsigned histograms[2][CCU_PICK_MAX_THREADS], of_warps[warpSize];
  __shared__ ccu_key_search found;
  unsigned *counts = histograms[step % 2];
  const unsigned bin = threadIdx.x, lane = bin % warpSize, warp = bin / warpSize;
  const int shift = ccu_bin_shift(search, __ffs((int)blockDim.x) - 1);
  counts[bin] = 0;
  __syncthreads();
  const float lowest = ccu_value_of_key(search.low);
  if (!step) count_key(counts, search, shift, s.largest);
  else if (s.largest >= lowest)
    FOR_ROLLED (unsigned index = 0; index < s.quads; index++) {
      const quad x = quad_at(s, index);
      if (largest_of(x) < lowest) continue;
      FOR_UNROLLED (int i = 0; i < 4; i++) count_key(counts, search, shift, x.at[i]);
    }
  sync_team(t);

  unsigned count = 0;
  FOR_UNROLLED (unsigned block = 0; block < CCU_PICK_MAX_BLOCKS; block++) {
    const unsigned theirs = *(const unsigned *)in_block(t, &counts[bin], min(block, t->blocks - 1));
    count += block < t->blocks ? theirs : 0;
  }
  unsigned so_far = count;
  SCAN_WARP(so_far)
  if (lane == warpSize - 1) of_warps[warp] = so_far;
  __syncthreads();
  so_far += __reduce_add_sync(CCU_FULL_MASK, lane < warp ? of_warps[lane] : 0u);
  if (so_far - count < search.wanted && (so_far >= search.wanted || bin == blockDim.x - 1))
    found = ccu_enter_bin(search, shift, bin, so_far - count, count, grain);
  __syncthreads();
  return found;
}

/* The first step counts only each lane's largest logit. The k-th of those is at most the row's, and
 * is usually near it, so that few logits are left to count. */
static __forceinline__ float find_top_k(const team *t, share s, ccu_sample_rules rules,
                                        uint32_t top) {
  ccu_key_search search = {CCU_LOWEST_FINITE_KEY, top, rules.top_k, false};
  FOR_ROLLED (unsigned step = 0; !search.is_over; step++) {
    search = narrow_search(t, s, search, rules.grain, step);
    if (!step) search = (ccu_key_search){search.low, top, rules.top_k, false};
  }
  begin_leaving(t);
  return ccu_value_of_key(search.low);
}

/* The logits above `value` have weight, and so do those that equal it from `column` on. */
typedef struct scales {
  float value;
  unsigned column;
  float top, slope, unit;
} scales;

/* The running sums of a quad's weights. An infinite logit's distance from the top is NaN, which
 * fminf turns into 0. */
static __forceinline__ quad weigh_quad(share s, scales by, quad x, unsigned index) {
  float sum = 0;
  FOR_UNROLLED (unsigned i = 0; i < 4; i++) {
    const float weight = ccu_exp2_ftz(fminf((x.at[i] - by.top) * by.slope, 0));
    const bool is_kept =
        column_of(s, index, i) >= by.column ? x.at[i] >= by.value : x.at[i] > by.value;
    x.at[i] = sum = fmaf(weight, is_kept ? by.unit : 0, sum);
  }
  return x;
}

static __forceinline__ uint64_t weigh_share(share s, scales by) {
  uint64_t sum = 0;
  if (s.largest < by.value) return 0;
  FOR_ROLLED (unsigned index = 0; index < s.quads; index++) {
    const quad x = quad_at(s, index);
    if (largest_of(x) >= by.value) sum += (uint64_t)weigh_quad(s, by, x, index).at[3];
  }
  return sum;
}

/* For the warp whose weights span `target`. One lane gets that logit's rank, and the others 0. */
static __forceinline__ uint64_t find_token(share s, scales by, uint64_t target) {
  FOR_ROLLED (unsigned index = 0; index < s.quads; index++) {
    const quad x = quad_at(s, index), sums = weigh_quad(s, by, x, index);
    const uint64_t mine = (uint64_t)sums.at[3], group = over_warp(SUM, mine);
    if (target >= group) {
      target -= group;
      continue;
    }
    uint64_t so_far = mine, token = 0;
    SCAN_WARP(so_far)
    FOR_UNROLLED (int i = 3; i >= 0; i--) {
      if (target - (so_far - mine) < (uint64_t)sums.at[i])
        token = rank_of(ccu_key_of(x.at[i]), column_of(s, index, (unsigned)i));
    }
    return token;
  }
  return 0;
}

/* Gives the token to at least one thread of the team, and -1 to the others. */
static __forceinline__ int draw_token(team *t, share s, scales by, ccu_sample_rules rules,
                                      unsigned row, uint64_t draw) {
  __shared__ uint64_t random;
  uint64_t nucleus = 0;
  FOR_ROLLED (unsigned round = 0;; round++) {
    if (threadIdx.x == blockDim.x - 1) random = ccu_random_bits(rules, row, draw, round);
    const totals weights = over_team(t, SUM, weigh_share(s, by));
    if (!round) nucleus = ccu_nucleus_weight(rules, weights.team);
    else if (weights.team < nucleus) return t->block || threadIdx.x ? -1 : (int)by.column - 1;
    const uint64_t target = ccu_scale_down(random, weights.team) - weights.before;
    uint64_t token = target < weights.warp ? find_token(s, by, target) : 0;
    if (rules.top_p == 1) return token ? (int)column_in(token) : -1;
    token = over_team(t, LARGEST, token).team;
    by.value = ccu_value_of_key(key_in(token));
    by.column = column_in(token) + 1;
  }
}

/* Blocks have a power of two of threads, each with `quads` quads and room for `staged`. */
__global__ __launch_bounds__(CCU_PICK_MAX_THREADS) void ccu_ops_sample(
    void *tokens, uint64_t *draws, const void *logits, bool is_f32, bool is_f16, ccu_pick_plan plan,
    ccu_sample_rules rules, unsigned quads, unsigned staged) {
  extern __shared__ quad stages[];
  const element type = is_f32 ? F32 : is_f16 ? F16 : BF16;
  team t = join_team();
  const unsigned row = blockIdx.x / plan.parts;
  const unsigned lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize;
  share s = {
      type,      (const char *)logits + (size_t)row * plan.stride * size_of(type),
      plan.cols, (t.block * (blockDim.x / warpSize) + warp) * quads * CCU_SAMPLE_GROUP + lane,
      quads,     stages + warp * staged * warpSize + lane,
      staged,    0};
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
  /* The index is 0, but keeps the value out of a uniform register, which would wait for it here. */
  volatile uint64_t *counter = draws + row + threadIdx.y;
  const uint64_t draw = *counter;
  s.largest = type == F32    ? stage_share(s, F32)
              : type == BF16 ? stage_share(s, BF16)
                             : stage_share(s, F16);

  const uint32_t top = (uint32_t)over_team(&t, LARGEST, ccu_key_of(s.largest)).team;
  const bool is_first = !t.block && !threadIdx.x;
  if (ccu_can_sample(top)) {
    const scales by = {rules.top_k ? find_top_k(&t, s, rules, top) : -FLT_MAX, 0,
                       ccu_value_of_key(top), rules.sharpness * (float)M_LOG2E, rules.unit};
    const int token = draw_token(&t, s, by, rules, row, draw);
    if (token >= 0) write_result(tokens, plan, row, token);
    if (rules.top_k) leave_team(&t);
  } else if (is_first) {
    write_result(tokens, plan, row, -1);
  }
  if (is_first) *counter = draw + 1; /* each block's messages have come, so it has used its copy */
}
