/* The argmax of each row. A row goes to a few lanes, a block, a cluster, or more blocks than that,
 * whose candidates a second kernel compares. A candidate is a key above the inverse of its column,
 * so the largest candidate wins. */
#include "ops/pick/team.h"

enum { BATCH = CCU_ARGMAX_BATCH };

static __forceinline__ unsigned per_chunk(element type) { return sizeof(chunk) / size_of(type); }

static __forceinline__ uint32_t largest_key(element type, chunk x) {
  float top = chunk_element(type, x, 0);
  FOR_UNROLLED (int i = 1; i < (int)per_chunk(type); i++)
    top = larger_or_nan(top, chunk_element(type, x, i));
  return ccu_key_of(top);
}

static __forceinline__ unsigned place_of_key(element type, chunk x, uint32_t key) {
  const float top = ccu_value_of_key(key);
  unsigned place = 0;
  FOR_UNROLLED (int i = (int)per_chunk(type) - 1; i >= 0; i--) {
    const float value = chunk_element(type, x, i);
    if (value == top || value != value) place = (unsigned)i;
  }
  return place;
}

/* The best of the aligned chunks `first`, `first + step` and so on. Only the best chunk is searched
 * for its element. Columns count from the first chunk's, which is `head`. */
static __forceinline__ uint64_t best_of_chunks(element type, const chunk *x, unsigned chunks,
                                               unsigned first, unsigned step, unsigned head) {
  if (first >= chunks) return 0;
  chunk best = {};
  unsigned key = 0, place = 0;
  FOR_ROLLED (; first < chunks; first += BATCH * step) {
    chunk held[BATCH];
    FOR_UNROLLED (unsigned i = 0; i < BATCH; i++)
      held[i] = __ldca(x + (first + i * step < chunks ? first + i * step : first));
    FOR_UNROLLED (unsigned i = 0; i < BATCH; i++) {
      const uint32_t theirs = largest_key(type, held[i]);
      if (theirs > key) key = theirs, best = held[i], place = first + i * step;
    }
  }
  return rank_of(key, ~(head + place * per_chunk(type) + place_of_key(type, best, key)));
}

/* The best of the columns from `first` to before `end`, which are at most a chunk's worth. */
static __forceinline__ uint64_t best_of_loose(element type, const char *x, unsigned first,
                                              unsigned end) {
  chunk gathered = {};
  FOR_UNROLLED (unsigned i = 0; i < per_chunk(type); i++) {
    const unsigned bit = 8 * i * size_of(type);
    gathered.words[bit / 32] |= element_bits(type, x, min(first + i, end - 1)) << bit % 32;
  }
  const uint32_t key = largest_key(type, gathered);
  return rank_of(key, ~(first + place_of_key(type, gathered, key)));
}

static __forceinline__ uint64_t best_of_share(element type, const char *x, unsigned cols,
                                              unsigned member, unsigned members) {
  const unsigned before = (unsigned)(-(uintptr_t)x % sizeof(chunk)) / size_of(type);
  /* A row of under two chunks' worth is all head and tail. */
  const unsigned head =
      min(cols, cols < 2 * per_chunk(type) && cols != per_chunk(type) ? per_chunk(type) : before);
  const unsigned chunks = (cols - head) / per_chunk(type), tail = head + chunks * per_chunk(type);
  uint64_t best = best_of_chunks(type, (const chunk *)(x + head * size_of(type)), chunks, member,
                                 members, head);
  FOR_ROLLED (unsigned side = member; side < 2; side += members) {
    const unsigned first = side ? tail : 0, end = side ? cols : head;
    if (first < end) best = max(best, best_of_loose(type, x, first, end));
  }
  return best;
}

static __forceinline__ void write_winner(void *results, ccu_pick_plan plan, unsigned row,
                                         uint64_t best) {
  const bool is_refused = plan.is_greedy && !ccu_can_sample(key_in(best));
  write_result(results, plan, row, is_refused ? -1 : (int)column_in(~best));
}

/* A block of several rows has at most a warp for each, and a power of two. */
static __forceinline__ void find_largest(element type, void *results, uint64_t *candidates,
                                         const char *x, ccu_pick_plan plan) {
  team t = join_team();
  const unsigned row = blockIdx.x / plan.parts * blockDim.y + threadIdx.y;
  const unsigned member = blockIdx.x % plan.parts * blockDim.x + threadIdx.x;
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
  uint64_t best = 0;
  if (row < plan.rows)
    best = best_of_share(type, x + (size_t)row * plan.stride * size_of(type), plan.cols, member,
                         plan.parts * blockDim.x);
  if (blockDim.y == 1) best = over_team(&t, LARGEST, best).team;
  else
    FOR_ROLLED (int distance = 1; distance < (int)blockDim.x; distance *= 2)
      best = max(best, __shfl_xor_sync(CCU_FULL_MASK, best, distance));
  if (threadIdx.x || t.block || row >= plan.rows) return;
  if (candidates) candidates[blockIdx.x] = best;
  else write_winner(results, plan, row, best);
}

#define KERNEL(suffix, type)                                                          \
  __global__ __launch_bounds__(CCU_PICK_MAX_THREADS, 1) void ccu_ops_argmax_##suffix( \
      void *results, uint64_t *candidates, const void *x, ccu_pick_plan plan) {       \
    find_largest(type, results, candidates, x, plan);                                 \
  }
KERNEL(f32, F32)
KERNEL(bf16, BF16)
KERNEL(f16, F16)

/* A block for each row. */
__global__ void ccu_ops_argmax_of_parts(void *results, const uint64_t *candidates,
                                        ccu_pick_plan plan) {
  team t = {.blocks = 1};
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
  uint64_t best = 0;
  FOR_ROLLED (unsigned part = threadIdx.x; part < plan.parts; part += blockDim.x)
    best = max(best, candidates[blockIdx.x * plan.parts + part]);
  best = over_team(&t, LARGEST, best).team;
  if (!threadIdx.x) write_winner(results, plan, blockIdx.x, best);
}
