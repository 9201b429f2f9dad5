/* Fills, rows, and copies between devices. */
#include "support/testing.h"

#include <string.h>

typedef struct odd {
  unsigned char bytes[7];
} odd;
typedef struct huge {
  char bytes[257];
} huge;
CCU_DEFINE_SLICE(odd, odd);
CCU_DEFINE_SLICE(huge, huge);

/* Fills all but the first and the last element, and checks every byte. */
#define CHECK_FILL(name, count, ...)                                   \
  do {                                                                 \
    ccu_slice_##name slice;                                            \
    static __typeof__(*slice.device_ptr) back[(count) + 2];            \
    const __typeof__(*back) value = __VA_ARGS__;                       \
    assert_ok(ccu_alloc(stream, &slice, COUNT(back)));                 \
    assert_ok(ccu_fill(stream, ccu_subslice(slice, 1, count), value)); \
    download_array(back, slice);                                       \
    check_filled(back, count, &value, sizeof value);                   \
  } while (0)

static void check_filled(const void *elements, size_t count, const void *value, size_t size) {
  static const char zeroes[64];
  for (size_t i = 0; i < count + 2; i++)
    assert_memory_equal((const char *)elements + i * size, i && i <= count ? value : zeroes, size);
}

TEST(a_fill_writes_its_value_whatever_the_type) {
  CHECK_FILL(u8, 1001, 0xa5);
  CHECK_FILL(i16, 1001, -2);
  CHECK_FILL(f32, 1001, 3.25f);
  CHECK_FILL(u32, 1, 0x01020102);
  CHECK_FILL(f64, 70001, 0.1);
  CHECK_FILL(i64, 33, -1);
  CHECK_FILL(float3, 1000, {1, 2, 1});
  CHECK_FILL(uchar4, 5, {1, 2, 3, 4});
  CHECK_FILL(odd, 4099, {{1, 2, 3, 4, 5, 6, 7}});
}

TEST(a_fill_converts_its_value_and_has_a_limit) {
  ccu_slice_f64 x;
  ccu_slice_huge large;
  double back[2];
  assert_ok(ccu_alloc(stream, &x, 2));
  assert_ok(ccu_fill(stream, x, 3));
  download_array(back, x);
  assert_true(back[0] == 3 && back[1] == 3);
  assert_ok(ccu_fill(stream, (ccu_slice_f64){0}, 3));
  assert_ok(ccu_alloc(stream, &large, 1));
  assert_refused(ccu_fill(stream, large, (huge){{0}}), CCU_ERROR_ARGUMENT, "257 bytes", "256");
}

TEST(allocating_and_uploading_is_one_call_that_leaves_nothing_on_failure) {
  const int32_t values[] = {4, 5, 6};
  int32_t back[3];
  ccu_slice_i32 x, y;
  assert_ok(ccu_alloc_from(stream, &x, values, 3));
  download_array(back, x);
  assert_memory_equal(back, values, sizeof back);
  assert_refused(ccu_alloc_from(stream, &y, (int32_t *)NULL, 3), CCU_ERROR_ARGUMENT,
                 "ccu_alloc_from: src is NULL");
  assert_true(!y.len && !y.device_ptr);
  assert_ok(ccu_alloc_from(stream, &y, values, 0));
}

TEST(pitched_rows_start_on_128_bytes) {
  ccu_slice_float3 x;
  size_t pitch;
  assert_ok(ccu_alloc_pitched(stream, &x, &pitch, 33, 5));
  assert_true(pitch == 64 && x.len == 5 * pitch);
  assert_refused(ccu_alloc_pitched(stream, &x, &pitch, SIZE_MAX - 1, 1), CCU_ERROR_RANGE,
                 "overflows");
  assert_refused(ccu_alloc_pitched(stream, &x, &pitch, SIZE_MAX / 2, 4), CCU_ERROR_RANGE,
                 "overflows");
}

enum { AREA = 1024 };

static void model_copy(uint16_t *dst, const uint16_t *src, const ccu_rows *rows) {
  for (size_t y = 0; y < rows->height; y++)
    memcpy(dst + y * rows->dst_pitch, src + y * rows->src_pitch, rows->width * sizeof *dst);
}

TEST(random_rectangles_move_in_every_direction) {
  static uint16_t host[AREA], model_a[AREA], model_b[AREA], expected[AREA], back[AREA];
  ccu_slice_u16 a, b;
  assert_ok(ccu_alloc(stream, &a, AREA));
  assert_ok(ccu_alloc(stream, &b, AREA));
  for (int round = 0; round < 50; round++) {
    for (size_t i = 0; i < AREA; i++) host[i] = (uint16_t)random_bits();
    const size_t width = random_below(20), at = random_below(100);
    const ccu_rows rows = {width, random_below(20), width + random_below(20),
                           width + random_below(20)};
    assert_ok(ccu_upload_2d(stream, ccu_subslice(a, at, AREA - at), host, &rows));
    model_copy(model_a + at, host, &rows);
    assert_ok(ccu_copy_2d(stream, b, a, &rows));
    model_copy(model_b, model_a, &rows);
    assert_ok(ccu_download_2d(stream, back, ccu_subslice(b, at, AREA - at), &rows));
    model_copy(expected, model_b + at, &rows);
    assert_memory_equal(back, expected, sizeof back);
  }
}

TEST(rows_that_do_not_fit_or_that_overlap_are_refused) {
  ccu_slice_u8 x;
  assert_ok(ccu_alloc(stream, &x, 100));
  const ccu_slice_u8 right = ccu_subslice(x, 5, 95);
  assert_ok(ccu_copy_2d(stream, right, x, &(ccu_rows){5, 10, 10, 10}));
  assert_refused(ccu_copy_2d(stream, right, x, &(ccu_rows){6, 9, 10, 10}), CCU_ERROR_ARGUMENT,
                 "overlap");
  assert_refused(ccu_copy_2d(stream, ccu_subslice(x, 8, 92), x, &(ccu_rows){3, 9, 10, 10}),
                 CCU_ERROR_ARGUMENT, "overlap");
  assert_refused(ccu_copy_2d(stream, right, x, &(ccu_rows){5, 11, 10, 10}), CCU_ERROR_RANGE,
                 "11 rows of 5", "dst has only 95");
  assert_refused(ccu_copy_2d(stream, right, x, &(ccu_rows){5, 2, 10, 4}), CCU_ERROR_ARGUMENT,
                 "src_pitch is 4", "width of 5");
  assert_refused(ccu_copy_2d(stream, right, x, &(ccu_rows){5, 2, (size_t)1 << 31, 5}),
                 CCU_ERROR_ARGUMENT, "dst_pitch", "2147483647");
  assert_refused(ccu_copy_2d(stream, right, x, &(ccu_rows){5, SIZE_MAX / 2, 10, 10}),
                 CCU_ERROR_RANGE, "overflows");
}

TEST(labels_appear_in_errors) {
  ccu_slice_f32 x, y;
  ccu_stream named;
  assert_ok(ccu_alloc(stream, &x, 4));
  assert_ok(ccu_alloc(stream, &y, 8));
  assert_ok(ccu_label(x, "weights"));
  assert_refused(ccu_copy(stream, x, y, 8), CCU_ERROR_RANGE, "dst (\"weights\") has only 4");
  const ccu_slice_f32 stale = x;
  assert_ok(ccu_free(&x));
  assert_ok(ccu_alloc(stream, &x, 4));
  assert_refused(ccu_zero(stream, stale), CCU_ERROR_HANDLE, "slice (\"weights\") is stale");
  assert_ok(ccu_stream_create(device, &named, &(ccu_stream_desc){.label = "loader"}));
  const ccu_stream gone = named;
  assert_ok(ccu_stream_destroy(&named));
  assert_refused(ccu_stream_sync(gone), CCU_ERROR_HANDLE, "stream (\"loader\") is stale");
}

/* With one GPU, or on the CPU, the second device is another handle of the first. */
static ccu_device open_peer(void) {
  int count;
  ccu_device peer;
  assert_ok(ccu_device_count(device_info.backend, &count));
  assert_ok(ccu_device_open(&peer, &(ccu_device_desc){device_info.backend, count - 1}));
  return peer;
}

TEST(a_peer_copy_takes_its_place_on_both_devices) {
  enum { LENGTH = 1 << 22 };
  ccu_device peer = open_peer();
  const ccu_stream far = ccu_device_stream(peer);
  ccu_stream writer;
  ccu_slice_u32 here, there;
  assert_ok(ccu_stream_create(peer, &writer, NULL));
  assert_ok(ccu_alloc(stream, &here, LENGTH));
  assert_ok(ccu_alloc(far, &there, LENGTH));
  for (uint32_t round = 1; round < 5; round++) {
    uint32_t last;
    assert_ok(ccu_fill(writer, there, round));
    assert_ok(ccu_copy_peer(stream, here, far, there, LENGTH));
    assert_ok(ccu_fill(writer, ccu_subslice(there, LENGTH - 1, 1), 99u));
    assert_ok(ccu_download(stream, &last, ccu_subslice(here, LENGTH - 1, 1), 1));
    assert_int_equal(last, round);
  }
  assert_refused(ccu_copy_peer(stream, here, stream, there, 1), CCU_ERROR_HANDLE,
                 "src belongs to another device");
  assert_ok(ccu_copy_peer(stream, here, far, there, LENGTH));
  assert_ok(ccu_device_close(&peer));
}

TEST(peer_access_lets_a_device_borrow_the_others_memory) {
  ccu_device peer = open_peer();
  ccu_slice_u32 there, borrowed;
  uint32_t back[1];
  bool can;
  assert_ok(ccu_peer_can_access(device, peer, &can));
  if (can) {
    assert_ok(ccu_peer_enable(device, peer));
    assert_ok(ccu_peer_enable(device, peer));
    assert_ok(ccu_alloc_from(ccu_device_stream(peer), &there, (uint32_t[]){7}, 1));
    assert_ok(ccu_borrow(device, &borrowed, there.device_ptr, 1, NULL));
    download_array(back, borrowed);
    assert_int_equal(back[0], 7);
  } else {
    assert_refused(ccu_peer_enable(device, peer), CCU_ERROR_UNSUPPORTED, "cannot access");
  }
  assert_ok(ccu_device_close(&peer));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(a_fill_writes_its_value_whatever_the_type),
      device_test(a_fill_converts_its_value_and_has_a_limit),
      device_test(allocating_and_uploading_is_one_call_that_leaves_nothing_on_failure),
      device_test(pitched_rows_start_on_128_bytes),
      device_test(random_rectangles_move_in_every_direction),
      device_test(rows_that_do_not_fit_or_that_overlap_are_refused),
      device_test(labels_appear_in_errors),
      device_test(a_peer_copy_takes_its_place_on_both_devices),
      device_test(peer_access_lets_a_device_borrow_the_others_memory),
  };
  return run_device_tests(tests);
}
