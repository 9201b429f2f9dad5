/* Fills the pools of random values, and runs the duels of each library. */
#include "linalg.h"

#include <ccuda/half.h>
#include <stdlib.h>

ccu_slice_f32 floats[3];
ccu_slice_f64 doubles[3];
ccu_slice_bf16 halves[3];
ccu_slice_u8 workspace;

/* Repeats the slice's first `done` elements. */
#define SPREAD(slice, first)                                                  \
  for (size_t done = (first); done < (slice).len; done *= 2)                  \
  must(ccu_copy(stream, ccu_subslice(slice, done, (slice).len - done), slice, \
                done < (slice).len - done ? done : (slice).len - done))

/* A prime number of values, so that no two rows are alike. */
static void fill_pools(size_t index) {
  enum { VALUES = 1000003 };
  double *wide = host_alloc(VALUES, sizeof *wide);
  float *plain = host_alloc(VALUES, sizeof *plain);
  ccu_bf16 *narrow = host_alloc(VALUES, sizeof *narrow);
  for (size_t i = 0; i < VALUES; i++) {
    wide[i] = plain[i] = random_float();
    narrow[i] = __float2bfloat16(plain[i]);
  }
#define FILL(slice, values)                                                \
  must(ccu_alloc_uninit(stream, &(slice), POOL_BYTES / sizeof *(values))); \
  must(ccu_upload(stream, slice, values, VALUES));                         \
  SPREAD(slice, VALUES);                                                   \
  free(values)
  FILL(doubles[index], wide);
  FILL(floats[index], plain);
  FILL(halves[index], narrow);
}

int main(void) {
  open_duels("Linear algebra against the direct library call");
  for (size_t i = 0; i < 3; i++) fill_pools(i);
  must(ccu_alloc_uninit(stream, &workspace, (size_t)4 * POOL_BYTES));
  blas_duels();
  sparse_duels();
  solver_duels();
  return ccu_device_close(&device) != CCU_OK;
}
