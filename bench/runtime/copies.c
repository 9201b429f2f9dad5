/* Copies, from the call until the data is there. */
#include "parts.h"

#include <stdlib.h>
#include <string.h>

enum { BYTES = 256 << 20, ROUNDS = 15 };

/* A side with no slice is pageable memory. */
typedef struct route {
  const char *name;
  ccu_slice_u8 dst, src;
  int repeats;
} route;

static uint8_t *pageable;

static void copy_checked(const route *route) {
  if (!route->src.len) must(ccu_upload(stream, route->dst, pageable, BYTES));
  else if (!route->dst.len) must(ccu_download(stream, pageable, route->src, BYTES));
  else must(ccu_copy(stream, route->dst, route->src, BYTES));
}

static void copy_raw(const route *route) {
  const uint8_t *dst = route->dst.len ? route->dst.device_ptr : pageable,
                *src = route->src.len ? route->src.device_ptr : pageable;
  must_vendor(cuMemcpyAsync((CUdeviceptr)dst, (CUdeviceptr)src, BYTES, native_stream));
}

static double milliseconds_for(void (*copy)(const route *), const route *route) {
  const double start = seconds_now();
  for (int i = 0; i < route->repeats; i++) copy(route);
  must_vendor(cuStreamSynchronize(native_stream));
  return 1e3 * (seconds_now() - start) / route->repeats;
}

static double measure_checked(void *route) { return milliseconds_for(copy_checked, route); }
static double measure_raw(void *route) { return milliseconds_for(copy_raw, route); }

void bench_copies(void) {
  ccu_slice_u8 a = {0}, b = {0}, pinned = {0}, none = {0};
  uint8_t *host = NULL;
  must(ccu_alloc(stream, &a, BYTES) || ccu_alloc(stream, &b, BYTES) ||
       ccu_alloc_pinned(device, &pinned, BYTES));
  must(ccu_host_pointer(&host, pinned));
  pageable = host_alloc(BYTES, 1);
  for (size_t i = 0; i < BYTES; i += sizeof(uint64_t))
    memcpy(host + i, &(uint64_t){random_bits()}, sizeof(uint64_t));
  route routes[] = {
      {"copy 256 MiB, pinned to device", a, pinned, 1},
      {"copy 256 MiB, device to device", b, a, 20},
      {"copy 256 MiB, device to pageable", none, b, 1},
      {"copy 256 MiB, pageable to device", a, none, 1},
      {"copy 256 MiB, device to pinned", pinned, a, 1},
  };
  for (route *route = routes; route < routes + COUNT(routes); route++)
    report(route->name, "ms",
           compare((rival){measure_checked, route}, (rival){measure_raw, route}, ROUNDS));
  if (memcmp(host, pageable, BYTES) != 0) die("the copies changed the data");
  free(pageable);
  must(ccu_free(&a) || ccu_free(&b) || ccu_free(&pinned));
}
