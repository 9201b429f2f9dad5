/* A convolutional network that tells a horizontal line from a vertical one, with filters that are
 * set by hand: convolution, ReLU, pooling and softmax. */
#include <ccuda/dnn.h>

#include "../example.h"

enum { IMAGES = 2, SIZE = 8, CLASSES = 2, INNER = SIZE - 2, FEATURES = IMAGES * CLASSES };

static const float filters[CLASSES * 9] = {
    -1, -1, -1, 2,  2, 2,  -1, -1, -1, /* answers to a horizontal line */
    -1, 2,  -1, -1, 2, -1, -1, 2,  -1, /* and to a vertical one */
};

static ccu_slice_f32 allocate(ccu_stream stream, ccu_dnn_shape shape) {
  ccu_slice_f32 slice;
  must(ccu_alloc(stream, &slice, ccu_dnn_count(shape)));
  return slice;
}

static float host_feature(const float *image, const float *filter, int row, int column) {
  float sum = 0;
  for (int i = 0; i < 9; i++) sum += filter[i] * image[(row + i / 3) * SIZE + column + i % 3];
  return sum;
}

static void host_network(const float *images, float *features, float *chances) {
  float most[FEATURES] = {0}; /* starting at 0 is the ReLU */
  for (int map = 0; map < FEATURES; map++)
    for (int i = 0; i < INNER * INNER; i++) {
      *features = host_feature(images + map / CLASSES * SIZE * SIZE, filters + map % CLASSES * 9,
                               i / INNER, i % INNER);
      most[map] = fmaxf(most[map], *features++);
    }
  for (int map = 0; map < FEATURES; map++) chances[map] = 1 / (1 + expf(most[map ^ 1] - most[map]));
}

int main(void) {
  ccu_device device = open_device();
  const ccu_stream stream = ccu_device_stream(device);
  float images[IMAGES * SIZE * SIZE];
  for (int i = 0; i < SIZE * SIZE; i++) {
    images[i] = (float)(i / SIZE == 3) + 0.2f * noise();
    images[SIZE * SIZE + i] = (float)(i % SIZE == 5) + 0.2f * noise();
  }

  const ccu_dnn_shape x_shape = ccu_dnn_shape_of(CCU_NCHW, IMAGES, 1, SIZE, SIZE),
                      w_shape = ccu_dnn_shape_of(CCU_NCHW, CLASSES, 1, 3, 3);
  const ccu_dnn_pool_desc whole_map = {CCU_DNN_POOL_MAX, .window = {INNER, INNER}};
  ccu_dnn_shape map_shape, score_shape;
  ccu_slice_f32 x, w;
  must(ccu_dnn_conv_shape(&map_shape, x_shape, w_shape, NULL) ||
       ccu_dnn_pool_shape(&score_shape, map_shape, &whole_map) ||
       ccu_alloc_from(stream, &x, images, IMAGES * SIZE * SIZE) ||
       ccu_alloc_from(stream, &w, filters, CLASSES * 9));
  const ccu_slice_f32 features = allocate(stream, map_shape), active = allocate(stream, map_shape),
                      scores = allocate(stream, score_shape),
                      chances = allocate(stream, score_shape);
  const ccu_dnn_tensor maps = ccu_dnn_tensor_of(features, map_shape),
                       rectified = ccu_dnn_tensor_of(active, map_shape),
                       pooled = ccu_dnn_tensor_of(scores, score_shape);

  /* The convolution could also apply the ReLU itself, and a bias. */
  must(ccu_dnn_conv(stream, maps, ccu_dnn_tensor_of(x, x_shape), ccu_dnn_tensor_of(w, w_shape),
                    CCU_NO_VECTOR, CCU_DNN_IDENTITY, NULL) ||
       ccu_dnn_activate(stream, rectified, maps, CCU_DNN_RELU) ||
       ccu_dnn_pool(stream, pooled, rectified, &whole_map) ||
       ccu_dnn_softmax(stream, ccu_dnn_tensor_of(chances, score_shape), pooled));

  float want[FEATURES * INNER * INNER], want_chances[FEATURES], got[FEATURES];
  host_network(images, want, want_chances);
  expect_slice("convolution", stream, features, want, 1e-4);
  for (int i = 0; i < FEATURES * INNER * INNER; i++) want[i] = fmaxf(want[i], 0);
  expect_slice("ReLU", stream, active, want, 1e-4);
  expect_slice("pooling and softmax", stream, chances, want_chances, 1e-5);
  must(ccu_download(stream, got, chances, FEATURES));
  printf("the first line is horizontal to %.1f%%, and the second vertical to %.1f%%\n",
         100 * got[0], 100 * got[3]);
  return finish(&device);
}
