/* Merged blocks do what each would have done. Only a GPU runs the form; apart_ptx_test.c sees that
 * it is made, and apart_choice_test.c that it is chosen. */
#include "sized.h"
#include "sized.kernel.h"
#include "support/testing.h"

enum { THREADS = 2, MOST = 100003 * THREADS };

typedef void body(const uint32_t *x, uint32_t *y, place p);
typedef ccu_status launcher(ccu_stream stream, ccu_launch launch, ccu_slice_u32 x, ccu_slice_u32 y);

static void check(const char *name, body *run, launcher *launch, dim3 grid) {
  static uint32_t x[MOST], y[MOST], got[MOST];
  for (uint32_t i = 0; i < MOST; i++) y[i] = i, x[i] = (i + 1) * 2654435761u >> (1 + i % 23);
  ccu_slice_u32 device_x, device_y;
  upload_array(&device_x, x);
  upload_array(&device_y, y);
  assert_ok(launch(stream, (ccu_launch){.grid = {grid.x, grid.y}, .block = {THREADS}}, device_x,
                   device_y));
  download_array(got, device_y);
  for (uint32_t i = 0; i < grid.x * grid.y * THREADS; i++)
    run(x, y, (place){i % THREADS, i / THREADS % grid.x, grid.x, i});
  for (uint32_t i = 0; i < MOST; i++)
    if (got[i] != y[i]) fail_msg("%s gives %u at %u, not %u", name, got[i], i, y[i]);
}

TEST(a_grid_of_many_blocks_gives_what_the_host_does) {
  static const dim3 grids[] = {{MOST / THREADS, 1, 1}, {21, 4700, 1}, {4, 25000, 1}};
  for (size_t i = 0; i < COUNT(grids); i++) {
#define CHECK_BODY(name, ...) check(#name, name##_body, name##_launch, grids[i]);
    EACH_BODY(CHECK_BODY)
  }
}

TEST(a_graphs_node_goes_between_merged_and_plain_blocks) {
  static const unsigned sizes[] = {100005, 5, 200010};
  uint32_t count[1] = {0};
  ccu_slice_u32 device_count;
  upload_array(&device_count, count);
  ccu_graph graph;
  ccu_node node;
  assert_ok(ccu_graph_begin(stream, &graph, NULL));
  assert_ok(
      count_blocks_launch(stream, (ccu_launch){.grid = {*sizes}, .block = {1}}, device_count));
  assert_ok(ccu_graph_last_node(stream, &node));
  assert_ok(ccu_graph_end(graph));
  for (size_t i = 0; i < COUNT(sizes); i++) {
    const ccu_launch replacing = {.grid = {sizes[i]}, .block = {1}, .replaces = &node};
    if (i) assert_ok(count_blocks_launch(stream, replacing, device_count));
    const uint32_t before = *count;
    assert_ok(ccu_graph_launch(stream, graph));
    download_array(count, device_count);
    assert_int_equal(*count - before, 2 * sizes[i]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(a_grid_of_many_blocks_gives_what_the_host_does),
      device_test(a_graphs_node_goes_between_merged_and_plain_blocks),
  };
  return run_device_tests(tests);
}
