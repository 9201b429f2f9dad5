#include <ccuda/philox.h>

__global__ void known_answers(uint4 *counters, const uint2 *keys) {
  counters[threadIdx.x] = ccu_philox4x32(counters[threadIdx.x], keys[threadIdx.x]);
}

/* Each thread draws from where its element lies in the default generator's sequence. */
__global__ void draw(size_t count, uint64_t seed, float *uniforms, float *normals,
                     double *doubles) {
  ccu_grid_stride (i, count) {
    ccu_philox philox = ccu_philox_init(seed, 0, i);
    uniforms[i] = ccu_philox_uniform(&philox);
    philox = ccu_philox_init(seed, 0, i / 2 * 2);
    normals[i] = i % 2 ? ccu_philox_normal2(&philox).y : ccu_philox_normal(&philox);
    philox = ccu_philox_init(seed, 0, i / 2 * 4);
    doubles[i] = i % 2 ? ccu_philox_normal2_double(&philox).y : ccu_philox_normal_double(&philox);
  }
}

__global__ void draw_poisson(size_t count, uint64_t seed, double mean, uint32_t *values) {
  ccu_grid_stride (i, count) {
    ccu_philox philox = ccu_philox_init(seed, i, 0);
    values[i] = ccu_philox_poisson(&philox, mean);
  }
}

__global__ void series(size_t count, const double4 *arguments, double4 *results) {
  ccu_grid_stride (i, count) {
    const double4 x = arguments[i];
    results[i] = make_double4(ccu_series_log(x.x), ccu_series_exp(x.y), ccu_series_circle(x.z).y,
                              ccu_poisson_log_chance(x.w, 25));
  }
}
