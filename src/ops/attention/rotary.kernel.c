/* The rotary embedding, alone or with the storing of new keys and values in a cache. */
#include "ops/attention/rotary_plan.h"
#include "ops/attention/turn.h"
#include "ops/unrolled.h"

#include <ccuda/kernel/overlap.h>

enum { HEADS = CCU_ROTARY_GROUP_HEADS, WIDTH = CCU_ROTARY_WIDTH };

typedef struct run {
  alignas(2 * WIDTH) uint32_t pairs[WIDTH / 2];
} run;

/* `width` is 1 or WIDTH. */
static __forceinline__ run load_run(const uint16_t *from, unsigned width) {
  return width == 1 ? (run){{*from}} : *(const run *)from;
}

static __forceinline__ void store_run(uint16_t *to, run x, unsigned width) {
  if (width == 1) *to = (uint16_t)x.pairs[0];
  else *(run *)to = x;
}

static __forceinline__ void turn_runs(element type, const angle *by, run *low, run *high) {
  FOR_UNROLLED (int i = 0; i < WIDTH / 2; i++) {
    float x[2], y[2];
    FOR_UNROLLED (int j = 0; j < 2; j++) {
      x[j] = unpack_pair(type, low->pairs[i], j), y[j] = unpack_pair(type, high->pairs[i], j);
      turn(type, by[2 * i + j], &x[j], &y[j]);
    }
    low->pairs[i] = pack_pair(type, x[0], x[1]), high->pairs[i] = pack_pair(type, y[0], y[1]);
  }
}

/* The columns that are not turned are paired too, so that all threads copy alike. */
static GPU_INLINE void move_heads(element type, unsigned width, const ccu_rotary_move *move,
                                  uint16_t *to, const uint16_t *from, unsigned heads,
                                  const float *frequencies, int position) {
  const unsigned pair = threadIdx.x * width, half = blockDim.x * width, count = move->frequencies;
  const bool turns = pair < count;
  const size_t low = turns ? pair : count + pair, high = turns ? count + pair : half + pair;
  run lows[HEADS], highs[HEADS];
  FOR_UNROLLED (unsigned i = 0; i < HEADS; i++) {
    const uint16_t *row = from + i * move->from.head;
    lows[i] = i < heads ? load_run(row + low * move->from.column, width) : (run){0};
    highs[i] = i < heads ? load_run(row + high * move->from.column, width) : (run){0};
  }
  if (turns) {
    angle by[WIDTH] = {0};
    FOR_UNROLLED (unsigned i = 0; i < width; i++) by[i] = angle_at(position, frequencies[pair + i]);
    FOR_UNROLLED (unsigned i = 0; i < HEADS; i++) turn_runs(type, by, &lows[i], &highs[i]);
  }
  FOR_UNROLLED (unsigned i = 0; i < HEADS; i++) {
    if (i >= heads) break;
    store_run(to + i * move->to.head + low * move->to.column, lows[i], width);
    store_run(to + i * move->to.head + high * move->to.column, highs[i], width);
  }
}

/* The last that starts at the token or before it. */
static __forceinline__ unsigned sequence_of(const int *starts, unsigned sequences, int token) {
  unsigned low = 0;
  FOR_ROLLED (unsigned high = sequences; high - low > 1;) {
    const unsigned middle = (low + high) / 2;
    if (starts[middle] <= token) low = middle;
    else high = middle;
  }
  return low;
}

static __forceinline__ size_t offset_of(const ccu_rotary_strides *strides, ccu_attention_slot at,
                                        unsigned head) {
  return at.batch * strides->batch + head * strides->head + at.token * strides->token;
}

typedef struct arrays {
  void *y, *k, *v;
  const void *x, *new_k, *new_v;
  const float *frequencies;
  const int *positions;
  ccu_attention_tables tables;
} arrays;

static GPU_INLINE void move_row(element type, unsigned width, const ccu_rotary_plan *plan,
                                arrays a) {
  const ccu_attention_layout *layout = &plan->layout;
  const unsigned row = blockIdx.x * blockDim.y + threadIdx.y, tokens = (unsigned)layout->tokens;
  const unsigned groups = plan->groups[0] + plan->groups[1] + plan->groups[2];
  const ccu_attention_slot source = {row / tokens / groups, row % tokens, true};
  unsigned group = row / tokens % groups, which = 0;
  FOR_UNROLLED (unsigned i = 0; i < 2; i++) {
    if (which == i && group >= plan->groups[i]) group -= plan->groups[i], which++;
  }
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
  if (row >= plan->rows) return;

  const unsigned index = a.tables.starts
                             ? sequence_of(a.tables.starts, layout->sequences, (int)source.token)
                             : source.batch;
  const ccu_attention_sequence sequence = ccu_attention_find_sequence(layout, a.tables, index);
  const int query = (int)source.token - sequence.first_query;
  const int position = a.positions ? a.positions[source.batch * plan->position_strides[0] +
                                                 source.token * plan->position_strides[1]]
                                   : ccu_attention_position(&sequence, query);
  ccu_attention_slot target = source;
  if (which) {
    if (query < 0 || query >= sequence.queries || position < 0) return;
    target = ccu_attention_find_key(layout, a.tables, &sequence, position);
    if (!target.exists) return;
  }
  const ccu_rotary_move *move = &plan->moves[which];
  uint16_t *to = which == 0 ? a.y : which == 1 ? a.k : a.v;
  const uint16_t *from = which == 0 ? a.x : which == 1 ? a.new_k : a.new_v;
  move_heads(type, width, move, to + offset_of(&move->to, target, group * HEADS),
             from + offset_of(&move->from, source, group * HEADS), move->heads - group * HEADS,
             a.frequencies, position);
}

#define KERNEL(name, type, width)                                                               \
  __global__ void __launch_bounds__(CCU_ROTARY_THREADS) name(                                   \
      void *y, void *k, void *v, const void *x, const void *new_k, const void *new_v,           \
      const float *frequencies, const int *positions, const int *lengths, const int *starts,    \
      const int *pages, __grid_constant__ ccu_rotary_plan plan, [[maybe_unused]] bool is_f16) { \
    move_row(                                                                                   \
        type, width, &plan,                                                                     \
        (arrays){y, k, v, x, new_k, new_v, frequencies, positions, {lengths, starts, pages}});  \
  }
KERNEL(ccu_ops_rotary_bf16, BF16, WIDTH)
KERNEL(ccu_ops_rotary_f16, F16, WIDTH)
KERNEL(ccu_ops_rotary_apart, is_f16 ? F16 : BF16, 1)
