/* Softmax, layer norm and RMS norm of rows that a block can hold. A team reads its row into
 * registers, merges its summaries, and writes the results, so memory is read and written once. */
#include "ops/rows/exact.h"
#include "ops/rows/merge.h"

#include <ccuda/kernel/cp_async.h>

/* A layer norm leaves the L1 cache to its weights. */
static __forceinline__ chunk load_chunk(row r, int first, int i) {
  const chunk *from = chunk_at(r, r.x, first, i);
  if (r.op != LAYER_NORM) return *from;
  const uint4 bits = __ldcg((const uint4 *)from); /* clang 20 crashes on casting a temporary */
  return CCU_BITS_AS(chunk, bits);
}

static __forceinline__ void load_part(row r, chunk *held, int first) {
  FOR_UNROLLED (int i = 0; i < CCU_ROW_CHUNKS; i++) {
    held[i] = has_chunk(r, first, i) ? load_chunk(r, first, i) : (chunk){0};
  }
}

/* No load can move above a store, so the weights are loaded a step ahead, once the first chunks
 * have freed their registers. */
static __forceinline__ void finish_part(row r, transform by, const chunk *held, int first) {
  enum { TIGHT = 2 };
  affine next = {};
  FOR_UNROLLED (int i = 0; i < CCU_ROW_CHUNKS; i++) {
    if (!has_chunk(r, first, i)) break;
    const affine with = i <= TIGHT ? load_affine(r, first, i) : next;
    if (i >= TIGHT && i + 1 < CCU_ROW_CHUNKS) next = load_affine(r, first, i + 1);
    *chunk_at(r, r.y, first, i) = apply_to_chunk(r, by, held[i], with);
  }
}

/* For when the other arrays' chunks do not line up with x's. It reads x again. */
static __forceinline__ void finish_by_element(row r, transform by) {
  enum { BATCH = 4 };
  FOR_ROLLED (int first = r.member; first < r.cols; first += BATCH * r.members) {
    float results[BATCH];
    FOR_UNROLLED (int i = 0; i < BATCH; i++) {
      const int column = first + i * r.members;
      results[i] = result_at(r, by, column < r.cols ? column : first);
    }
    FOR_UNROLLED (int i = 0; i < BATCH; i++) {
      if (first + i * r.members < r.cols) write_result(r, first + i * r.members, results[i]);
    }
  }
}

/* Teams that share a block cannot wait at its barrier alone, so their first lanes do the work. */
static __forceinline__ void redo_row(row r, float epsilon) {
  if (blockDim.y > 1) r.members = CCU_ROW_LANES;
  if (r.cols && r.member < r.members) normalize_in_double(r, epsilon);
}

static __forceinline__ unsigned row_index(void) { return blockIdx.x * blockDim.y + threadIdx.y; }

/* A team past the last row gets an empty one, since its warp or block needs it for the merge. */
static __forceinline__ row find_row(row matrix, unsigned rows) {
  const unsigned index = row_index();
  matrix = in_team(matrix, threadIdx.x, blockDim.x);
  if (matrix.op == LAYER_NORM) matrix = spread_evenly(matrix);
  if (index >= rows) matrix.cols = 0;
  return row_at(matrix, index);
}

/* An RMS norm has no registers to keep addresses in while it does not need them. */
static __forceinline__ row find_again(row matrix) {
  return row_at(matrix, blockIdx.x * blockDim.y + kept_here(threadIdx.y));
}

/* The sums are read again from the cache: there are no registers to keep them in. */
static __forceinline__ void add_to_row(row r) {
  enum { BATCH = 4 };
  if (!is_aligned_like_x(r, r.addend)) r.chunks = 0;
  FOR_ROLLED (int first = r.member; first < r.chunks; first += BATCH * r.members) {
    chunk xs[BATCH], addends[BATCH];
    FOR_UNROLLED (int i = 0; i < BATCH; i++) {
      const int index = first + i * r.members < r.chunks ? first + i * r.members : first;
      xs[i] = *chunk_at(r, r.x, index, 0);
      addends[i] = *chunk_at(r, r.addend, index, 0);
    }
    FOR_UNROLLED (int i = 0; i < BATCH; i++) {
      if (first + i * r.members < r.chunks)
        *chunk_at(r, r.x, first + i * r.members, 0) = add_chunks(r, xs[i], addends[i]);
    }
  }
  FOR_ROLLED (int i = r.member; i < loose_count(r); i += r.members)
    take_element(r, loose_column(r, i));
  __syncthreads();
}

static GPU_INLINE void transform_row(row matrix, unsigned rows, float epsilon, float float_epsilon,
                                     unsigned copy_bytes) {
  if (matrix.addend) add_to_row(find_row(matrix, rows));
  matrix.addend = NULL;
  row r = find_row(matrix, rows);
  const int first = first_chunk(r);
  chunk held[CCU_ROW_CHUNKS];
  load_part(r, held, first);
  summary mine = include_loose(r, empty_summary(r.op));
  mine = merge(r.op, mine, summarize_chunks(r, first, held, 1));

  const transform by = transform_of(r.op, r.type, merge_team(r.op, mine), r.cols, float_epsilon);
  if (r.op == RMS_NORM) r.y = find_again(matrix).y;
  if (__builtin_expect(needs_double(r, by), 0)) {
    redo_row(r, epsilon);
    return;
  }
  if (!is_aligned_like_x(r, r.y) ||
      (!copy_bytes && (!is_aligned_like_x(r, r.weight) || !is_aligned_like_x(r, r.bias)))) {
    finish_by_element(r, by);
    return;
  }
  finish_part(choose_weights(r, copy_bytes), by, held, first);
  if (r.op == RMS_NORM) r.x = find_again(matrix).x;
  finish_loose(r, by);
}

/* Brings the array into the L1 cache. A copy that nothing reads does that, and takes no register.
 */
static __forceinline__ void warm([[maybe_unused]] row r, [[maybe_unused]] const char *array) {
#if CCU_GPU
  __shared__ uint32_t sink[warpSize];
  const unsigned bytes = array ? (unsigned)r.cols * size_of(r.type) : 0;
  FOR_ROLLED (unsigned at = (uintptr_t)array % 4 + threadIdx.x * CCU_ROW_SECTOR_BYTES;
              at + 4 <= bytes; at += blockDim.x * CCU_ROW_SECTOR_BYTES)
    ccu_cp_async_ca_4(sink + threadIdx.x % warpSize, array + at);
#endif
}

/* A block neither reads nor writes while it merges, so it has the cache fetch a later block's row.
 * Rows of the first wave are on their way already. But no cache holds their weights yet, which
 * would come one after another. */
static __forceinline__ void prefetch(row matrix, unsigned rows, unsigned copy_bytes,
                                     unsigned rows_ahead, unsigned first_wave) {
  const unsigned index = row_index() + rows_ahead;
  if (rows_ahead && !threadIdx.x && index < rows && index >= first_wave)
    prefetch_chunks(row_at(matrix, index));
  if (matrix.op == SOFTMAX || row_index() >= min(first_wave, rows)) return;
  const row r = choose_weights(row_at(matrix, row_index()), copy_bytes);
  warm(r, r.weight);
  warm(r, r.bias);
}

#define MAX_THREADS(op) (op == LAYER_NORM ? CCU_LAYER_NORM_MAX_THREADS : CCU_ROW_MAX_THREADS)
#define KERNEL(name, op, type)                                                         \
  __global__ __launch_bounds__(MAX_THREADS(op), 1) void ccu_ops_##name(                \
      ROW_PARAMETERS, unsigned copy_bytes, unsigned rows_ahead, unsigned first_wave) { \
    const row matrix = MATRIX(op, type, op != SOFTMAX);                                \
    cudaGridDependencySynchronize();                                                   \
    cudaTriggerProgrammaticLaunchCompletion();                                         \
    prefetch(matrix, shape.rows, copy_bytes, rows_ahead, first_wave);                  \
    transform_row(matrix, shape.rows, shape.epsilon, shape.float_epsilon, copy_bytes); \
    if (op != SOFTMAX) ccu_cp_async_wait_all();                                        \
  }
CCU_EACH_ROW_KERNEL(KERNEL)

/* Copies the weights and biases once for each blockIdx.y. Lengths are in units of two bytes. */
__global__ void ccu_ops_shift_weights(void *weights, void *biases, const void *weight,
                                      const void *bias, unsigned length, unsigned copy_length) {
  const unsigned from = blockIdx.x * blockDim.x + threadIdx.x, to = blockIdx.y * copy_length + from;
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
  if (from >= length) return;
  if (weight) ((uint16_t *)weights)[to] = ((const uint16_t *)weight)[from];
  if (bias) ((uint16_t *)biases)[to] = ((const uint16_t *)bias)[from];
}
