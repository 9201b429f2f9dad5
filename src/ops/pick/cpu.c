/* Argmax and sampling on the CPU. A sample follows rules.h as the kernel does, so the two differ
 * only where their exponentials round apart. */
#include "operand/elements.h"
#include "ops/cpu/row_steps.h"
#include "ops/pick/pick.h"

#include <float.h>

LANES_FUNCTION bool any_lane(const ints *mask) {
  uint64_t parts[sizeof *mask / sizeof(uint64_t)];
  memcpy(parts, mask, sizeof parts);
  return (parts[0] | parts[1] | parts[2] | parts[3]) != 0;
}

/* Gives the first column with the largest key, and that key. */
LANES_FUNCTION size_t find_largest(const line *x, uint32_t *top) {
  size_t column = 0;
  *top = ccu_key_of(-INFINITY);
  for (size_t first = 0; first < x->len && *top != CCU_NAN_KEY; first += LANES) {
    floats values;
    load_lanes(&values, x, first, -INFINITY);
    const ints is_larger = ~(values <= ccu_value_of_key(*top));
    if (!any_lane(&is_larger)) continue;
    for (size_t i = 0; i < LANES; i++)
      if (ccu_key_of(values[i]) > *top) *top = ccu_key_of(values[i]), column = first + i;
  }
  return column;
}

LANES_FUNCTION float find_top_k(const line *x, ccu_sample_rules rules, uint32_t top) {
  enum { BIN_BITS = 12, BINS = 1 << BIN_BITS, SHORT_BIN_BITS = 6 };
  const int bin_bits = x->len < BINS ? SHORT_BIN_BITS : BIN_BITS;
  ccu_key_search search = {CCU_LOWEST_FINITE_KEY, top, rules.top_k};
  while (!search.is_over) {
    uint32_t counts[BINS], bin = 0, before = 0;
    memset(counts, 0, sizeof *counts << bin_bits);
    const int shift = ccu_bin_shift(search, bin_bits);
    for (size_t first = 0; first < x->len; first += LANES) {
      floats values;
      load_lanes(&values, x, first, -INFINITY);
      const ints may_count = values >= ccu_value_of_key(search.low);
      if (!any_lane(&may_count)) continue;
      for (size_t i = 0; i < LANES; i++) {
        const uint32_t depth = search.high - ccu_key_of(values[i]);
        if (depth <= search.high - search.low) counts[depth >> shift]++;
      }
    }
    while (bin + 1 < 1u << bin_bits && before + counts[bin] < search.wanted)
      before += counts[bin++];
    search = ccu_enter_bin(search, shift, bin, before, counts[bin], rules.grain);
  }
  return ccu_value_of_key(search.low);
}

/* The logits above `value` have weight, and so do those that equal it from `column` on. */
typedef struct scales {
  float value;
  size_t column;
  float top;
  ccu_sample_rules rules;
} scales;

/* The running sums of the weights of LANES quads. Gives whether they have any. */
LANES_FUNCTION bool weigh_quads(floats *sums, const line *x, const scales *by, size_t first) {
  floats sum = {0}, values;
  bool has_weight = false;
  for (size_t i = 0; i < 4; sums[i++] = sum, first += CCU_SAMPLE_LANES) {
    if (first >= x->len) continue;
    load_lanes(&values, x, first, -INFINITY);
    const ints is_later = (ints){0, 1, 2, 3, 4, 5, 6, 7} + (int)first >= (int)by->column;
    const ints is_kept = (values > by->value) | ((values == by->value) & is_later);
    if (!any_lane(&is_kept)) continue;
    floats weights =
        (floats)((ints)((values - by->top) * by->rules.sharpness) & (values < by->top));
    exponentiate(&weights);
    sum += (floats)((ints)(weights * by->rules.unit) & is_kept);
    has_weight = true;
  }
  return has_weight;
}

/* Adds up the row's weights until they pass `target`, and then sets `*token`. */
LANES_FUNCTION uint64_t weigh_row(const line *x, const scales *by, uint64_t target, size_t *token) {
  uint64_t total = 0;
  for (size_t group = 0; group < x->len; group += CCU_SAMPLE_GROUP)
    for (size_t first = group; first < group + CCU_SAMPLE_LANES; first += LANES) {
      floats sums[4];
      if (!weigh_quads(sums, x, by, first)) continue;
      for (size_t lane = 0; lane < LANES; total += (uint64_t)(int64_t)sums[3][lane++]) {
        if (target - total >= (uint64_t)(int64_t)sums[3][lane]) continue;
        size_t i = 0;
        while (target - total >= (uint64_t)(int64_t)sums[i][lane]) i++;
        *token = first + lane + i * CCU_SAMPLE_LANES;
        return total;
      }
    }
  return total;
}

LANES_FUNCTION size_t draw_token(const line *x, ccu_sample_rules rules, uint32_t top, size_t row,
                                 uint64_t draw) {
  scales by = {rules.top_k ? find_top_k(x, rules, top) : -FLT_MAX, 0, ccu_value_of_key(top), rules};
  size_t token = 0;
  uint64_t nucleus = 0;
  for (uint32_t round = 0;; round++) {
    const uint64_t total = weigh_row(x, &by, UINT64_MAX, &token);
    if (!round) nucleus = ccu_nucleus_weight(rules, total);
    else if (total < nucleus) return token;
    weigh_row(x, &by, ccu_scale_down(ccu_random_bits(rules, (uint32_t)row, draw, round), total),
              &token);
    if (rules.top_p == 1) return token;
    by.value = (float)ccu_get_float(x->dtype, x->data, (int64_t)(token * x->stride));
    by.column = token + 1;
  }
}

LANES_FUNCTION int64_t pick_in_row(const ccu_pick_args *args, size_t row) {
  const line x = line_of(&args->x, row * args->x.strides[0]);
  uint32_t top;
  const size_t largest = find_largest(&x, &top);
  const bool is_random = args->way == CCU_PICK_AT_RANDOM;
  const uint64_t draw = is_random ? ((uint64_t *)args->draws.view.address)[row]++ : 0;
  if (args->way != CCU_PICK_ARGMAX && !ccu_can_sample(top)) return -1;
  return (int64_t)(is_random ? draw_token(&x, args->rules, top, row, draw) : largest);
}

LANES_FUNCTION void pick_in_rows(const ccu_pick_args *args, size_t step) {
  const size_t end = end_of_step(&args->x, step);
  for (size_t row = step * rows_in_a_step(&args->x); row < end; row++)
    ccu_set_index(args->results.dtype, args->results.data.address,
                  (int64_t)(row * args->results.strides[0]), pick_in_row(args, row));
}
DEFINE_STEP(take_step, pick_in_rows)

static ccu_status run(ccu_session *session, const void *data) {
  (void)session;
  const ccu_pick_args *args = data;
  step_over_rows(&args->x, args->device.multiprocessors, take_step, args);
  return CCU_OK;
}

const ccu_engine ccu_pick_cpu = {.run = run};
