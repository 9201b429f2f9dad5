#include "contest.h"

#include <ccuda/half.h>
#include <math.h>

enum {
  ELEMENTS = 1 << 28, /* of the largest matrix */
  PERIOD = 4 * 1000 * 1000 +
           37, /* the data repeats after this many, a number that no row length shares */
  ALIGNMENT = 512,
  SAMPLES = 64,
};

/* By type. a is the first half of the inputs and b the second; the bias is the start of a. */
static uint16_t *patterns[2];
static ccu_slice_u16 inputs[2], outputs, no_bias;

typedef struct side {
  const contest *contest;
  multiplier *multiply;
  size_t products, done;
} side;

static double widen(uint16_t bits, bool is_f16) {
  return is_f16 ? __half2float((ccu_f16){bits}) : __bfloat162float((ccu_bf16){bits});
}

static void make_inputs(bool is_f16) {
  uint16_t *pattern = patterns[is_f16] = host_alloc(PERIOD, sizeof *pattern);
  for (size_t i = 0; i < PERIOD; i++)
    pattern[i] = is_f16 ? __float2half(random_float()).bits : __float2bfloat16(random_float()).bits;
  ccu_slice_u16 *all = &inputs[is_f16];
  must(ccu_alloc_uninit(stream, all, (size_t)2 * ELEMENTS + PERIOD));
  must(ccu_upload(stream, *all, pattern, PERIOD));
  for (size_t at = PERIOD; at < (size_t)2 * ELEMENTS; at += PERIOD)
    must(ccu_copy(stream, ccu_subslice(*all, at, PERIOD), *all, PERIOD));
  if (!outputs.len) must(ccu_alloc_uninit(stream, &outputs, ELEMENTS));
}

/* Each product takes the next matrices, so that none starts in the cache. */
static ccu_slice_u16 nth_matrix(ccu_slice_u16 all, size_t first, size_t count, size_t number) {
  const size_t room = (count + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  return ccu_subslice(all, first + number % (ELEMENTS / room) * room, count);
}

static operands nth_operands(const contest *contest, size_t number) {
  const ccu_gemm_desc *d = &contest->desc;
  const ccu_slice_u16 in = inputs[contest->is_f16];
  return (operands){nth_matrix(outputs, 0, d->m * d->n, number),
                    nth_matrix(in, 0, d->m * d->k, number),
                    nth_matrix(in, ELEMENTS, d->k * d->n, number),
                    d->activation ? ccu_subslice(in, 0, d->n) : no_bias};
}

static double expected_at(const contest *contest, size_t row, size_t column) {
  const ccu_gemm_desc *d = &contest->desc;
  const uint16_t *pattern = patterns[contest->is_f16];
  double sum = d->activation ? widen(pattern[column], contest->is_f16) : 0;
  for (size_t k = 0; k < d->k; k++) {
    const size_t in_b = ELEMENTS + (d->b_transposed ? column * d->k + k : k * d->n + column);
    sum += widen(pattern[(row * d->k + k) % PERIOD], contest->is_f16) *
           widen(pattern[in_b % PERIOD], contest->is_f16);
  }
  return d->activation ? sum / 2 * (1 + tanh(sqrt(2 / M_PI) * (sum + 0.044715 * pow(sum, 3))))
                       : sum;
}

/* Poisons some elements, the last among them, and compares them with sums in double. */
static void check(const contest *contest, multiplier *multiply, const char *who) {
  const ccu_gemm_desc *d = &contest->desc;
  const operands x = nth_operands(contest, 0);
  size_t places[SAMPLES];
  uint16_t bits = 0xffff;
  for (size_t i = 0; i < SAMPLES; i++) {
    places[i] = i ? random_bits() % x.c.len : x.c.len - 1;
    must(ccu_upload(stream, ccu_subslice(x.c, places[i], 1), &bits, 1));
  }
  multiply(contest, &x);
  for (size_t i = 0; i < SAMPLES; i++) {
    must(ccu_download(stream, &bits, ccu_subslice(x.c, places[i], 1), 1));
    const double actual = widen(bits, contest->is_f16),
                 expected = expected_at(contest, places[i] / d->n, places[i] % d->n);
    if (!(fabs(actual - expected) <=
          (contest->is_f16 ? 0x1p-10 : 0x1p-7) * (fabs(expected) + sqrt((double)d->k) / 2)))
      die("%s: %s gave %g for %g at element %zu", contest->name, who, actual, expected, places[i]);
  }
}

static void enqueue_turn(void *context) {
  side *side = context;
  for (size_t i = 0; i < side->products; i++) {
    const operands x = nth_operands(side->contest, side->done++);
    side->multiply(side->contest, &x);
  }
}

static double measure(void *context) {
  return time_on_stream(enqueue_turn, context) / (double)((side *)context)->products;
}

comparison run_contest(const contest *contest, multiplier *ours, double turn_ms, size_t rounds) {
  if (!patterns[contest->is_f16]) make_inputs(contest->is_f16);
  peer_prepare(contest);
  check(contest, ours, "ccuda");
  check(contest, peer_multiply, "the peer");
  side us = {contest, ours, .products = 1}, them = {contest, peer_multiply, .products = 2};
  us.products = them.products = 1 + (size_t)(turn_ms / measure(&them));
  return compare((rival){measure, &us}, (rival){measure, &them}, rounds);
}
