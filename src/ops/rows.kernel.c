/* Softmax, layer norm and RMS norm. A team reads its row into registers, merges its summaries, and
 * writes the results, so memory is read and written once. A row too long for that is taken in
 * parts, of which all but the last are read again. */
#include "ops/bf16_pair.h"
#include "ops/rows_summary.h"
#include "ops/rows_team.h"

/* An element type is named by its size. */
typedef enum element { BF16 = 2, F32 = 4 } element;
typedef struct __align__(CCU_ROW_CHUNK_BYTES) chunk {
  uint32_t words[4];
} chunk;
enum { MAX_PER_CHUNK = sizeof(chunk) / BF16 };

static __forceinline__ int per_chunk(element type) { return (int)(sizeof(chunk) / type); }

static __forceinline__ float element_of(element type, chunk from, int i) {
  return type == F32 ? __uint_as_float(from.words[i]) : unpack_pair(from.words[i / 2], i % 2);
}

static __forceinline__ chunk chunk_of(element type, const float *values) {
  chunk packed;
#pragma unroll
  for (int i = 0; i < 4; i++)
    packed.words[i] =
        type == F32 ? __float_as_uint(values[i]) : pack_pair(values[2 * i], values[2 * i + 1]);
  return packed;
}

static __forceinline__ chunk chunk_of_ones(element type) {
  return chunk_of(type, (const float[MAX_PER_CHUNK]){1, 1, 1, 1, 1, 1, 1, 1});
}

static __forceinline__ float read_element(element type, const char *from, int i) {
  return type == F32 ? ((const float *)from)[i] : unpack_pair(((const uint16_t *)from)[i], 0);
}

static __forceinline__ void write_element(element type, char *to, int i, float value) {
  if (type == F32) ((float *)to)[i] = value;
  else ((uint16_t *)to)[i] = (uint16_t)pack_pair(value, 0);
}

/* A thread's view of its row: `head` elements, then aligned chunks, then the other loose ones. */
typedef struct row {
  operation op;
  element type;
  char *y;
  const char *x, *weight, *bias; /* the last two may be NULL */
  int cols, head, chunks;
  int member, members; /* the thread's place in its team, and the team's size */
} row;

static __forceinline__ int loose_count(row r) { return r.cols - r.chunks * per_chunk(r.type); }

static __forceinline__ int loose_column(row r, int i) {
  return i < r.head ? i : i + r.chunks * per_chunk(r.type);
}

static __forceinline__ chunk *chunk_at(row r, const char *start, int index) {
  return (chunk *)(start + r.head * (int)r.type) + index;
}

/* A part is as many chunks as the team holds. `first` is this thread's first chunk of it. */
static __forceinline__ void load_part(row r, chunk *held, int first) {
  const chunk *x = chunk_at(r, r.x, first);
#pragma unroll
  for (int i = 0; i < CCU_ROW_CHUNKS; i++)
    held[i] = i * CCU_ROW_LANES < r.chunks - first ? x[i * CCU_ROW_LANES] : (chunk){0};
}

static __forceinline__ summary include_part(row r, summary so_far, const chunk *held, int first) {
#pragma unroll
  for (int i = 0; i < CCU_ROW_CHUNKS; i++) {
    if (i * CCU_ROW_LANES >= r.chunks - first) break;
    float values[MAX_PER_CHUNK];
#pragma unroll
    for (int j = 0; j < per_chunk(r.type); j++) values[j] = element_of(r.type, held[i], j);
    so_far = include(r.op, so_far, values, per_chunk(r.type));
  }
  return so_far;
}

static __forceinline__ void finish_part(row r, transform by, const chunk *held, int first) {
  const chunk *weights = chunk_at(r, r.weight, first), *biases = chunk_at(r, r.bias, first);
  chunk *y = chunk_at(r, r.y, first);
#pragma unroll
  for (int i = 0; i < CCU_ROW_CHUNKS; i++) {
    const int at = i * CCU_ROW_LANES;
    const bool inside = at < r.chunks - first;
    const chunk weight = inside && r.weight ? weights[at] : chunk_of_ones(r.type);
    const chunk bias = inside && r.bias ? biases[at] : (chunk){0};
    float values[MAX_PER_CHUNK];
#pragma unroll
    for (int j = 0; j < per_chunk(r.type); j++)
      values[j] = apply(r.op, by, element_of(r.type, held[i], j), element_of(r.type, weight, j),
                        element_of(r.type, bias, j));
    if (inside) y[at] = chunk_of(r.type, values);
  }
}

static __forceinline__ void finish_element(row r, transform by, int column) {
  write_element(r.type, r.y, column,
                apply(r.op, by, read_element(r.type, r.x, column),
                      r.weight ? read_element(r.type, r.weight, column) : 1,
                      r.bias ? read_element(r.type, r.bias, column) : 0));
}

static __forceinline__ bool aligned_alike(const char *a, const char *b) {
  return !b || ((uintptr_t)a - (uintptr_t)b) % sizeof(chunk) == 0;
}

/* It also orders the team's reads of x before its writes to y, which may be x. */
static __forceinline__ summary merge_team(row r, summary mine) {
  __shared__ summary of_warps[CCU_ROW_MAX_THREADS / warpSize];
  mine = merge_lanes(r.op, mine, min(blockDim.x, (unsigned)warpSize));
  if (r.members <= warpSize) return __syncwarp(), mine;
  const unsigned warps = blockDim.x / warpSize;
  summary *of_team = of_warps + threadIdx.y * warps;
  if (!ccu_lane()) of_team[threadIdx.x / warpSize] = mine;
  __syncthreads();
  return merge_lanes(r.op, ccu_lane() < warps ? of_team[ccu_lane()] : empty_summary(r.op),
                     warpSize);
}

static __forceinline__ void transform_row(row r, float epsilon) {
  summary mine = empty_summary(r.op);
  chunk held[CCU_ROW_CHUNKS];
  const int part = CCU_ROW_CHUNKS * r.members;
  int first = r.member / CCU_ROW_LANES * CCU_ROW_LANES * CCU_ROW_CHUNKS + r.member % CCU_ROW_LANES;
  for (;; first += part) {
    load_part(r, held, first);
    mine = include_part(r, mine, held, first);
    if (first + part >= r.chunks) break;
  }
#pragma nounroll
  for (int i = r.member; i < loose_count(r); i += r.members)
    mine = include(r.op, mine, &(float){read_element(r.type, r.x, loose_column(r, i))}, 1);

  const transform by = transform_of(r.op, merge_team(r, mine), r.cols, epsilon);

  if (!aligned_alike(r.x, r.y) || !aligned_alike(r.x, r.weight) || !aligned_alike(r.x, r.bias)) {
#pragma nounroll
    for (int column = r.member; column < r.cols; column += r.members) finish_element(r, by, column);
    return;
  }
  for (;;) {
    finish_part(r, by, held, first);
    if ((first -= part) < 0) break;
    load_part(r, held, first);
  }
#pragma nounroll
  for (int i = r.member; i < loose_count(r); i += r.members)
    finish_element(r, by, loose_column(r, i));
}

/* A team past the last row gets an empty one, since its warp or block needs it for the merge. */
static __forceinline__ row find_row(row r, size_t rows) {
  const size_t index = (size_t)blockIdx.x * blockDim.y + threadIdx.y;
  r.member = (int)threadIdx.x;
  r.members = (int)blockDim.x;
  if (index >= rows) r.cols = 0;
  r.x += index * (size_t)r.cols * r.type;
  r.y += index * (size_t)r.cols * r.type;
  r.head = min(r.cols, (int)(-(uintptr_t)r.x % sizeof(chunk) / r.type));
  r.chunks = (int)((unsigned)(r.cols - r.head) / (unsigned)per_chunk(r.type));
  return r;
}

#define KERNEL(name, operation, element)                                                   \
  __global__ __launch_bounds__(CCU_ROW_MAX_THREADS, 1) void ccu_ops_##name(                \
      void *y, const void *x, const void *weight, const void *bias, size_t rows, int cols, \
      float epsilon) {                                                                     \
    const row matrix = {operation,                                                         \
                        element,                                                           \
                        y,                                                                 \
                        x,                                                                 \
                        operation == SOFTMAX ? NULL : weight,                              \
                        operation == LAYER_NORM ? bias : NULL,                             \
                        .cols = cols};                                                     \
    transform_row(find_row(matrix, rows), epsilon);                                        \
  }
KERNEL(softmax_f32, SOFTMAX, F32)
KERNEL(softmax_bf16, SOFTMAX, BF16)
KERNEL(layer_norm_f32, LAYER_NORM, F32)
KERNEL(layer_norm_bf16, LAYER_NORM, BF16)
KERNEL(rms_norm_f32, RMS_NORM, F32)
KERNEL(rms_norm_bf16, RMS_NORM, BF16)
