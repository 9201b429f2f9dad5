/* The host's time for allocations and launches: alone, and among many buffers. */
#include "parts.h"

#include <stdio.h>

enum { BATCH = 200, ROUNDS = 301, POOL_BYTES = 1 << 20, MOST_LIVE = 1000000 };

static CUmemoryPool pool;
static ccu_slice_u32 live[MOST_LIVE];
static size_t live_count;
static bool has_other_stream;

static void allocate_checked(void) {
  ccu_slice_u8 x;
  must(ccu_alloc_uninit(stream, &x, POOL_BYTES) || ccu_free(&x));
}

static void allocate_raw(void) {
  CUdeviceptr x;
  must_vendor(cuMemAllocFromPoolAsync(&x, POOL_BYTES, pool, native_stream) ||
              cuMemFreeAsync(x, native_stream));
}

static void launch_on_last_checked(void) { launch_checked(stream, live[live_count - 1]); }
static void launch_on_last_raw(void) { launch_raw(native_stream, live[live_count - 1]); }

typedef struct call {
  void (*make)(void);
} call;

static double measure_call(void *call) {
  must(ccu_stream_sync(stream));
  const double start = seconds_now();
  for (int i = 0; i < BATCH; i++) ((struct call *)call)->make();
  return 1e6 * (seconds_now() - start) / (double)BATCH;
}

static void compare_calls(const char *what, call ours, call theirs) {
  char name[64];
  snprintf(name, sizeof name, "%s, %zu buffers%s", what, live_count,
           has_other_stream ? ", 2 streams" : "");
  report(name, "us", compare((rival){measure_call, &ours}, (rival){measure_call, &theirs}, ROUNDS));
}

static void create_pool(void) {
  must_vendor(
      cuMemPoolCreate(&pool, &(CUmemPoolProps){.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                               .location.type = CU_MEM_LOCATION_TYPE_DEVICE}));
  must_vendor(
      cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(uint64_t){UINT64_MAX}));
}

/* The driver's pool gets as many live buffers as ours. */
static void bench_among_buffers(size_t count) {
  if (!pool) create_pool();
  for (; live_count < count; live_count++) {
    must(ccu_alloc_uninit(stream, &live[live_count], 1));
    must_vendor(cuMemAllocFromPoolAsync(&(CUdeviceptr){0}, sizeof(uint32_t), pool, native_stream));
  }
  compare_calls("allocate and free", (call){allocate_checked}, (call){allocate_raw});
  compare_calls("launch", (call){launch_on_last_checked}, (call){launch_on_last_raw});
}

/* From a device's second stream on, each call also looks for conflicts. */
static void add_stream(void) {
  if (!has_other_stream) must(ccu_stream_create(device, &(ccu_stream){0}, NULL));
  has_other_stream = true;
}

void bench_calls(void) {
  bench_among_buffers(1);
  add_stream();
  bench_among_buffers(1);
}

void bench_buffers(void) {
  add_stream();
  bench_among_buffers(1000);
  bench_among_buffers(MOST_LIVE);
}
