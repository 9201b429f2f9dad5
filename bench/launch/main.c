/* The host's time for a checked launch, against raw cuLaunchKernel on the same stream, and the heap
 * allocations that each makes. */
#include "empty.kernel.h"
#include "support/bench.h"

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCH = 200, ROUNDS = 1001 }; /* a batch fits in the driver's queue, so no launch waits */

static ccu_slice_f32 x, y;
static CUfunction function;
static void *native_stream;

static _Thread_local size_t allocations;
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *malloc(size_t bytes) { return allocations++, __libc_malloc(bytes); }
void *calloc(size_t count, size_t size) { return allocations++, __libc_calloc(count, size); }
void *realloc(void *old, size_t bytes) { return allocations++, __libc_realloc(old, bytes); }

static void launch_checked(void) { must(empty_launch(stream, ccu_launch_for(256), 256, 2, x, y)); }

static void launch_raw(void) {
  size_t n = 256;
  float a = 2;
  void *args[] = {&n, &a, (void *)&x.device_ptr, (void *)&y.device_ptr};
  must_vendor(cuLaunchKernel(function, 1, 1, 1, 256, 1, 1, 0, native_stream, args, NULL));
}

typedef struct launcher {
  void (*launch)(void);
  size_t allocations;
} launcher;

static double measure(void *context) {
  launcher *launcher = context;
  must(ccu_stream_sync(stream));
  const size_t allocations_before = allocations;
  const double start = seconds_now();
  for (int i = 0; i < BATCH; i++) launcher->launch();
  const double microseconds = 1e6 * (seconds_now() - start) / (double)BATCH;
  launcher->allocations = allocations - allocations_before;
  return microseconds;
}

int main(void) {
  open_gpu("Host time of a launch with four arguments");
  void *context = NULL;
  CUmodule module;
  must(ccu_alloc(stream, &x, 256) || ccu_alloc(stream, &y, 256) ||
       ccu_device_native(device, &context) || ccu_stream_native(stream, &native_stream));
  must_vendor(cuCtxSetCurrent(context));
  must_vendor(cuModuleLoad(&module, "data/empty.cubin"));
  must_vendor(cuModuleGetFunction(&function, module, "empty"));

  launcher checked = {launch_checked, 0}, raw = {launch_raw, 0};
  const comparison result = compare((rival){measure, &checked}, (rival){measure, &raw}, ROUNDS);
  printf("ccuda %.3f us, cuLaunchKernel %.3f us, ratio %.3f\n", result.ours, result.theirs,
         result.ratio);
  printf("allocations in the last %d launches: ccuda %zu, cuLaunchKernel %zu\n", BATCH,
         checked.allocations, raw.allocations);
  return ccu_device_close(&device) != CCU_OK;
}
