/* Each tuned kernel runs clean under the checker. Their results are tested elsewhere. */
#include "ops/force.h"
#include "support/testing.h"

#include <ccuda/fp8.h>
#include <ccuda/ops.h>

enum { ROOM = 1 << 20 };

/* Zeroed, and `skew` elements past an aligned address. Closing the device frees it. */
#define NEW(type, count, skew)                  \
  __extension__({                               \
    ccu_slice_##type whole;                     \
    assert_ok(ccu_alloc(stream, &whole, ROOM)); \
    ccu_subslice(whole, skew, count);           \
  })

#define VECTOR(type, count, skew) ccu_vector_of(NEW(type, count, skew))

static void force(ccu_ops_route route) { ccu_ops_force((ccu_ops_choice){route}); }

TEST(the_kernels_are_the_checked_ones) {
  force(CCU_ROUTE_TUNED);
  ccu_slice_f32 unwritten;
  assert_ok(ccu_alloc_uninit(stream, &unwritten, 100));
  assert_ok(ccu_sum(stream, VECTOR(f32, 1, 0), ccu_vector_of(unwritten)));
  assert_refused(ccu_stream_sync(stream), CCU_ERROR_KERNEL, "uninitialized", "sum.kernel.c");
}

TEST(sums) {
  force(CCU_ROUTE_TUNED);
  const size_t n = 150001;
  assert_ok(ccu_sum(stream, VECTOR(f32, 1, 0), VECTOR(f32, n, 0)));
  assert_ok(ccu_sum(stream, VECTOR(u32, 1, 0), VECTOR(u32, n, 1)));
  assert_ok(ccu_prefix_sum(stream, VECTOR(f32, n, 0), VECTOR(f32, n, 0), NULL));
  const ccu_vector both = VECTOR(u32, n, 3), strided = ccu_strided(NEW(u32, n, 0), 999, 2);
  assert_ok(ccu_prefix_sum(stream, both, both, &(ccu_prefix_sum_desc){CCU_PREFIX_EXCLUSIVE}));
  assert_ok(ccu_prefix_sum(stream, strided, strided, NULL));
  assert_ok(ccu_stream_sync(stream));
}

/* With an epsilon of 0, rows of zeros take the path in double. */
static void run_each_row_call(ccu_vector one, ccu_vector other, ccu_vector weight, size_t rows) {
  const ccu_matrix x = ccu_view_matrix(one.data, one.dtype, rows, weight.len, 0, CCU_ROW_MAJOR),
                   y = ccu_view_matrix(other.data, one.dtype, rows, weight.len, 0, CCU_ROW_MAJOR);
  assert_ok(ccu_layer_norm(stream, x, x, weight, weight, 0));
  assert_ok(ccu_layer_norm(stream, y, x, weight, weight, 1));
  assert_ok(ccu_rms_norm(stream, y, x, weight, 1));
  assert_ok(ccu_softmax(stream, x, x));
  assert_ok(ccu_stream_sync(stream));
}

/* Rows of zeros again, with a residual: in a tile, in a block, and shared by all blocks. */
TEST(rows_with_a_residual) {
  force(CCU_ROUTE_TUNED);
  static const size_t shapes[][2] = {{37, 51}, {3, 1031}, {2, 33001}, {1, 200001}};
  for (size_t i = 0; i < COUNT(shapes); i++) {
    const size_t rows = shapes[i][0], cols = shapes[i][1], n = rows * cols;
    const ccu_matrix x = ccu_row_major(NEW(f32, n, 1), rows, cols),
                     residual = ccu_row_major(NEW(f32, n, 1), rows, cols);
    assert_ok(ccu_add_rms_norm(stream, x, residual, x, VECTOR(f32, cols, 0), 1));
    if (rows > 1)
      assert_ok(ccu_add_layer_norm(stream, x, residual, x, CCU_NO_VECTOR, CCU_NO_VECTOR, 0));
    assert_ok(ccu_stream_sync(stream));
  }
}

/* Teams within a warp, of several warps, and of a cluster that takes several rows. */
TEST(rows) {
  force(CCU_ROUTE_TUNED);
  static const size_t shapes[][3] = {{37, 51, 1}, {3, 4096, 0}, {40, 1031, 1}, {3, 40001, 0}};
  for (size_t i = 0; i < COUNT(shapes); i++) {
    const size_t rows = shapes[i][0], cols = shapes[i][1], skew = shapes[i][2], n = rows * cols;
    run_each_row_call(VECTOR(f32, n, skew), VECTOR(f32, n, skew), VECTOR(f32, cols, 0), rows);
    run_each_row_call(VECTOR(bf16, n, skew), VECTOR(bf16, n, skew), VECTOR(bf16, cols, 0), rows);
  }
}

TEST(conversions) {
  force(CCU_ROUTE_TUNED);
  const ccu_matrix y = ccu_row_major(NEW(f64, 3 * 1030, 1), 3, 1030);
  assert_ok(ccu_convert(stream, y, ccu_row_major(NEW(e4m3, 3 * 1030, 1), 3, 1030)));
  assert_ok(ccu_embedding(stream, y, ccu_row_major(NEW(bf16, 1030, 0), 1, 1030), VECTOR(i32, 3, 0),
                          NULL));
  assert_ok(ccu_stream_sync(stream));
}

/* Teams within a warp, of a block, and of a cluster or of several launches. */
TEST(argmax_and_sampling) {
  static const size_t widths[] = {9, 1001, 20001};
  for (size_t i = 0; i < 4; i++) {
    force(i < 3 ? CCU_ROUTE_TUNED : CCU_ROUTE_PORTABLE);
    const size_t rows = i < 2 ? 3 : 1, cols = widths[i < 3 ? i : 2];
    const ccu_matrix logits = ccu_row_major(NEW(f32, rows * cols, 1), rows, cols);
    assert_ok(ccu_argmax(stream, VECTOR(i64, rows, 0), logits));
    assert_ok(ccu_sample(stream, VECTOR(i32, rows, 0), NEW(u64, rows, 0), logits, 1,
                         &(ccu_sample_desc){5, 0.5f}));
    assert_ok(ccu_stream_sync(stream));
  }
}

/* Each width, clusters, rings that go round, copies of both kinds, and blocks that help. */
TEST(products) {
  static const struct {
    size_t m, n, k;
    ccu_ops_choice kernel;
    ccu_order order;
    bool adds_to_c;
  } cases[] = {{70, 75, 300, {CCU_ROUTE_PORTABLE}, CCU_COLUMN_MAJOR},
               {200, 264, 584, {CCU_ROUTE_TUNED, 64}},
               {30, 128, 4096, {CCU_ROUTE_TUNED, 128}},
               {100, 200, 70, {CCU_ROUTE_TUNED, 192}},
               {900, 256, 72, {CCU_ROUTE_TUNED, 256}, .adds_to_c = true},
               {20, 264, 72, {CCU_ROUTE_TUNED, 160}, .adds_to_c = true},
               {70, 75, 1000, {CCU_ROUTE_TUNED, 128, 128, 3}, .adds_to_c = true},
               {20, 64, 512, {CCU_ROUTE_TUNED, 64, 64, 1}}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    const size_t m = cases[i].m, n = cases[i].n, k = cases[i].k;
    const ccu_slice_bf16 c = NEW(bf16, m * n, 0), a = NEW(bf16, m * k, 0), b = NEW(bf16, k * n, 0),
                         bias = NEW(bf16, n, 0);
    ccu_ops_force(cases[i].kernel);
    const ccu_matrix result = ccu_matrix_of(c, m, n, 0, cases[i].order);
    assert_ok(ccu_gemm(stream, result, ccu_matrix_of(a, m, k, 0, cases[i].order),
                       ccu_row_major(b, k, n), ccu_vector_of(bias),
                       &(ccu_gemm_desc){.residual = cases[i].adds_to_c ? result : CCU_NO_MATRIX}));
    assert_ok(ccu_stream_sync(stream));
  }
}

/* By each of the two kernels, with scales for blocks. */
TEST(products_of_fp8) {
  const size_t m = 20, n = 256, k = 640, blocks = k / 128;
  for (unsigned tile_m = 0; tile_m <= 64; tile_m += 64) {
    const ccu_view bytes = NEW(u8, n * k, 0).view;
    const ccu_gemm_desc desc = {.a_scales = ccu_row_major(NEW(f32, m * blocks, 0), m, blocks),
                                .b_scales = ccu_row_major(NEW(f32, blocks * 2, 0), blocks, 2)};
    ccu_ops_force((ccu_ops_choice){CCU_ROUTE_TUNED, tile_m ? 128 : 256, tile_m});
    assert_ok(ccu_gemm(stream, ccu_row_major(NEW(bf16, m * n, 0), m, n),
                       ccu_view_matrix(bytes, CCU_DTYPE_E4M3, m, k, 0, CCU_ROW_MAJOR),
                       ccu_view_matrix(bytes, CCU_DTYPE_E4M3, k, n, 0, CCU_COLUMN_MAJOR),
                       CCU_NO_VECTOR, &desc));
    assert_ok(ccu_stream_sync(stream));
  }
}

/* Each format with a norm and ragged edges, then many rounds, and several parts. */
TEST(few_rows) {
  force(CCU_ROUTE_TUNED);
  static const size_t cases[][4] = {
      {16, 2, 75, 2208}, {8, 9, 43, 416}, {4, 1, 150, 672}, {16, 16, 4500, 32}, {4, 16, 5, 8192}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    const size_t bits = cases[i][0], m = cases[i][1], n = cases[i][2], k = cases[i][3];
    const ccu_matrix c = ccu_row_major(NEW(bf16, m * n, 0), m, n),
                     a = ccu_row_major(NEW(bf16, m * k, 0), m, k),
                     b = ccu_column_major(NEW(bf16, k * n, 0), k, n);
    const ccu_gemm_desc desc = {.residual = c, .norm_weight = VECTOR(bf16, k, 0)};
    ccu_quantized q = {.dtype = b.dtype, .rows = k, .cols = n, .bits = (unsigned)bits, .group = 32};
    if (bits == 16) {
      assert_ok(ccu_gemm(stream, c, a, b, CCU_NO_VECTOR, &desc));
    } else {
      assert_ok(ccu_alloc_uninit(stream, &q.data, ccu_quantized_bytes(q)));
      assert_ok(ccu_quantize(stream, q, b));
      assert_ok(ccu_dequantize(stream, b, q));
      assert_ok(ccu_gemm_quantized(stream, c, a, q, CCU_NO_VECTOR, &desc));
    }
    assert_ok(ccu_stream_sync(stream));
  }
}

/* Hopper's small tiles, its large ones, and the sm_80 kernel, with each head size. The last three
 * have a negative scale, which takes the path in double. */
TEST(attention) {
  for (unsigned i = 0; i < 9; i++) {
    const bool is_portable = i % 3 == 2;
    const size_t heads = is_portable ? 1 : 5, tokens = i < 6 ? 200 : 18, size = i & 1 ? 128 : 64;
    ccu_tensor x[4];
    for (size_t j = 0; j < COUNT(x); j++)
      x[j] = ccu_tensor_of(NEW(bf16, ROOM, 0), 1, heads, tokens, size);
    ccu_ops_force(
        (ccu_ops_choice){is_portable ? CCU_ROUTE_PORTABLE : CCU_ROUTE_TUNED, i % 3 ? 128 : 64});
    assert_ok(ccu_attention(stream, x[0], x[1], x[2], x[3],
                            &(ccu_attention_desc){i < 6 ? 1 : -1, i != 2}));
    assert_ok(ccu_stream_sync(stream));
  }
}

/* The last two are paged, which takes the sm_80 kernel. */
TEST(attention_over_packed_sequences) {
  static const int table[] = {0, 140, 140, 175, /* lengths */ 150, 0, 20, /* pages */ 2, 9, 0};
  ccu_slice_i32 numbers;
  assert_ok(ccu_alloc(stream, &numbers, COUNT(table)));
  assert_ok(ccu_upload(stream, numbers, table, COUNT(table)));
  force(CCU_ROUTE_TUNED);
  for (unsigned i = 0; i < 4; i++) {
    const size_t size = (size_t[]){56, 128, 64, 136}[i];
    ccu_attention_desc desc = {.causal = true, .window = 50};
    desc.starts = ccu_vector_of(ccu_subslice(numbers, 0, 4));
    if (i) desc.lengths = ccu_vector_of(ccu_subslice(numbers, 4, 3));
    if (i > 1) desc.pages = ccu_matrix_of(ccu_subslice(numbers, 7, 3), 3, 1, 0, CCU_ROW_MAJOR);
    ccu_tensor x[4];
    for (size_t j = 0; j < COUNT(x); j++)
      x[j] = ccu_tensor_of(NEW(bf16, ROOM, 0), i && j > 1 ? 3 : 1, 1, 180, size);
    assert_ok(ccu_attention(stream, x[0], x[1], x[2], x[3], &desc));
    assert_ok(ccu_stream_sync(stream));
  }
}

/* Clusters and a second kernel, teams of warps, pages, and the path in double. */
TEST(decoding) {
  const int32_t length = 290, numbers[] = {1, 0, -1, 2, 3};
  ccu_slice_i32 lengths = NEW(i32, 1, 0), pages = NEW(i32, COUNT(numbers), 0);
  assert_ok(ccu_upload(stream, lengths, &length, 1));
  assert_ok(ccu_upload(stream, pages, numbers, COUNT(numbers)));
  for (unsigned i = 0; i < 5; i++) {
    const size_t heads = i < 2 ? 1 : 6, tokens = i < 4 ? 3 : 12, size = i & 1 ? 24 : 72;
#define TENSOR(...) ccu_tensor_of(NEW(bf16, ROOM, 0), __VA_ARGS__, size)
    force(i & 1 ? CCU_ROUTE_PORTABLE : CCU_ROUTE_TUNED);
    assert_ok(ccu_attention(
        stream, TENSOR(1, heads, tokens), TENSOR(1, heads, tokens), TENSOR(4, 1, 64),
        TENSOR(4, 1, 64),
        &(ccu_attention_desc){i < 2 ? -1 : 1, .causal = true, .lengths = ccu_vector_of(lengths),
                              .pages = ccu_row_major(pages, 1, pages.len),
                              .new_k = TENSOR(1, 1, tokens), .new_v = TENSOR(1, 1, tokens),
                              .rotary = VECTOR(f32, size / 2, 0)}));
    assert_ok(ccu_stream_sync(stream));
  }
}

int main(void) {
  setenv("CCUDA_CPU_THREADS", "4", 1); /* its multiprocessors, on which the plans depend */
  const struct CMUnitTest tests[] = {device_test(the_kernels_are_the_checked_ones),
                                     device_test(sums),
                                     device_test(rows),
                                     device_test(rows_with_a_residual),
                                     device_test(conversions),
                                     device_test(argmax_and_sampling),
                                     device_test(products),
                                     device_test(products_of_fp8),
                                     device_test(few_rows),
                                     device_test(attention),
                                     device_test(attention_over_packed_sequences),
                                     device_test(decoding)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
