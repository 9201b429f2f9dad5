/* Each tuned kernel runs clean under the checker. Their results are tested elsewhere. */
#include "support/testing.h"

#include <ccuda/ops.h>

enum { ROOM = 1 << 20 };

/* Zeroed, and `skew` elements past an aligned address. Closing the device frees it. */
#define NEW(type, count, skew)                  \
  __extension__({                               \
    ccu_slice_##type whole;                     \
    assert_ok(ccu_alloc(stream, &whole, ROOM)); \
    ccu_subslice(whole, skew, count);           \
  })

TEST(the_kernels_are_the_checked_ones) {
  ccu_slice_f32 unwritten;
  assert_ok(ccu_alloc_uninit(stream, &unwritten, 100));
  assert_ok(ccu_sum_f32(stream, NEW(f32, 1, 0), unwritten, 100));
  assert_refused(ccu_stream_sync(stream), CCU_ERROR_KERNEL, "uninitialized", "sum.kernel.c");
}

TEST(sums) {
  const size_t n = 150001;
  assert_ok(ccu_sum_f32(stream, NEW(f32, 1, 0), NEW(f32, n, 0), n));
  assert_ok(ccu_sum_u32(stream, NEW(u32, 1, 0), NEW(u32, n, 1), n));
  assert_ok(ccu_prefix_sum_f32(stream, NEW(f32, n, 0), NEW(f32, n, 0), n, CCU_PREFIX_INCLUSIVE));
  const ccu_slice_u32 both = NEW(u32, n, 3);
  assert_ok(ccu_prefix_sum_u32(stream, both, both, n, CCU_PREFIX_EXCLUSIVE));
  assert_ok(ccu_stream_sync(stream));
}

#define EACH_ROW_CALL(type, rows, cols, skew)                                                  \
  do {                                                                                         \
    const ccu_slice_##type x = NEW(type, rows * cols, skew), y = NEW(type, rows * cols, skew), \
                           weight = NEW(type, cols, 0);                                        \
    assert_ok(ccu_softmax_##type(stream, x, x, rows, cols));                                   \
    assert_ok(ccu_layer_norm_##type(stream, y, x, weight, weight, rows, cols, 1));             \
    assert_ok(ccu_rms_norm_##type(stream, y, x, weight, rows, cols, 1));                       \
  } while (0)

/* Teams within a warp, of several warps, and of a cluster that takes several rows. */
TEST(rows) {
  static const size_t shapes[][3] = {{37, 51, 1}, {3, 4096, 0}, {40, 1031, 1}, {3, 40001, 0}};
  for (size_t i = 0; i < COUNT(shapes); i++) {
    EACH_ROW_CALL(f32, shapes[i][0], shapes[i][1], shapes[i][2]);
    EACH_ROW_CALL(bf16, shapes[i][0], shapes[i][1], shapes[i][2]);
    assert_ok(ccu_stream_sync(stream));
  }
}

/* Each width, clusters, rings that go round, copies for alignment, and blocks that help. */
TEST(products) {
  static const ccu_gemm_desc descs[] = {{.m = 70, .n = 75, .k = 300, .portable = true},
                                        {.m = 200, .n = 264, .k = 584, .tile_n = 64},
                                        {.m = 30, .n = 128, .k = 4096, .tile_n = 128},
                                        {.m = 100, .n = 195, .k = 70, .tile_n = 192},
                                        {.m = 900, .n = 256, .k = 72, .tile_n = 256}};
  for (const ccu_gemm_desc *d = descs; d < descs + COUNT(descs); d++) {
    assert_ok(ccu_gemm_bf16(stream, NEW(bf16, d->m * d->n, 0), NEW(bf16, d->m * d->k, 0),
                            NEW(bf16, d->k * d->n, 0), NEW(bf16, d->n, 0), d));
    assert_ok(ccu_stream_sync(stream));
  }
}

TEST(attention) {
  for (unsigned i = 0; i < 4; i++) {
    const ccu_attention_desc desc = {.batch = 1,
                                     .heads = i & 2 ? 1 : 4,
                                     .tokens = 200,
                                     .head_size = i & 1 ? 128 : 64,
                                     .causal = i != 2,
                                     .portable = i & 2};
    const size_t n = desc.heads * desc.tokens * desc.head_size;
    assert_ok(ccu_attention_bf16(stream, NEW(bf16, n, 0), NEW(bf16, n, 0), NEW(bf16, n, 0),
                                 NEW(bf16, n, 0), &desc));
    assert_ok(ccu_stream_sync(stream));
  }
}

int main(void) {
  setenv("CCUDA_CPU_THREADS", "4", 1); /* its multiprocessors, on which the plans depend */
  const struct CMUnitTest tests[] = {device_test(the_kernels_are_the_checked_ones),
                                     device_test(sums), device_test(rows), device_test(products),
                                     device_test(attention)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
