#include "support/testing.h"

#include "cluster.kernel.h"

static uint32_t values[24 * 1024];

static ccu_slice_u32 numbered(void) {
  ccu_slice_u32 slice;
  if (device_info.sm < 90) skip_because("clusters need sm_90");
  for (uint32_t i = 0; i < COUNT(values); i++) values[i] = i;
  upload_array(&slice, values);
  return slice;
}

static void check_places(ccu_dim3 cluster, dim3 size) {
  enum { X = 4, Y = 6, Z = 4 };
  dim3 back[X * Y * Z * 5];
  ccu_slice_dim3 out;
  assert_ok(ccu_cast(&out, numbered()));
  assert_ok(where_am_i_launch(
      stream, (ccu_launch){.grid = {X, Y, Z}, .block = {1}, .cluster = cluster}, out));
  download_array(back, out);
  for (unsigned i = 0; i < X * Y * Z; i++) {
    const unsigned x = i % X, y = i / X % Y, z = i / X / Y;
    const dim3 inner = {x % size.x, y % size.y, z % size.z};
    const dim3 expected[] = {
        size,
        inner,
        {X / size.x, Y / size.y, Z / size.z},
        {x / size.x, y / size.y, z / size.z},
        {(inner.z * size.y + inner.y) * size.x + inner.x, size.x * size.y * size.z, 0}};
    assert_memory_equal(&back[5 * i], expected, sizeof expected);
  }
}

TEST(blocks_know_their_place) {
  check_places((ccu_dim3){0}, (dim3){1, 1, 1});
  check_places((ccu_dim3){2, 3, 0}, (dim3){2, 3, 1});
  check_places((ccu_dim3){2, 2, 2}, (dim3){2, 2, 2});
}

static void check_rotation(unsigned size, unsigned threads, unsigned active) {
  enum { BLOCKS = 24, ROUNDS = 5 };
  const ccu_slice_u32 slice = numbered();
  ccu_slice_u32 counts;
  uint32_t counted[BLOCKS];
  assert_ok(ccu_alloc(stream, &counts, BLOCKS));
  const ccu_launch launch = {.grid = {BLOCKS},
                             .block = {threads},
                             .shared_bytes = sizeof(unsigned) * threads,
                             .cluster = {size}};
  assert_ok(rotate_launch(stream, launch, active, ROUNDS, slice, counts));
  download_array(values, slice);
  download_array(counted, counts);
  for (unsigned block = 0; block < BLOCKS; block++) {
    const unsigned from = block / size * size + (block + ROUNDS * (size - 1)) % size;
    assert_int_equal(counted[block], block % size ? 0 : ROUNDS * size * active);
    for (unsigned i = 0; i < active; i++)
      assert_int_equal(values[block * active + i], from * active + i);
  }
}

TEST(blocks_reach_each_others_shared_memory) {
  check_rotation(1, 64, 64);
  check_rotation(3, 96, 96);
  check_rotation(8, 256, 256);
}

TEST(threads_that_have_returned_count_as_arrived) { check_rotation(4, 128, 64); }

TEST(a_block_arrives_at_anothers_mbarrier) {
  const ccu_slice_u32 slice = numbered();
  assert_ok(swap_by_mbarrier_launch(stream, (ccu_launch){.grid = {6}, .block = {64}}, slice));
  download_array(values, slice);
  for (unsigned i = 0; i < 6 * 64; i++) assert_int_equal(values[i], i ^ 64);
}

#define assert_bad_cluster(words, ...)                                                     \
  assert_refused(                                                                          \
      rotate_launch(stream, (ccu_launch){.block = {32}, __VA_ARGS__}, 0, 0, slice, slice), \
      CCU_ERROR_ARGUMENT, words)

TEST(a_bad_cluster_is_refused) {
  const ccu_slice_u32 slice = numbered();
  assert_bad_cluster("cluster.x is 9; the limit is 8", .grid = {9}, .cluster = {9});
  assert_bad_cluster("cluster has 16 blocks; the limit is 8", .grid = {4, 4}, .cluster = {4, 4});
  assert_bad_cluster("not a multiple of the cluster's (2, 1, 1)", .grid = {3}, .cluster = {2});
  assert_bad_cluster("cluster.x is 0", .grid = {2, 2}, .cluster = {0, 2});
  assert_refused(swap_by_mbarrier_launch(
                     stream, (ccu_launch){.grid = {4}, .block = {64}, .cluster = {4}}, slice),
                 CCU_ERROR_ARGUMENT, "__cluster_dims__ are (2, 1, 1)");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(blocks_know_their_place),
      device_test(blocks_reach_each_others_shared_memory),
      device_test(threads_that_have_returned_count_as_arrived),
      device_test(a_block_arrives_at_anothers_mbarrier),
      device_test(a_bad_cluster_is_refused),
  };
  return run_device_tests(tests);
}
