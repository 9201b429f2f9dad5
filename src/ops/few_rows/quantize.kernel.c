/* To codes and back, on both back ends. */
#include "ops/few_rows/unpack.h"
#include "ops/gemm/epilogue_layout.h"

#include <ccuda/kernel/overlap.h>

/* What a group's elements are rounded to. */
typedef struct grid {
  float scale, offset;
  float last;    /* code */
  float largest; /* finite element */
} grid;

/* The scale is rounded up, so that the codes span the group. */
static grid fit_grid(const ccu_weights_layout *b, const uint16_t *from, size_t stride) {
  const element type = b->is_f16 ? F16 : BF16;
  float least = INFINITY, greatest = -INFINITY;
  bool is_finite = true;
  FOR_ROLLED (unsigned i = 0; i < 1u << b->group_shift; i++) {
    const float x = unpack_pair(type, from[i * stride], 0);
    least = fminf(least, x), greatest = fmaxf(greatest, x), is_finite &= isfinite(x);
  }
  const float last = (float)((1u << b->bits) - 1),
              step = (float)(((double)greatest - least) / last),
              scale = b->is_f16 ? __half2float(__float2half_ru(step))
                                : __bfloat162float(__float2bfloat16_ru(step));
  if (!is_finite) return (grid){NAN, NAN, 0, 0};
  return (grid){scale, least + 0.f /* never -0 */, last, b->is_f16 ? 65504 : 0x1.fep127f};
}

/* In halves where the difference would overflow. */
static uint32_t nearest_code(grid g, float x) {
  if (!(g.scale > 0)) return 0;
  const float steps = isfinite(x - g.offset) ? (x - g.offset) / g.scale
                                             : (x / 2 - g.offset / 2) / (g.scale / 2),
              code = fminf(rintf(steps), g.last);
  return (uint32_t)code - (fmaf(code, g.scale, g.offset) > g.largest);
}

/* A thread for each group. `to` has been zeroed. */
__global__ void ccu_ops_quantize(uint8_t *to, const void *from, const ccu_weights_layout b,
                                 const ccu_gemm_strides strides) {
  const size_t index = (size_t)blockIdx.x * blockDim.x + threadIdx.x,
               groups = b.rows >> b.group_shift;
  if (index >= groups * b.cols) return;
  const unsigned column = (unsigned)(index / groups), first = (unsigned)(index % groups)
                                                              << b.group_shift;
  const element type = b.is_f16 ? F16 : BF16;
  const uint16_t *group = (const uint16_t *)from + ccu_gemm_offset(strides, 0, first, column);
  const grid g = fit_grid(&b, group, strides.row);
  *(uint32_t *)(to + ccu_scale_at(&b, first, column)) = pack_pair(type, g.scale, g.offset);
  FOR_ROLLED (unsigned row = 0; row < 1u << b.group_shift; row += 8) {
    uint64_t codes = 0;
    FOR_ROLLED (unsigned i = 0; i < 8; i++)
      codes |= (uint64_t)nearest_code(g, unpack_pair(type, group[(row + i) * strides.row], 0))
               << (b.bits == 4 ? ccu_nibble_shift(i) : 8 * i);
    uint8_t *place = to + ccu_codes_at(&b, first + row, column);
    if (b.bits == 4) *(uint32_t *)place = (uint32_t)codes;
    else *(uint64_t *)place = codes;
  }
}

static GPU_INLINE void restore_column(uint16_t *to, const uint8_t *from,
                                      const ccu_weights_layout *b, size_t stride, unsigned bits,
                                      element type) {
  for (unsigned row = 8 * threadIdx.x; row < b->rows; row += 8 * blockDim.x) {
    const uint32_t *place = (const uint32_t *)(from + ccu_codes_at(b, row, blockIdx.x));
    const uint32_t codes[] = {place[0], bits == 8 ? place[1] : 0},
                   scale = *(const uint32_t *)(from + ccu_scale_at(b, row, blockIdx.x));
    uint4 pairs;
    FOR_UNROLLED (unsigned i = 0; i < 4; i++)
      (&pairs.x)[i] = pack_pair(type, restored(type, bits, codes, 2 * i, scale),
                                restored(type, bits, codes, 2 * i + 1, scale));
    if (stride == 1 && (uintptr_t)to % sizeof pairs == 0) *(uint4 *)(to + row) = pairs;
    else
      FOR_UNROLLED (unsigned i = 0; i < 8; i++)
        to[(row + i) * stride] = (uint16_t)((&pairs.x)[i / 2] >> i % 2 * 16);
  }
}

/* A block for each column. */
__global__ void ccu_ops_dequantize(void *to, const uint8_t *from, const ccu_weights_layout b,
                                   const ccu_gemm_strides strides) {
  uint16_t *column = (uint16_t *)to + blockIdx.x * strides.column;
  cudaGridDependencySynchronize();
  if (b.bits == 4 && b.is_f16) restore_column(column, from, &b, strides.row, 4, F16);
  else if (b.bits == 4) restore_column(column, from, &b, strides.row, 4, BF16);
  else if (b.is_f16) restore_column(column, from, &b, strides.row, 8, F16);
  else restore_column(column, from, &b, strides.row, 8, BF16);
}
