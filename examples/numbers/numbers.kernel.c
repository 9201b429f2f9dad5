#include <ccuda/complex.h>

/* One instruction works on a pair of halves. */
__global__ void square_plus_one(size_t pairs, const float2 *x, float2 *y) {
  ccu_grid_stride (i, pairs) {
    const __half2 pair = __float22half2_rn(x[i]);
    y[i] = __half22float2(__hfma2(pair, pair, __float2half2_rn(1)));
  }
}

__global__ void through_bf16(size_t n, const float *x, float *y) {
  ccu_grid_stride (i, n) y[i] = __bfloat162float(__float2bfloat16(x[i]));
}

__global__ void through_fp8(size_t n, const float *x, float *y) {
  ccu_grid_stride (i, n) y[i] = ccu_e4m3_to_float(ccu_float_to_e4m3(x[i]));
}

/* A conversion names its rounding: rn is to the nearest, and rd, ru and rz down, up and to zero. */
__global__ void floor_of_eightfold(size_t n, const float *x, float *y) {
  ccu_grid_stride (i, n) y[i] = __int2float_rn(__float2int_rd(8 * x[i]));
}

__global__ void count_bits(size_t n, const float *x, float *y) {
  ccu_grid_stride (i, n) y[i] = __popc(__float_as_uint(x[i]));
}

/* The names with two underscores trade the last bits for speed. expf and sinf are the full ones. */
__global__ void damped_wave(size_t n, const float *x, float *y) {
  ccu_grid_stride (i, n) y[i] = __expf(-x[i]) * __sinf(3 * x[i]);
}

/* z * z / (z + 2i) */
__global__ void complex_ratio(size_t n, const cuFloatComplex *z, cuFloatComplex *w) {
  ccu_grid_stride (i, n)
    w[i] = cuCdivf(cuCmulf(z[i], z[i]), cuCaddf(z[i], make_cuFloatComplex(0, 2)));
}
