/* Attention from sm_80 on, for heads of up to HEAD_SIZE, with mma.sync. A thread block does one
 * job. Its blocks of keys and values go through a ring of stages in shared memory, by cp.async.
 *
 * Shared memory can only keep up with the tensor cores if each fragment read from it serves two
 * products. So a warp has two strips of 16 queries where its registers allow, and keeps the queries
 * there too. Two thread blocks fit in 99 KiB, and one's products hide the other's softmax. */
#include "ops/attention/exact.h"
#include "ops/attention/softmax.h"
#include "ops/attention/tile.h"

#include <ccuda/kernel/cp_async.h>
#include <ccuda/kernel/ldmatrix.h>
#include <ccuda/kernel/overlap.h>
#include <ccuda/kernel/warpgroup.h>

enum {
  THREADS = WARPS * warpSize,
  QUERIES = CCU_PORTABLE_QUERIES,
  WARP_ROWS = QUERIES / WARPS,
  STRIP = CCU_ATTENTION_WARP_QUERIES,
  STRIPS = WARP_ROWS / STRIP,
  STEPS = HEAD_SIZE / 16,
  STAGES = CCU_PORTABLE_STAGES,
  STAGE_BYTES = 2 * BLOCK_BYTES,
  WARP_BYTES = PANELS * WARP_ROWS * ROW_BYTES,
};
_Static_assert(WARPS *WARP_BYTES <= (STAGES - 1) * STAGE_BYTES, "the queries fit in the ring");
_Static_assert(sizeof(job) <= CCU_PORTABLE_JOB_BYTES, "the launch has room for a job");

typedef struct warp_state {
  uint32_t queries[STRIPS][STEPS][4];
  float out[STRIPS][HEAD_SIZE / 2];
  softmax softmax[STRIPS];
} warp_state;

extern __shared__ __align__(1024) unsigned char shared_bytes[];

/* The warp's queries, and later its results, borrow the stages after the first. */
static __forceinline__ unsigned char *own_tile(void) {
  return shared_bytes + STAGE_BYTES + threadIdx.x / warpSize * WARP_BYTES;
}

/* Eight threads copy a row, a piece of each panel each. What does not exist becomes zeros. */
static __forceinline__ void copy_row(problem p, uint32_t tile, unsigned rows, unsigned row,
                                     const uint4 *array, size_t offset, bool exists) {
  FOR_UNROLLED (unsigned panel = 0; panel < PANELS; panel++) {
    const unsigned piece = 8 * panel + threadIdx.x % 8;
    const bool is_read = exists && piece < p.plan->head_pieces;
    ccu_cp_async_cg_16(tile + piece_offset(rows, row, piece),
                       array + (is_read ? offset + piece : 0), is_read ? 16 : 0);
  }
}

static __forceinline__ void fetch_queries(problem p, const job *work, int first) {
  FOR_ROLLED (unsigned row = ccu_lane() / 8; row < WARP_ROWS; row += warpSize / 8) {
    const int query = first + (int)row;
    copy_row(p, ccu_shared_address(own_tile()), WARP_ROWS, row, p.q,
             query_offset(p.plan->q, work, query), query < work->sequence.queries);
  }
}

static __forceinline__ void fetch_any_block(problem p, const job *work, uint32_t stage, int block) {
  const int first_seen = seen_by(p, work, work->first_query).first;
  FOR_ROLLED (unsigned row = threadIdx.x / 8; row < KEYS; row += THREADS / 8) {
    const int key = work->first_key + block * KEYS + (int)row;
    const ccu_attention_slot slot =
        key < first_seen ? (ccu_attention_slot){} : find_key(p, work, key);
    copy_row(p, stage, KEYS, row, p.k, key_offset(p.plan->k, work, slot), slot.exists);
    copy_row(p, stage + BLOCK_BYTES, KEYS, row, p.v, key_offset(p.plan->v, work, slot),
             slot.exists);
  }
}

/* The thread's first pieces of the next block, if that and all after it are whole and not paged. */
typedef struct source {
  const uint4 *k, *v;
} source;

static __forceinline__ source second_block(problem p, const job *work) {
  const int key = work->sequence.first_key + work->first_key + KEYS + (int)threadIdx.x / 8;
  const ccu_attention_slot slot = {work->sequence.kv_batch, (unsigned)key, true};
  return (source){p.k + key_offset(p.plan->k, work, slot) + threadIdx.x % 8,
                  p.v + key_offset(p.plan->v, work, slot) + threadIdx.x % 8};
}

static __forceinline__ void copy_whole(uint32_t tile, const uint4 **from, unsigned stride) {
  tile += piece_offset(KEYS, threadIdx.x / 8, threadIdx.x % 8);
  FOR_UNROLLED (unsigned row = 0; row < KEYS; row += THREADS / 8) {
    FOR_UNROLLED (unsigned panel = 0; panel < PANELS; panel++)
      ccu_cp_async_cg_16(tile + piece_offset(KEYS, row, 8 * panel), *from + 8 * panel);
    *from += (size_t)(THREADS / 8) * stride;
  }
}

/* For each block after the first in turn, also past the last. */
static __forceinline__ void fetch_next(problem p, const job *work, int blocks, source *next,
                                       uint32_t stage, int block) {
  if (block < blocks) {
    if (__builtin_expect(!p.tables.pages && p.plan->head_pieces == ROW_PIECES, 1)) {
      copy_whole(stage, &next->k, p.plan->k.token);
      copy_whole(stage + BLOCK_BYTES, &next->v, p.plan->v.token);
    } else {
      fetch_any_block(p, work, stage, block);
    }
  }
  ccu_cp_async_commit();
}

static __forceinline__ void take_queries(element type, warp_state *self) {
  FOR_UNROLLED (unsigned strip = 0; strip < STRIPS; strip++) {
    shrink_check check = {0};
    FOR_UNROLLED (unsigned step = 0; step < STEPS; step++) {
      uint32_t *pairs = self->queries[strip][step];
      ccu_ldmatrix_x4(pairs, own_tile() + piece_offset(WARP_ROWS, strip * STRIP + ccu_lane() % 16,
                                                       2 * step + ccu_lane() / 16));
      FOR_UNROLLED (int i = 0; i < 4; i++) {
        if (type == BF16) check_pair(&check, pairs[i]);
        pairs[i] = kept_here(shrink(type, pairs[i]));
      }
    }
    self->softmax[strip] = new_softmax();
    if (has_failed(check)) self->softmax[strip].sum[0] = NAN;
  }
}

/* From the address of a row's piece in the first 16 columns to that in columns 16 * step on. */
static __forceinline__ uint32_t at_step(uint32_t first, unsigned step) {
  return (first ^ step % 4 * 32) + step / 4 * KEYS * ROW_BYTES;
}

static __forceinline__ void add_scores(element type, const warp_state *self,
                                       float scores[][KEYS / 2], uint32_t keys) {
  const unsigned lane = threadIdx.x % warpSize;
  const uint32_t first = keys + piece_offset(KEYS, lane / 16 * 8 + lane % 8, lane / 8 % 2);
  FOR_UNROLLED (unsigned step = 0; step < STEPS; step++) {
    FOR_UNROLLED (unsigned key = 0; key < KEYS; key += 16) {
      uint32_t b[4];
      ccu_ldmatrix_x4(b, at_step(first, step) + key * ROW_BYTES);
      FOR_UNROLLED (unsigned strip = 0; strip < STRIPS; strip++) {
        add_product(type, scores[strip] + key / 2, self->queries[strip][step], b);
        add_product(type, scores[strip] + key / 2 + 4, self->queries[strip][step], b + 2);
      }
    }
  }
}

static __forceinline__ void add_values(element type, warp_state *self, float weights[][KEYS / 2],
                                       uint32_t values) {
  const unsigned lane = threadIdx.x % warpSize;
  const uint32_t first = values + piece_offset(KEYS, lane % 16, lane / 16);
  FOR_UNROLLED (unsigned key = 0; key < KEYS; key += 16) {
    uint32_t a[STRIPS][4];
    FOR_UNROLLED (unsigned strip = 0; strip < STRIPS; strip++)
      pack_columns(type, a[strip], weights[strip], (int)key / 16);
    FOR_UNROLLED (unsigned step = 0; step < STEPS; step++) {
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

/* Returns whether float was enough. */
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
        ((uint32_t *)(own_tile() +
                      piece_offset(WARP_ROWS, row, 2 * step + i / 2)))[ccu_lane() % 4] = words[i];
      }
      FOR_UNROLLED (int i = 0; i < 2; i++)
        probes[i] = probe_pairs(type, probes[i], words[i], words[i + 2]);
    }
    is_done &= !needs_double(type, probes, rows - (int)strip * STRIP);
  }
  __syncwarp();
  return is_done;
}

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
                                            uint32_t stage, int block, bool is_unmasked) {
  float scores[STRIPS][KEYS / 2] = {0};
  add_scores(p.type, self, scores, stage);
  if (__builtin_expect(!is_unmasked, 0)) {
    FOR_UNROLLED (int strip = 0; strip < STRIPS; strip++)
      mask_scores(p, work, own_first_query(work) + strip * STRIP, work->first_key + block * KEYS,
                  scores[strip], KEYS);
  }
  weigh_strips(p, self, scores);
  add_values(p.type, self, scores, stage + BLOCK_BYTES);
}

/* The job lies in shared memory, as the loop has no registers to spare for it. */
static __forceinline__ void attend_to_blocks(problem p, const job *work, warp_state *self) {
  const int first = own_first_query(work), blocks = uniform(work->blocks);
  ccu_attention_range used = blocks_around(work, seen_by_any(p, work, first, WARP_ROWS));
  used.end = uniform(first < work->sequence.queries ? used.end : 0);
  const ccu_attention_range unmasked = blocks_within(work, seen_by_all(p, work, first, WARP_ROWS));
  const uint32_t ring = ccu_shared_address(shared_bytes);
  source next = second_block(p, work);
  FOR_UNROLLED (int block = 1; block < STAGES - 1; block++)
    fetch_next(p, work, blocks, &next, ring + (unsigned)block * STAGE_BYTES, block);
  uint32_t stage = ring, spare = ring + (STAGES - 1) * STAGE_BYTES;
  FOR_ROLLED (int block = 0; block < blocks; block++) {
    fetch_next(p, work, blocks, &next, spare, block + STAGES - 1);
    if (holds(used, block)) attend_to_block(p, work, self, stage, block, holds(unmasked, block));
    spare = stage;
    stage = stage == ring + (STAGES - 1) * STAGE_BYTES ? ring : stage + STAGE_BYTES;
    ccu_cp_async_wait(STAGES - 2);
    __syncthreads();
  }
}

static GPU_INLINE void attend_portably(problem p) {
  job *work = (job *)(shared_bytes + STAGES * STAGE_BYTES);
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
  attend_to_blocks(p, work, &self);
  const int first = own_first_query(work), rows = min(work->sequence.queries - first, WARP_ROWS);
  if (rows <= 0) return;
  if (stage_results(p.type, &self, rows)) store_rows(p, work, first, rows, own_tile(), WARP_ROWS);
  else attend_in_double(p, work, first, rows);
}

#define KERNEL(name, type)                                                 \
  __global__ void __launch_bounds__(THREADS, 8 / WARPS) name(PARAMETERS) { \
    attend_portably(PROBLEM(type));                                        \
  }
