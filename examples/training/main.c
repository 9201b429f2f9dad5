/* Trains a small network to tell three spirals apart, in mixed precision: the products read f16 and
 * sum in f32. The host then tries the weights on new points.
 *
 *   training [STEPS] */
#include <ccuda/blas.h>
#include <ccuda/half.h>

#include "../example.h"
#include "../host_product.h"
#include "layers.kernel.h"
#include "network.h"

enum { REPORTS = 10, TRIALS = 1000 };
static const size_t widths[LAYERS + 1] = {INPUTS, HIDDEN, HIDDEN, OUTPUTS};

typedef struct layer {
  size_t in, out;
  ccu_slice_f32 weights, gradient, velocity; /* in x out */
  ccu_slice_f16 rounded;                     /* the weights */
  ccu_slice_f16 inputs, errors;              /* BATCH x in and BATCH x out */
} layer;

typedef struct network {
  layer layers[LAYERS];
  ccu_slice_f32 sums, loss;
  ccu_slice_i32 labels;
} network;

/* Gives the point's class. */
static int make_point(float *inputs) {
  const int class = (int)((float)CLASSES * (noise() + 1) / 2);
  const float radius = 0.55f + 0.45f * noise(),
              angle = 2 * (float)M_PI * (float)class / (float)CLASSES + 5 * radius + 0.4f * noise();
  for (int i = 0; i < INPUTS; i++) inputs[i] = i == INPUTS - 1;
  inputs[0] = 2 * radius * cosf(angle), inputs[1] = 2 * radius * sinf(angle);
  return class;
}

static layer make_layer(ccu_stream stream, size_t in, size_t out) {
  float weights[HIDDEN * HIDDEN];
  ccu_f16 rounded[HIDDEN * HIDDEN];
  const size_t n = in * out;
  for (size_t i = 0; i < n; i++)
    rounded[i] = __float2half(weights[i] = noise() * sqrtf(6 / (float)in));
  layer l = {in, out};
  must(ccu_alloc_from(stream, &l.weights, weights, n) ||
       ccu_alloc_from(stream, &l.rounded, rounded, n) || ccu_alloc(stream, &l.gradient, n) ||
       ccu_alloc(stream, &l.velocity, n) || ccu_alloc(stream, &l.inputs, BATCH * in) ||
       ccu_alloc(stream, &l.errors, BATCH * out));
  return l;
}

static void load_batch(ccu_stream stream, const network *net) {
  ccu_f16 inputs[BATCH * INPUTS];
  int labels[BATCH];
  for (int sample = 0; sample < BATCH; sample++) {
    float point[INPUTS];
    labels[sample] = make_point(point);
    for (int i = 0; i < INPUTS; i++) inputs[sample * INPUTS + i] = __float2half(point[i]);
  }
  must(ccu_upload(stream, net->layers[0].inputs, inputs, BATCH * INPUTS) ||
       ccu_upload(stream, net->labels, labels, BATCH));
}

static void forward(ccu_stream stream, const network *net) {
  const layer *last = &net->layers[LAYERS - 1];
  for (const layer *l = net->layers; l <= last; l++) {
    must(ccu_blas_gemm(stream, ccu_row_major(net->sums, BATCH, l->out), 1,
                       ccu_row_major(l->inputs, BATCH, l->in),
                       ccu_row_major(l->rounded, l->in, l->out), 0));
    if (l < last)
      must(activate_launch(stream, ccu_launch_for(BATCH * HIDDEN), net->sums, l[1].inputs));
  }
  must(find_loss_launch(stream, ccu_launch_for(BATCH), net->sums, net->labels, last->errors,
                        net->loss));
}

static void backward(ccu_stream stream, const network *net, float rate) {
  for (int i = LAYERS - 1; i >= 0; i--) {
    const layer *l = &net->layers[i];
    const ccu_matrix errors = ccu_row_major(l->errors, BATCH, l->out);
    must(ccu_blas_gemm(stream, ccu_row_major(l->gradient, l->in, l->out), 1,
                       ccu_transposed(ccu_row_major(l->inputs, BATCH, l->in)), errors, 0));
    if (i > 0)
      must(ccu_blas_gemm(stream, ccu_row_major(net->sums, BATCH, l->in), 1, errors,
                         ccu_transposed(ccu_row_major(l->rounded, l->in, l->out)), 0) ||
           activate_backward_launch(stream, ccu_launch_for(BATCH * HIDDEN), net->sums, l->inputs,
                                    l[-1].errors));
    must(descend_launch(stream, ccu_launch_for(l->weights.len), l->weights.len, rate, l->gradient,
                        l->velocity, l->weights, l->rounded));
  }
}

static double host_accuracy(ccu_stream stream, const network *net) {
  static float units[TRIALS * HIDDEN], sums[TRIALS * HIDDEN], weights[HIDDEN * HIDDEN];
  int labels[TRIALS], hits = 0;
  for (int trial = 0; trial < TRIALS; trial++) labels[trial] = make_point(units + trial * INPUTS);
  for (const layer *l = net->layers; l < net->layers + LAYERS; l++) {
    must(ccu_download(stream, weights, l->weights, l->weights.len));
    host_product(sums, units, weights, TRIALS, l->out, l->in);
    for (size_t i = 0; i < TRIALS * l->out; i++)
      units[i] = i % l->out == l->out - 1 ? 1 : fmaxf(sums[i], 0);
  }
  for (int trial = 0; trial < TRIALS; trial++) {
    const float *scores = sums + trial * OUTPUTS;
    int beaten = 0;
    for (int c = 0; c < CLASSES; c++) beaten += scores[labels[trial]] > scores[c];
    hits += beaten == CLASSES - 1;
  }
  return hits / (double)TRIALS;
}

int main(int argc, char **argv) {
  if (argc > 2) fail("usage: training [STEPS]");
  const size_t steps = argc > 1 ? parse_count("STEPS", argv[1], 200, 100000000) : 300;
  ccu_device device = open_device();
  const ccu_stream stream = ccu_device_stream(device);
  network net;
  for (int i = 0; i < LAYERS; i++) net.layers[i] = make_layer(stream, widths[i], widths[i + 1]);
  must(ccu_alloc(stream, &net.sums, BATCH * HIDDEN) || ccu_alloc(stream, &net.loss, 1) ||
       ccu_alloc(stream, &net.labels, BATCH));

  float first_loss = 0, loss = 0;
  for (size_t step = 0; step < steps; step++) {
    const bool reports = step % (steps / REPORTS) == 0 || step == steps - 1;
    load_batch(stream, &net);
    if (reports) must(ccu_zero(stream, net.loss));
    forward(stream, &net);
    backward(stream, &net, 0.05f);
    progress("step", step, steps);
    if (!reports) continue;
    must(ccu_download(stream, &loss, net.loss, 1));
    printf("step %4zu: loss %.4f\n", step, loss);
    if (step == 0) first_loss = loss;
  }
  expect("the loss fell to less than a tenth", loss < first_loss / 10);
  expect_near("accuracy on new points", host_accuracy(stream, &net), 1, 0.02);
  return finish(&device);
}
