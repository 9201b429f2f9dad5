/* Every layer in every type and layout: forward against its definition, and backward against finite
 * differences of that. cuDNN compiles for most cases, so they are spread over processes. An
 * argument runs only that part. */
#include "dnn/layers.h"

#include <math.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PARTS = 8 };

#define SHAPE(...)                                                              \
  {                                                                             \
    CCU_NCHW, sizeof((size_t[]){__VA_ARGS__}) / sizeof(size_t), { __VA_ARGS__ } \
  }
#define IMAGES SHAPE(2, 8, 4, 4) /* which suits the engines that load vectors */
#define ODD SHAPE(3, 3, 5, 3)
#define CHANNELS(count) SHAPE(1, count, 1, 1)
#define NORM(c) SHAPE(1, c), SHAPE(1, c), SHAPE(1, c), SHAPE(1, c)

static const layer layers[] = {
    {"conv", &conv, SHAPE(2, 4, 3, 4), {SHAPE(2, 3, 5, 5), SHAPE(4, 3, 3, 2)}},
    {"conv, strided and dilated",
     &conv,
     SHAPE(2, 3, 3, 2),
     {SHAPE(2, 2, 6, 7), SHAPE(3, 2, 3, 3)},
     .conv = {{1, 1}, {2, 3}, {1, 2}},
     .misalignment = 1},
    {"conv, grouped, with a bias",
     &conv,
     SHAPE(2, 6, 4, 3),
     {SHAPE(2, 4, 4, 5), SHAPE(6, 2, 3, 3), CHANNELS(6)},
     .conv = {{1, 0}, .groups = 2}},
    {"conv, depthwise", &conv, IMAGES, {IMAGES, SHAPE(8, 1, 3, 3)}, .conv = {{1, 1}, .groups = 8}},
    {"conv, 1 x 1", &conv, SHAPE(1, 1, 1, 1), {SHAPE(1, 5, 1, 1), SHAPE(1, 5, 1, 1)}},
    {"conv, more padding than window",
     &conv,
     SHAPE(1, 2, 7, 3),
     {SHAPE(1, 2, 2, 2), SHAPE(2, 2, 2, 2)},
     .conv = {{3, 2}, {1, 2}}},
    {"conv, 1D", &conv, SHAPE(2, 4, 5), {SHAPE(2, 3, 9), SHAPE(4, 3, 3)}, .conv = {{2}, {2}, {2}}},
    {"conv, 3D",
     &conv,
     SHAPE(2, 4, 2, 3, 2),
     {SHAPE(2, 4, 3, 3, 4), SHAPE(4, 2, 2, 3, 2), SHAPE(1, 4, 1, 1, 1)},
     .conv = {{0, 1, 0}, {1, 1, 2}, .groups = 2}},
    {"conv, bias and ReLU",
     &conv,
     SHAPE(2, 8, 2, 3),
     {SHAPE(2, 8, 2, 3), SHAPE(8, 8, 3, 3), CHANNELS(8)},
     CCU_DNN_RELU,
     .conv = {{1, 1}}},
    {"conv, bias and SiLU",
     &conv,
     IMAGES,
     {IMAGES, SHAPE(8, 8, 1, 1), CHANNELS(8)},
     CCU_DNN_SILU,
     .forward_only = true},
    {"conv, bias and tanh",
     &conv,
     IMAGES,
     {IMAGES, SHAPE(8, 8, 1, 1), CHANNELS(8)},
     CCU_DNN_TANH,
     .scale = 0.125,
     .forward_only = true},
    {"conv and ReLU6",
     &conv,
     SHAPE(3, 5, 3, 1),
     {ODD, SHAPE(5, 3, 3, 3)},
     CCU_DNN_RELU6,
     .forward_only = true},

    {"pool, max",
     &pool,
     SHAPE(2, 8, 2, 2),
     {IMAGES},
     .pool = {CCU_DNN_POOL_MAX, {3, 3}, {1, 1}, {2, 2}}},
    {"pool, mean",
     &pool,
     SHAPE(2, 8, 2, 5),
     {IMAGES},
     .pool = {CCU_DNN_POOL_MEAN, {3, 2}, {1, 1}, {2, 1}}},
    {"pool, padded mean",
     &pool,
     SHAPE(3, 3, 3, 2),
     {ODD},
     .pool = {CCU_DNN_POOL_PADDED_MEAN, {3, 2}, {1, 0}, {2, 1}},
     .misalignment = 1},
    {"pool, one channel",
     &pool,
     SHAPE(2, 1, 2, 2),
     {SHAPE(2, 1, 4, 4)},
     .pool = {CCU_DNN_POOL_MAX, {2, 2}, {0}, {2, 2}}},
    {"pool, whole images",
     &pool,
     SHAPE(2, 8, 1, 1),
     {IMAGES},
     .pool = {CCU_DNN_POOL_MEAN, {4, 4}, {0}, {4, 4}}},
    {"pool, 1D with gaps",
     &pool,
     SHAPE(2, 3, 3),
     {SHAPE(2, 3, 10)},
     .pool = {CCU_DNN_POOL_MAX, {2}, {0}, {3}}},
    {"pool, 3D",
     &pool,
     SHAPE(1, 4, 2, 2, 3),
     {SHAPE(1, 4, 3, 4, 5)},
     .pool = {CCU_DNN_POOL_MAX, {2, 2, 3}, {0, 0, 1}, {1, 2, 2}}},

    {"identity", &activation, {0}, {ODD}, CCU_DNN_IDENTITY},
    {"ReLU", &activation, {0}, {IMAGES}, CCU_DNN_RELU},
    {"ReLU, in place", &activation, {0}, {ODD}, CCU_DNN_RELU, .in_place = true, .misalignment = 1},
    {"ReLU6", &activation, {0}, {IMAGES}, CCU_DNN_RELU6, .scale = 4},
    {"sigmoid", &activation, {0}, {IMAGES}, CCU_DNN_SIGMOID, .scale = 4},
    {"tanh", &activation, {0}, {IMAGES}, CCU_DNN_TANH},
    {"ELU", &activation, {0}, {IMAGES}, CCU_DNN_ELU},
    {"SiLU", &activation, {0}, {IMAGES}, CCU_DNN_SILU, .scale = 4},

    {"softmax", &softmax, {0}, {ODD}},
    {"softmax of rows", &softmax, {0}, {SHAPE(3, 37)}, .misalignment = 1},
    {"softmax of large values", &softmax, {0}, {SHAPE(3, 37)}, .scale = 512, .forward_only = true},
    {"log softmax", &softmax, {0}, {SHAPE(2, 5, 2, 2, 3)}, true},

    {"norm, training", &training, {0}, {IMAGES, NORM(8)}},
    {"norm, training on rows", &training, {0}, {SHAPE(7, 5), NORM(5)}, .misalignment = 1},
    {"norm, training in 3D", &training, {0}, {SHAPE(1, 3, 2, 3, 4), NORM(3)}},
    {"norm, inference", &inference, {0}, {IMAGES, NORM(8)}},
    {"norm, inference on one row", &inference, {0}, {SHAPE(1, 5), NORM(5)}},

    {"sum", &elementwise, {0}, {IMAGES, IMAGES}, CCU_DNN_SUM, .alpha = 0.3, .beta = -1.7},
    {"product, by channel",
     &elementwise,
     {0},
     {IMAGES, CHANNELS(8)},
     CCU_DNN_PRODUCT,
     .alpha = 1,
     .beta = 1},
    {"minimum, in place",
     &elementwise,
     {0},
     {ODD, SHAPE(3, 1, 5, 1)},
     CCU_DNN_MIN,
     .alpha = -2,
     .beta = 1,
     .in_place = true},
    {"maximum, with one element",
     &elementwise,
     {0},
     {SHAPE(2, 3, 2, 2, 3), SHAPE(1, 1, 1, 1, 1)},
     CCU_DNN_MAX,
     .alpha = 1,
     .beta = 0.5},
    {"add", &add, {0}, {IMAGES, CHANNELS(8)}, .alpha = 1, .beta = 0.3, .in_place = true},
    {"scale", &scale, {0}, {IMAGES}, .alpha = -0.3},
    {"scale, in place", &scale, {0}, {ODD}, .alpha = 1.7, .in_place = true},

    {"reduce, sum", &reduce, CHANNELS(8), {IMAGES}, CCU_DNN_SUM},
    {"reduce, product", &reduce, SHAPE(3, 1, 5, 3), {ODD}, CCU_DNN_PRODUCT},
    {"reduce, minimum", &reduce, SHAPE(2, 1, 4, 4), {IMAGES}, CCU_DNN_MIN},
    {"reduce, maximum", &reduce, SHAPE(1, 1, 1, 1), {IMAGES}, CCU_DNN_MAX},
    {"reduce, largest magnitude",
     &reduce,
     SHAPE(1, 3, 1, 3),
     {ODD},
     CCU_DNN_MAX_ABS,
     .misalignment = 1},
    {"reduce, mean", &reduce, SHAPE(2, 8, 1, 1), {IMAGES}, CCU_DNN_MEAN},
    {"reduce, 1-norm", &reduce, SHAPE(7, 1), {SHAPE(7, 5)}, CCU_DNN_NORM1},
    {"reduce, 2-norm", &reduce, SHAPE(1, 3, 2, 1, 1), {SHAPE(2, 3, 2, 2, 3)}, CCU_DNN_NORM2},
    {"reduce, 2-norm along nothing", &reduce, {0}, {ODD}, CCU_DNN_NORM2},
};

/* A layer's inputs are exact in every type, so one reference serves all. */
typedef struct expectation {
  host_tensor y, dy, inputs[INPUTS], gradients[INPUTS];
} expectation;

static size_t gradients_of(const layer *layer) {
  return layer->forward_only ? 0 : layer->kind->gradients;
}

static double loss(const layer *layer, const expectation *e) {
  layer->kind->reference(layer, &e->y, e->inputs);
  double sum = 0;
  for (size_t i = 0; i < e->y.count; i++) sum += e->y.values[i] * e->dy.values[i];
  return sum;
}

/* The step is too small to cross a kink, since no input lies on one. */
static void differentiate(const layer *layer, const expectation *e, size_t input) {
  const double step = 0x1p-17;
  for (size_t i = 0; i < e->inputs[input].count; i++) {
    double *value = &e->inputs[input].values[i];
    *value += step;
    const double above = loss(layer, e);
    *value -= 2 * step;
    e->gradients[input].values[i] = (above - loss(layer, e)) / (2 * step);
    *value += step;
  }
}

static expectation expect(const layer *layer) {
  const ccu_dnn_shape y = layer->y.rank ? layer->y : layer->shapes[X];
  expectation e = {host_make(y), host_coarse(y, 1)};
  for (size_t i = 0; i < INPUTS; i++) {
    e.inputs[i] = host_coarse(layer->shapes[i], i == X && layer->scale > 0 ? layer->scale : 1);
    e.gradients[i] = host_make(layer->shapes[i]);
  }
  for (size_t i = 0; i < e.inputs[VARIANCE].count; i++)
    e.inputs[VARIANCE].values[i] = fabs(e.inputs[VARIANCE].values[i]);
  for (size_t i = 0; i < gradients_of(layer); i++) differentiate(layer, &e, i);
  layer->kind->reference(layer, &e.y, e.inputs);
  return e;
}

/* One type goes through a graph, so that every layer is captured too. */
static void perform(void (*pass)(run *), run *run) {
  ccu_graph graph = {0};
  if (run->y.dtype == CCU_DTYPE_BF16) assert_ok(ccu_graph_begin(stream, &graph, NULL));
  pass(run);
  if (!graph.id) return;
  assert_ok(ccu_graph_end(graph));
  assert_ok(ccu_graph_launch(stream, graph));
  assert_ok(ccu_graph_destroy(&graph));
}

static bool holds_in(const layer *layer, const expectation *e, storage narrow) {
  static const char *const names[] = {"dx", "dw", "dbias"};
  const kind *kind = layer->kind;
  storage wide = narrow;
  if (kind->has_wide_vectors && wide.dtype != CCU_DTYPE_F64) wide.dtype = CCU_DTYPE_F32;
  run run = {layer, device_blank(e->y.shape, narrow), device_copy(&e->dy, narrow)};
  for (size_t i = 0; i < INPUTS && e->inputs[i].count; i++) {
    run.inputs[i] = device_copy(&e->inputs[i], i == X ? narrow : wide);
    run.gradients[i] = device_blank(e->inputs[i].shape, i == X ? narrow : wide);
  }
  if (layer->in_place) run.y = run.inputs[X], run.gradients[X] = run.dy;
  const double tolerance = tolerance_of(narrow.dtype), of_differences = fmax(tolerance, 1e-8);
  perform(kind->forward, &run);
  bool holds = matches("y", run.y, &e->y, tolerance);
  if (gradients_of(layer)) perform(kind->backward, &run);
  for (size_t i = 0; i < gradients_of(layer) && e->inputs[i].count; i++)
    holds &= matches(names[i], run.gradients[i], &e->gradients[i], of_differences);
  for (size_t i = layer->in_place; i < MEAN && e->inputs[i].count; i++)
    holds &= matches("an input", run.inputs[i], &e->inputs[i], 0);
  return holds;
}

static void check_layer(void **state) {
  static const char *const types[] = {[CCU_DTYPE_F32] = "f32", "f64", "f16", "bf16"};
  const layer *layer = *state;
  const expectation e = expect(layer);
  size_t failures = 0;
  for (ccu_dtype dtype = CCU_DTYPE_F32; dtype <= CCU_DTYPE_BF16; dtype++)
    for (ccu_dnn_layout layout = CCU_NCHW; layout <= CCU_NHWC; layout++) {
      if (holds_in(layer, &e, (storage){dtype, layout, layer->misalignment})) continue;
      print_error("  that was %s, in %s and %s\n", layer->name, types[dtype],
                  layout ? "NHWC" : "NCHW");
      failures++;
    }
  for (size_t i = 0; i < INPUTS; i++) free(e.inputs[i].values), free(e.gradients[i].values);
  free(e.y.values);
  free(e.dy.values);
  assert_int_equal(failures, 0);
}

static int run_part(size_t part) {
  struct CMUnitTest tests[COUNT(layers)];
  size_t count = 0;
  for (size_t i = part; i < COUNT(layers); i += PARTS)
    tests[count++] = (struct CMUnitTest){layers[i].name, check_layer, open_device, close_device,
                                         (void *)&layers[i]};
  return _cmocka_run_group_tests("layers", tests, count, hold_device, release_device);
}

int main(int argc, char **argv) {
  if (argc > 1) return run_part(strtoul(argv[1], NULL, 10));
  for (size_t part = 0; part < PARTS; part++) {
    const pid_t child = fork();
    if (child <= 0) return child < 0 || run_part(part);
  }
  bool has_failed = false;
  for (int status; wait(&status) > 0;) has_failed |= status != 0;
  return has_failed;
}
