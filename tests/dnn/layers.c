#include "dnn/layers.h"

#include "dnn/reference.h"

static void conv_reference(const layer *layer, const host_tensor *y, const host_tensor *in) {
  reference_conv(y, &in[X], &in[W], &in[BIAS], (ccu_dnn_activation)layer->mode, &layer->conv);
}

static void assert_shape(ccu_dnn_shape actual, ccu_dnn_shape expected) {
  assert_true(actual.layout == expected.layout && actual.rank == expected.rank);
  assert_memory_equal(actual.dims, expected.dims, actual.rank * sizeof *actual.dims);
}

static void conv_forward(run *run) {
  const ccu_dnn_tensor *in = run->inputs;
  ccu_dnn_shape shape;
  assert_ok(ccu_dnn_conv_shape(&shape, in[X].shape, in[W].shape, &run->layer->conv));
  assert_shape(shape, run->y.shape);
  assert_ok(ccu_dnn_conv(stream, run->y, in[X], in[W],
                         in[BIAS].dtype ? as_vector(in[BIAS]) : CCU_NO_VECTOR,
                         (ccu_dnn_activation)run->layer->mode, &run->layer->conv));
}

/* A fused activation is one whose slope follows from the sign of y. */
static void conv_backward(run *run) {
  const ccu_dnn_conv_desc *desc = &run->layer->conv;
  if (run->layer->mode)
    assert_ok(ccu_dnn_activate_backward(stream, run->dy, run->dy, run->y,
                                        (ccu_dnn_activation)run->layer->mode));
  assert_ok(ccu_dnn_conv_backward_data(stream, run->gradients[X], run->dy, run->inputs[W], desc));
  assert_ok(ccu_dnn_conv_backward_filter(stream, run->gradients[W], run->dy, run->inputs[X], desc));
  if (run->inputs[BIAS].dtype)
    assert_ok(ccu_dnn_reduce(stream, run->gradients[BIAS], CCU_DNN_SUM, run->dy));
}

const kind conv = {conv_reference, conv_forward, conv_backward, 3};

static void pool_reference(const layer *layer, const host_tensor *y, const host_tensor *in) {
  reference_pool(y, &in[X], &layer->pool);
}

static void pool_forward(run *run) {
  ccu_dnn_shape shape;
  assert_ok(ccu_dnn_pool_shape(&shape, run->inputs[X].shape, &run->layer->pool));
  assert_shape(shape, run->y.shape);
  assert_ok(ccu_dnn_pool(stream, run->y, run->inputs[X], &run->layer->pool));
}

static void pool_backward(run *run) {
  assert_ok(ccu_dnn_pool_backward(stream, run->gradients[X], run->dy, run->y, run->inputs[X],
                                  &run->layer->pool));
}

const kind pool = {pool_reference, pool_forward, pool_backward, 1};

static void activation_reference(const layer *layer, const host_tensor *y, const host_tensor *in) {
  for (size_t i = 0; i < y->count; i++)
    y->values[i] = activated((ccu_dnn_activation)layer->mode, in[X].values[i]);
}

static void activation_forward(run *run) {
  assert_ok(ccu_dnn_activate(stream, run->y, run->inputs[X], (ccu_dnn_activation)run->layer->mode));
}

static void activation_backward(run *run) {
  assert_ok(ccu_dnn_activate_backward(stream, run->gradients[X], run->dy, run->inputs[X],
                                      (ccu_dnn_activation)run->layer->mode));
}

const kind activation = {activation_reference, activation_forward, activation_backward, 1};

static void softmax_reference(const layer *layer, const host_tensor *y, const host_tensor *in) {
  reference_softmax(y, &in[X], layer->mode);
}

static void softmax_forward(run *run) {
  assert_ok(
      (run->layer->mode ? ccu_dnn_log_softmax : ccu_dnn_softmax)(stream, run->y, run->inputs[X]));
}

static void softmax_backward(run *run) {
  assert_ok((run->layer->mode ? ccu_dnn_log_softmax_backward : ccu_dnn_softmax_backward)(
      stream, run->gradients[X], run->dy, run->y));
}

const kind softmax = {softmax_reference, softmax_forward, softmax_backward, 1};

static void norm_reference(const layer *layer, const host_tensor *y, const host_tensor *in) {
  if (layer->kind == &inference) {
    reference_norm(y, &in[X], &in[W], &in[BIAS], &in[MEAN], &in[VARIANCE], NORM_EPSILON);
    return;
  }
  double moments[2][16];
  const host_tensor mean = {.count = in[W].count, moments[0]},
                    variance = {.count = mean.count, moments[1]};
  assert_true(mean.count <= COUNT(*moments));
  reference_moments(&mean, &variance, &in[X]);
  reference_norm(y, &in[X], &in[W], &in[BIAS], &mean, &variance, NORM_EPSILON);
}

static void norm_forward(run *run) {
  const ccu_dnn_tensor *in = run->inputs;
  const storage wide = {in[W].dtype, .misalignment = run->layer->misalignment};
  run->norm = (ccu_dnn_norm){run->layer->kind == &training,
                             as_vector(in[W]),
                             as_vector(in[BIAS]),
                             as_vector(in[MEAN]),
                             as_vector(in[VARIANCE]),
                             as_vector(device_blank(in[W].shape, wide)),
                             as_vector(device_blank(in[W].shape, wide)),
                             NORM_EPSILON};
  assert_ok(ccu_dnn_batch_norm(stream, run->y, in[X], &run->norm));
}

static void norm_backward(run *run) {
  const ccu_dnn_tensor *d = run->gradients;
  assert_ok(ccu_dnn_batch_norm_backward(stream, d[X], as_vector(d[W]), as_vector(d[BIAS]), run->dy,
                                        run->inputs[X], &run->norm));
}

const kind training = {norm_reference, norm_forward, norm_backward, 3, true};
const kind inference = {norm_reference, norm_forward, norm_backward, 3, true};

static void elementwise_reference(const layer *layer, const host_tensor *y, const host_tensor *in) {
  reference_elementwise(y, (ccu_dnn_operator)layer->mode, layer->alpha, &in[X], layer->beta,
                        &in[W]);
}

static void elementwise_forward(run *run) {
  assert_ok(ccu_dnn_elementwise(stream, run->y, (ccu_dnn_operator)run->layer->mode,
                                run->layer->alpha, run->inputs[X], run->layer->beta,
                                run->inputs[W]));
}

static void add_forward(run *run) {
  assert_ok(ccu_dnn_add(stream, run->y, run->layer->beta, run->inputs[W]));
}

const kind elementwise = {elementwise_reference, elementwise_forward};
const kind add = {elementwise_reference, add_forward};

static void scale_reference(const layer *layer, const host_tensor *y, const host_tensor *in) {
  for (size_t i = 0; i < y->count; i++) y->values[i] = layer->alpha * in[X].values[i];
}

static void scale_forward(run *run) {
  assert_ok(ccu_dnn_scale(stream, run->y, run->layer->alpha, run->inputs[X]));
}

const kind scale = {scale_reference, scale_forward};

static void reduce_reference(const layer *layer, const host_tensor *y, const host_tensor *in) {
  reference_reduce(y, (ccu_dnn_operator)layer->mode, &in[X]);
}

static void reduce_forward(run *run) {
  assert_ok(ccu_dnn_reduce(stream, run->y, (ccu_dnn_operator)run->layer->mode, run->inputs[X]));
}

const kind reduce = {reduce_reference, reduce_forward};
