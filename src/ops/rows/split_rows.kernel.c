/* Softmax, layer norm and RMS norm of rows so long that many blocks share each. The launch is
 * cooperative, with two blocks on each multiprocessor, so that one works while the other waits. A
 * block has the same part of each of its team's rows, and mails that part's summary to the others
 * through global memory.
 *
 * A part is in pieces, which stream through a ring of slots in shared memory. A piece is fetched, a
 * few steps later it is summarized, and just before its slot is needed again it is finished. By
 * then the whole row's summary must be known. So if a part has more pieces than the ring holds, its
 * first pieces are only summarized, and come round once more after its last to be finished.
 *
 * A thread reads only the chunks that it copied itself, so the ring needs no barrier. */
#include "ops/rows/exact.h"
#include "ops/rows/merge.h"
#include "ops/rows/unaligned.h"

#include <ccuda/kernel/cp_async.h>
#include <ccuda/kernel/grid.h>

enum { CHUNKS = CCU_SPLIT_ROW_CHUNKS, AHEAD = CCU_SPLIT_ROW_AHEAD };

typedef struct block {
  row matrix;
  ccu_row_shape shape;
  ccu_split_plan plan;
  unsigned team, part;
  message *mail; /* a word for each part of each row, and then one for each block */
} block;

/* A place in the stream of pieces. */
typedef struct cursor {
  unsigned row;
  int step, slot;
} cursor;

static __forceinline__ void advance(block b, cursor *at) {
  if (++at->slot == b.plan.slots) at->slot = 0;
  if (++at->step == b.plan.pieces + b.plan.reread) at->step = 0, at->row += b.plan.teams;
}

/* The thread's chunks at a cursor. The row ends where the block's part does. */
typedef struct piece {
  row r;
  int first;
} piece;

/* Pieces come round again in reverse, since the latest are the likeliest to be in the L2 cache. */
static __forceinline__ piece piece_at(block b, cursor at) {
  const int index = at.step < b.plan.pieces ? at.step : b.plan.pieces + b.plan.reread - 1 - at.step;
  const int start = (int)b.part * b.plan.part_chunks;
  row r = row_at(b.matrix, at.row);
  r.chunks = at.row < b.shape.rows ? min(r.chunks, start + b.plan.part_chunks) : 0;
  return (piece){r, start + index * CHUNKS * r.members + first_chunk(r)};
}

static __forceinline__ chunk *staged(cursor at, int i) {
  extern __shared__ chunk ring[];
  const unsigned run = (unsigned)at.slot * (blockDim.x / warpSize) + threadIdx.x / warpSize;
  return ring + run * CHUNKS * warpSize + threadIdx.x % warpSize + i * warpSize;
}

static __forceinline__ void fetch(block b, cursor at) {
  const piece p = piece_at(b, at);
  FOR_UNROLLED (int i = 0; i < CHUNKS; i++) {
    if (has_chunk(p.r, p.first, i))
      ccu_cp_async_cg_16(staged(at, i), chunk_at(p.r, p.r.x, p.first, i));
  }
  ccu_cp_async_commit();
}

static __forceinline__ summary summarize(block b, cursor at, const unaligned *addends) {
  const piece p = piece_at(b, at);
  chunk held[CCU_ROW_CHUNKS] = {};
  FOR_UNROLLED (int i = 0; i < CHUNKS; i++) {
    if (has_chunk(p.r, p.first, i)) held[i] = *staged(at, i);
  }
  FOR_UNROLLED (int i = 0; i < CHUNKS && p.r.addend; i++) {
    if (!has_chunk(p.r, p.first, i)) break;
    held[i] = add_chunks(p.r, held[i], line_up(p.r, p.r.addend, addends[i]));
    *staged(at, i) = *chunk_at(p.r, p.r.x, p.first, i) = held[i];
  }
  return summarize_chunks(p.r, p.first, held, 1);
}

static __forceinline__ void finish(block b, cursor at, transform by, const unaligned *weights,
                                   const unaligned *biases) {
  const piece p = piece_at(b, at);
  chunk held[CHUNKS] = {};
  FOR_UNROLLED (int i = 0; i < CHUNKS; i++) {
    if (has_chunk(p.r, p.first, i)) held[i] = *staged(at, i);
  }
  FOR_UNROLLED (int i = 0; i < CHUNKS; i++) {
    const affine with = {line_up(p.r, p.r.weight, weights[i]), line_up(p.r, p.r.bias, biases[i])};
    held[i] = apply_to_chunk(p.r, by, held[i], with);
  }
  store_unaligned(p.r, p.first, held, CHUNKS);
}

/* The last part, which has the fewest chunks, has the loose elements too. */
static __forceinline__ bool has_loose(block b, unsigned part) { return part == b.plan.parts - 1; }

static __forceinline__ summary merge_block(operation op, summary mine) {
  __syncthreads(); /* for the readers of the last merge */
  return merge_team(op, mine);
}

static __forceinline__ void send(block b, unsigned index, summary mine) {
  if (has_loose(b, b.part)) mine = include_loose(row_at(b.matrix, index), mine);
  mine = merge_block(b.matrix.op, mine);
  if (!threadIdx.x) post(b.mail + (size_t)index * b.plan.parts + b.part, true, mine);
}

/* Each thread waits for one part. */
static __forceinline__ transform receive(block b, unsigned index) {
  const row r = row_at(b.matrix, index);
  const unsigned part = min(threadIdx.x, b.plan.parts - 1);
  const int chunks = max(0, min(r.chunks - (int)part * b.plan.part_chunks, b.plan.part_chunks));
  summary theirs = empty_summary(r.op);
  if (threadIdx.x / warpSize * warpSize < b.plan.parts)
    theirs = await(b.mail + (size_t)index * b.plan.parts + part, true,
                   chunks * per_chunk(r) + (has_loose(b, part) ? loose_count(r) : 0));
  theirs = merge_block(r.op, threadIdx.x == part ? theirs : empty_summary(r.op));
  return transform_of(r.op, r.type, theirs, r.cols, b.shape.float_epsilon);
}

static __forceinline__ message *last_words(block b) {
  return b.mail + (size_t)b.shape.rows * b.plan.parts + (size_t)b.team * b.plan.parts;
}

static __forceinline__ void clear_mail(block b) {
  FOR_ROLLED (size_t index = b.team + threadIdx.x * b.plan.teams; index < b.shape.rows;
              index += blockDim.x * b.plan.teams)
    b.mail[index * b.plan.parts + b.part] = 0;
  if (!threadIdx.x) last_words(b)[b.part] = 0;
  ccu_grid_sync();
}

/* The rows that need double have been left out. Once the whole team is through with the others, its
 * blocks take whole ones in turn. */
static __forceinline__ void redo_rows(block b) {
  __syncthreads();
  if (threadIdx.x < warpSize) {
    __threadfence();
    if (!threadIdx.x) post(last_words(b) + b.part, true, (summary){});
    FOR_ROLLED (unsigned part = 0; part < b.plan.parts; part++)
      await(last_words(b) + part, true, 0);
    __threadfence();
  }
  FOR_ROLLED (size_t index = b.team + b.part * b.plan.teams; index < b.shape.rows;
              index += gridDim.x) {
    if (needs_double(b.matrix, receive(b, (unsigned)index)))
      normalize_in_double(row_at(b.matrix, (unsigned)index), b.shape.epsilon);
  }
}

/* What does not go through the ring is loaded a step ahead, and before that step's fetch: loads
 * come back in order, so waiting for it leaves the fetch in flight. */
static GPU_INLINE void transform_rows(row matrix, ccu_row_shape shape, ccu_split_plan plan,
                                      message *mail) {
  matrix = in_team(matrix, threadIdx.x, blockDim.x);
  matrix.span = CHUNKS * CCU_ROW_LANES;
  const block b = {matrix, shape, plan, blockIdx.x / plan.parts, blockIdx.x % plan.parts, mail};
  cursor fetching = {.row = b.team}, summing = fetching, finishing = fetching;
  unaligned addends[CHUNKS] = {}, weights[CHUNKS], biases[CHUNKS] = {};
  FOR_UNROLLED (int i = 0; i < CHUNKS; i++) weights[i] = (unaligned){.most = ones(matrix)};
  summary mine = empty_summary(matrix.op);
  transform by = {};
  bool skips_row = false, has_skipped = false;
  cudaGridDependencySynchronize();

  FOR_ROLLED (int step = -AHEAD; finishing.row < shape.rows; step = min(step + 1, plan.slots)) {
    if (!step) clear_mail(b);
    if (step >= 0) {
      ccu_cp_async_wait(AHEAD - 1);
      if (summing.row < shape.rows && summing.step < plan.pieces) {
        mine = merge(matrix.op, mine, summarize(b, summing, addends));
        if (summing.step == plan.pieces - 1)
          send(b, summing.row, mine), mine = empty_summary(matrix.op);
      }
      advance(b, &summing);
    }
    if (step >= plan.slots - AHEAD) {
      if (finishing.step == plan.reread) {
        by = receive(b, finishing.row);
        has_skipped |= skips_row = needs_double(matrix, by);
        if (!skips_row && has_loose(b, b.part)) finish_loose(row_at(matrix, finishing.row), by);
      }
      if (finishing.step >= plan.reread && !skips_row) finish(b, finishing, by, weights, biases);
      advance(b, &finishing);
    }
    if (matrix.addend && step >= -1 && summing.step < plan.pieces) {
      const piece p = piece_at(b, summing);
      load_unaligned(p.r, p.r.addend, p.first, addends, CHUNKS);
    }
    if (step + 1 >= plan.slots - AHEAD && finishing.step >= plan.reread) {
      const piece p = piece_at(b, finishing);
      if (matrix.weight) load_unaligned(p.r, p.r.weight, p.first, weights, CHUNKS);
      if (matrix.bias) load_unaligned(p.r, p.r.bias, p.first, biases, CHUNKS);
    }
    fetch(b, fetching);
    advance(b, &fetching);
  }
  if (has_skipped) redo_rows(b);
}

#define KERNEL(name, op, type)                                                               \
  __global__ __launch_bounds__(                                                              \
      CCU_SPLIT_ROW_MAX_THREADS,                                                             \
      CCU_SPLIT_ROW_RESIDENT) void ccu_ops_split_##name(ROW_PARAMETERS, ccu_split_plan plan, \
                                                        uint64_t *mail) {                    \
    transform_rows(MATRIX(op, type, op != SOFTMAX), shape, plan, mail);                      \
  }
CCU_EACH_ROW_KERNEL(KERNEL)
