#include <ccuda/kernel.h>

__global__ void approximate(const float *x, float2 *out) {
  out[threadIdx.x] = make_float2(ccu_exp2_ftz(x[threadIdx.x]), ccu_rcp_approx(x[threadIdx.x]));
}
