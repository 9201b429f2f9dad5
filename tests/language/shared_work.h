/* One piece of code that the host and a kernel both run. */
#ifndef SHARED_WORK_H
#define SHARED_WORK_H

#include <ccuda/complex.h>
#include <ccuda/fp8.h>
#include <ccuda/vec.h>

enum { RESULT_COUNT = 46 };

/* Each gives one number that shows a mistake in any of a type's operations. */
#define ARITHMETIC(V, a, b) (float)V##_dot(V##_add(V##_mul(a, b), V##_scale(a, 3)), V##_sub(b, a))
#define GEOMETRY(V, a, b) \
  V##_length(a), V##_dot(V##_normalize(a), b), V##_dot(V##_lerp(a, b, 0.25f), b)
#define MATRICES(M, V, a, v)                                                                   \
  V##_dot(M##_row(M##_mul(M##_add(M##_scale(a, 2), M##_identity()), M##_transpose(a)), 1), v), \
      M##_cofactor(a, 1, 0)

static inline __host__
__device__ void work(ccu_mat3 a, ccu_mat4 b, ccu_vec3 v, ccu_c32 z, float *out) {
  const ccu_vec3 up = make_float3(0, 1, 0);
  const ccu_vec4 w = make_float4(v.x, v.y, v.z, 1);
  const ccu_c64 wide = cuComplexFloatToDouble(z);
  const ccu_int3 cell = ccu_int3_sub(ccu_int3_scale(make_int3(1, 2, 3), 2), make_int3(1, 1, 1));
  const float results[RESULT_COUNT] = {
      ccu_vec3_length(v),
      ccu_vec3_cross(v, up).x,
      ccu_vec3_normalize(v).z,
      ccu_vec3_normalize(ccu_vec3_sub(v, v)).x,
      ccu_vec3_lerp(v, up, 0.25f).y,
      ccu_vec4_dot(w, ccu_vec4_mul(w, w)),
      ccu_vec2_add(z, z).y,
      (float)ccu_int3_dot(cell, cell),
      (float)ccu_int2_add(make_int2(1, 2), make_int2(3, 4)).y,
      ccu_mat3_determinant(a),
      ccu_mat3_apply(a, v).y,
      ccu_mat3_mul(a, ccu_mat3_transpose(a)).m[0][2],
      ccu_mat3_inverse(a).m[0][1],
      ccu_mat4_determinant(b),
      ccu_mat4_apply(ccu_mat4_inverse(b), ccu_mat4_apply(b, w)).z,
      ccu_mat4_add(ccu_mat4_scale(b, 2), ccu_mat4_identity()).m[1][1],
      cuCabsf(z),
      cuCmulf(z, z).x,
      cuCdivf(z, cuConjf(z)).y,
      cuCimagf(cuCfmaf(z, z, z)),
      cuCabsf(make_cuComplex(3e30f, 4e30f)) / 1e30f,
      cuCrealf(cuComplexDoubleToFloat(
          cuCdiv(cuCsub(wide, make_cuDoubleComplex(1, 0)), make_cuDoubleComplex(0, 2)))),
      cuCabsf(cuCsubf(z, z)),
      __half2float(__float2half(v.x * 1024.7f)),
      __bfloat162float(__float2bfloat16_rz(v.x * 129.9f)),
      __half22float2(__floats2half2_rn(v.x, v.y)).y,
      ccu_e4m3_to_float(ccu_float_to_e4m3(v.z * 1000)),
      ccu_e5m2_to_float(ccu_float_to_e5m2(v.y * 1.6f)),
      ARITHMETIC(ccu_vec2, z, make_float2(5, -2)),
      ARITHMETIC(ccu_vec3, v, make_float3(5, -2, 7)),
      ARITHMETIC(ccu_vec4, w, make_float4(5, -2, 7, 4)),
      ARITHMETIC(ccu_int2, make_int2(3, 4), make_int2(5, -2)),
      ARITHMETIC(ccu_int3, cell, make_int3(5, -2, 7)),
      GEOMETRY(ccu_vec2, z, make_float2(5, -2)),
      GEOMETRY(ccu_vec3, v, make_float3(5, -2, 7)),
      GEOMETRY(ccu_vec4, make_float4(1, 2, 2, 4), w),
      MATRICES(ccu_mat3, ccu_vec3, a, v),
      MATRICES(ccu_mat4, ccu_vec4, b, w),
  };
  for (int i = 0; i < RESULT_COUNT; i++) out[i] = results[i];
}

#endif
