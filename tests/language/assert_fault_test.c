/* Each fault runs in a child of its own, since it loses a GPU for the rest of the process. */
#include "support/testing.h"

#include "assert_fault.kernel.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MESSAGE_BYTES = 1024 };

/* The message of the error that follows the launch. */
static const char *message_after(ccu_status (*launch)(void)) {
  char *message =
      mmap(NULL, MESSAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  assert_true(message != MAP_FAILED);
  const pid_t child = fork();
  if (child == 0) {
    const bool faulted =
        !open_device(NULL) && !launch() && ccu_stream_sync(stream) == CCU_ERROR_KERNEL;
    snprintf(message, MESSAGE_BYTES, "%s", ccu_last_error()->message);
    _exit(!faulted);
  }
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  if (status) fail_msg("the launch did not fault: %s", message);
  return message;
}

static ccu_status launch_assertion(void) {
  return failing_assertion_launch(stream, (ccu_launch){.grid = {1, 3}, .block = {10, 8}}, 2057);
}

TEST(an_assertion_gives_its_file_line_block_and_thread) {
  assert_holds(message_after(launch_assertion), "assert_fault.kernel.c:100",
               "!= limit && \"is it?\"", "block (0, 2, 0), thread (7, 5, 0)");
}

static ccu_status launch_out_of_bounds(void) {
  ccu_slice_f32 values;
  const ccu_status status = ccu_alloc(stream, &values, 120);
  return status ? status : all_out_of_bounds_launch(stream, ccu_launch_for(1 << 16), values);
}

TEST(a_bounds_assertion_gives_its_values_even_when_every_thread_fails) {
  assert_holds(message_after(launch_out_of_bounds), "assert_fault.kernel.c:200",
               "index -7 is out of bounds for a length of 120");
}

static ccu_status launch_odd_tile(void) { return odd_tile_launch(stream, ccu_launch_for(1), 12); }

TEST(a_tile_of_an_impossible_width_is_refused) {
  assert_holds(message_after(launch_odd_tile), "width is 12", "power of two up to 32");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_assertion_gives_its_file_line_block_and_thread),
      cmocka_unit_test(a_bounds_assertion_gives_its_values_even_when_every_thread_fails),
      cmocka_unit_test(a_tile_of_an_impossible_width_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
