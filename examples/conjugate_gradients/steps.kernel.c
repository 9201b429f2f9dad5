#include "state.h"

/* A replay goes on past the end of the search, and then these leave x as it is. */
__global__ void choose_alpha(struct state *s, const double *pq) {
  if (s->outcome == RUNNING && !(*pq > 0)) s->outcome = INDEFINITE;
  s->alpha = s->outcome == RUNNING ? s->rz / *pq : 0;
  s->iterations += s->outcome == RUNNING;
}

__global__ void choose_beta(struct state *s, const double *rz) {
  if (s->iterations == 0) s->first_rz = *rz;
  if (s->outcome == RUNNING && *rz <= 1e-24 * s->first_rz) s->outcome = CONVERGED;
  s->beta = s->outcome == RUNNING && s->iterations ? *rz / s->rz : 0;
  s->rz = *rz;
}

__global__ void precondition(size_t n, const double *r, const double *diagonal, double *z) {
  ccu_grid_stride (i, n) z[i] = r[i] / diagonal[i];
}

__global__ void turn(size_t n, const struct state *s, const double *z, double *p) {
  ccu_grid_stride (i, n) p[i] = z[i] + s->beta * p[i];
}

__global__ void advance(size_t n, const struct state *s, const double *p, const double *q,
                        double *x, double *r) {
  ccu_grid_stride (i, n) x[i] += s->alpha * p[i], r[i] -= s->alpha * q[i];
}
