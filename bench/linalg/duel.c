#include "duel.h"

#include <ccuda/half.h>
#include <stdio.h>
#include <stdlib.h>

CUstream native_stream;
ccu_slice_f32 floats[3];
ccu_slice_f64 doubles[3];
ccu_slice_bf16 halves[3];
ccu_slice_u8 workspace;

typedef struct side {
  contestant *call;
  int calls;
  void (*reset)(void);
  bool waits, direct;
} side;

static double microseconds_per_call(void *context) {
  const side *side = context;
  if (side->reset) side->reset();
  must(ccu_stream_sync(stream));
  const double start = seconds_now();
  for (int i = 0; i < side->calls; i++) side->call(side->direct);
  if (side->waits) must_vendor(cuStreamSynchronize(native_stream));
  return (seconds_now() - start) * 1e6 / side->calls;
}

static comparison duel(side ours, size_t rounds) {
  side theirs = ours;
  theirs.direct = true;
  return compare((rival){microseconds_per_call, &ours}, (rival){microseconds_per_call, &theirs},
                 rounds);
}

void duel_large(const char *name, contestant *call, int calls, void (*reset)(void)) {
  const comparison times = duel((side){call, calls, reset, true}, 7);
  printf("%-44s %10.1f us %10.1f us %7.3fx\n", name, times.ours, times.theirs, times.ratio);
}

void duel_small(const char *name, contestant *call) {
  const comparison times = duel((side){call, 100}, 41);
  printf("%-44s %10.2f us %10.2f us %+7.2f us\n", name, times.ours, times.theirs,
         times.theirs * (times.ratio - 1));
}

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
  open_gpu("Linear algebra against the direct library call");
  void *context;
  must(ccu_device_native(device, &context));
  must(ccu_stream_native(stream, (void **)&native_stream));
  must_vendor(cuCtxSetCurrent(context));
  for (size_t i = 0; i < 3; i++) fill_pools(i);
  must(ccu_alloc_uninit(stream, &workspace, (size_t)4 * POOL_BYTES));
  printf("%-44s %13s %13s\n", "", "ccuda", "direct");
  blas_duels();
  sparse_duels();
  solver_duels();
  return ccu_device_close(&device) != CCU_OK;
}
