/* Allocating, filling and copying device memory, whole, in parts and by rows. */
#include "../example.h"

enum { N = 1000, WIDTH = 25, HEIGHT = 40 };

static void fill_parts(ccu_stream stream) {
  CCU_AUTO_SLICE(ccu_slice_f32) x = {0}; /* freed at the end of the scope */
  must(ccu_alloc(stream, &x, 6));
  expect_slice("an allocation starts at zero", stream, x, (float[6]){0}, 0);

  must(ccu_fill(stream, x, 2.5f) || ccu_zero(stream, ccu_subslice(x, 1, 2)) ||
       ccu_fill(stream, ccu_subslice(x, 4, 2), -1.0f));
  expect_slice("fills of views", stream, x, (float[]){2.5f, 0, 0, 2.5f, -1, -1}, 0);
}

/* Nothing here waits for the device: a free takes its turn in the stream, after the copy. */
static void copy_along_a_chain(ccu_stream stream) {
  float values[N];
  ccu_slice_f32 link = upload_noise(stream, values, N);
  for (int i = 0; i < 4; i++) {
    ccu_slice_f32 next;
    must(ccu_alloc_uninit(stream, &next, N) || ccu_copy(stream, next, link, N) || ccu_free(&link));
    link = next;
  }
  expect_slice("a chain of copies", stream, link, values, 0);
  must(ccu_free(&link));
}

static void crop_rows(ccu_stream stream) {
  float image[HEIGHT * WIDTH];
  for (int i = 0; i < HEIGHT * WIDTH; i++) image[i] = (float)i;

  CCU_AUTO_SLICE(ccu_slice_f32) padded = {0}, crop = {0};
  size_t pitch;
  must(ccu_alloc_pitched(stream, &padded, &pitch, WIDTH, HEIGHT) || ccu_alloc(stream, &crop, 4) ||
       ccu_upload_2d(stream, padded, image, &(ccu_rows){WIDTH, HEIGHT, .dst_pitch = pitch}));
  const size_t corner = 2 * pitch + 3;
  must(ccu_copy_2d(stream, crop, ccu_subslice(padded, corner, padded.len - corner),
                   &(ccu_rows){2, 2, .src_pitch = pitch}));
  expect_slice("2 x 2 from row 2, column 3", stream, crop, (float[]){53, 54, 78, 79}, 0);
}

static void pin_own_memory(ccu_device device) {
  const ccu_stream stream = ccu_device_stream(device);
  float *own = zeroed(N, sizeof *own);
  ccu_slice_f32 pinned;
  must(ccu_register(device, &pinned, own, N) || ccu_fill(stream, pinned, 7.0f) ||
       ccu_free(&pinned)); /* waits for the fill, and unpins */
  expect("the device wrote to registered memory", own[0] == 7 && own[N - 1] == 7);
  free(own);
}

int main(void) {
  ccu_device device = open_device();
  const ccu_stream stream = ccu_device_stream(device);
  fill_parts(stream);
  copy_along_a_chain(stream);
  crop_rows(stream);
  pin_own_memory(device);

  ccu_memory_usage usage;
  must(ccu_device_trim(device, 0) || ccu_device_memory(device, &usage));
  printf("%zu of %zu MiB are free; the pool's peak was %zu bytes\n", usage.free_bytes >> 20,
         usage.total_bytes >> 20, usage.peak_used_bytes);
  expect("all went back to the pool", usage.used_bytes == 0);
  return finish(&device);
}
