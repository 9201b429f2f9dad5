#include "support/testing.h"

#include "tma.kernel.h"

#include <ccuda/tensor_map.h>
#include <string.h>

enum { TENSOR_BYTES = 1 << 17, CASES = 120, CLUSTER = 3 };

typedef struct tensor {
  size_t element;
  ccu_tensor_map_desc desc;
  box box;
} tensor;

static uint8_t memory[TENSOR_BYTES], tiles[CLUSTER * TILE_BYTES];

static ccu_slice_u8 upload_random(uint8_t *bytes, size_t count) {
  ccu_slice_u8 slice;
  if (device_info.sm < 90) skip_because("TMA needs sm_90");
  for (size_t i = 0; i < count; i++) bytes[i] = (uint8_t)random_bits();
  assert_ok(ccu_alloc_uninit(stream, &slice, count));
  assert_ok(ccu_upload(stream, slice, bytes, count));
  return slice;
}

/* With padded strides, and a box that often hangs over the edges. */
static tensor random_tensor(unsigned number, bool for_loads) {
  static const ccu_swizzle swizzles[] = {CCU_SWIZZLE_NONE, CCU_SWIZZLE_32, CCU_SWIZZLE_64,
                                         CCU_SWIZZLE_128};
  tensor t = {.element = (size_t)1 << random_below(4),
              .desc.swizzle = swizzles[number % 4],
              .box.rank = 1 + (int)number % 5};
  const size_t piece = 16 / t.element,
               row = t.desc.swizzle ? t.desc.swizzle : 16 * (1 + random_below(8));
  t.box.bytes = (unsigned)row;
  t.desc.box[0] = row / t.element;
  t.desc.size[0] = for_loads ? 1 + random_below(10 * piece) : (1 + random_below(10)) * piece;
  t.desc.read_only = for_loads;
  t.desc.stride[0] = 1;
  t.box.corner[0] = ((int)random_below(3) - for_loads) * (int)piece;
  for (int d = 1; d < t.box.rank; d++) {
    const size_t most = t.box.rank == 2 ? 32 : t.box.rank == 3 ? 8 : t.box.rank == 4 ? 4 : 2;
    t.desc.size[d] = 2 + random_below(most);
    t.desc.stride[d] = (t.desc.stride[d - 1] * t.desc.size[d - 1] / piece + 1) * piece;
    t.desc.box[d] = 1 + random_below(most);
    t.box.corner[d] = (int)random_below(3) - for_loads;
    t.box.bytes *= (unsigned)t.desc.box[d];
  }
  return t;
}

/* Where a byte of the box lies in the tensor, or NULL. */
static uint8_t *in_tensor(const tensor *t, size_t byte) {
  size_t rest = byte / t->element, offset = 0;
  for (int d = 0; d < t->box.rank; rest /= t->desc.box[d++]) {
    const size_t index = rest % t->desc.box[d] + (size_t)t->box.corner[d];
    if (index >= t->desc.size[d]) return NULL;
    offset += index * t->desc.stride[d];
  }
  return memory + offset * t->element + byte % t->element;
}

/* Each 16 bytes move by the number of their 128-byte line. */
static size_t in_tile(const tensor *t, size_t byte) {
  return t->desc.swizzle ? byte ^ byte / 128 % (t->desc.swizzle / 16) * 16 : byte;
}

static ccu_tensor_map map_of(const tensor *t, ccu_slice_u8 slice) {
  ccu_tensor_map map;
  slice.len /= t->element;
  assert_ok(ccu_view_tensor_map(&map, slice.view, t->element, &t->desc));
  return map;
}

TEST(loads_are_swizzled_filled_with_zeros_and_multicast) {
  const ccu_slice_u8 source = upload_random(memory, sizeof memory),
                     out = upload_random(tiles, sizeof tiles);
  for (unsigned number = 0; number < CASES; number++) {
    const tensor t = random_tensor(number, true);
    const size_t blocks = number % 3 ? 1 : CLUSTER;
    assert_ok(load_box_launch(stream,
                              (ccu_launch){.grid = {blocks}, .block = {64}, .cluster = {blocks}},
                              map_of(&t, source), t.box, out));
    download_array(tiles, out);
    for (size_t block = 0; block < blocks; block++)
      for (size_t byte = 0; byte < t.box.bytes; byte++) {
        const uint8_t *expected = in_tensor(&t, byte);
        if (tiles[block * TILE_BYTES + in_tile(&t, byte)] != (expected ? *expected : 0))
          fail_msg("case %u, block %zu: byte %zu is wrong", number, block, byte);
      }
  }
}

TEST(stores_write_the_box_and_nothing_outside_the_tensor) {
  static uint8_t back[TENSOR_BYTES];
  const ccu_slice_u8 target = upload_random(memory, sizeof memory),
                     in = upload_random(tiles, sizeof tiles);
  for (unsigned number = 0; number < CASES; number++) {
    const tensor t = random_tensor(number, false);
    assert_ok(store_box_launch(stream, (ccu_launch){.grid = {1}, .block = {64}}, map_of(&t, target),
                               t.box, in));
    for (size_t byte = 0; byte < t.box.bytes; byte++)
      if (in_tensor(&t, byte)) *in_tensor(&t, byte) = tiles[in_tile(&t, byte)];
    download_array(back, target);
    for (size_t i = 0; i < sizeof back; i++)
      if (back[i] != memory[i])
        fail_msg("case %u, with rows of %zu bytes: byte %zu is wrong", number,
                 t.desc.size[0] * t.element, i);
  }
}

TEST(plain_bytes_go_between_global_memory_and_blocks) {
  const ccu_slice_u8 in = upload_random(memory, TILE_BYTES),
                     out = upload_random(tiles, sizeof tiles);
  assert_ok(pass_bytes_launch(stream, (ccu_launch){.grid = {2}, .block = {32}}, in, out));
  download_array(tiles, out);
  assert_memory_equal(tiles, memory, TILE_BYTES / 4 * 3);
  assert_memory_equal(tiles + TILE_BYTES, memory, TILE_BYTES / 4 * 3);
}

#define assert_bad_map(slice, status, words, ...)                                                 \
  assert_refused(ccu_tensor_map_create(&map, slice, &(ccu_tensor_map_desc){__VA_ARGS__}), status, \
                 "ccu_tensor_map_create", words)

TEST(a_bad_map_is_refused) {
  ccu_slice_f32 x;
  ccu_slice_float3 odd;
  ccu_tensor_map map;
  assert_ok(ccu_cast(&x, upload_random(memory, 4096)));
  assert_ok(ccu_alloc(stream, &odd, 64));
  const ccu_status bad = CCU_ERROR_ARGUMENT;
  assert_bad_map(x, bad, "size[0] is 0", .box = {4});
  assert_bad_map(x, bad, "size[1] is 0, but dimension 2", .size = {4, 0, 4}, .box = {4});
  assert_bad_map(x, bad, "size[0] is 2147483649", .size = {0x80000001}, .box = {4});
  assert_bad_map(x, bad, "box[1] is 257; the limit is 256", .size = {4, 4}, .box = {4, 257});
  assert_bad_map(x, bad, "box[0] is 3 elements", .size = {4}, .box = {3});
  assert_bad_map(x, bad, "the swizzle's 128 bytes", .size = {64}, .box = {16},
                 .swizzle = CCU_SWIZZLE_128);
  assert_bad_map(x, bad, "swizzle is 1", .size = {64}, .box = {16}, .swizzle = (ccu_swizzle)1);
  assert_bad_map(x, bad, "box has 262144 bytes", .size = {4, 4}, .box = {256, 256});
  assert_bad_map(x, bad, "unless the map is read_only", .size = {6}, .box = {4});
  assert_bad_map(x, bad, "stride[0] is 2", .size = {4}, .stride = {2}, .box = {4});
  assert_bad_map(x, bad, "stride[1] is 6 elements", .size = {6, 2}, .box = {4});
  assert_bad_map(x, bad, "below 2^40", .size = {4, 1}, .stride = {0, (size_t)1 << 62}, .box = {4});
  assert_bad_map(x, CCU_ERROR_RANGE, "spans 1028 elements, but the slice has 1024",
                 .size = {4, 257}, .box = {4});
  assert_bad_map((ccu_slice_f32){0}, CCU_ERROR_RANGE, "the slice has 0", .size = {4}, .box = {4});
  assert_bad_map(ccu_subslice(x, 1, 64), bad, "aligned to 16", .size = {4}, .box = {4});
  assert_bad_map(odd, bad, "elements of 12 bytes", .size = {4}, .box = {4});
  assert_refused(ccu_tensor_map_create(&map, x, NULL), bad, "desc is NULL");
}

TEST(a_map_remembers_its_slice) {
  ccu_slice_u8 x = upload_random(memory, 64);
  const ccu_slice_u8 out = upload_random(tiles, sizeof tiles);
  ccu_tensor_map map;
  assert_ok(ccu_tensor_map_create(&map, x, &(ccu_tensor_map_desc){.size = {64}, .box = {64}}));
  assert_ok(ccu_free(&x));
  assert_refused(load_box_launch(stream, (ccu_launch){.grid = {1}, .block = {32}}, map,
                                 (box){.rank = 1, .bytes = 64}, out),
                 CCU_ERROR_HANDLE, "map");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(loads_are_swizzled_filled_with_zeros_and_multicast),
      device_test(stores_write_the_box_and_nothing_outside_the_tensor),
      device_test(plain_bytes_go_between_global_memory_and_blocks),
      device_test(a_bad_map_is_refused),
      device_test(a_map_remembers_its_slice),
  };
  return run_device_tests(tests);
}
