/* Softmax, layer norm and RMS norm of short rows that follow each other with no gaps. A block
 * copies a tile of them to shared memory as if it were one long row, so whatever their length,
 * memory sees whole chunks. Teams of a few lanes replace each row there by its results, and the
 * tile goes back.
 *
 * A team's lanes take turns over its row's words, so the teams of a warp must start in different
 * banks. Where a row's words are no multiple of the lanes, the teams take rows that are spaced so
 * that they are one. Where they are an even multiple, the teams that would meet go through their
 * words in different orders, or twists.
 *
 * y and the addend are aligned like x. */
#include "ops/rows/exact.h"

#include <ccuda/kernel/cp_async.h>

enum { THREADS = CCU_SHORT_ROW_THREADS, WORDS = CCU_SHORT_ROW_WORDS };

static __forceinline__ int per_word(row r) { return per_chunk(r) / 4; }

/* The tile's rows as one row, which is empty past the last. */
static __forceinline__ row tile_at(row matrix, unsigned rows, ccu_tile_plan plan, unsigned tile) {
  const unsigned first = min(tile * plan.rows, rows), cols = (unsigned)matrix.cols;
  matrix.x_stride = matrix.y_stride = matrix.addend_stride = plan.rows * cols;
  __builtin_assume(matrix.x_stride % MAX_PER_CHUNK == 0);
  matrix.cols = (int)(min(plan.rows, rows - first) * cols);
  return row_at(matrix, tile);
}

/* The tile's copy is aligned like the tile. */
static __forceinline__ char *stage_of(row tile) {
  extern __shared__ chunk stage[];
  return (char *)stage + (uintptr_t)tile.x % sizeof(chunk);
}

/* Warps start on cache lines of `array`, so a thread's first chunk may be a negative one. */
static __forceinline__ int first_of_thread(row tile, const char *array) {
  return (int)threadIdx.x -
         (int)((uintptr_t)chunk_at(tile, array, 0, 0) / sizeof(chunk) % CCU_ROW_LANES);
}

static __forceinline__ bool is_in_tile(row tile, int index) {
  return (unsigned)index < (unsigned)tile.chunks;
}

static __forceinline__ void fetch_tile(row tile) {
  FOR_ROLLED (int i = first_of_thread(tile, tile.x); i < tile.chunks; i += THREADS) {
    if (i >= 0)
      ccu_cp_async_cg_16(chunk_at(tile, stage_of(tile), i, 0), chunk_at(tile, tile.x, i, 0));
  }
  if ((int)threadIdx.x >= loose_count(tile)) return;
  const int column = loose_column(tile, (int)threadIdx.x);
  write_bits(tile, stage_of(tile), column, take_element(tile, column));
}

/* A thread adds to the chunks that it fetched itself. */
static __forceinline__ void add_to_tile(row tile) {
  enum { BATCH = 8 };
  FOR_ROLLED (int first = first_of_thread(tile, tile.x); first < tile.chunks;
              first += BATCH * THREADS) {
    chunk addends[BATCH] = {};
    FOR_UNROLLED (int i = 0; i < BATCH; i++) {
      if (is_in_tile(tile, first + i * THREADS))
        addends[i] = *chunk_at(tile, tile.addend, first + i * THREADS, 0);
    }
    ccu_cp_async_wait_all();
    FOR_UNROLLED (int i = 0; i < BATCH; i++) {
      if (!is_in_tile(tile, first + i * THREADS)) continue;
      chunk *staged = chunk_at(tile, stage_of(tile), first + i * THREADS, 0);
      const chunk sum = add_chunks(tile, *staged, addends[i]);
      *staged = *chunk_at(tile, tile.x, first + i * THREADS, 0) = sum;
    }
  }
}

static __forceinline__ void store_tile(row tile) {
  enum { BATCH = 4 };
  FOR_ROLLED (int first = first_of_thread(tile, tile.y); first < tile.chunks;
              first += BATCH * THREADS) {
    FOR_UNROLLED (int i = first; i < first + BATCH * THREADS; i += THREADS) {
      if (is_in_tile(tile, i))
        *chunk_at(tile, tile.y, i, 0) = *chunk_at(tile, stage_of(tile), i, 0);
    }
  }
  if ((int)threadIdx.x >= loose_count(tile)) return;
  const int column = loose_column(tile, (int)threadIdx.x);
  write_bits(tile, tile.y, column, element_bits(tile.type, stage_of(tile), column));
}

/* The weights and the biases of each word of a row. */
static __forceinline__ uint32_t *factors_of(bool is_bias) {
  __shared__ uint32_t words[2][WORDS * warpSize];
  return words[is_bias];
}

/* A thread's elements of those, as loaded. Past the row's end, the last column's are repeated. */
enum { FACTOR_WORDS = WORDS * warpSize / THREADS };
typedef struct factors {
  uint32_t bits[FACTOR_WORDS][2];
} factors;

static __forceinline__ bool needs_factors(row matrix, int i) {
  return i < FACTOR_WORDS && (!i || i * THREADS * per_word(matrix) < matrix.cols);
}

/* Those that it does not load stay unset: merging a load with a default would wait for it. */
static __forceinline__ void load_factors(row matrix, const char *array, factors *mine) {
  FOR_UNROLLED (int i = 0; array && needs_factors(matrix, i); i++) {
    const int first = ((int)threadIdx.x + i * THREADS) * per_word(matrix);
    FOR_UNROLLED (int half = 0; half < per_word(matrix); half++)
      mine->bits[i][half] = element_bits(matrix.type, array, min(first + half, matrix.cols - 1));
  }
}

static __forceinline__ void share_factors(row matrix, const factors *mine, bool is_bias) {
  FOR_UNROLLED (int i = 0; needs_factors(matrix, i); i++) {
    uint32_t word = is_bias ? 0 : ones(matrix).words[0];
    if (is_bias ? matrix.bias : matrix.weight)
      word = kept_here(mine->bits[i][0]) |
             (matrix.type == F32 ? 0 : kept_here(mine->bits[i][1]) << 16);
    factors_of(is_bias)[(int)threadIdx.x + i * THREADS] = word;
  }
}

/* A lane's part of a row in shared memory. It numbers its words from the last, so that only words 0
 * and 1 may lie past the row's end. */
typedef struct share {
  int words;
  int spare;            /* the elements of those two that do */
  uint32_t row;         /* its shared address */
  uint32_t first, step; /* in bytes: where the lane's first word is, and a word for each lane */
} share;

static __forceinline__ uint32_t offset_of(share s, int word) {
  return s.first ^ (uint32_t)(s.words - 1 - word) * s.step;
}

static __forceinline__ bool has_element(row r, share s, int i) {
  return i >= 2 * per_word(r) || (i ^ (per_word(r) - 1)) >= s.spare;
}

/* Runs the next statement for each of the lane's words, of which more than 4 are an even number. */
#define FOR_EACH_WORD(word, s)                                                                     \
  FOR_UNROLLED (int word = 0; word < WORDS && !((word < 4 || word % 2 == 0) && word >= (s).words); \
                word++)
#define FOR_EACH_IN(i, word, r) \
  FOR_UNROLLED (int i = (word) * per_word(r); i < ((word) + 1) * per_word(r); i++)

static __forceinline__ char *find_word(share s, int word) {
  return ccu_shared_pointer(kept_here(s.row + offset_of(s, word)));
}

/* The elements that the lane lacks get the bits `filler`. */
static __forceinline__ void read_word(row r, share s, int word, float *held, uint32_t filler) {
  const char *from = find_word(s, word);
  FOR_EACH_IN (i, word, r) {
    held[i] = widen_element(
        r.type,
        kept_here(has_element(r, s, i) ? element_bits(r.type, from, i % per_word(r)) : filler));
  }
}

static __forceinline__ void write_word(row r, share s, int word, const float *held) {
  const char *to = find_word(s, word);
  const uint32_t bits = r.type == F32 ? __float_as_uint(held[word])
                                      : pack_pair(r.type, held[2 * word], held[2 * word + 1]);
  FOR_EACH_IN (i, word, r) {
    if (has_element(r, s, i)) write_bits(r, to, i % per_word(r), bits >> i % per_word(r) * 16);
  }
}

static __forceinline__ float factor_at(row r, share s, int i, bool is_bias) {
  const char *word = (const char *)factors_of(is_bias) + offset_of(s, i / per_word(r));
  return element_of(r, (chunk){{*(const uint32_t *)word}}, i % per_word(r));
}

static __forceinline__ void softmax(row r, share s) {
  const uint32_t none = chunk_of(r, (const float[MAX_PER_CHUNK]){-INFINITY}).words[0];
  float held[2 * WORDS], top = -FLT_MAX, sum = 0;
  FOR_EACH_WORD (word, s) {
    read_word(r, s, word, held, none);
    FOR_EACH_IN (i, word, r) top = fmaxf(top, held[i]);
  }
  top = reduce_lanes(top, (unsigned)r.members, true);
  FOR_EACH_WORD (word, s) {
    FOR_EACH_IN (i, word, r) sum += held[i] = exponential_below(r.type, top, held[i]);
  }
  const float scale = __fdividef(1, reduce_lanes(sum, (unsigned)r.members, false));
  FOR_EACH_WORD (word, s) {
    FOR_EACH_IN (i, word, r) held[i] *= scale;
    write_word(r, s, word, held);
  }
}

/* A layer norm takes values relative to the first, so a common offset costs no precision. Their
 * squares are then at most `cols` times too large, which only f32 needs a second pass for. */
static __forceinline__ void normalize(row r, share s, ccu_row_shape shape, float per_column) {
  const uint32_t first = r.op == LAYER_NORM ? element_bits(r.type, r.x, 0) : 0;
  const bool has_two_passes = r.op == LAYER_NORM && r.type == F32;
  float held[2 * WORDS], sum = 0, squares = 0;
  FOR_EACH_WORD (word, s) {
    read_word(r, s, word, held, first);
    FOR_EACH_IN (i, word, r) {
      if (r.op == LAYER_NORM) sum += held[i] -= widen_element(r.type, first);
      if (!has_two_passes) squares += held[i] * held[i];
    }
  }
  const float mean =
      r.op == LAYER_NORM ? reduce_lanes(sum, (unsigned)r.members, false) * per_column : 0;
  if (has_two_passes) {
    FOR_EACH_WORD (word, s) {
      if (has_element(r, s, word)) squares += (held[word] - mean) * (held[word] - mean);
    }
  }
  const float variance = reduce_lanes(squares, (unsigned)r.members, false) * per_column -
                         (has_two_passes ? 0 : mean * mean);
  const transform by = {0, rsqrtf(variance + shape.float_epsilon)};
  __syncwarp();
  if (__builtin_expect(needs_double(r, by), 0)) {
    if (r.cols) normalize_in_double(r, shape.epsilon);
    return;
  }
  FOR_EACH_WORD (word, s) {
    FOR_EACH_IN (i, word, r) {
      const float weight = factor_at(r, s, i, false);
      held[i] = r.op == RMS_NORM ? held[i] * by.scale * weight
                                 : fmaf(fmaf(held[i], by.scale, -mean * by.scale), weight,
                                        factor_at(r, s, i, true));
    }
    write_word(r, s, word, held);
  }
}

/* In each step, a warp takes a row for each of its teams. A team past the last row gets one of
 * zeros, since its warp needs it for the shuffles. */
static __forceinline__ void transform_staged(row r, char *stage, unsigned rows, ccu_row_shape shape,
                                             ccu_tile_plan plan) {
  const unsigned lane = threadIdx.x % warpSize, team = lane >> plan.lane_bits;
  r = in_team(r, lane - (team << plan.lane_bits), 1u << plan.lane_bits);
  __builtin_assume(r.members <= warpSize && plan.words > 0);
  const int rest = shape.cols - r.member * per_word(r), round = r.members * per_word(r);
  const int count = rest <= 0 ? 0
                              : (rest >> plan.lane_bits) / per_word(r) * per_word(r) +
                                    min(rest & (round - 1), per_word(r));
  const float per_column = 1 / (float)shape.cols;
  const unsigned twist = lane * plan.twists / warpSize, word_bytes = sizeof(uint32_t);
  /* The shuffle tells the compiler that a warp's lanes stay together. */
  FOR_ROLLED (unsigned step = __shfl_sync(CCU_FULL_MASK, threadIdx.x / warpSize, 0);;
              step += THREADS / warpSize) {
    const unsigned group = step >> plan.spacing_bits << plan.spacing_bits;
    const unsigned first = group * (warpSize >> plan.lane_bits);
    if (first >= rows) break;
    const unsigned index = first + (team << plan.spacing_bits) + (step - group);
    r.x = r.y = stage + index * (unsigned)shape.cols * size_of(r.type);
    r.cols = index < rows ? shape.cols : 0;
    const share s = {plan.words, plan.words * per_word(r) - count, ccu_shared_address(r.x),
                     kept_here(((twist << plan.lane_bits) + (unsigned)r.member) * word_bytes),
                     word_bytes << plan.lane_bits};
    if (r.op == SOFTMAX) softmax(r, s);
    else normalize(r, s, shape, per_column);
  }
}

static GPU_INLINE void transform_tile(row matrix, ccu_row_shape shape, ccu_tile_plan plan) {
  const row tile = tile_at(matrix, shape.rows, plan, blockIdx.x);
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
  /* Loads come back in order, so these go ahead of the tile. */
  factors weights, biases;
  load_factors(matrix, matrix.weight, &weights);
  load_factors(matrix, matrix.bias, &biases);
  fetch_tile(tile);
  if (plan.tiles_ahead && !threadIdx.x)
    prefetch_chunks(tile_at(matrix, shape.rows, plan, blockIdx.x + plan.tiles_ahead));
  FOR_ROLLED (int i = tile.cols + (int)threadIdx.x; i < (int)tile.x_stride; i += THREADS)
    write_bits(tile, stage_of(tile), i, 0);
  if (tile.addend) add_to_tile(tile);
  if (matrix.op != SOFTMAX) share_factors(matrix, &weights, false);
  if (matrix.op == LAYER_NORM) share_factors(matrix, &biases, true);
  ccu_cp_async_wait_all();
  __syncthreads();
  transform_staged(matrix, stage_of(tile), min(plan.rows, shape.rows - blockIdx.x * plan.rows),
                   shape, plan);
  __syncthreads();
  store_tile(tile_at(matrix, shape.rows, plan, kept_here(blockIdx.x)));
}

#define KERNEL(name, op, type)                                                             \
  __global__ __launch_bounds__(THREADS, 7) void ccu_ops_short_##name(ROW_PARAMETERS,       \
                                                                     ccu_tile_plan plan) { \
    transform_tile(MATRIX(op, type, op != SOFTMAX), shape, plan);                          \
  }
CCU_EACH_ROW_KERNEL(KERNEL)
