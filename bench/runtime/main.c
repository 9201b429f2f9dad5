/* runtime_bench [PART...] runs those of the parts below, or all. */
#include "parts.h"

#include "runtime.kernel.h"

#include <stdio.h>
#include <string.h>

CUcontext context;
CUstream native_stream;
CUfunction native_bump;

void launch_raw(CUstream on, ccu_slice_u32 total) {
  void *args[] = {&(unsigned){1}, (void *)&total.device_ptr};
  must_vendor(cuLaunchKernel(native_bump, 1, 1, 1, 1, 1, 1, 0, on, args, NULL));
}

void launch_checked(ccu_stream on, ccu_slice_u32 total) {
  must(bump_launch(on, (ccu_launch){.grid = {1}, .block = {1}}, 1, total));
}

void expect_total(ccu_slice_u32 total, size_t expected) {
  uint32_t actual;
  must(ccu_download(stream, &actual, total, 1));
  if (actual != expected) die("%u launches ran, not %zu", actual, expected);
}

void report(const char *what, const char *unit, comparison result) {
  printf("%-48s ccuda %9.3f, driver %9.3f %s; time ratio %.3f\n", what, result.ours, result.theirs,
         unit, result.ratio);
}

static const struct part {
  const char *name;
  void (*run)(void);
} parts[] = {{"graphs", bench_graphs},
             {"copies", bench_copies},
             {"calls", bench_calls},
             {"threads", bench_threads},
             {"buffers", bench_buffers}};

static const struct part *part_named(const char *name) {
  for (size_t i = 0; i < COUNT(parts); i++)
    if (strcmp(parts[i].name, name) == 0) return &parts[i];
  die("there is no part \"%s\"", name);
}

int main(int argc, char **argv) {
  open_gpu("The host runtime against the raw driver");
  must(ccu_device_native(device, (void **)&context) ||
       ccu_stream_native(stream, (void **)&native_stream) ||
       ccu_kernel_native(device, ccu_kernel_of(bump_launch), (void **)&native_bump));
  must_vendor(cuCtxSetCurrent(context));
  for (int i = 1; i < argc; i++) part_named(argv[i])->run();
  for (size_t i = 0; argc == 1 && i < COUNT(parts); i++) parts[i].run();
  return ccu_device_close(&device) != CCU_OK;
}
