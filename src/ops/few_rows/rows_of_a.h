/* For the kernel: the block's part of a's rows in shared memory, and their norm. A chunk is 16
 * bytes. Each row belongs to a few warps, and a thread normalises the chunks that it copied. */
#ifndef CCU_OPS_FEW_ROWS_ROWS_OF_A_H
#define CCU_OPS_FEW_ROWS_ROWS_OF_A_H

#include "ops/element.h"
#include "ops/few_rows/share.h"

#include <ccuda/kernel/cp_async.h>

enum { CHUNK = 8 /* elements */ };

#define FOR_OWN_ROWS(row, p, s) \
  FOR_ROLLED (unsigned row = (s)->first_row; row < (p)->epilogue.m; row += (s)->row_step)
#define FOR_OWN_CHUNKS(chunk, p, s)                                       \
  FOR_ROLLED (unsigned chunk = (s)->first_chunk; chunk < count_chunks(s); \
              chunk += (p)->row_warps * warpSize)

static __forceinline__ unsigned count_chunks(const share *s) {
  return s->steps * step_depth(s->bits) / CHUNK;
}

/* The chunks of a that go with a lane's 16 bytes of weights. */
static __forceinline__ unsigned lane_chunks(unsigned bits) { return CCU_PLAIN_BITS / bits; }

static __forceinline__ uint4 *row_of_a(plan p, unsigned row) {
  return (uint4 *)(shared + p->a_offset + row * p->a_pitch);
}

/* Within a piece, the chunks that four lanes read at one time lie side by side. */
static __forceinline__ unsigned place_of_chunk(unsigned bits, unsigned chunk) {
  const unsigned each = lane_chunks(bits);
  return chunk / (4 * each) * 4 * each + chunk % each * 4 + chunk / each % 4;
}

static __forceinline__ void copy_chunk(plan p, const share *s, unsigned row, const uint16_t *from,
                                       unsigned chunk) {
  const unsigned k = s->first_step * step_depth(s->bits) + chunk * CHUNK;
  ccu_cp_async_cg_16(row_of_a(p, row) + place_of_chunk(s->bits, chunk), from + k,
                     k < p->b.rows ? 16 : 0);
}

/* As one group. The norm's weight follows the last row. */
static __forceinline__ void fetch_rows(plan p, const share *s, const uint16_t *a,
                                       const uint16_t *norm_weight) {
  FOR_OWN_ROWS(row, p, s)
  FOR_OWN_CHUNKS(chunk, p, s) copy_chunk(p, s, row, a + row * p->a_stride, chunk);
  FOR_ROLLED (unsigned i = threadIdx.x; norm_weight && i < count_chunks(s); i += blockDim.x)
    copy_chunk(p, s, p->epilogue.m, norm_weight, i);
  ccu_cp_async_commit();
}

/* The square root of a row's factor, where floats cannot hold its squares or the factor itself. */
static __noinline__ float root_of_factor(const uint16_t *row, unsigned count, float epsilon,
                                         element type) {
  double sum = 0;
  FOR_ROLLED (unsigned i = ccu_lane(); i < count; i += warpSize) {
    const double x = unpack_pair(type, row[i], 0);
    sum += x * x;
  }
  const double mean = ccu_warp_sum(sum) / count + epsilon;
  return mean == 0 ? 0 : (float)rsqrt(sqrt(mean));
}

static GPU_INLINE void normalize_rows(plan p, const share *s, const uint16_t *a, element type) {
  float (*squares)[CCU_SUMS_PITCH] = (void *)(shared + p->sums_offset); /* by row and warp */
  FOR_OWN_ROWS(row, p, s) {
    float sum = 0;
    FOR_OWN_CHUNKS(chunk, p, s) {
      const uint4 pairs = row_of_a(p, row)[place_of_chunk(s->bits, chunk)];
      FOR_UNROLLED (int i = 0; i < CHUNK; i++) {
        const float x = unpack_pair(type, (&pairs.x)[i / 2], i % 2);
        sum += x * x;
      }
    }
    sum = ccu_warp_sum(sum);
    if (s->lane == 0) squares[row][s->first_chunk / warpSize] = sum;
  }
  __syncthreads();
  FOR_OWN_ROWS(row, p, s) {
    const float sum = ccu_warp_sum(s->lane < p->row_warps ? squares[row][s->lane] : 0.f),
                mean = __fdividef(sum, (float)p->b.rows) + p->norm_epsilon;
    float2 factors = {rsqrtf(mean), 1};
    if (!(mean > 0x1p-100f && mean < 0x1p100f))
      factors.x = factors.y =
          root_of_factor(a + row * p->a_stride, p->b.rows, p->norm_epsilon, type);
    FOR_OWN_CHUNKS(chunk, p, s) {
      const unsigned at = place_of_chunk(s->bits, chunk);
      const uint4 weights = row_of_a(p, p->epilogue.m)[at];
      uint4 pairs = row_of_a(p, row)[at];
      FOR_UNROLLED (int i = 0; i < CHUNK / 2; i++) {
        float y[2];
        FOR_UNROLLED (int j = 0; j < 2; j++)
          y[j] = unpack_pair(type, (&pairs.x)[i], j) * factors.x * factors.y *
                 unpack_pair(type, (&weights.x)[i], j);
        (&pairs.x)[i] = pack_pair(type, y[0], y[1]);
      }
      row_of_a(p, row)[at] = pairs;
    }
  }
}

#endif
