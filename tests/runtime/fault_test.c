/* A fault loses a GPU for the rest of the process, so this is a program of its own. */
#include "support/testing.h"

#include "fault.kernel.h"

TEST(after_a_fault_the_first_cause_is_kept_and_objects_can_be_released) {
  ccu_slice_f32 x, y;
  ccu_stream other;
  ccu_event event;
  assert_ok(ccu_alloc(stream, &x, 16));
  assert_ok(ccu_stream_create(device, &other, NULL));
  assert_ok(ccu_event_create(device, &event, NULL));
  assert_ok(trap_in_one_thread_launch(stream, ccu_launch_for(2048)));
  const char *cause =
      on_gpu() ? "a kernel faulted" : "trap_in_one_thread, block (3, 0, 0), thread (5, 0, 0)";
  assert_refused(ccu_stream_sync(stream), CCU_ERROR_KERNEL, "ccu_stream_sync", cause);
  assert_refused(ccu_alloc(other, &y, 16), CCU_ERROR_DEVICE_LOST, "ccu_alloc: the device is lost",
                 cause);
  assert_refused(ccu_event_record(stream, event), CCU_ERROR_DEVICE_LOST, cause);
  assert_ok(ccu_free(&x));
  assert_ok(ccu_event_destroy(&event));
  assert_ok(ccu_stream_destroy(&other));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(after_a_fault_the_first_cause_is_kept_and_objects_can_be_released),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
