/* Groups, reductions and scans. */
#include "support/testing.h"

#include "group.kernel.h"

CCU_DEFINE_SLICE(reductions, reductions);
CCU_DEFINE_SLICE(tile_facts, tile_facts);

static void check_reductions(ccu_dim3 block, unsigned width) {
  static int32_t values[1024];
  static reductions results[1024];
  const size_t threads = block.x * block.y * block.z, group = width ? width : threads;
  for (size_t i = 0; i < threads; i++) values[i] = (int32_t)random_below(2001) - 1000;
  ccu_slice_i32 in;
  ccu_slice_reductions out;
  upload_array(&in, values);
  assert_ok(ccu_alloc(stream, &out, threads));
  assert_ok(reduce_launch(stream, (ccu_launch){.grid = {1}, .block = block}, width, in, out));
  assert_ok(ccu_download(stream, results, out, threads));

  for (size_t t = 0; t < threads; t++) {
    reductions expected = {.min = values[t], .max = (float)values[t]};
    for (size_t i = t - t % group; i < t - t % group + group && i < threads; i++) {
      expected.sum += values[i];
      expected.inclusive += i <= t ? values[i] : 0;
      expected.exclusive += i < t ? values[i] : 0;
      if (values[i] < expected.min) expected.min = values[i];
      if ((float)values[i] > expected.max) expected.max = (float)values[i];
    }
    assert_memory_equal(&results[t], &expected, sizeof expected);
  }
}

TEST(blocks_and_tiles_of_any_size_reduce_and_scan) {
  const ccu_dim3 blocks[] = {{1, 1, 1}, {31, 1, 1},  {32, 1, 1}, {33, 1, 1},
                             {5, 7, 3}, {993, 1, 1}, {32, 32, 1}};
  const unsigned widths[] = {0, 1, 4, 32};
  for (size_t b = 0; b < COUNT(blocks); b++)
    for (size_t w = 0; w < COUNT(widths); w++) check_reductions(blocks[b], widths[w]);
}

TEST(the_shorthands_use_the_warp_and_the_block) {
  ccu_slice_i32 out;
  int32_t back[12];
  assert_ok(ccu_alloc(stream, &out, 12));
  assert_ok(shorthands_launch(stream, (ccu_launch){.grid = {1}, .block = {40}}, out));
  download_array(back, out);
  assert_memory_equal(back, ((int32_t[]){284, 32, 39, 4, 3, 780, 0, 39, 36, 35, 1, 0}),
                      sizeof back);
}

TEST(tiles_work_in_divergent_branches) {
  ccu_slice_tile_facts out;
  tile_facts back[64];
  assert_ok(ccu_alloc(stream, &out, 64));
  assert_ok(tiles_launch(stream, (ccu_launch){.grid = {1}, .block = {64}}, out));
  download_array(back, out);
  for (unsigned t = 0; t < 64; t++) {
    const unsigned rank = t % 8;
    const tile_facts expected = {rank,
                                 8,
                                 t / 8 % 4,
                                 4,
                                 0x22,
                                 3u << rank / 2 * 2,
                                 t - rank,
                                 t + (rank < 7),
                                 t - (rank > 0),
                                 t ^ 3,
                                 t < 16,
                                 t >= 16,
                                 1};
    assert_memory_equal(&back[t], t / 8 % 2 ? &expected : &(tile_facts){0}, sizeof expected);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(blocks_and_tiles_of_any_size_reduce_and_scan),
      device_test(the_shorthands_use_the_warp_and_the_block),
      device_test(tiles_work_in_divergent_branches),
  };
  return run_device_tests(tests);
}
