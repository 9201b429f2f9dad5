/* ldmatrix, stmatrix and cp.async. */
#include "one_warp.h"

#include "warp_copy.kernel.h"

#include <string.h>

typedef union matrices {
  uint16_t rows[32][8];
  uint16_t halves[32][4][2]; /* by lane and register */
  uint32_t words[128];
  uint4 vectors[32];
} matrices;

static matrices random_matrices(void) {
  matrices all;
  for (size_t i = 0; i < COUNT(all.words); i++) all.words[i] = (uint32_t)random_bits();
  return all;
}

/* Copies what the instruction moves, in either direction, by the PTX ISA's layout. */
static void move(matrices *memory, matrices *regs, int count, bool transposed, bool is_store) {
  for (int m = 0; m < count; m++)
    for (int lane = 0; lane < 32; lane++)
      for (int half = 0; half < 2; half++) {
        const int line = lane / 4, along = lane % 4 * 2 + half;
        const int row = transposed ? along : line, column = transposed ? line : along;
        uint16_t *element = &memory->rows[(8 * m + row) * 5 % 32][column];
        if (is_store) *element = regs->halves[lane][m][half];
        else regs->halves[lane][m][half] = *element;
      }
}

static void check_move(int count, bool transposed, bool is_store) {
  matrices memory = {0}, regs = {0}, actual;
  *(is_store ? &regs : &memory) = random_matrices();
  ccu_slice_uint4 rows;
  ccu_slice_u32 words;
  upload_array(&rows, memory.vectors);
  upload_array(&words, regs.words);
  if (is_store) {
    assert_ok(store_matrices_launch(stream, one_warp, count, transposed, rows, words));
    download_array(actual.vectors, rows);
  } else {
    assert_ok(load_matrices_launch(stream, one_warp, count, transposed, rows, words));
    download_array(actual.words, words);
  }
  move(&memory, &regs, count, transposed, is_store);
  assert_memory_equal(&actual, is_store ? &memory : &regs, sizeof actual);
}

TEST(ldmatrix_and_stmatrix_have_the_documented_layout) {
  need_sm_90();
  for (int count = 1; count <= 4; count *= 2)
    for (int form = 0; form < 4; form++) check_move(count, form & 1, form & 2);
}

TEST(cp_async_copies_its_size_and_fills_past_src_bytes_with_zeros) {
  need_sm_90();
  static const size_t sizes[] = {4, 8, 16, 16};
  const matrices source = random_matrices();
  uint4 actual[32 * 8];
  ccu_slice_uint4 in, out;
  upload_array(&in, source.vectors);
  assert_ok(ccu_alloc(stream, &out, COUNT(actual)));
  assert_ok(copy_async_launch(stream, one_warp, in, out));
  download_array(actual, out);
  for (size_t t = 0; t < 32; t++)
    for (size_t form = 0; form < 8; form++) {
      const size_t size = sizes[form % 4];
      unsigned char expected[16];
      memset(expected, 0xff, sizeof expected);
      memset(expected, 0, size);
      memcpy(expected, &source.vectors[t], form < 4 ? size : t % (size + 1));
      assert_memory_equal(&actual[8 * t + form], expected, sizeof expected);
    }
}

static matrices random_bf16(float values[256]) {
  matrices all;
  for (int i = 0; i < 256; i++) {
    values[i] = (float)random_below(17) - 8;
    uint32_t bits;
    memcpy(&bits, &values[i], sizeof bits);
    all.rows[i / 8][i % 8] = (uint16_t)(bits >> 16);
  }
  return all;
}

TEST(ldmatrix_feeds_mma) {
  need_sm_90();
  float a[256], b[256], c[16 * 8];
  const matrices a_bits = random_bf16(a), b_bits = random_bf16(b);
  ccu_slice_uint4 left, right;
  ccu_slice_f32 product;
  upload_array(&left, a_bits.vectors);
  upload_array(&right, b_bits.vectors);
  assert_ok(ccu_alloc(stream, &product, COUNT(c)));
  assert_ok(multiply_tile_launch(stream, one_warp, left, right, product));
  download_array(c, product);
  for (int i = 0; i < 16 * 8; i++) {
    float expected = 0;
    for (int k = 0; k < 16; k++) expected += a[i / 8 * 16 + k] * b[k * 8 + i % 8];
    assert_near(c[i], expected, 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(ldmatrix_and_stmatrix_have_the_documented_layout),
      device_test(cp_async_copies_its_size_and_fills_past_src_bytes_with_zeros),
      device_test(ldmatrix_feeds_mma),
  };
  return run_device_tests(tests);
}
