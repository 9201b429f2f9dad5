#include <ccuda/kernel.h>

#include "shared_work.h"

__global__ void do_work(ccu_mat3 a, const ccu_mat4 *b, ccu_vec3 v, const ccu_c32 *z, float *out) {
  work(a, *b, v, *z, out);
}

__global__ void small_floats(__half scale, __nv_bfloat162 offset, __half2 *pairs,
                             __nv_bfloat16 *singles, ccu_e4m3 *bytes) {
  pairs[0] = pairs[0] * scale;
  singles[0] += offset.y;
  bytes[0] = ccu_float_to_e4m3(offset.x);
}

__global__ void span_total(ccu_span_const_f32 in, ccu_span_f32 doubled, ccu_out_f32 total) {
  ccu_grid_stride (i, in.len) {
    ccu_at(doubled, i) = 2 * ccu_at(in, i);
    atomicAdd(total, in.data[i]);
  }
}
