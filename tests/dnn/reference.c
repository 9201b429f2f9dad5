#include "dnn/reference.h"

#include <math.h>

double activated(ccu_dnn_activation activation, double x) {
  if (isnan(x)) return x;
  switch (activation) {
  case CCU_DNN_RELU: return fmax(x, 0);
  case CCU_DNN_RELU6: return fmin(fmax(x, 0), 6);
  case CCU_DNN_SIGMOID: return (1 + tanh(x / 2)) / 2;
  case CCU_DNN_TANH: return 1 - 2 / (exp(2 * x) + 1);
  case CCU_DNN_ELU: return fmax(x, 0) + exp(fmin(x, 0)) - 1;
  case CCU_DNN_SILU: return x * (1 + tanh(x / 2)) / 2;
  default: return x;
  }
}

/* The windows of a tensor, along the last three of five extents. */
typedef struct windows {
  size_t x[5], padding[5], stride[5], dilation[5];
} windows;

static windows windows_of(ccu_dnn_shape x, const size_t *padding, const size_t *stride,
                          const size_t *dilation) {
  windows result = {0};
  five_dims(x, result.x);
  for (size_t i = 0; i + 2 < x.rank; i++) {
    const size_t at = i + 7 - x.rank;
    result.padding[at] = padding[i];
    result.stride[at] = stride[i] ? stride[i] : 1;
    result.dilation[at] = dilation && dilation[i] ? dilation[i] : 1;
  }
  return result;
}

/* The element under one tap of the window for the output at `at`, or NULL in the padding. */
static const double *under(const host_tensor *x, const windows *windows, const size_t at[5],
                           size_t channel, const size_t tap[5]) {
  size_t offset = at[0] * windows->x[1] + channel;
  for (size_t i = 2; i < 5; i++) {
    const size_t padded = at[i] * windows->stride[i] + tap[i] * windows->dilation[i];
    if (padded < windows->padding[i] || padded - windows->padding[i] >= windows->x[i]) return NULL;
    offset = offset * windows->x[i] + padded - windows->padding[i];
  }
  return &x->values[offset];
}

void reference_conv(const host_tensor *y, const host_tensor *x, const host_tensor *w,
                    const host_tensor *bias, ccu_dnn_activation activation,
                    const ccu_dnn_conv_desc *desc) {
  const windows windows = windows_of(x->shape, desc->padding, desc->stride, desc->dilation);
  size_t y_dims[5], filter[5], at[5] = {0};
  five_dims(y->shape, y_dims);
  five_dims(w->shape, filter);
  filter[0] = 1;
  const size_t group_outputs = y_dims[1] / (desc->groups ? desc->groups : 1);
  for (size_t i = 0; i < y->count; i++, next_position(at, y_dims)) {
    const double *weight = w->values + at[1] * (w->count / y_dims[1]);
    double sum = bias->count ? bias->values[at[1]] : 0;
    size_t tap[5] = {0};
    do {
      const double *value = under(x, &windows, at, at[1] / group_outputs * filter[1] + tap[1], tap);
      if (value) sum += *value * *weight;
      weight++;
    } while (next_position(tap, filter));
    y->values[i] = activated(activation, sum);
  }
}

void reference_pool(const host_tensor *y, const host_tensor *x, const ccu_dnn_pool_desc *desc) {
  const windows windows = windows_of(x->shape, desc->padding, desc->stride, NULL);
  size_t y_dims[5], window[5] = {1, 1, 1, 1, 1}, at[5] = {0};
  five_dims(y->shape, y_dims);
  for (size_t i = 0; i + 2 < x->shape.rank; i++) window[i + 7 - x->shape.rank] = desc->window[i];
  for (size_t i = 0; i < y->count; i++, next_position(at, y_dims)) {
    double max = -INFINITY, sum = 0, count = 0;
    size_t tap[5] = {0};
    do {
      const double *value = under(x, &windows, at, at[1], tap);
      if (value) max = fmax(max, *value), sum += *value;
      count += value || desc->pooling == CCU_DNN_POOL_PADDED_MEAN;
    } while (next_position(tap, window));
    y->values[i] = desc->pooling == CCU_DNN_POOL_MAX && !isnan(sum) ? max : sum / count;
  }
}

static size_t plane_of(const host_tensor *x) {
  return x->count / x->shape.dims[0] / x->shape.dims[1];
}

static size_t channel_of(const host_tensor *x, size_t i) {
  return i / plane_of(x) % x->shape.dims[1];
}

void reference_softmax(const host_tensor *y, const host_tensor *x, bool is_log) {
  const size_t plane = plane_of(x);
  for (size_t i = 0; i < x->count; i++) {
    const double *first = x->values + i - channel_of(x, i) * plane;
    double sum = 0;
    for (size_t c = 0; c < x->shape.dims[1]; c++) sum += exp(first[c * plane] - x->values[i]);
    y->values[i] = is_log ? -log(sum) : 1 / sum;
  }
}

static double operate(ccu_dnn_operator op, double a, double b) {
  if (isnan(a) || isnan(b)) return NAN;
  switch (op) {
  case CCU_DNN_PRODUCT: return a * b;
  case CCU_DNN_MIN: return fmin(a, b);
  case CCU_DNN_MAX: return fmax(a, b);
  case CCU_DNN_MAX_ABS: return fmax(a, fabs(b));
  case CCU_DNN_NORM1: return a + fabs(b);
  case CCU_DNN_NORM2: return hypot(a, b);
  default: return a + b;
  }
}

void reference_elementwise(const host_tensor *y, ccu_dnn_operator op, double alpha,
                           const host_tensor *a, double beta, const host_tensor *b) {
  size_t y_dims[5], b_dims[5], at[5] = {0};
  five_dims(y->shape, y_dims);
  five_dims(b->shape, b_dims);
  for (size_t i = 0; i < y->count; i++, next_position(at, y_dims))
    y->values[i] = operate(op, alpha * a->values[i], beta * b->values[offset_of(at, b_dims)]);
}

void reference_reduce(const host_tensor *y, ccu_dnn_operator op, const host_tensor *x) {
  size_t x_dims[5], y_dims[5], at[5] = {0};
  five_dims(x->shape, x_dims);
  five_dims(y->shape, y_dims);
  const double share = op == CCU_DNN_MEAN ? (double)y->count / (double)x->count : 1;
  for (size_t i = 0; i < y->count; i++)
    y->values[i] = op == CCU_DNN_MIN   ? INFINITY
                   : op == CCU_DNN_MAX ? -INFINITY
                                       : op == CCU_DNN_PRODUCT;
  for (size_t i = 0; i < x->count; i++, next_position(at, x_dims)) {
    double *result = &y->values[offset_of(at, y_dims)];
    *result = operate(op, *result, x->values[i] * share);
  }
}

void reference_moments(const host_tensor *mean, const host_tensor *variance, const host_tensor *x) {
  const double share = (double)mean->count / (double)x->count;
  for (size_t c = 0; c < mean->count; c++) mean->values[c] = variance->values[c] = 0;
  for (size_t i = 0; i < x->count; i++) mean->values[channel_of(x, i)] += x->values[i] * share;
  for (size_t i = 0; i < x->count; i++) {
    const size_t c = channel_of(x, i);
    variance->values[c] +=
        (x->values[i] - mean->values[c]) * (x->values[i] - mean->values[c]) * share;
  }
}

void reference_norm(const host_tensor *y, const host_tensor *x, const host_tensor *scale,
                    const host_tensor *bias, const host_tensor *mean, const host_tensor *variance,
                    double epsilon) {
  for (size_t i = 0; i < x->count; i++) {
    const size_t c = channel_of(x, i);
    y->values[i] =
        (x->values[i] - mean->values[c]) / sqrt(variance->values[c] + epsilon) * scale->values[c] +
        bias->values[c];
  }
}
