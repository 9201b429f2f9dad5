/* A fault loses a GPU for the rest of the process, so this is a program of its own. */
#include "support/testing.h"

#include "cooperative.kernel.h"

static void count(void *calls) { ++*(int *)calls; }

TEST(a_grid_barrier_in_a_plain_launch_says_so_and_all_can_be_released) {
  const ccu_launch plain = {.grid = {1}, .block = {32}};
  ccu_slice_u32 pinned;
  ccu_graph graph;
  int calls = 0;
  assert_ok(ccu_alloc_pinned(device, &pinned, 32));
  assert_ok(ccu_graph_begin(stream, &graph, NULL));
  assert_ok(rotate_launch(stream, plain, 1, pinned));
  assert_ok(ccu_stream_callback(stream, count, &calls, NULL));
  assert_ok(ccu_graph_end(graph));
  assert_ok(ccu_graph_launch(stream, graph));
  assert_refused(ccu_stream_sync(stream), CCU_ERROR_KERNEL,
                 "block (0, 0, 0), thread (0, 0, 0): ccu_grid_sync needs a cooperative launch");
  assert_int_equal(calls, 0);
  assert_refused(ccu_graph_launch(stream, graph), CCU_ERROR_DEVICE_LOST, "ccu_grid_sync");
  assert_ok(ccu_graph_destroy(&graph));
  assert_ok(ccu_free(&pinned));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(a_grid_barrier_in_a_plain_launch_says_so_and_all_can_be_released),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
