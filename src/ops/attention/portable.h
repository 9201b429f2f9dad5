/* Attention from sm_80 on, for heads of up to HEAD_SIZE, with mma.sync. Read `attend_portably` at
 * the end first; stages.h has the loads, and softmax.h the arithmetic. A thread block does one job.
 *
 * Shared memory keeps up with the tensor cores only if each fragment from it serves two products.
 * So a warp has two strips of 16 queries, where its registers allow. A step is 16 columns of a
 * head. Two thread blocks share a multiprocessor, and one's products hide the other's softmax. */
#include "ops/attention/exact.h"
#include "ops/attention/softmax.h"
#include "ops/attention/stages.h"

#include <ccuda/kernel/ldmatrix.h>
#include <ccuda/kernel/overlap.h>

enum {
  STRIP = CCU_ATTENTION_WARP_QUERIES,
  STRIPS = WARP_ROWS / STRIP,
  STEPS = HEAD_SIZE / 16,
  HELD_STEPS =
      STAGE_BYTES / PANEL_BYTES * 4, /* of the queries, in registers; the rest are parked */
};

typedef struct warp_state {
  uint32_t queries[STRIPS][HELD_STEPS][4];
  float out[STRIPS][HEAD_SIZE / 2];
  softmax softmax[STRIPS];
} warp_state;

/* A parked fragment lies in the warp's rows of its panel, in one piece for each lane. */
static __forceinline__ uint4 *parked(unsigned strip, unsigned step) {
  return (uint4 *)(own_rows() + step / 4 * PANEL_BYTES) + (strip * 4 + step % 4) * warpSize +
         threadIdx.x % warpSize;
}

static __forceinline__ void take_queries(element type, warp_state *self) {
  FOR_UNROLLED (unsigned strip = 0; strip < STRIPS; strip++) {
    uint32_t pairs[STEPS][4];
    FOR_UNROLLED (unsigned step = 0; step < STEPS; step++) {
      ccu_ldmatrix_x4(pairs[step],
                      own_rows() + piece_offset(QUERIES, strip * STRIP + ccu_lane() % 16,
                                                2 * step + ccu_lane() / 16));
    }
    __syncwarp();
    shrink_check check = {0};
    FOR_UNROLLED (unsigned step = 0; step < STEPS; step++) {
      uint32_t *x = pairs[step];
      FOR_UNROLLED (int i = 0; i < 4; i++) {
        if (type == BF16) check_pair(&check, x[i]);
        x[i] = kept_here(shrink(type, x[i]));
        if (step < HELD_STEPS) self->queries[strip][step][i] = x[i];
      }
      if (step >= HELD_STEPS) *parked(strip, step) = (uint4){x[0], x[1], x[2], x[3]};
    }
    self->softmax[strip] = new_softmax();
    if (has_failed(check)) self->softmax[strip].sum[0] = NAN;
  }
}

static __forceinline__ void get_queries(const warp_state *self, uint32_t *x, unsigned strip,
                                        unsigned step) {
  if (step < HELD_STEPS) {
    FOR_UNROLLED (int i = 0; i < 4; i++) x[i] = self->queries[strip][step][i];
  } else {
    const uint4 piece = *parked(strip, step);
    x[0] = piece.x, x[1] = piece.y, x[2] = piece.z, x[3] = piece.w;
  }
}

/* From the address of a row's piece in the first 16 columns to that in columns 16 * step on. */
static __forceinline__ uint32_t at_step(uint32_t first, unsigned step) {
  return (first ^ step % 4 * 32) + step / 4 * KEYS * ROW_BYTES;
}

static __forceinline__ void add_scores(element type, const warp_state *self,
                                       float scores[][KEYS / 2], uint32_t keys, unsigned steps) {
  const unsigned lane = threadIdx.x % warpSize;
  const uint32_t first = keys + piece_offset(KEYS, lane / 16 * 8 + lane % 8, lane / 8 % 2);
  FOR_UNROLLED (unsigned step = 0; step < steps; step++) {
    uint32_t a[STRIPS][4];
    FOR_UNROLLED (unsigned strip = 0; strip < STRIPS; strip++)
      get_queries(self, a[strip], strip, step);
    FOR_UNROLLED (unsigned key = 0; key < KEYS; key += 16) {
      uint32_t b[4];
      ccu_ldmatrix_x4(b, at_step(first, step) + key * ROW_BYTES);
      FOR_UNROLLED (unsigned strip = 0; strip < STRIPS; strip++) {
        add_product(type, scores[strip] + key / 2, a[strip], b);
        add_product(type, scores[strip] + key / 2 + 4, a[strip], b + 2);
      }
    }
  }
}

static __forceinline__ void add_values(element type, warp_state *self, float weights[][KEYS / 2],
                                       uint32_t values, unsigned steps) {
  const unsigned lane = threadIdx.x % warpSize;
  const uint32_t first = values + piece_offset(KEYS, lane % 16, lane / 16);
  FOR_UNROLLED (unsigned key = 0; key < KEYS; key += 16) {
    uint32_t a[STRIPS][4];
    FOR_UNROLLED (unsigned strip = 0; strip < STRIPS; strip++)
      pack_columns(type, a[strip], weights[strip], (int)key / 16);
    FOR_UNROLLED (unsigned step = 0; step < steps; step++) {
      uint32_t b[4];
      ccu_ldmatrix_x4_trans(b, at_step(first, step) + key * ROW_BYTES);
      FOR_UNROLLED (unsigned strip = 0; strip < STRIPS; strip++) {
        add_product(type, self->out[strip] + 8 * step, a[strip], b);
        add_product(type, self->out[strip] + 8 * step + 4, a[strip], b + 2);
      }
    }
  }
}

static __forceinline__ void weigh_strips(problem p, warp_state *self, float scores[][KEYS / 2]) {
  bool is_near = true;
  FOR_UNROLLED (int strip = 0; strip < STRIPS; strip++)
    is_near &= base_is_near(p, &self->softmax[strip], scores[strip], KEYS);
  if (__builtin_expect(!__all_sync(CCU_FULL_MASK, is_near), 0)) {
    FOR_UNROLLED (int strip = 0; strip < STRIPS; strip++)
      correct(self->out[strip], HEAD_SIZE,
              raise_base(p, &self->softmax[strip], scores[strip], KEYS));
  }
  FOR_UNROLLED (int strip = 0; strip < STRIPS; strip++)
    exponentiate(p, &self->softmax[strip], scores[strip], KEYS);
}

/* Leaves them in the warp's rows, and returns whether float was enough. */
static __forceinline__ bool stage_results(element type, warp_state *self, int rows) {
  bool is_done = true;
  FOR_UNROLLED (unsigned strip = 0; strip < STRIPS; strip++) {
    normalize(self->out[strip], HEAD_SIZE, self->softmax[strip]);
    uint32_t probes[2] = {0};
    FOR_UNROLLED (unsigned step = 0; step < STEPS; step++) {
      uint32_t words[4];
      pack_columns(type, words, self->out[strip], (int)step);
      FOR_UNROLLED (unsigned i = 0; i < 4; i++) {
        const unsigned row = strip * STRIP + i % 2 * 8 + ccu_lane() / 4;
        ((uint32_t *)(own_rows() + piece_offset(QUERIES, row, 2 * step + i / 2)))[ccu_lane() % 4] =
            words[i];
      }
      FOR_UNROLLED (int i = 0; i < 2; i++)
        probes[i] = probe_pairs(type, probes[i], words[i], words[i + 2]);
    }
    is_done &= !needs_double(type, probes, rows - (int)strip * STRIP);
  }
  __syncwarp();
  return is_done;
}

/* Lets the compiler know that the lanes agree. */
static __forceinline__ int uniform(int value) { return __shfl_sync(CCU_FULL_MASK, value, 0); }

/* The blocks that hold any of a range's keys, and those that hold no others. */
static __forceinline__ ccu_attention_range blocks_around(const job *work,
                                                         ccu_attention_range keys) {
  return (ccu_attention_range){uniform((keys.first - work->first_key) / KEYS),
                               uniform((keys.end - work->first_key + KEYS - 1) / KEYS)};
}
static __forceinline__ ccu_attention_range blocks_within(const job *work,
                                                         ccu_attention_range keys) {
  return (ccu_attention_range){uniform((keys.first - work->first_key + KEYS - 1) / KEYS),
                               uniform((keys.end - work->first_key) / KEYS)};
}
static __forceinline__ bool holds(ccu_attention_range range, int x) {
  return (range.first <= x) & (x < range.end);
}

static __forceinline__ int own_first_query(const job *work) {
  return work->first_query + (int)threadIdx.x / warpSize * WARP_ROWS;
}

static __forceinline__ void attend_to_block(problem p, const job *work, warp_state *self,
                                            uint32_t stage, int block, bool is_unmasked,
                                            unsigned steps) {
  float scores[STRIPS][KEYS / 2] = {0};
  add_scores(p.type, self, scores, stage, steps);
  if (__builtin_expect(!is_unmasked, 0)) {
    FOR_UNROLLED (int strip = 0; strip < STRIPS; strip++)
      mask_scores(p, work, own_first_query(work) + strip * STRIP, work->first_key + block * KEYS,
                  scores[strip], KEYS);
  }
  weigh_strips(p, self, scores);
  add_values(p.type, self, scores, stage + BLOCK_BYTES, steps);
}

/* A warp skips the blocks that its queries do not see. */
static GPU_INLINE void attend_to_blocks(problem p, const job *work, warp_state *self,
                                        unsigned steps) {
  const int first = own_first_query(work), blocks = uniform(work->blocks);
  ccu_attention_range used = blocks_around(work, seen_by_any(p, work, first, WARP_ROWS));
  used.end = uniform(first < work->sequence.queries ? used.end : 0);
  const ccu_attention_range unmasked = blocks_within(work, seen_by_all(p, work, first, WARP_ROWS));
  const uint32_t stages = ccu_shared_address(shared_bytes);
  source next = second_block(p, work);
  FOR_ROLLED (int block = 0; block < blocks; block++) {
    const unsigned stage = (unsigned)block % 2 * STAGE_BYTES;
    if (block + 1 < blocks) fetch_next(p, work, &next, stages + (stage ^ STAGE_BYTES), block + 1);
    if (holds(used, block))
      attend_to_block(p, work, self, stages + stage, block, holds(unmasked, block), steps);
    ccu_cp_async_wait_all();
    __syncthreads();
  }
}

static GPU_INLINE void attend_portably(problem p) {
  job *work = shared_job();
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
  const job found = find_job(p, blockIdx.x, QUERIES);
  if (!found.blocks) return;
  if (!threadIdx.x) *work = found;
  fetch_queries(p, &found, own_first_query(&found));
  fetch_any_block(p, &found, ccu_shared_address(shared_bytes), 0);
  ccu_cp_async_wait_all();
  __syncwarp();
  warp_state self = {0};
  take_queries(p.type, &self);
  __syncthreads();
  /* Heads of 48, 96 and 192 are common enough for a loop that leaves out the zeros. */
  if (p.plan->head_pieces <= ROW_PIECES * 3 / 4) attend_to_blocks(p, work, &self, STEPS * 3 / 4);
  else attend_to_blocks(p, work, &self, STEPS);
  const int first = own_first_query(work), rows = min(work->sequence.queries - first, WARP_ROWS);
  if (rows <= 0) return;
  if (stage_results(p.type, &self, rows)) store_rows(p, work, first, rows, own_rows(), QUERIES);
  else attend_in_double(p, work, first, rows);
}

#define KERNEL(name, type)                                                 \
  __global__ void __launch_bounds__(THREADS, 8 / WARPS) name(PARAMETERS) { \
    attend_portably(PROBLEM(type));                                        \
  }
