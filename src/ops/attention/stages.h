/* The shared memory of the mma.sync kernel, and the copies that fill it. A stage holds a block of
 * keys and its values: one is filled while the other is used. The queries pass through the second
 * stage, and those columns for which the registers have no room stay parked after it:
 *
 *   | stage 0 | stage 1 | parked  | job |
 *             | queries, results  |
 *
 * For heads of up to 128, two thread blocks fit in the 99 KiB of the smallest GPUs. */
#include "ops/attention/tile.h"

#include <ccuda/kernel/cp_async.h>

enum {
  THREADS = WARPS * warpSize,
  QUERIES = CCU_PORTABLE_QUERIES,
  WARP_ROWS = QUERIES / WARPS,
  STAGE_BYTES = 2 * BLOCK_BYTES,
  PANEL_BYTES = QUERIES * ROW_BYTES, /* of the queries */
};
_Static_assert(STAGE_BYTES % PANEL_BYTES == 0 && STAGE_BYTES <= PANELS * PANEL_BYTES,
               "whole panels of the queries fill a stage");
_Static_assert(sizeof(job) <= CCU_PORTABLE_JOB_BYTES, "the launch has room for a job");

extern __shared__ __align__(1024) unsigned char shared_bytes[];

/* The warp's rows in the tile of queries or results. */
static __forceinline__ unsigned char *own_rows(void) {
  return shared_bytes + STAGE_BYTES + threadIdx.x / warpSize * WARP_ROWS * ROW_BYTES;
}

/* The loop over the blocks has no registers to spare for it. */
static __forceinline__ job *shared_job(void) {
  return (job *)(shared_bytes + STAGE_BYTES + PANELS * PANEL_BYTES);
}

/* Eight threads copy a row, a piece of each panel each. They read its first `pieces`, and the rest
 * become zeros. */
static __forceinline__ void copy_row(uint32_t tile, unsigned rows, unsigned row, const uint4 *from,
                                     unsigned pieces) {
  const unsigned piece = threadIdx.x % 8;
  FOR_UNROLLED (unsigned panel = 0; panel < PANELS; panel++) {
    ccu_cp_async_cg_16(tile + piece_offset(rows, row, piece) + panel * rows * ROW_BYTES,
                       from + piece + 8 * panel, 8 * panel + piece < pieces ? 16 : 0);
  }
}

static __forceinline__ void fetch_queries(problem p, const job *work, int first) {
  const uint4 *rows = p.q + query_offset(p.plan->q, work, first);
  FOR_UNROLLED (unsigned i = 0; i < WARP_ROWS; i += warpSize / 8) {
    const unsigned row = i + ccu_lane() / 8;
    copy_row(ccu_shared_address(own_rows()), QUERIES, row, rows + (size_t)row * p.plan->q.token,
             first + (int)row < work->sequence.queries ? p.plan->head_pieces : 0);
  }
}

/* Each lane finds a row, so that the divisions and loads for pages run side by side. */
static __forceinline__ void fetch_any_block(problem p, const job *work, uint32_t stage, int block) {
  enum { ROW_STEP = THREADS / 8, ROWS = KEYS / ROW_STEP };
  const unsigned first_row = threadIdx.x / 8;
  const int key = work->first_key + block * KEYS + (int)(first_row + threadIdx.x % ROWS * ROW_STEP);
  const ccu_attention_slot found =
      key < work->first_seen ? (ccu_attention_slot){} : find_key(p, work, key);
  FOR_UNROLLED (unsigned i = 0; i < ROWS; i++) {
    const unsigned batch =
        __shfl_sync(CCU_FULL_MASK, found.exists ? found.batch : UINT32_MAX, (int)i, 8);
    const ccu_attention_slot slot = {batch, __shfl_sync(CCU_FULL_MASK, found.token, (int)i, 8),
                                     batch != UINT32_MAX};
    const unsigned row = first_row + i * ROW_STEP;
    copy_row(stage, KEYS, row, p.k + key_offset(p.plan->k, work, slot),
             slot.exists ? p.plan->head_pieces : 0);
    copy_row(stage + BLOCK_BYTES, KEYS, row, p.v + key_offset(p.plan->v, work, slot),
             slot.exists ? p.plan->head_pieces : 0);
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

static __forceinline__ void copy_whole(problem p, uint32_t tile, const uint4 **from,
                                       unsigned stride) {
  const unsigned piece = threadIdx.x % 8;
  tile += piece_offset(KEYS, threadIdx.x / 8, piece);
  FOR_UNROLLED (unsigned row = 0; row < KEYS; row += THREADS / 8) {
    FOR_UNROLLED (unsigned first = 0; first < ROW_PIECES; first += 8)
      ccu_cp_async_cg_16(tile + piece_offset(KEYS, row, first), *from + first,
                         first + piece < p.plan->head_pieces ? 16 : 0);
    *from += (size_t)(THREADS / 8) * stride;
  }
}

/* For each block after the first in turn. */
static __forceinline__ void fetch_next(problem p, const job *work, source *next, uint32_t stage,
                                       int block) {
  if (__builtin_expect(p.tables.pages != NULL, 0)) {
    fetch_any_block(p, work, stage, block);
  } else {
    copy_whole(p, stage, &next->k, p.plan->k.token);
    copy_whole(p, stage + BLOCK_BYTES, &next->v, p.plan->v.token);
  }
}
