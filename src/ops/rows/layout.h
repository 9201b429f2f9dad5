/* For the row kernels: a row as aligned chunks, with loose elements before and after them. */
#ifndef CCU_OPS_ROWS_LAYOUT_H
#define CCU_OPS_ROWS_LAYOUT_H

#include "ops/chunk.h"
#include "ops/rows/summary.h"

#include <ccuda/kernel/overlap.h>
#include <ccuda/kernel/tma.h>

enum { MAX_PER_CHUNK = sizeof(chunk) / sizeof(uint16_t) };

/* A thread's view of a row. */
typedef struct row {
  operation op;
  element type;
  char *y;
  const char *x, *weight, *bias;              /* the last two may be NULL */
  const char *addend;                         /* NULL, or what is added to x first, in x's memory */
  unsigned y_stride, x_stride, addend_stride; /* elements from one row to the next */
  int cols;
  int head, chunks;    /* the loose elements at the start, and the chunks after them */
  int member, members; /* the thread's place in its team, and the team's size */
  int span;            /* the chunks that CCU_ROW_LANES neighbors hold together */
} row;

static __forceinline__ int per_chunk(row r) { return (int)(sizeof(chunk) / size_of(r.type)); }

static __forceinline__ row in_team(row matrix, unsigned member, unsigned members) {
  matrix.member = (int)member;
  matrix.members = (int)members;
  matrix.span = CCU_ROW_CHUNKS * CCU_ROW_LANES;
  return matrix;
}

/* Spreads rows that do not fill their team, so that whole warps skip the same chunks. That saves
 * instructions, and costs a register or two. */
static __forceinline__ row spread_evenly(row matrix) {
  const unsigned chunks = (unsigned)matrix.cols / (unsigned)per_chunk(matrix),
                 members = (unsigned)matrix.members;
  matrix.span = min(matrix.span, (int)((chunks + members - 1) / members) * CCU_ROW_LANES);
  return matrix;
}

/* Given the matrix, finds a row. Where rows differ in alignment, a long softmax's chunks start on
 * cache lines, and others on sectors, so that no sector is written in two halves. */
static __forceinline__ row row_at(row r, unsigned index) {
  enum { LONG_ROW = 2000 };
  const unsigned boundary =
      r.op == SOFTMAX && r.cols >= LONG_ROW ? CCU_ROW_LANES * sizeof(chunk) : CCU_ROW_SECTOR_BYTES;
  const unsigned alignment = r.x_stride % (unsigned)per_chunk(r) ? boundary : sizeof(chunk);
  r.x += (size_t)index * r.x_stride * size_of(r.type);
  r.y += (size_t)index * r.y_stride * size_of(r.type);
  if (r.addend) r.addend += (size_t)index * r.addend_stride * size_of(r.type);
  r.head = min(r.cols, (int)((-(uintptr_t)r.x & (alignment - 1)) / size_of(r.type)));
  r.chunks = (int)((unsigned)(r.cols - r.head) / (unsigned)per_chunk(r));
  return r;
}

/* The thread's further chunks follow its first at steps of CCU_ROW_LANES. */
static __forceinline__ int first_chunk(row r) {
  const unsigned member = (unsigned)r.member;
  return (int)(member / CCU_ROW_LANES * (unsigned)r.span + member % CCU_ROW_LANES);
}

static __forceinline__ bool has_chunk(row r, int first, int i) {
  return i * CCU_ROW_LANES < min(r.chunks - first, r.span);
}

/* `array` is one of the row's. */
static __forceinline__ chunk *chunk_at(row r, const char *array, int first, int i) {
  return (chunk *)(array + r.head * (int)size_of(r.type)) + first + i * CCU_ROW_LANES;
}

static __forceinline__ float element_of(row r, chunk from, int i) {
  return chunk_element(r.type, from, i);
}

static __forceinline__ chunk chunk_of(row r, const float *values) {
  chunk packed;
  FOR_UNROLLED (int i = 0; i < 4; i++) {
    packed.words[i] = r.type == F32 ? __float_as_uint(values[i])
                                    : pack_pair(r.type, values[2 * i], values[2 * i + 1]);
  }
  return packed;
}

static __forceinline__ float read_element(row r, const char *from, int column) {
  return widen_element(r.type, element_bits(r.type, from, column));
}

static __forceinline__ bool is_aligned_like_x(row r, const char *array) {
  return !array || ((uintptr_t)r.x - (uintptr_t)array) % sizeof(chunk) == 0;
}

/* Of the copies that ccu_ops_shift_weights made, those that line up with the row. */
static __forceinline__ row choose_weights(row r, unsigned copy_bytes) {
  const unsigned offset = (uintptr_t)r.x % sizeof(chunk) / size_of(r.type) * copy_bytes;
  if (r.weight) r.weight += offset;
  if (r.bias) r.bias += offset;
  return r;
}

typedef struct affine {
  chunk weight, bias;
} affine;

static __forceinline__ chunk ones(row r) {
  return chunk_of(r, (const float[MAX_PER_CHUNK]){1, 1, 1, 1, 1, 1, 1, 1});
}

static __forceinline__ affine load_affine(row r, int first, int i) {
  affine loaded = {.weight = ones(r)};
  if (r.weight && has_chunk(r, first, i)) loaded.weight = *chunk_at(r, r.weight, first, i);
  if (r.bias && has_chunk(r, first, i)) loaded.bias = *chunk_at(r, r.bias, first, i);
  return loaded;
}

static __forceinline__ void keep_here(chunk *kept) {
  FOR_UNROLLED (int i = 0; i < 4; i++) kept->words[i] = kept_here(kept->words[i]);
}

static __forceinline__ uint32_t larger_words(row r, uint32_t a, uint32_t b) {
  if (r.type == F32) return __float_as_uint(fmaxf(__uint_as_float(a), __uint_as_float(b)));
  if (r.type == F16)
    return CCU_BITS_AS(uint32_t, __hmax2(CCU_BITS_AS(__half2, a), CCU_BITS_AS(__half2, b)));
  return CCU_BITS_AS(uint32_t,
                     __hmax2(CCU_BITS_AS(__nv_bfloat162, a), CCU_BITS_AS(__nv_bfloat162, b)));
}

/* These are of the thread's chunks, which are `stride` apart in `held`. */
static __forceinline__ float largest_held(row r, int first, const chunk *held, int stride) {
  chunk top = chunk_of(r, (const float[MAX_PER_CHUNK]){-INFINITY, -INFINITY});
  FOR_UNROLLED (int i = 0; i < CCU_ROW_CHUNKS; i++) {
    const chunk x = held[i * stride];
    const uint32_t most = larger_words(r, larger_words(r, x.words[0], x.words[1]),
                                       larger_words(r, x.words[2], x.words[3]));
    if (has_chunk(r, first, i)) top.words[0] = larger_words(r, top.words[0], most);
  }
  return fmaxf(element_of(r, top, 0), element_of(r, top, 1));
}

static __forceinline__ summary summarize_chunks(row r, int first, const chunk *held, int stride) {
  const float guess = ((element_of(r, *held, 0) + element_of(r, *held, 1)) +
                       (element_of(r, *held, 2) + element_of(r, *held, 3))) /
                      4;
  tally t = open_tally(r.op, r.op == SOFTMAX ? largest_held(r, first, held, stride) : guess);
  chunk next = *held;
  FOR_UNROLLED (int i = 0; i < CCU_ROW_CHUNKS; i++) {
    if (!has_chunk(r, first, i)) break;
    const chunk x = next;
    if (i + 1 < CCU_ROW_CHUNKS) next = held[(i + 1) * stride];
    if (stride > 1) keep_here(&next);
    float values[MAX_PER_CHUNK];
    FOR_UNROLLED (int j = 0; j < per_chunk(r); j++) values[j] = element_of(r, x, j);
    t = add_to_tally(r.op, r.type, t, values, per_chunk(r));
  }
  return close_tally(r.op, r.type, t);
}

static __forceinline__ summary include_element(row r, summary so_far, float x) {
  return merge(r.op, so_far,
               close_tally(r.op, r.type, add_to_tally(r.op, r.type, open_tally(r.op, x), &x, 1)));
}

static __forceinline__ chunk apply_to_chunk(row r, transform by, chunk x, affine with) {
  float values[MAX_PER_CHUNK];
  FOR_UNROLLED (int i = 0; i < per_chunk(r); i++) {
    values[i] = apply(r.op, r.type, by, element_of(r, x, i), element_of(r, with.weight, i),
                      element_of(r, with.bias, i));
  }
  return chunk_of(r, values);
}

static __forceinline__ float weight_at(row r, int column) {
  return r.weight ? read_element(r, r.weight, column) : 1;
}

static __forceinline__ float bias_at(row r, int column) {
  return r.bias ? read_element(r, r.bias, column) : 0;
}

static __forceinline__ void write_bits(row r, const char *to, int column, uint32_t bits) {
  if (r.type == F32) ((uint32_t *)to)[column] = bits;
  else ((uint16_t *)to)[column] = (uint16_t)bits;
}

static __forceinline__ void write_result(row r, int column, float value) {
  write_bits(r, r.y, column, r.type == F32 ? __float_as_uint(value) : pack_pair(r.type, value, 0));
}

static __forceinline__ uint32_t add_words(row r, uint32_t a, uint32_t b) {
  if (r.type == F32) return __float_as_uint(__uint_as_float(a) + __uint_as_float(b));
  if (r.type == F16)
    return CCU_BITS_AS(uint32_t, __hadd2(CCU_BITS_AS(__half2, a), CCU_BITS_AS(__half2, b)));
  return CCU_BITS_AS(uint32_t,
                     __hadd2(CCU_BITS_AS(__nv_bfloat162, a), CCU_BITS_AS(__nv_bfloat162, b)));
}

static __forceinline__ chunk add_chunks(row r, chunk a, chunk b) {
  FOR_UNROLLED (int i = 0; i < 4; i++) a.words[i] = add_words(r, a.words[i], b.words[i]);
  return a;
}

/* The bits of x's element, once it has had its addend. */
static __forceinline__ uint32_t take_element(row r, int column) {
  uint32_t bits = element_bits(r.type, r.x, column);
  if (!r.addend) return bits;
  bits = add_words(r, bits, element_bits(r.type, r.addend, column));
  write_bits(r, r.x, column, bits);
  return bits;
}

static __forceinline__ int loose_count(row r) { return r.cols - r.chunks * per_chunk(r); }

static __forceinline__ int loose_column(row r, int i) {
  return i < r.head ? i : i + r.chunks * per_chunk(r);
}

static __forceinline__ float result_at(row r, transform by, int column) {
  return apply(r.op, r.type, by, read_element(r, r.x, column), weight_at(r, column),
               bias_at(r, column));
}

static __forceinline__ summary include_loose(row r, summary so_far) {
  FOR_ROLLED (int i = r.member; i < loose_count(r); i += r.members) {
    so_far = include_element(r, so_far, widen_element(r.type, take_element(r, loose_column(r, i))));
  }
  return so_far;
}

static __forceinline__ void finish_loose(row r, transform by) {
  FOR_ROLLED (int i = r.member; i < loose_count(r); i += r.members) {
    write_result(r, loose_column(r, i), result_at(r, by, loose_column(r, i)));
  }
}

/* Has the L2 cache fetch the chunks that a later block will read. */
static __forceinline__ void prefetch_chunks([[maybe_unused]] row r) {
#if CCU_HAS_TMA
  const unsigned bytes = (unsigned)r.chunks * sizeof(chunk);
  if (bytes) ccu_bulk_prefetch(chunk_at(r, r.x, 0, 0), bytes);
  if (bytes && r.addend && is_aligned_like_x(r, r.addend))
    ccu_bulk_prefetch(chunk_at(r, r.addend, 0, 0), bytes);
#endif
}

/* Each kernel's first parameters, and the matrix that they describe. With an `addend`, `sum` is x
 * again, which tells the launch that x is written. */
#define ROW_PARAMETERS                                                                        \
  void *y, [[maybe_unused]] void *sum, const void *x, const void *addend, const void *weight, \
      const void *bias, ccu_row_shape shape
#define MATRIX(op, type, may_add)                                                        \
  ((row){op, type, y, x, op == SOFTMAX ? NULL : weight, op == LAYER_NORM ? bias : NULL,  \
         (may_add) ? addend : NULL, shape.y_stride, shape.x_stride, shape.addend_stride, \
         .cols = shape.cols})

#endif
