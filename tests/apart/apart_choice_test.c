/* Which form of a kernel the fake driver is given. */
#include "driver/fake/fake.h"
#include "support/testing.h"

#include "apart.kernel.h"
#include "sized.kernel.h"

#include <ccuda/abi/raw.h>

enum { N = 64 };

static const ccu_launch one = {.grid = {1}, .block = {1}};
static ccu_slice_i32 x, y, z;

static int open_fake(void **state) {
  fake_reset();
  return open_device(state) || ccu_alloc(stream, &x, N) || ccu_alloc(stream, &y, N) ||
         ccu_alloc(stream, &z, N);
}

static int close_fake(void **state) { return close_device(state) || fake.live_objects; }

#define fake_test(name) cmocka_unit_test_setup_teardown(name, open_fake, close_fake)

static bool is_apart(ccu_status launched) {
  assert_ok(launched);
  return fake.chose_apart_form;
}

static char *address_of(ccu_slice_i32 slice) { return slice.view.address; }

static bool raw_is_apart(const void *from, void *to) {
  const ccu_kernel kernel = ccu_kernel_of(relay_launch);
  return is_apart(
      ccu_raw_launch(stream, &one, &kernel, (void *[]){&(int){0}, (void *)&from, (void *)&to}));
}

TEST(what_is_written_needs_an_allocation_of_its_own) {
  assert_true(is_apart(accumulate_launch(stream, one, 1, x, y, z)));
  assert_true(is_apart(accumulate_launch(stream, one, 1, x, x, z)));
  assert_true(is_apart(accumulate_launch(stream, one, 0, x, (ccu_slice_i32){0}, z)));
  assert_false(is_apart(accumulate_launch(stream, one, 1, x, y, x)));
  assert_false(
      is_apart(accumulate_launch(stream, one, 1, x, ccu_subslice(y, 0, 4), ccu_subslice(y, 8, 4))));
  assert_false(is_apart(pass_round_launch(stream, one, 1, x, y, y)));
  assert_false(is_apart(add_launch(stream, one, x, y, z)));
}

TEST(every_pointer_must_be_aligned) {
  assert_true(is_apart(sum_fours_launch(stream, one, ccu_subslice(x, 4, 4), y)));
  assert_false(is_apart(sum_fours_launch(stream, one, ccu_subslice(x, 2, 4), y)));
  assert_false(is_apart(sum_fours_launch(stream, one, x, ccu_subslice(y, 1, 4))));
}

TEST(only_device_and_managed_memory_counts) {
  ccu_slice_i32 managed, pinned, loan, variable;
  assert_ok(ccu_alloc_managed(device, &managed, N));
  assert_ok(ccu_alloc_pinned(device, &pinned, N));
  assert_ok(ccu_borrow(device, &loan, (int *)address_of(y), N, NULL));
  assert_ok(own_cells_symbol(device, &variable));
  assert_true(is_apart(through_variable_launch(stream, one, managed, y)));
  assert_false(is_apart(through_variable_launch(stream, one, pinned, y)));
  assert_false(is_apart(through_variable_launch(stream, one, loan, y)));
  assert_false(is_apart(through_variable_launch(stream, one, variable, y)));
}

TEST(raw_pointers_are_found_in_their_allocations) {
  static _Alignas(16) int unknown[4];
  assert_true(raw_is_apart(address_of(x) + 16, address_of(y)));
  assert_false(raw_is_apart(address_of(x) + 16, address_of(x) + 128));
  assert_false(raw_is_apart(address_of(x), address_of(x) + N * sizeof(int)));
  assert_false(raw_is_apart(unknown, address_of(y)));
}

/* A gap may cost 2 MiB, and the fake has 1 GiB. */
TEST(gaps_take_a_small_share_and_allocations_without_one_may_touch) {
  enum { COUNT = 32, GAPS = 8 - 3 };
  fake.packs_pool = true;
  ccu_slice_i32 slices[COUNT], large;
  for (int i = 0; i < COUNT; i++) {
    assert_ok(ccu_alloc(stream, &slices[i], N));
    assert_int_equal(fake.last_pool_bytes, N * sizeof(int) + (i < GAPS));
  }
  for (int i = 0; i + 2 < COUNT; i++) {
    assert_int_equal(raw_is_apart(address_of(slices[i]), address_of(slices[i + 1])), i < GAPS);
    assert_int_equal(raw_is_apart(address_of(slices[i + 1]), address_of(slices[i])), i < GAPS);
    assert_true(raw_is_apart(address_of(slices[i]), address_of(slices[i + 1]) + 16));
    assert_true(raw_is_apart(address_of(slices[i]), address_of(slices[i + 2])));
    assert_true(is_apart(relay_launch(stream, one, 0, slices[i], slices[i + 1])));
  }

  fake.packs_pool = false;
  assert_ok(ccu_alloc(stream, &large, 32 << 20));
  assert_int_equal(fake.last_pool_bytes, (128 << 20) + 1);
  for (int i = 0; i < COUNT; i++) assert_ok(ccu_free(&slices[i]));
  assert_ok(ccu_alloc(stream, slices, N));
  assert_int_equal(fake.last_pool_bytes, N * sizeof(int) + 1);
}

TEST(an_allocation_that_only_fits_without_a_gap_gets_none) {
  fake.packs_pool = true;
  ccu_slice_u8 all;
  assert_ok(ccu_alloc(stream, &all, FAKE_PACKED_BYTES));
  assert_int_equal(fake.last_pool_bytes, FAKE_PACKED_BYTES);
}

TEST(a_graphs_node_changes_its_form_in_place) {
  ccu_graph graph;
  ccu_node node;
  assert_ok(ccu_graph_begin(stream, &graph, NULL));
  assert_ok(relay_launch(stream, one, 0, x, y));
  assert_ok(ccu_graph_last_node(stream, &node));
  assert_true(is_apart(ccu_graph_end(graph)));
  const ccu_launch replacing = {.grid = {1}, .block = {1}, .replaces = &node};
  assert_false(is_apart(relay_launch(stream, replacing, 0, x, x)));
  assert_true(is_apart(relay_launch(stream, replacing, 0, y, x)));
  assert_int_equal(fake_count("GraphInstantiate"), 1);
}

TEST(limits_and_settings_hold_for_both_forms) {
  const ccu_kernel kernel = ccu_kernel_of(relay_launch);
  const ccu_launch large = {.grid = {1}, .block = {FAKE_APART_THREADS + 1}};
  assert_false(is_apart(relay_launch(stream, large, 0, x, y)));
  ccu_kernel_attributes attributes;
  assert_ok(ccu_kernel_get_attributes(device, kernel, &attributes));
  assert_int_equal(attributes.max_threads, 1024);
  assert_int_equal(attributes.registers, FAKE_APART_REGISTERS);
  ccu_occupancy occupancy;
  assert_ok(ccu_kernel_occupancy(device, kernel, one, &occupancy));
  assert_int_equal(fake_count("Occupancy"), 2);
  assert_ok(ccu_kernel_occupancy(device, kernel, large, &occupancy));
  assert_int_equal(fake_count("Occupancy"), 3);
  assert_ok(ccu_kernel_set_cache(device, kernel, CCU_CACHE_PREFER_L1));
  assert_int_equal(fake_count("SetCacheConfig"), 2);
}

TEST(a_kernel_whose_handle_is_out_runs_as_itself) {
  void *native;
  assert_true(is_apart(relay_launch(stream, one, 0, x, y)));
  assert_ok(ccu_kernel_native(device, ccu_kernel_of(relay_launch), &native));
  assert_false(is_apart(relay_launch(stream, one, 0, x, y)));
  assert_true(is_apart(accumulate_launch(stream, one, 1, x, y, z)));
}

TEST(a_form_that_spills_is_not_used) {
  fake.apart_local_bytes = 8;
  assert_false(is_apart(relay_launch(stream, one, 0, x, y)));
}

/* The fake has 1,024 multiprocessors. */
static bool is_for_few(size_t grid_x, size_t grid_y, size_t threads, bool overlaps) {
  ccu_slice_u32 from, to;
  assert_ok(ccu_alloc(stream, &from, N) || ccu_alloc(stream, &to, N));
  assert_ok(running_sums_launch(stream, (ccu_launch){.grid = {grid_x, grid_y}, .block = {threads}},
                                from, overlaps ? from : to, 1));
  return fake.chose_sized_form;
}

TEST(the_form_for_few_blocks_runs_only_if_all_fit_at_once) {
  fake.sized_registers = 73; /* 80, which leave room for 24 warps */
  assert_true(is_for_few(1024, 3, 256, false));
  assert_false(is_for_few(439, 7, 256, false));
  assert_true(is_for_few(1024, 2, 384, false));
  assert_false(is_for_few(1024, 2, 385, false));
  assert_false(is_for_few(1, 1, 1, true));
  const ccu_kernel kernel = ccu_kernel_of(running_sums_launch);
  assert_ok(ccu_kernel_set_cache(device, kernel, CCU_CACHE_PREFER_L1));
  assert_int_equal(fake_count("SetCacheConfig"), 3);
  assert_ok(ccu_kernel_native(device, kernel, &(void *){NULL}));
  assert_false(is_for_few(1, 1, 1, false));
}

static unsigned merged_x(size_t grid_x, size_t grid_y, size_t grid_z, size_t cluster) {
  const ccu_launch launch = {
      .grid = {grid_x, grid_y, grid_z}, .block = {256}, .cluster = {cluster}};
  assert_ok(count_blocks_launch(stream, launch, (ccu_slice_u32){0}));
  assert_int_equal(fake.chose_sized_form, fake.grid_x != grid_x);
  return fake.grid_x;
}

TEST(blocks_are_merged_only_if_they_still_fill_the_gpu) {
  fake.sized_registers = 48;
  assert_int_equal(merged_x(257, 256, 1, 0), 65);
  assert_int_equal(merged_x(257, 255, 1, 0), 257);
  assert_int_equal(merged_x(4, 256, 256, 0), 1);
  assert_int_equal(merged_x(5, 256, 256, 0), 5);
  assert_int_equal(merged_x(256, 256, 1, 2), 256);
}

TEST(blocks_are_not_merged_at_the_cost_of_many_registers) {
  fake.sized_registers = 49;
  assert_int_equal(merged_x(256, 256, 1, 0), 256);
}

int main(void) {
  unsetenv("CCUDA_BACKEND");
  ccu_raw_start();
  const struct CMUnitTest tests[] = {
      fake_test(what_is_written_needs_an_allocation_of_its_own),
      fake_test(every_pointer_must_be_aligned),
      fake_test(only_device_and_managed_memory_counts),
      fake_test(raw_pointers_are_found_in_their_allocations),
      fake_test(gaps_take_a_small_share_and_allocations_without_one_may_touch),
      fake_test(an_allocation_that_only_fits_without_a_gap_gets_none),
      fake_test(a_graphs_node_changes_its_form_in_place),
      fake_test(limits_and_settings_hold_for_both_forms),
      fake_test(a_kernel_whose_handle_is_out_runs_as_itself),
      fake_test(a_form_that_spills_is_not_used),
      fake_test(the_form_for_few_blocks_runs_only_if_all_fit_at_once),
      fake_test(blocks_are_merged_only_if_they_still_fill_the_gpu),
      fake_test(blocks_are_not_merged_at_the_cost_of_many_registers),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
