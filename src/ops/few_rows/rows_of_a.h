/* For the kernel: the block's part of a's rows in shared memory, and their norm. A chunk is 16
 * bytes. Each row belongs to a run of threads, which normalise the chunks that they copied. */
#ifndef CCU_OPS_FEW_ROWS_ROWS_OF_A_H
#define CCU_OPS_FEW_ROWS_ROWS_OF_A_H

#include "ops/few_rows/share.h"

#include <ccuda/kernel/cp_async.h>

enum { CHUNK = 8 /* elements */, FEWEST_TO_A_ROW = 16 /* threads */ };
_Static_assert(THREADS / CCU_FEW_ROWS == FEWEST_TO_A_ROW,
               "a half-warp has one row, and all such runs' sums");

/* The chunks of a that go with a lane's 16 bytes of weights. */
static __forceinline__ unsigned lane_chunks(const share *s) { return CCU_PLAIN_BITS / s->bits; }

/* Where a chunk is in shared memory. Chunks change places within 128 bytes, so that those which
 * eight lanes read at one time, from two rows, lie in different banks. */
static __forceinline__ unsigned place_of_chunk(plan p, const share *s, unsigned row,
                                               unsigned chunk) {
  const unsigned flips =
      is_plain(s) ? row % 2 * 4 : row % 2 + (s->bits == 4 ? chunk / 8 % 2 * 2 : 0);
  return p->a_offset + row * p->a_pitch + 16 * (chunk ^ flips);
}

/* A thread's chunks of one row, which lie `stride` bytes apart. */
typedef struct walk {
  size_t from;
  unsigned to, end, stride; /* in shared memory */
  int bytes;                /* that are left in the row; zeros follow */
} walk;

static __forceinline__ walk start_walk(plan p, const share *s, unsigned row, size_t row_start,
                                       unsigned threads, bool exists) {
  const unsigned chunk = threadIdx.x & (threads - 1),
                 k = s->first_step * step_depth(s) + chunk * CHUNK;
  return (walk){pinned_size(2 * (row_start + k)), pinned(place_of_chunk(p, s, row, chunk)),
                pinned(exists ? p->a_offset + (row + 1) * p->a_pitch : 0), pinned(16 * threads),
                (int)pinned(2 * (p->b.rows - k))};
}

static __forceinline__ void copy_chunks(walk w, const void *from) {
  FOR_ROLLED (; w.to < w.end; w.to += w.stride, w.from += w.stride, w.bytes -= (int)w.stride)
    ccu_cp_async_cg_16(shared + w.to, (const uint8_t *)from + w.from, w.bytes > 0 ? 16 : 0);
}

/* The norm's weight follows a's last row. */
typedef struct rows {
  walk own, weight;
  unsigned row, own_weights, squares; /* the last two are in shared memory */
  float mean_factor;
} rows;

static __forceinline__ rows find_rows(plan p, const share *s) {
  const unsigned threads = THREADS >> p->row_shift, row = (threadIdx.x << p->row_shift) / THREADS,
                 first = row * threads / FEWEST_TO_A_ROW, sums = threads / FEWEST_TO_A_ROW;
  /* A half-warp adds its row's sums up that many times over. */
  const float times = (float)(1u << p->row_shift);
  return (rows){start_walk(p, s, row, row * p->a_stride, threads, row < p->epilogue.m),
                start_walk(p, s, p->epilogue.m, 0, THREADS, true),
                row,
                pinned(place_of_chunk(p, s, p->epilogue.m, threadIdx.x & (threads - 1))),
                pinned(p->sums_offset + 4 * (first + (threadIdx.x & (sums - 1)))),
                __uint_as_float(pinned(__float_as_uint(1 / (times * (float)p->b.rows))))};
}

/* As one group. */
static __forceinline__ void fetch_rows(const rows *r, const void *a, const void *norm_weight) {
  copy_chunks(r->own, a);
  if (norm_weight) copy_chunks(r->weight, norm_weight);
  ccu_cp_async_commit();
}

/* The square root of a row's factor, where floats cannot hold its squares or the factor itself. */
static __noinline__ float root_of_factor(const uint16_t *row, unsigned count, float epsilon,
                                         element type) {
  double sum = 0;
  FOR_ROLLED (unsigned i = 0; i < count; i++) {
    const double x = unpack_pair(type, row[i], 0);
    sum += x * x;
  }
  const double mean = sum / count + epsilon;
  return mean == 0 ? 0 : (float)rsqrt(sqrt(mean));
}

static __forceinline__ float half_warp_sum(float x) {
  FOR_UNROLLED (int distance = 1; distance < FEWEST_TO_A_ROW; distance *= 2)
    x += __shfl_xor_sync(CCU_FULL_MASK, x, distance);
  return x;
}

/* It borrows the sums' memory. */
static __forceinline__ void normalize_rows(plan p, const share *s, const rows *r,
                                           const uint16_t *a) {
  float squares[2] = {0};
  FOR_ROLLED (unsigned at = r->own.to; at < r->own.end; at += r->own.stride) {
    const uint4 pairs = *(const uint4 *)(shared + at);
    FOR_UNROLLED (int i = 0; i < CHUNK; i++) {
      const float x = unpack_pair(s->type, (&pairs.x)[i / 2], i % 2);
      squares[i % 2] += x * x;
    }
  }
  const float sum = half_warp_sum(squares[0] + squares[1]);
  if (threadIdx.x % FEWEST_TO_A_ROW == 0)
    ((float *)(shared + p->sums_offset))[threadIdx.x / FEWEST_TO_A_ROW] = sum;
  __syncthreads();
  const float mean =
      half_warp_sum(*(const float *)(shared + r->squares)) * r->mean_factor + p->norm_epsilon;
  float2 factors = {rsqrtf(mean), 1};
  if (__builtin_expect(!(mean > 0x1p-100f && mean < 0x1p100f), 0) && r->own.to < r->own.end)
    factors.x = factors.y =
        root_of_factor(a + r->row * p->a_stride, p->b.rows, p->norm_epsilon, s->type);
  FOR_ROLLED (unsigned at = r->own.to; at < r->own.end; at += r->own.stride) {
    const uint4 weights = *(const uint4 *)(shared + at + (r->own_weights - r->own.to));
    uint4 pairs = *(const uint4 *)(shared + at);
    FOR_UNROLLED (int i = 0; i < CHUNK / 2; i++) {
      float y[2];
      FOR_UNROLLED (int j = 0; j < 2; j++)
        y[j] = unpack_pair(s->type, (&pairs.x)[i], j) * factors.x * factors.y *
               unpack_pair(s->type, (&weights.x)[i], j);
      (&pairs.x)[i] = pack_pair(s->type, y[0], y[1]);
    }
    *(uint4 *)(shared + at) = pairs;
  }
}

#endif
