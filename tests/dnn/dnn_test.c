/* What the layers promise beyond their formulas. */
#include "dnn/reference.h"

#include <math.h>
#include <string.h>

#define NCHW(...) ccu_dnn_shape_of(CCU_NCHW, __VA_ARGS__)

static const storage f32 = {CCU_DTYPE_F32}, f32_last = {CCU_DTYPE_F32, CCU_NHWC};
static const host_tensor no_bias;

static bool matches_values(const char *name, ccu_dnn_tensor actual, double *values) {
  return matches(name, actual, &(host_tensor){actual.shape, ccu_dnn_count(actual.shape), values},
                 tolerance_of(actual.dtype));
}

static void free_hosts(const host_tensor *tensors, size_t count) {
  for (size_t i = 0; i < count; i++) free(tensors[i].values);
}
#define FREE_HOSTS(...)                    \
  free_hosts((host_tensor[]){__VA_ARGS__}, \
             sizeof((host_tensor[]){__VA_ARGS__}) / sizeof(host_tensor))

TEST(a_filter_is_not_flipped) {
  ccu_slice_f32 x, w, y;
  upload_array(&x, ((float[]){1, 2, 3, 4}));
  upload_array(&w, ((float[]){1, 10}));
  assert_ok(ccu_alloc(stream, &y, 3));
  assert_ok(ccu_dnn_conv(stream, ccu_dnn_tensor_of(y, NCHW(1, 1, 3)),
                         ccu_dnn_tensor_of(x, NCHW(1, 1, 4)), ccu_dnn_tensor_of(w, NCHW(1, 1, 2)),
                         CCU_NO_VECTOR, CCU_DNN_IDENTITY, NULL));
  float ys[3];
  download_array(ys, y);
  for (size_t i = 0; i < 3; i++) assert_near(ys[i], 21 + 11 * (double)i, 1e-6);
}

/* TF32 would be off by about 3e-4. The CPU takes this image in several tiles. */
TEST(every_listed_algorithm_keeps_float_precision) {
  const host_tensor x = host_fine(NCHW(1, 32, 32, 32)), w = host_fine(NCHW(8, 32, 3, 3)),
                    y = host_make(NCHW(1, 8, 32, 32));
  ccu_dnn_conv_desc desc = {.padding = {1, 1}};
  reference_conv(&y, &x, &w, &no_bias, CCU_DNN_IDENTITY, &desc);
  for (ccu_dnn_layout layout = CCU_NCHW; layout <= CCU_NHWC; layout++) {
    const storage storage = {CCU_DTYPE_F32, layout};
    const ccu_dnn_tensor input = device_copy(&x, storage), filter = device_copy(&w, storage);
    ccu_dnn_tensor output = device_blank(y.shape, storage);
    ccu_dnn_algorithms list;
    assert_ok(ccu_dnn_conv_algorithms(stream, &list, CCU_DNN_FORWARD, output, input, filter,
                                      CCU_NO_VECTOR, CCU_DNN_IDENTITY, &desc));
    assert_true(on_gpu() ? list.count > 1 : list.count == 1);
    for (desc.algorithm = 0; desc.algorithm < list.count; desc.algorithm++) {
      assert_false(list.items[desc.algorithm].tensor_cores);
      output = device_blank(y.shape, storage);
      assert_ok(
          ccu_dnn_conv(stream, output, input, filter, CCU_NO_VECTOR, CCU_DNN_IDENTITY, &desc));
      assert_true(matches("y", output, &y, 3e-5));
    }
    assert_refused(
        ccu_dnn_conv(stream, output, input, filter, CCU_NO_VECTOR, CCU_DNN_IDENTITY, &desc),
        CCU_ERROR_ARGUMENT, "algorithm is", "has only");
    assert_ok(ccu_dnn_conv(stream, output, input, filter, CCU_NO_VECTOR, CCU_DNN_IDENTITY,
                           &(ccu_dnn_conv_desc){.padding = {1, 1}, .tf32 = true}));
    assert_true(matches("y by TF32", output, &y, 3e-3));
  }
  FREE_HOSTS(x, w, y);
}

static double inner(ccu_dnn_tensor one, ccu_dnn_tensor other) {
  const host_tensor a = fetch(one), b = fetch(other);
  double sum = 0;
  for (size_t i = 0; i < a.count; i++) sum += a.values[i] * b.values[i];
  FREE_HOSTS(a, b);
  return sum;
}

/* Convolution is linear in x and in w, so <dy, y> = <dx, x> = <dw, w>. */
TEST(backward_algorithms_obey_their_limits_and_are_adjoint) {
  const host_tensor xs = host_fine(NCHW(2, 32, 32, 32)), ws = host_fine(NCHW(8, 32, 3, 3)),
                    dys = host_fine(NCHW(2, 8, 32, 32));
  const ccu_dnn_tensor x = device_copy(&xs, f32), w = device_copy(&ws, f32),
                       dy = device_copy(&dys, f32), y = device_blank(dys.shape, f32);
  FREE_HOSTS(xs, ws, dys);
  ccu_dnn_conv_desc desc = {.padding = {1, 1}, .deterministic = true, .workspace_bytes = 4 << 20};
  assert_ok(ccu_dnn_conv(stream, y, x, w, CCU_NO_VECTOR, CCU_DNN_IDENTITY, &desc));
  const double expected = inner(dy, y);
  for (ccu_dnn_pass pass = CCU_DNN_BACKWARD_DATA; pass <= CCU_DNN_BACKWARD_FILTER; pass++) {
    const ccu_dnn_tensor input = pass == CCU_DNN_BACKWARD_DATA ? x : w;
    ccu_dnn_algorithms list;
    assert_ok(ccu_dnn_conv_algorithms(stream, &list, pass, y, x, w, CCU_NO_VECTOR, CCU_DNN_IDENTITY,
                                      &desc));
    assert_true(list.count > 0);
    for (desc.algorithm = 0; desc.algorithm < list.count; desc.algorithm++) {
      const ccu_dnn_algorithm *algorithm = &list.items[desc.algorithm];
      assert_true(algorithm->deterministic && algorithm->workspace_bytes <= desc.workspace_bytes);
      const ccu_dnn_tensor gradient = device_blank(input.shape, f32);
      assert_ok(pass == CCU_DNN_BACKWARD_DATA
                    ? ccu_dnn_conv_backward_data(stream, gradient, dy, w, &desc)
                    : ccu_dnn_conv_backward_filter(stream, gradient, dy, x, &desc));
      assert_near(inner(gradient, input) - expected, 0, 0.02); /* of sums near 500 */
    }
  }
}

typedef struct pipeline {
  ccu_dnn_tensor x, w, features, pooled;
} pipeline;

static const ccu_dnn_conv_desc same_size = {.padding = {1, 1}};

static void queue_pipeline(const pipeline *p) {
  assert_ok(
      ccu_dnn_conv(stream, p->features, p->x, p->w, CCU_NO_VECTOR, CCU_DNN_IDENTITY, &same_size));
  assert_ok(ccu_dnn_activate(stream, p->features, p->features, CCU_DNN_RELU));
  assert_ok(ccu_dnn_pool(stream, p->pooled, p->features, NULL));
}

/* Each round has a new input. The first runs on the stream, and the others as a graph. */
static void check_pipeline(storage storage) {
  const host_tensor w = host_coarse(NCHW(8, 8, 3, 3), 0.25), features = host_make(NCHW(2, 8, 6, 8)),
                    pooled = host_make(NCHW(2, 8, 3, 4));
  const pipeline p = {device_blank(features.shape, storage), device_copy(&w, storage),
                      device_blank(features.shape, storage), device_blank(pooled.shape, storage)};
  ccu_graph graph;
  assert_ok(ccu_graph_begin(stream, &graph, NULL));
  queue_pipeline(&p);
  assert_ok(ccu_graph_end(graph));
  for (int round = 0; round < 3; round++) {
    const host_tensor x = host_coarse(features.shape, 1);
    assert_ok(ccu_dnn_scale(stream, p.x, 1, device_copy(&x, storage)));
    if (round) assert_ok(ccu_graph_launch(stream, graph));
    else queue_pipeline(&p);
    reference_conv(&features, &x, &w, &no_bias, CCU_DNN_RELU, &same_size);
    reference_pool(&pooled, &features, &(ccu_dnn_pool_desc){CCU_DNN_POOL_MAX, {2, 2}, {0}, {2, 2}});
    assert_true(matches("pooled", p.pooled, &pooled, tolerance_of(storage.dtype)));
    FREE_HOSTS(x);
  }
  assert_ok(ccu_graph_destroy(&graph));
  FREE_HOSTS(w, features, pooled);
}

TEST(conv_relu_and_pooling_run_on_a_stream_and_in_a_graph) {
  check_pipeline(f32);
  check_pipeline((storage){CCU_DTYPE_F16, CCU_NHWC, 1});
}

/* More than a stream keeps plans for. Each call writes a shorter start of y with another weight. */
TEST(shapes_may_keep_changing) {
  enum { SHAPES = 1100 };
  const storage f64 = {CCU_DTYPE_F64};
  const host_tensor values = host_coarse(NCHW(1, 1, SHAPES), 1), expected = host_make(values.shape);
  ccu_dnn_tensor x = device_copy(&values, f64), y = device_blank(x.shape, f64);
  const ccu_slice_f64 weights = {x.data};
  for (size_t last = SHAPES; last--;) {
    x.shape = y.shape = NCHW(1, 1, last + 1);
    assert_ok(ccu_dnn_conv(stream, y, x,
                           ccu_dnn_tensor_of(ccu_subslice(weights, last, 1), NCHW(1, 1, 1)),
                           CCU_NO_VECTOR, CCU_DNN_IDENTITY, NULL));
    expected.values[last] = values.values[last] * values.values[last];
  }
  y.shape = expected.shape;
  assert_true(matches("y", y, &expected, 1e-12));
  FREE_HOSTS(values, expected);
}

TEST(another_stream_sees_a_layers_result) {
  const host_tensor x = host_coarse(NCHW(64, 4096), 1), y = host_make(x.shape);
  const ccu_dnn_tensor input = device_copy(&x, f32), middle = device_blank(x.shape, f32),
                       output = device_blank(x.shape, f32);
  ccu_stream other;
  assert_ok(ccu_stream_create(device, &other, NULL));
  assert_ok(ccu_dnn_scale(stream, middle, 2, input));
  assert_ok(ccu_dnn_scale(other, output, 3, middle));
  for (size_t i = 0; i < x.count; i++) y.values[i] = 6 * x.values[i];
  assert_true(matches("y", output, &y, 0));
  FREE_HOSTS(x, y);
}

static void check_running_values(ccu_dnn_shape shape, storage storage) {
  const ccu_dnn_shape channels = NCHW(1, shape.dims[1]);
  const host_tensor x = host_coarse(shape, 1), y = host_make(shape), mean = host_make(channels),
                    variance = host_make(channels), ones = host_make(channels);
  for (size_t c = 0; c < ones.count; c++) ones.values[c] = 1;
  ccu_dnn_tensor vectors[5];
  for (size_t i = 0; i < COUNT(vectors); i++) vectors[i] = device_copy(&ones, f32);
  ccu_dnn_norm norm = {true, as_vector(vectors[0]), as_vector(vectors[0]),
                       .saved_mean = as_vector(vectors[3]), as_vector(vectors[4])};
  const ccu_dnn_tensor input = device_copy(&x, storage), output = device_blank(shape, storage);
  reference_moments(&mean, &variance, &x);
  reference_norm(&y, &x, &ones, &ones, &mean, &variance, 1e-5);
  assert_ok(ccu_dnn_batch_norm(stream, output, input, &norm));
  assert_true(matches("y without running values", output, &y, 4 * tolerance_of(storage.dtype)));

  norm.running_mean = as_vector(vectors[1]);
  norm.running_variance = as_vector(vectors[2]);
  assert_ok(ccu_dnn_batch_norm(stream, output, input, &norm));
  const double count = (double)x.count / (double)ones.count;
  for (size_t c = 0; c < ones.count; c++) {
    mean.values[c] = 0.9 + 0.1 * mean.values[c];
    variance.values[c] = 0.9 + 0.1 * variance.values[c] * count / (count - 1);
  }
  assert_true(matches("running_mean", vectors[1], &mean, 1e-5));
  assert_true(matches("running_variance", vectors[2], &variance, 1e-5));

  norm.training = false;
  reference_norm(&y, &x, &ones, &ones, &mean, &variance, 1e-5);
  assert_ok(ccu_dnn_batch_norm(stream, output, input, &norm));
  assert_true(matches("y of inference", output, &y, 4 * tolerance_of(storage.dtype)));
  FREE_HOSTS(x, y, mean, variance, ones);
}

TEST(training_moves_the_running_values) {
  check_running_values(NCHW(2, 3, 2, 2), f32);
  check_running_values(NCHW(2, 8, 2, 2), (storage){CCU_DTYPE_F16, CCU_NHWC});
  /* With many channels a GPU takes another way. */
  check_running_values(NCHW(3, 256, 7, 7), f32);
  check_running_values(NCHW(3, 256, 8, 8), (storage){CCU_DTYPE_BF16});
}

/* More images than one extent of a grid can have. */
TEST(a_norm_takes_a_large_batch) {
  check_running_values(NCHW(70000, 3), f32);
  check_running_values(NCHW(70000, 2, 2), f32);
  if (on_gpu()) check_running_values(NCHW(1100000, 2), f32);
}

TEST(softmax_and_pooling_take_a_large_batch) {
  const host_tensor x = host_coarse(NCHW(70000, 2, 2), 1), y = host_make(x.shape),
                    pooled = host_make(NCHW(70000, 2, 1));
  reference_softmax(&y, &x, false);
  reference_pool(&pooled, &x, &(ccu_dnn_pool_desc){CCU_DNN_POOL_MAX, {2}, {0}, {2}});
  for (ccu_dnn_layout layout = CCU_NCHW; layout <= CCU_NHWC; layout++) {
    const storage storage = {CCU_DTYPE_F32, layout};
    const ccu_dnn_tensor input = device_copy(&x, storage), output = device_blank(y.shape, storage),
                         smaller = device_blank(pooled.shape, storage);
    assert_ok(ccu_dnn_softmax(stream, output, input));
    assert_ok(ccu_dnn_pool(stream, smaller, input, NULL));
    assert_true(matches("softmax", output, &y, 1e-6) && matches("pooling", smaller, &pooled, 0));
  }
  FREE_HOSTS(x, y, pooled);
}

/* cuDNN has different code for an even and an odd count. */
TEST(relus_have_no_slope_at_their_kinks) {
  double xs[8] = {0, 6, 1, -1, 7, 5.96875, 0, 6},
         slopes[2][8] = {{0, 1, 1, 0, 1, 1, 0, 1}, {0, 0, 1, 0, 0, 1}},
         ones[8] = {1, 1, 1, 1, 1, 1, 1, 1};
  for (ccu_dtype dtype = CCU_DTYPE_F32; dtype <= CCU_DTYPE_F16; dtype++)
    for (size_t count = 7; count <= 8; count++)
      for (size_t is_six = 0; is_six < 2; is_six++) {
        const ccu_dnn_tensor x = device_copy(&(host_tensor){NCHW(1, count), count, xs},
                                             (storage){dtype}),
                             dx = device_copy(&(host_tensor){x.shape, count, ones},
                                              (storage){dtype});
        assert_ok(
            ccu_dnn_activate_backward(stream, dx, dx, x, is_six ? CCU_DNN_RELU6 : CCU_DNN_RELU));
        assert_true(matches_values("dx", dx, slopes[is_six]));
      }
}

/* Checks that y = x / 0.75 where it is not 0, and gives that. */
static host_tensor check_dropped(ccu_dnn_tensor y, const host_tensor *x) {
  const host_tensor expected = fetch(y);
  double dropped = 0;
  for (size_t i = 0; i < x->count; i++) {
    dropped += expected.values[i] == 0;
    if (expected.values[i] != 0) expected.values[i] = x->values[i] / 0.75;
  }
  assert_true(matches("y", y, &expected, tolerance_of(y.dtype)));
  const double count = (double)x->count;
  assert_true(fabs(dropped - count / 4) < 5 * sqrt(count * 0.25 * 0.75));
  return expected;
}

static bool same_values(const host_tensor *one, const host_tensor *other) {
  return !memcmp(one->values, other->values, one->count * sizeof *one->values);
}

TEST(dropout_drops_its_share_and_backward_drops_the_same) {
  const host_tensor x = host_coarse(NCHW(3, 7, 489), 1);
  ccu_dnn_dropper dropper;
  ccu_slice_u32 mask;
  assert_ok(ccu_dnn_dropper_create(stream, &dropper, 0.25, 1));
  assert_ok(ccu_alloc(stream, &mask, ccu_dnn_mask_len(x.shape) + 1));
  for (ccu_dtype dtype = CCU_DTYPE_F32; dtype <= CCU_DTYPE_BF16; dtype++) {
    const storage storage = {dtype, dtype % 2, dtype % 2};
    const ccu_slice_u32 view = ccu_subslice(mask, dtype % 2, mask.len - 1);
    const ccu_dnn_tensor input = device_copy(&x, storage), y = device_blank(x.shape, storage),
                         dx = device_blank(x.shape, storage);
    assert_ok(ccu_dnn_dropout(stream, y, view, input, dropper));
    assert_ok(ccu_dnn_dropout_backward(stream, dx, input, view, dropper));
    const host_tensor expected = check_dropped(y, &x);
    assert_true(matches("dx", dx, &expected, tolerance_of(dtype)));
    FREE_HOSTS(expected);
  }
  assert_ok(ccu_dnn_dropper_destroy(&dropper));

  const ccu_dnn_tensor input = device_copy(&x, f32), y = device_blank(x.shape, f32),
                       dx = device_blank(x.shape, f32);
  assert_ok(ccu_dnn_dropper_create(stream, &dropper, 0, 1));
  assert_ok(ccu_dnn_dropout(stream, y, mask, input, dropper));
  assert_ok(ccu_dnn_dropout_backward(stream, dx, input, mask, dropper));
  assert_true(matches("y", y, &x, 0) && matches("dx", dx, &x, 0));
  FREE_HOSTS(x);
}

TEST(masks_follow_the_seed_and_change_in_each_replay) {
  const host_tensor x = host_coarse(NCHW(4, 1024), 1);
  const ccu_dnn_tensor input = device_copy(&x, f32), y = device_blank(x.shape, f32);
  ccu_slice_u32 mask;
  assert_ok(ccu_alloc(stream, &mask, ccu_dnn_mask_len(x.shape)));
  host_tensor results[3][2];
  for (size_t i = 0; i < 3; i++) {
    ccu_dnn_dropper dropper;
    ccu_graph graph;
    assert_ok(ccu_dnn_dropper_create(stream, &dropper, 0.25, i / 2));
    assert_ok(ccu_graph_begin(stream, &graph, NULL));
    assert_ok(ccu_dnn_dropout(stream, y, mask, input, dropper));
    assert_ok(ccu_graph_end(graph));
    assert_ok(ccu_dnn_dropper_destroy(&dropper)); /* which the graph keeps alive */
    for (size_t replay = 0; replay < 2; replay++) {
      assert_ok(ccu_graph_launch(stream, graph));
      results[i][replay] = check_dropped(y, &x);
    }
    assert_ok(ccu_graph_destroy(&graph));
  }
  assert_true(same_values(&results[0][0], &results[1][0]) &&
              same_values(&results[0][1], &results[1][1]));
  assert_false(same_values(&results[0][0], &results[0][1]));
  assert_false(same_values(&results[0][0], &results[2][0]));
  for (size_t i = 0; i < 3; i++) free_hosts(results[i], 2);
  FREE_HOSTS(x);
}

static bool keeps_nan(storage storage) {
  const host_tensor x = host_coarse(NCHW(1, 8, 4, 4), 1), y = host_make(x.shape),
                    small = host_make(NCHW(1, 8, 2, 2)), row = host_make(NCHW(1, 8, 1, 1)),
                    w = host_coarse(NCHW(8, 8, 1, 1), 1);
  x.values[0] = x.values[21] = NAN;
  x.values[40] = INFINITY;
  const ccu_dnn_tensor input = device_copy(&x, storage), output = device_blank(x.shape, storage),
                       pooled = device_blank(small.shape, storage),
                       reduced = device_blank(row.shape, storage);
  const double tolerance = tolerance_of(storage.dtype);
  for (size_t i = 0; i < x.count; i++) y.values[i] = activated(CCU_DNN_RELU, x.values[i]);
  assert_ok(ccu_dnn_activate(stream, output, input, CCU_DNN_RELU));
  bool holds = matches("ReLU", output, &y, 0);
  reference_pool(&small, &x, &(ccu_dnn_pool_desc){CCU_DNN_POOL_MAX, {2, 2}, {0}, {2, 2}});
  assert_ok(ccu_dnn_pool(stream, pooled, input, NULL));
  holds &= matches("pooling", pooled, &small, 0);
  reference_reduce(&row, CCU_DNN_MAX, &x);
  assert_ok(ccu_dnn_reduce(stream, reduced, CCU_DNN_MAX, input));
  holds &= matches("reduction", reduced, &row, 0);
  const host_tensor other = host_coarse(x.shape, 1);
  reference_elementwise(&y, CCU_DNN_MIN, 1, &x, 1, &other);
  assert_ok(
      ccu_dnn_elementwise(stream, output, CCU_DNN_MIN, 1, input, 1, device_copy(&other, storage)));
  holds &= matches("minimum", output, &y, 0);
  reference_conv(&y, &x, &w, &no_bias, CCU_DNN_RELU, &(ccu_dnn_conv_desc){0});
  assert_ok(ccu_dnn_conv(stream, output, input, device_copy(&w, storage), CCU_NO_VECTOR,
                         CCU_DNN_RELU, NULL));
  holds &= matches("convolution", output, &y, tolerance);
  const host_tensor bias = host_coarse(row.shape, 1);
  reference_conv(&y, &x, &w, &bias, CCU_DNN_RELU, &(ccu_dnn_conv_desc){0});
  assert_ok(ccu_dnn_conv(stream, output, input, device_copy(&w, storage),
                         as_vector(device_copy(&bias, storage)), CCU_DNN_RELU, NULL));
  holds &= matches("convolution with a bias", output, &y, tolerance);
  for (ccu_dnn_activation activation = CCU_DNN_RELU6; activation <= CCU_DNN_SILU; activation++) {
    for (size_t i = 0; i < x.count; i++) y.values[i] = activated(activation, x.values[i]);
    assert_ok(ccu_dnn_activate(stream, output, input, activation));
    holds &= matches("an activation", output, &y, tolerance);
  }
  FREE_HOSTS(x, y, small, row, w, other, bias);
  if (!holds) print_error("  that was type %d and layout %d\n", storage.dtype, storage.layout);
  return holds;
}

TEST(nan_and_infinity_are_never_hidden) {
  bool holds = keeps_nan(f32);
  holds &= keeps_nan(f32_last);
  holds &= keeps_nan((storage){CCU_DTYPE_F16, CCU_NHWC});
  assert_true(holds);
}

TEST(ties_give_the_gradient_to_the_first) {
  for (ccu_dnn_layout layout = CCU_NCHW; layout <= CCU_NHWC; layout++) {
    const storage storage = {CCU_DTYPE_F32, layout};
    const host_tensor x = host_make(NCHW(1, 4, 2, 2)),
                      dy = {NCHW(1, 4, 1, 1), 4, (double[]){1, 2, 3, 4}};
    const ccu_dnn_tensor input = device_copy(&x, storage), y = device_blank(dy.shape, storage),
                         dx = device_blank(x.shape, storage);
    assert_ok(ccu_dnn_pool(stream, y, input, NULL));
    assert_ok(ccu_dnn_pool_backward(stream, dx, device_copy(&dy, storage), y, input, NULL));
    assert_true(matches_values("dx", dx, (double[16]){1, [4] = 2, [8] = 3, [12] = 4}));

    FREE_HOSTS(x);
  }
}

TEST(an_empty_batch_does_nothing_and_its_sums_are_zero) {
  const ccu_dnn_tensor x = device_blank(NCHW(0, 2, 4), f32), y = device_blank(NCHW(0, 3, 4), f32),
                       w = device_blank(NCHW(3, 2, 1), f32),
                       sums = device_blank(NCHW(1, 3, 1), f32);
  assert_ok(ccu_dnn_conv(stream, y, x, w, CCU_NO_VECTOR, CCU_DNN_RELU, NULL));
  assert_ok(ccu_dnn_conv_backward_data(stream, x, y, w, NULL));
  assert_ok(ccu_dnn_activate(stream, x, x, CCU_DNN_TANH));
  assert_ok(ccu_dnn_conv_backward_filter(stream, w, y, x, NULL));
  assert_ok(ccu_dnn_reduce(stream, sums, CCU_DNN_SUM, y));
  double zeros[6] = {0};
  assert_true(matches_values("dw", w, zeros) && matches_values("sums", sums, zeros) &&
              matches_values("x", x, zeros) && matches_values("y", y, zeros));
}

/* The argument, if any, is a pattern for the names of the tests to run. */
int main(int argc, char **argv) {
  if (argc > 1) cmocka_set_test_filter(argv[1]);
  const struct CMUnitTest tests[] = {
      device_test(a_filter_is_not_flipped),
      device_test(every_listed_algorithm_keeps_float_precision),
      device_test(backward_algorithms_obey_their_limits_and_are_adjoint),
      device_test(conv_relu_and_pooling_run_on_a_stream_and_in_a_graph),
      device_test(shapes_may_keep_changing),
      device_test(another_stream_sees_a_layers_result),
      device_test(training_moves_the_running_values),
      device_test(a_norm_takes_a_large_batch),
      device_test(softmax_and_pooling_take_a_large_batch),
      device_test(relus_have_no_slope_at_their_kinks),
      device_test(dropout_drops_its_share_and_backward_drops_the_same),
      device_test(masks_follow_the_seed_and_change_in_each_replay),
      device_test(nan_and_infinity_are_never_hidden),
      device_test(ties_give_the_gradient_to_the_first),
      device_test(an_empty_batch_does_nothing_and_its_sums_are_zero),
  };
  return run_device_tests(tests);
}
