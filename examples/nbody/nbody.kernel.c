/* A body is a float4: its place, and its mass in w. */
#include <ccuda/vec.h>

#include "gravity.h"

/* Every body pulls on every other. A block shares each tile of them among its threads. */
__global__ void __launch_bounds__(BLOCK)
    kick(size_t n, float seconds, const float4 *bodies, float3 *velocities) {
  __shared__ float4 tile[BLOCK];
  const size_t i = ccu_global_index();
  const float4 nothing = {}, own = i < n ? bodies[i] : nothing;
  float3 pull = {};
  for (size_t first = 0; first < n; first += BLOCK) {
    tile[threadIdx.x] = first + threadIdx.x < n ? bodies[first + threadIdx.x] : nothing;
    __syncthreads();
    for (int j = 0; j < BLOCK; j++) {
      const float3 to = {tile[j].x - own.x, tile[j].y - own.y, tile[j].z - own.z};
      const float near = rsqrtf(ccu_vec3_dot(to, to) + SOFTENING * SOFTENING);
      pull = ccu_vec3_add(pull, ccu_vec3_scale(to, tile[j].w * near * near * near));
    }
    __syncthreads();
  }
  if (i < n) velocities[i] = ccu_vec3_add(velocities[i], ccu_vec3_scale(pull, seconds));
}

__global__ void drift(size_t n, float seconds, float4 *bodies, const float3 *velocities) {
  ccu_grid_stride (i, n) {
    const float3 v = velocities[i];
    bodies[i] =
        ccu_vec4_add(bodies[i], make_float4(seconds * v.x, seconds * v.y, seconds * v.z, 0));
  }
}

/* Each body adds a spot to the light of its galaxy, which is the parity of its index. */
__global__ void shine(size_t n, float view, const float4 *bodies, float2 *light) {
  ccu_grid_stride (i, n) {
    const float x = (0.5f + bodies[i].x / view) * PIXELS, y = (0.5f - bodies[i].y / view) * PIXELS;
    if (!(x >= 3 && x < PIXELS - 3 && y >= 3 && y < PIXELS - 3)) continue;
    for (int row = (int)y - 3; row <= (int)y + 3; row++)
      for (int column = (int)x - 3; column <= (int)x + 3; column++) {
        float2 *pixel = &light[row * PIXELS + column];
        const float dx = column - x, dy = row - y;
        atomicAdd(i % 2 ? &pixel->y : &pixel->x, __expf(-(dx * dx + dy * dy) / 2));
      }
  }
}

__device__ unsigned char level(float light) { return 255 * (1 - __expf(-light)); }

/* One galaxy is orange, and the other blue. */
__global__ void expose(float gain, const float2 *light, uchar4 *pixels) {
  ccu_grid_stride (i, PIXELS * PIXELS) {
    const float a = gain * light[i].x, b = gain * light[i].y;
    pixels[i] = make_uchar4(level(a + b / 4), level((a + b) / 2), level(a / 5 + b), 255);
  }
}
