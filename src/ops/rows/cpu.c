/* The row operations on the CPU. The norms are in double, which holds any float's square. */
#include "ops/cpu/row_steps.h"
#include "ops/rows/rows.h"

#include <float.h>

LANES_FUNCTION float largest_of(const line *x) {
  floats top = SPLAT(-FLT_MAX), values;
  for (size_t i = 0; i < x->len; i += LANES) {
    load_lanes(&values, x, i, -INFINITY);
    raise_to(&top, &values);
  }
  float largest = top[0];
  for (int lane = 1; lane < LANES; lane++) largest = top[lane] > largest ? top[lane] : largest;
  return largest;
}

LANES_FUNCTION void load_power(floats *power, const line *x, size_t first, float top) {
  load_lanes(power, x, first, -INFINITY);
  *power -= top;
  exponentiate(power);
}

/* The first powers are kept for the second pass, and the rest are computed again. */
LANES_FUNCTION void softmax(const line *y, const line *x) {
  enum { KEPT = 1 << 14 };
  floats kept[KEPT / LANES], power;
  const float top = largest_of(x);
  wide sums = {0}, more;
  for (size_t i = 0; i < x->len; i += LANES) {
    load_power(&power, x, i, top);
    if (i < KEPT) kept[i / LANES] = power;
    widen(&more, &power);
    sums.low += more.low, sums.high += more.high;
  }
  const float scale = (float)(1 / total_of(&sums));
  for (size_t i = 0; i < x->len; i += LANES) {
    if (i < KEPT) power = kept[i / LANES];
    else load_power(&power, x, i, top);
    power *= scale;
    store_lanes(y, i, &power);
  }
}

LANES_FUNCTION void load_offsets(wide *offsets, const line *x, size_t first, float origin) {
  load_wide(offsets, x, first, origin);
  offsets->low -= (double)origin, offsets->high -= (double)origin;
}

/* A layer norm takes values relative to the first, so a common offset costs no precision. */
LANES_FUNCTION void normalize(const ccu_rows_args *args, const line *y, const line *x) {
  const line weight = line_of(&args->weight, 0), bias = line_of(&args->bias, 0);
  floats start = {0};
  if (args->op == LAYER_NORM) load_lanes(&start, x, 0, 0);
  const float origin = start[0];
  wide sums = {0}, squares = {0}, value, other;
  for (size_t i = 0; i < x->len; i += LANES) {
    load_offsets(&value, x, i, origin);
    sums.low += value.low, sums.high += value.high;
    squares.low += value.low * value.low, squares.high += value.high * value.high;
  }
  const double mean = args->op == LAYER_NORM ? total_of(&sums) / (double)x->len : 0;
  const double variance = total_of(&squares) / (double)x->len - mean * mean + args->epsilon;
  const double scale = variance == 0 ? 0 : 1 / sqrt(variance);
  for (size_t i = 0; i < x->len; i += LANES) {
    load_offsets(&value, x, i, origin);
    value.low = (value.low - mean) * scale, value.high = (value.high - mean) * scale;
    if (weight.len)
      load_wide(&other, &weight, i, 0), value.low *= other.low, value.high *= other.high;
    if (bias.len) load_wide(&other, &bias, i, 0), value.low += other.low, value.high += other.high;
    store_wide(y, i, &value);
  }
}

LANES_FUNCTION void add_to(const line *sum, const line *x) {
  floats one, other;
  for (size_t i = 0; i < x->len; i += LANES) {
    load_lanes(&one, sum, i, 0);
    load_lanes(&other, x, i, 0);
    one += other;
    store_lanes(sum, i, &one);
  }
}

LANES_FUNCTION void transform_rows(const ccu_rows_args *args, size_t step) {
  const size_t end = end_of_step(&args->x, step);
  for (size_t row = step * rows_in_a_step(&args->x); row < end; row++) {
    const line y = line_of(&args->y, row * args->y.strides[0]);
    line x = line_of(&args->x, row * args->x.strides[0]);
    if (args->residual.dtype) {
      const line sum = line_of(&args->residual, row * args->residual.strides[0]);
      add_to(&sum, &x);
      x = sum;
    }
    if (args->op == SOFTMAX) softmax(&y, &x);
    else normalize(args, &y, &x);
  }
}
DEFINE_STEP(take_step, transform_rows)

static ccu_status run(ccu_session *session, const void *data) {
  (void)session;
  const ccu_rows_args *args = data;
  step_over_rows(&args->x, args->device.multiprocessors, take_step, args);
  return CCU_OK;
}

const ccu_engine ccu_rows_cpu = {.run = run};
