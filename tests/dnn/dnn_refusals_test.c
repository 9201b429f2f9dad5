/* Each refusal of the layers, with the words that explain it. */
#include "support/testing.h"

#include <ccuda/dnn.h>
#include <math.h>

#define SHAPE(...) ccu_dnn_shape_of(CCU_NCHW, __VA_ARGS__)
#define REFUSED(call, ...) assert_refused(call, CCU_ERROR_ARGUMENT, __VA_ARGS__)

static ccu_dnn_tensor typed(ccu_dtype dtype, size_t size, ccu_dnn_shape shape) {
  ccu_view data;
  assert_ok(ccu_view_alloc(stream, &data, size, ccu_dnn_count(shape), true));
  return ccu_dnn_view_tensor(data, dtype, shape);
}

#define TENSOR(...) typed(CCU_DTYPE_F32, 4, SHAPE(__VA_ARGS__))

static ccu_vector vector(size_t len) { return ccu_view_vector(TENSOR(1, len).data, CCU_DTYPE_F32); }

static ccu_dnn_tensor reshaped(ccu_dnn_tensor tensor, ccu_dnn_shape shape) {
  tensor.shape = shape;
  return tensor;
}

static ccu_status relu(ccu_dnn_tensor y, ccu_dnn_tensor x) {
  return ccu_dnn_activate(stream, y, x, CCU_DNN_RELU);
}

TEST(bad_tensors) {
  const ccu_dnn_tensor x = TENSOR(2, 3, 4), y = TENSOR(2, 3, 4);
  assert_refused(relu(y, reshaped(x, SHAPE(2, 3, 5))), CCU_ERROR_RANGE,
                 "ccu_dnn_activate: x is 2 x 3 x 5, which needs 30 elements, but its slice has 24");
  REFUSED(relu(y, reshaped(x, SHAPE(2, 12))),
          "x must be 2 x 3 x 4, but y is 2 x 3 x 4 and x is 2 x 12");
  REFUSED(relu(reshaped(y, SHAPE(24)), x), "y has a rank of 1; it must be 2 to 5");
  REFUSED(relu(reshaped(y, SHAPE(1, 1, 1, 1, 1, 2)), x), "y has a rank of 6");
  REFUSED(relu(reshaped(y, SHAPE(1 << 16, 1 << 15)), x),
          "y is 65536 x 32768; the limit is 2147483647");
  REFUSED(relu(reshaped(y, SHAPE(0, 1ul << 32, 1ul << 32)), x), "the limit is 2147483647");
  REFUSED(relu(y, reshaped(x, ccu_dnn_shape_of(CCU_NHWC, 2, 3, 4))), "x is NHWC, but y is NCHW");
  REFUSED(relu(y, reshaped(x, ccu_dnn_shape_of((ccu_dnn_layout)2, 2, 3, 4))), "no ccu_dnn_layout");
  REFUSED(relu(y, typed(CCU_DTYPE_F64, 8, x.shape)), "x holds f64, but must hold f32, as y does");
  REFUSED(relu(typed(CCU_DTYPE_I32, 4, x.shape), x), "y holds i32");
  REFUSED(relu(y, (ccu_dnn_tensor){0}), "x is a zero view");
  REFUSED(ccu_dnn_activate(stream, y, x, (ccu_dnn_activation)7), "activation is 7");

  ccu_slice_f32 slice = {x.data};
  assert_refused(relu(y, ccu_dnn_tensor_of(ccu_subslice(slice, 1, 24), x.shape)), CCU_ERROR_RANGE,
                 "x is out of range");
  assert_ok(ccu_free(&slice));
  assert_refused(relu(y, x), CCU_ERROR_HANDLE, "x");
  assert_refused(relu(x, x), CCU_ERROR_HANDLE, "y");
}

TEST(overlaps) {
  const ccu_dnn_tensor x = TENSOR(2, 4), other = TENSOR(2, 4);
  const ccu_slice_f32 slice = {x.data};
  REFUSED(relu(ccu_dnn_tensor_of(slice, SHAPE(1, 4)),
               ccu_dnn_tensor_of(ccu_subslice(slice, 3, 4), SHAPE(1, 4))),
          "y and x overlap");
  REFUSED(relu(x, reshaped(x, SHAPE(4, 2))), "x must be 2 x 4");
  REFUSED(ccu_dnn_softmax(stream, x, x), "y and x overlap");
  REFUSED(ccu_dnn_activate_backward(stream, x, other, x, CCU_DNN_TANH), "dx and x overlap");
  REFUSED(ccu_dnn_elementwise(stream, x, CCU_DNN_SUM, 1, other, 1, x), "y and b overlap");
}

static ccu_status conv_shape(ccu_dnn_shape x, ccu_dnn_shape w, ccu_dnn_conv_desc desc) {
  ccu_dnn_shape y;
  return ccu_dnn_conv_shape(&y, x, w, &desc);
}

TEST(bad_windows) {
  const ccu_dnn_shape x = SHAPE(1, 4, 5, 5), w = SHAPE(6, 4, 3, 3);
  const ccu_dnn_conv_desc plain = {0};
  ccu_dnn_shape y;
  REFUSED(ccu_dnn_conv_shape(NULL, x, w, NULL), "y is NULL");
  REFUSED(conv_shape(SHAPE(1, 4), SHAPE(6, 4), plain), "a window needs a spatial extent");
  REFUSED(conv_shape(x, SHAPE(6, 4, 3), plain), "the input's rank", "w is 6 x 4 x 3");
  REFUSED(conv_shape(x, SHAPE(6, 4, 0, 3), plain), "not be empty");
  REFUSED(conv_shape(SHAPE(1, 4, 0, 5), w, (ccu_dnn_conv_desc){{2}}), "no spatial extent may be 0");
  REFUSED(conv_shape(x, w, (ccu_dnn_conv_desc){.groups = 4}), "groups is 4",
          "4 input and 6 output");
  REFUSED(conv_shape(x, w, (ccu_dnn_conv_desc){.groups = 2}), "the input's channels / groups");
  REFUSED(conv_shape(x, w, (ccu_dnn_conv_desc){.dilation = {1, 3}}),
          "spans 7 elements of spatial extent 1, which has 5");
  REFUSED(conv_shape(x, w, (ccu_dnn_conv_desc){.stride = {SIZE_MAX}}), "the limit of each");
  REFUSED(conv_shape(x, w, (ccu_dnn_conv_desc){.padding = {1 << 30}}), "of the padded extent");
  REFUSED(ccu_dnn_pool_shape(NULL, x, NULL), "y is NULL");
  REFUSED(ccu_dnn_pool_shape(&y, x, &(ccu_dnn_pool_desc){(ccu_dnn_pooling)3}), "pooling is 3");
  REFUSED(ccu_dnn_pool_shape(&y, x, &(ccu_dnn_pool_desc){.window = {6}}), "spans 6 elements");
  REFUSED(ccu_dnn_pool_shape(&y, x, &(ccu_dnn_pool_desc){.padding = {0, 2}}),
          "padding[1] is 2, more than half of a window of 2");

  const ccu_dnn_tensor input = TENSOR(1, 4, 5, 5), right = TENSOR(1, 4, 2, 2),
                       wrong = TENSOR(1, 4, 3, 3);
  REFUSED(ccu_dnn_pool(stream, wrong, input, NULL), "y must be 1 x 4 x 2 x 2");
  REFUSED(ccu_dnn_pool_backward(stream, TENSOR(1, 4, 5, 5), wrong, right, input, NULL),
          ": dy must be");
  REFUSED(ccu_dnn_pool_backward(stream, TENSOR(1, 4, 5, 5), right, wrong, input, NULL),
          ": y must be");
}

TEST(bad_convolutions) {
  const ccu_dnn_tensor x = TENSOR(1, 4, 5), w = TENSOR(6, 4, 3), y = TENSOR(1, 6, 3),
                       wide = TENSOR(1, 6, 5);
  const ccu_vector none = CCU_NO_VECTOR;
  REFUSED(ccu_dnn_conv(stream, wide, x, w, none, CCU_DNN_RELU, NULL),
          "y must be 1 x 6 x 3, but y is 1 x 6 x 5, x is 1 x 4 x 5 and w is 6 x 4 x 3");
  REFUSED(ccu_dnn_conv_backward_data(stream, x, wide, w, NULL), "dy must be", "dx is");
  REFUSED(ccu_dnn_conv_backward_filter(stream, w, wide, x, NULL), "dy must be", "dw is");
  REFUSED(ccu_dnn_conv(stream, y, x, w, vector(4), CCU_DNN_RELU, NULL), "bias has 4 elements",
          "6 channels");
  REFUSED(ccu_dnn_conv(stream, y, x, w, ccu_view_strided(vector(12).data, CCU_DTYPE_F32, 6, 2),
                       CCU_DNN_RELU, NULL),
          "must be dense");
  const ccu_dnn_tensor half = typed(CCU_DTYPE_F16, 2, SHAPE(1, 1, 1));
  REFUSED(ccu_dnn_conv(stream, typed(CCU_DTYPE_F16, 2, half.shape), half, half, none, CCU_DNN_RELU,
                       &(ccu_dnn_conv_desc){.tf32 = true}),
          "tf32 is for f32, but the tensors hold f16");

  ccu_dnn_algorithms list;
  REFUSED(ccu_dnn_conv_algorithms(stream, NULL, CCU_DNN_FORWARD, y, x, w, none, CCU_DNN_RELU, NULL),
          "list is NULL");
  REFUSED(
      ccu_dnn_conv_algorithms(stream, &list, (ccu_dnn_pass)3, y, x, w, none, CCU_DNN_RELU, NULL),
      "pass is 3");
  REFUSED(ccu_dnn_conv_algorithms(stream, &list, CCU_DNN_BACKWARD_DATA, y, x, w, none, CCU_DNN_RELU,
                                  NULL),
          "no bias or activation");
  ccu_graph graph;
  ccu_dnn_dropper dropper;
  assert_ok(ccu_graph_begin(stream, &graph, NULL));
  assert_refused(
      ccu_dnn_conv_algorithms(stream, &list, CCU_DNN_FORWARD, y, x, w, none, CCU_DNN_RELU, NULL),
      CCU_ERROR_STATE, "captur");
  assert_refused(ccu_dnn_dropper_create(stream, &dropper, 0.5, 0), CCU_ERROR_STATE, "captur");
}

TEST(bad_norms) {
  const ccu_dnn_tensor x = TENSOR(2, 3), y = TENSOR(2, 3);
  const ccu_dnn_norm good = {true,      vector(3), vector(3), vector(3),
                             vector(3), vector(3), vector(3)};
  ccu_dnn_norm norm;
#define WITH(change) (norm = good, norm.change, ccu_dnn_batch_norm(stream, y, x, &norm))
  REFUSED(ccu_dnn_batch_norm(stream, y, x, NULL), "norm is NULL");
  REFUSED(WITH(epsilon = -1), "epsilon is -1");
  REFUSED(WITH(epsilon = NAN), "epsilon is");
  REFUSED(WITH(momentum = 1.5), "momentum is 1.5");
  REFUSED(WITH(scale = vector(2)), "scale has 2 elements, but y is 2 x 3, with 3 channels");
  REFUSED(WITH(running_mean = CCU_NO_VECTOR), "running_mean is a zero view");
  REFUSED(WITH(saved_mean = good.running_mean), "running_mean and saved_mean overlap");
  REFUSED(ccu_dnn_batch_norm(stream, TENSOR(1, 3), TENSOR(1, 3), &good),
          "two values in each channel");
  REFUSED(ccu_dnn_batch_norm(stream, typed(CCU_DTYPE_F64, 8, x.shape),
                             typed(CCU_DTYPE_F64, 8, x.shape), &good),
          "scale holds f32, but must hold f64");
  REFUSED(ccu_dnn_batch_norm_backward(stream, y, vector(3), vector(4), x, x, &good), "dbias has 4");
  norm = (ccu_dnn_norm){false, good.scale, good.bias, good.running_mean};
  REFUSED(ccu_dnn_batch_norm_backward(stream, y, vector(3), vector(3), x, x, &norm),
          "running_variance is a zero view");
}

TEST(bad_dropout) {
  const ccu_dnn_tensor x = TENSOR(5, 205), y = TENSOR(5, 205);
  ccu_dnn_dropper dropper;
  ccu_slice_u32 mask;
  REFUSED(ccu_dnn_dropper_create(stream, NULL, 0.5, 0), "dropper is NULL");
  REFUSED(ccu_dnn_dropper_create(stream, &dropper, 1, 0), "probability is 1");
  REFUSED(ccu_dnn_dropper_create(stream, &dropper, NAN, 0), "probability is");
  assert_ok(ccu_alloc(stream, &mask, 64));
  assert_refused(ccu_dnn_dropout(stream, y, mask, x, dropper), CCU_ERROR_HANDLE,
                 "dropper is a zero handle");
  assert_ok(ccu_dnn_dropper_create(stream, &dropper, 0.5, 0));
  assert_refused(ccu_dnn_dropout(stream, y, ccu_subslice(mask, 0, 63), x, dropper), CCU_ERROR_RANGE,
                 "mask has 63 elements, but ccu_dnn_mask_len asks for 64");
  const ccu_dnn_dropper stale = dropper;
  assert_ok(ccu_dnn_dropper_destroy(&dropper));
  assert_ok(ccu_dnn_dropper_destroy(&dropper));
  assert_refused(ccu_dnn_dropout_backward(stream, y, x, mask, stale), CCU_ERROR_HANDLE,
                 "dropper is stale");
}

TEST(bad_arithmetic) {
  const ccu_dnn_tensor x = TENSOR(2, 4), y = TENSOR(2, 4);
  REFUSED(ccu_dnn_elementwise(stream, y, CCU_DNN_MEAN, 1, x, 1, x), "op is 5");
  REFUSED(ccu_dnn_elementwise(stream, y, CCU_DNN_MAX, 1, x, 1, TENSOR(2, 2)),
          "each extent y's or 1", "b is 2 x 2");
  REFUSED(ccu_dnn_add(stream, y, 1, TENSOR(1, 4, 1)), "y's rank", "x is 1 x 4 x 1");
  REFUSED(ccu_dnn_reduce(stream, y, (ccu_dnn_operator)8, x), "op is 8");
  REFUSED(ccu_dnn_reduce(stream, y, CCU_DNN_SUM, TENSOR(1, 4)), "each extent x's or 1");
  REFUSED(ccu_dnn_reduce(stream, TENSOR(1, 4), CCU_DNN_MAX, TENSOR(0, 4)), "needs an element");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(bad_tensors),      device_test(overlaps),  device_test(bad_windows),
      device_test(bad_convolutions), device_test(bad_norms), device_test(bad_dropout),
      device_test(bad_arithmetic),
  };
  return run_device_tests(tests);
}
