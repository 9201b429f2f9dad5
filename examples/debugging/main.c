/* How mistakes show: a refused call, printf and an error flag in a kernel, and an assertion.
 *
 *   debugging [assert]    with the word, it goes on to fail an assertion on purpose */
#include <ccuda/error_flag.h>
#include <string.h>

#include "../example.h"
#include "roots.kernel.h"

enum { N = 1000, BAD = 300 };

static void expect_error(const char *what, ccu_status got, ccu_status want) {
  expect(what, got == want);
  if (got) printf("       %s: %s\n", ccu_status_name(got), ccu_last_error()->message);
}

int main(int argc, char **argv) {
  if (argc > 2 || (argc == 2 && strcmp(argv[1], "assert") != 0)) fail("usage: debugging [assert]");
  ccu_device device = open_device();
  const ccu_stream stream = ccu_device_stream(device);
  ccu_slice_f32 x;
  must(ccu_alloc(stream, &x, N) || ccu_label(x, "squares") || ccu_fill(stream, x, 9.0f) ||
       ccu_fill(stream, ccu_subslice(x, BAD, 1), -4.0f));

  /* A refused call changes nothing. */
  expect_error("a view past the end is refused", ccu_zero(stream, ccu_subslice(x, N - 1, 2)),
               CCU_ERROR_RANGE);
  expect_error("so is a block that is too large",
               insist_on_roots_launch(stream, (ccu_launch){{1}, {2048}}, N, x), CCU_ERROR_ARGUMENT);

  ccu_slice_error_flag flag;
  ccu_error_flag found;
  must(ccu_alloc(stream, &flag, 1) || take_roots_launch(stream, ccu_launch_for(N), N, x, flag) ||
       ccu_download(stream, &found, flag, 1));
  expect("the flag names the thread that met a NaN",
         found.code == CCU_FLAG_NAN && found.block * 256 + found.thread == BAD);
  expect_slice("the others went on", stream, ccu_subslice(x, BAD - 1, 3), (float[]){3, -4, 3}, 0);
  if (argc == 1) return finish(&device);

  /* The launch only queues the kernel, so its fault shows in the next call that waits. */
  must(insist_on_roots_launch(stream, ccu_launch_for(N), N, x));
  expect_error("the assertion fails", ccu_stream_sync(stream), CCU_ERROR_KERNEL);
  expect_error("the device is then lost", ccu_zero(stream, x), CCU_ERROR_DEVICE_LOST);
  return finish(&device);
}
