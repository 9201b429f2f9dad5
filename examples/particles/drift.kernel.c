#include "particle.h"

/* Constant memory suits a small table that all threads read. The host fills it. */
__constant__ float mobility[KINDS];

__global__ void __launch_bounds__(512)
    drift(size_t n, struct field field, struct particle *particles) {
  ccu_grid_stride (i, n) {
    struct particle *p = &particles[i];
    p->at = ccu_vec3_add(p->at, ccu_vec3_scale(field.force, mobility[p->kind] * field.seconds));
  }
}
