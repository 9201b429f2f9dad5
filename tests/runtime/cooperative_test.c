/* Attributes, occupancy and cooperative launches. */
#include "support/testing.h"

#include "cooperative.kernel.h"

static ccu_occupancy occupancy_of(ccu_kernel kernel, size_t threads, size_t shared_bytes) {
  ccu_occupancy occupancy;
  assert_ok(ccu_kernel_occupancy(
      device, kernel, (ccu_launch){.block = {threads}, .shared_bytes = shared_bytes}, &occupancy));
  return occupancy;
}

TEST(a_kernel_tells_what_it_needs) {
  ccu_kernel_attributes attributes;
  void *native;
  assert_ok(ccu_kernel_get_attributes(device, ccu_kernel_of(reverse_launch), &attributes));
  assert_true(attributes.max_threads == 192 && attributes.shared_bytes == 192 * sizeof(float));
  assert_int_equal(attributes.registers > 0, on_gpu());
  assert_ok(ccu_kernel_set_cache(device, ccu_kernel_of(reverse_launch), CCU_CACHE_DEFAULT));
  assert_int_equal(ccu_kernel_native(device, ccu_kernel_of(reverse_launch), &native),
                   on_gpu() ? CCU_OK : CCU_ERROR_UNSUPPORTED);
  assert_refused(ccu_kernel_get_attributes(device, ccu_kernel_of(ccu_launch_for), &attributes),
                 CCU_ERROR_HANDLE, "zero handle");
}

TEST(occupancy_falls_with_shared_memory) {
  const ccu_kernel kernel = ccu_kernel_of(rotate_launch);
  const ccu_occupancy light = occupancy_of(kernel, 256, 0),
                      heavy = occupancy_of(kernel, 256, device_info.max_shared_bytes);
  assert_int_equal(light.blocks_per_multiprocessor, device_info.multiprocessor_threads / 256);
  assert_near(light.fraction, 1, 0);
  assert_int_equal(heavy.blocks_per_multiprocessor, 1);
  assert_refused(
      ccu_kernel_occupancy(device, kernel, (ccu_launch){.block = {2048}}, &(ccu_occupancy){0}),
      CCU_ERROR_ARGUMENT, "block.x is 2048");
}

TEST(the_suggested_block_respects_the_bounds_and_has_the_best_occupancy) {
  const ccu_kernel kernel = ccu_kernel_of(reverse_launch);
  ccu_launch launch;
  assert_ok(ccu_kernel_suggest(device, kernel, 0, &launch));
  assert_true(launch.block.x <= 192 && launch.grid.x >= (size_t)device_info.multiprocessors);
  for (size_t threads = 32; threads <= 192; threads += 32)
    assert_true(occupancy_of(kernel, threads, 0).fraction <=
                occupancy_of(kernel, launch.block.x, 0).fraction);
}

TEST(an_empty_grid_suits_any_cluster) {
  if (device_info.sm < 90) skip_because("clusters need sm_90");
  const ccu_launch launch = {.block = {32}, .cluster = {2, 2}};
  ccu_occupancy occupancy;
  assert_ok(ccu_kernel_occupancy(device, ccu_kernel_of(reverse_launch), launch, &occupancy));
  assert_true(occupancy.blocks > 0);
  assert_ok(reverse_launch(stream, launch, (ccu_slice_f32){0}));
  assert_ok(ccu_stream_sync(stream));
}

static ccu_slice_u32 count_up(size_t count) {
  ccu_slice_u32 values;
  uint32_t *host;
  assert_ok(ccu_alloc_pinned(device, &values, count));
  assert_ok(ccu_host_pointer(&host, values));
  for (size_t i = 0; i < count; i++) host[i] = (uint32_t)i;
  return values;
}

static void assert_rotated(ccu_slice_u32 values, size_t threads, size_t rounds) {
  const uint32_t *host;
  size_t wrong = 0;
  assert_ok(ccu_host_pointer(&host, values));
  for (size_t i = 0; i < values.len; i++)
    wrong += host[i] != (i + rounds * threads) % values.len + rounds;
  assert_int_equal(wrong, 0);
}

TEST(the_largest_cooperative_grid_passes_its_barriers_and_one_more_block_is_refused) {
  const size_t blocks = occupancy_of(ccu_kernel_of(rotate_launch), 512, 0).blocks;
  ccu_launch launch = {.grid = {blocks}, .block = {512}, .cooperative = true};
  const ccu_slice_u32 values = count_up(blocks * 512);
  assert_ok(rotate_launch(stream, launch, 2, values));
  assert_rotated(values, 512, 2);
  launch.grid.x++;
  assert_refused(rotate_launch(stream, launch, 2, values), CCU_ERROR_ARGUMENT, "cooperative",
                 "the limit is");
}

TEST(cooperative_launches_run_from_two_streams_and_from_a_graph) {
  const ccu_launch launch = {.grid = {5}, .block = {33}, .cooperative = true};
  const ccu_slice_u32 one = count_up(5 * 33), other = count_up(5 * 33);
  ccu_stream second;
  ccu_graph graph;
  ccu_node node;
  assert_ok(ccu_stream_create(device, &second, NULL));
  assert_ok(ccu_graph_begin(second, &graph, NULL));
  assert_ok(rotate_launch(second, launch, 1, other));
  assert_ok(ccu_graph_last_node(second, &node));
  assert_ok(ccu_graph_end(graph));
  for (int i = 1; i <= 3; i++) {
    ccu_launch replacement = launch;
    replacement.replaces = &node;
    assert_ok(rotate_launch(second, replacement, i, other));
    assert_ok(ccu_graph_launch(second, graph));
    assert_ok(rotate_launch(stream, launch, 3, one));
  }
  assert_rotated(one, 33, 9);
  assert_rotated(other, 33, 6);
}

TEST(a_single_value_needs_a_slice_of_one_element) {
  const ccu_launch launch = {.grid = {1}, .block = {1}};
  ccu_slice_i32 total;
  int32_t back[2];
  assert_ok(ccu_alloc(stream, &total, 2));
  assert_refused(answer_launch(stream, launch, (ccu_slice_i32){0}), CCU_ERROR_ARGUMENT,
                 "total has 0 elements, but the kernel writes a single value");
  assert_refused(answer_launch(stream, launch, total), CCU_ERROR_ARGUMENT, "total has 2 elements");
  assert_ok(answer_launch(stream, launch, ccu_subslice(total, 1, 1)));
  download_array(back, total);
  assert_true(back[0] == 0 && back[1] == 42);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(a_kernel_tells_what_it_needs),
      device_test(occupancy_falls_with_shared_memory),
      device_test(the_suggested_block_respects_the_bounds_and_has_the_best_occupancy),
      device_test(an_empty_grid_suits_any_cluster),
      device_test(the_largest_cooperative_grid_passes_its_barriers_and_one_more_block_is_refused),
      device_test(cooperative_launches_run_from_two_streams_and_from_a_graph),
      device_test(a_single_value_needs_a_slice_of_one_element),
  };
  return run_device_tests(tests);
}
