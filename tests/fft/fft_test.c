/* Every kind of plan, in both directions, against the sums that define the transform. */
#include "support/dense.h"

#include <ccuda/fft.h>
#include <stdio.h>
#include <string.h>

enum { GUARD_BYTES = 256, POISON = 0xff, MOST_NONZEROS = 4096 };
enum { IN_PLACE = 1, OFF_BY_ONE = 2, CAPTURED = 4, VARIANTS = 8 };

typedef enum ways { BOTH_WAYS, FORWARD_ONLY, INVERSE_ONLY } ways;

static const struct row {
  ccu_fft_desc desc;
  ways ways;
} rows[] = {
    {{.shape = {1}}},
    {{.shape = {2}, .batch = 3}},
    {{.shape = {64}}},
    {{.shape = {15}, .batch = 5}},
    {{.shape = {127}, .batch = 2, .padded_rows = true}},
    {{.shape = {1009}}},
    {{.shape = {1024}, .batch = 3, .padded_rows = true}},
    {{.shape = {8, 16}}},
    {{.shape = {7, 13}, .batch = 3, .padded_rows = true}},
    {{.shape = {1, 6}, .batch = 2}},
    {{.shape = {5, 1}}},
    {{.shape = {4, 6, 8}, .batch = 2, .padded_rows = true}},
    {{.shape = {3, 5, 11}}},
    {{.shape = {3, 1, 4}}},
    {{.shape = {5, 9}, .signal = {{10}}}}, /* whose gaps cuFFT takes for padding */
    /* The columns of a matrix, and then those turned into rows. */
    {{.shape = {12}, .batch = 5, .signal = {{5}, 1}, .spectrum = {{5}, 1}}},
    {{.shape = {9}, .batch = 4, .signal = {{4}, 1}}},
    {{.shape = {16}, .batch = 3, .signal = {{3}, 53}, .spectrum = {{2}, 40}}},
    {{.shape = {6, 10}, .batch = 2, .signal = {{13, 1}, 90}, .spectrum = {{13, 1}, 90}}},
    {{.shape = {5, 6}, .batch = 2, .signal = {{16}}, .spectrum = {{8}}}},
    {{.shape = {3, 4, 5}, .batch = 2, .signal = {{60, 12, 2}, 1}, .spectrum = {{42, 7, 1}}}},
    {{.shape = {32}, .batch = 6, .signal = {.batch_stride = 7}}, FORWARD_ONLY},
    {{.shape = {10}, .batch = 3, .spectrum = {.batch_stride = 2}}, INVERSE_ONLY},
};

/* One side of a transform: a batch and three dimensions. */
typedef struct side {
  ccu_fft_type type;
  size_t extents[4], strides[4], count, span, size;
} side;

static bool is_real(ccu_fft_type type) { return type >= CCU_FFT_F32; }
static bool is_double(ccu_fft_type type) { return type == CCU_FFT_C64 || type == CCU_FFT_F64; }

static side side_of(const ccu_fft_desc *desc, bool is_spectrum) {
  const size_t rank = desc->shape[2] ? 3 : desc->shape[1] ? 2 : 1, n = desc->shape[rank - 1];
  const ccu_fft_layout *layout = is_spectrum ? &desc->spectrum : &desc->signal;
  side s = {is_spectrum ? (ccu_fft_type)is_double(desc->type) : desc->type,
            {desc->batch ? desc->batch : 1, 1, 1, 1},
            {layout->batch_stride},
            1,
            1};
  memcpy(s.extents + 4 - rank, desc->shape, rank * sizeof(size_t));
  memcpy(s.strides + 4 - rank, layout->strides, rank * sizeof(size_t));
  if (is_spectrum && is_real(desc->type)) s.extents[3] = n / 2 + 1;
  for (size_t axis = 4, dense = 1; axis--;) {
    if (!s.strides[axis]) s.strides[axis] = dense;
    dense = s.strides[axis] *
            (axis == 3 && desc->padded_rows && !is_spectrum ? n / 2 * 2 + 2 : s.extents[axis]);
    s.count *= s.extents[axis];
    s.span += (s.extents[axis] - 1) * s.strides[axis];
  }
  s.size = (size_t)4 << is_double(s.type) << !is_real(s.type);
  return s;
}

static unsigned char *element_of(const side *s, unsigned char *start, size_t index) {
  for (size_t axis = 4; axis--; index /= s->extents[axis])
    start += index % s->extents[axis] * s->strides[axis] * s->size;
  return start;
}

static ccu_c64 get(const side *s, unsigned char *start, size_t index) {
  const void *at = element_of(s, start, index);
  const double *wide = at;
  const float *narrow = at;
  if (is_double(s->type)) return (ccu_c64){wide[0], is_real(s->type) ? 0 : wide[1]};
  return (ccu_c64){narrow[0], is_real(s->type) ? 0 : narrow[1]};
}

static void set(const side *s, unsigned char *start, size_t index, ccu_c64 value) {
  const ccu_c32 narrow = cuComplexDoubleToFloat(value);
  memcpy(element_of(s, start, index), is_double(s->type) ? (const void *)&value : &narrow, s->size);
}

static ccu_c64 *new_values(size_t count) {
  ccu_c64 *values = calloc(count + 8, sizeof *values);
  assert_non_null(values);
  return values;
}

/* Sums along one axis of dense values, from `from` elements to `to` of a transform of `n`. With
 * fewer than n to start from, the rest are their conjugates. Frees its input. */
static ccu_c64 *sum_along(ccu_c64 *in, size_t outer, size_t inner, size_t from, size_t to, size_t n,
                          double sign) {
  ccu_c64 *out = new_values(outer * to * inner), *roots = new_values(n);
  for (size_t k = 0; k < n; k++)
    roots[k] = (ccu_c64){cos(2 * M_PI * (double)k / (double)n),
                         sign * sin(2 * M_PI * (double)k / (double)n)};
  for (size_t i = 0; i < outer * n * inner; i++) {
    const size_t line = i / inner / n, j = i / inner % n;
    const ccu_c64 stored = in[(line * from + (j < from ? j : n - j)) * inner + i % inner],
                  value = j < from ? stored : cuConj(stored);
    ccu_c64 *sums = out + line * to * inner + i % inner;
    for (size_t k = 0, root = 0; k < to && (value.x != 0 || value.y != 0); k++) {
      sums[k * inner] = cuCfma(value, roots[root], sums[k * inner]);
      root += root + j < n ? j : j - n;
    }
  }
  free(in);
  free(roots);
  return out;
}

/* Frees its input. */
static ccu_c64 *direct_transform(ccu_c64 *values, const side *from, const side *to, bool is_inverse,
                                 ccu_fft_norm norm) {
  const size_t *extents = from->extents, *signal = (is_inverse ? to : from)->extents;
  size_t outer = extents[0];
  for (size_t axis = 1, inner = from->count / outer; axis < 4; axis++) {
    inner /= extents[axis];
    values = sum_along(values, outer, inner, extents[axis], to->extents[axis], signal[axis],
                       is_inverse ? 1 : -1);
    outer *= to->extents[axis];
  }
  const double n = (double)(signal[1] * signal[2] * signal[3]),
               divisors[][2] = {{1, n}, {sqrt(n), sqrt(n)}, {n, 1}, {1, 1}},
               divisor = divisors[norm][is_inverse];
  for (size_t i = 0; i < outer; i++)
    values[i] = (ccu_c64){values[i].x / divisor, is_real(to->type) ? 0 : values[i].y / divisor};
  return values;
}

/* Most of a large one are zeros, which the sums skip. */
static ccu_c64 *random_elements(const side *s) {
  ccu_c64 *values = new_values(s->count);
  for (size_t i = 0; i < s->count; i++)
    if (s->count <= MOST_NONZEROS || random_below(s->count) < 16)
      values[i] = (ccu_c64){random_float(), is_real(s->type) ? 0 : random_float()};
  return values;
}

/* One direction of a plan, with its input and what that should give. */
typedef struct trial {
  char name[300];
  ccu_fft plan;
  bool is_inverse, gives_up_input;
  side from, to;
  ccu_c64 *input, *expected;
} trial;

static bool fits_in_place(const trial *t) {
  for (size_t axis = 0; axis < 3; axis++)
    if (t->from.extents[axis] > 1 &&
        t->from.strides[axis] * t->from.size != t->to.strides[axis] * t->to.size)
      return false;
  return t->from.strides[3] == t->to.strides[3] &&
         (t->from.size == t->to.size || t->to.strides[3] == 1);
}

static void check_output(const trial *t, unsigned variant, unsigned char *output) {
  double error = 0, size = 0;
  for (size_t i = 0; i < t->to.count; i++) {
    const ccu_c64 difference = cuCsub(get(&t->to, output, i), t->expected[i]);
    error += difference.x * difference.x + difference.y * difference.y;
    size += t->expected[i].x * t->expected[i].x + t->expected[i].y * t->expected[i].y;
  }
  if (!(sqrt(error) <= (is_double(t->to.type) ? 1e-14 : 2e-6) * sqrt(size)))
    complain("%s, variant %u: off by %g of its size", t->name, variant, sqrt(error / size));
}

/* Both slices lie in one buffer of NaNs, of which only their own elements may change. */
static void run_variant(const trial *t, unsigned number) {
  const size_t room =
      (t->from.span + t->to.span + 1) * 16 / GUARD_BYTES * GUARD_BYTES + 2 * GUARD_BYTES;
  const size_t shift = number & OFF_BY_ONE ? 1 : 0,
               larger = t->from.size > t->to.size ? t->from.size : t->to.size;
  const size_t from = GUARD_BYTES + shift * (number & IN_PLACE ? larger : t->from.size),
               to = number & IN_PLACE ? from : GUARD_BYTES + room + shift * t->to.size;
  unsigned char *before = malloc(4 * room), *after = before + 2 * room;
  assert_non_null(before);
  memset(before, POISON, 2 * room);
  for (size_t i = 0; i < t->from.count; i++) set(&t->from, before + from, i, t->input[i]);
  ccu_slice_u8 whole;
  assert_ok(ccu_alloc_from(stream, &whole, before, 2 * room));
  const ccu_view src = {whole.device_ptr + from, t->from.span, whole.view.buffer},
                 dst = {whole.device_ptr + to, t->to.span, whole.view.buffer};
  expect_queued(&(variant){.captured = number & CAPTURED},
                ccu_view_fft(stream, t->plan, t->is_inverse, dst, t->to.type, src, t->from.type));
  assert_ok(ccu_download(stream, after, whole, whole.len));
  check_output(t, number, after + to);

  for (size_t i = 0; i < t->to.count; i++)
    memcpy(element_of(&t->to, before + to, i), element_of(&t->to, after + to, i), t->to.size);
  for (size_t i = 0; i < t->from.count && (t->gives_up_input || number & IN_PLACE); i++)
    memcpy(element_of(&t->from, before + from, i), element_of(&t->from, after + from, i),
           t->from.size);
  for (size_t i = 0; i < whole.len; i++)
    if (before[i] != after[i]) {
      complain("%s, variant %u: byte %zu changed; src is at %zu and dst at %zu", t->name, number, i,
               from, to);
      break;
    }
  ccu_free(&whole);
  free(before);
}

/* The values are as the device will see them: rounded, and shared where members overlap. */
static ccu_c64 *as_stored(const side *s, const ccu_c64 *values) {
  ccu_c64 *stored = new_values(s->count);
  unsigned char *image = malloc(s->span * s->size);
  assert_non_null(image);
  for (size_t i = 0; i < s->count; i++) set(s, image, i, values[i]);
  for (size_t i = 0; i < s->count; i++) stored[i] = get(s, image, i);
  free(image);
  return stored;
}

static void run_direction(ccu_fft plan, const ccu_fft_desc *desc, ways ways, bool is_inverse) {
  trial t = {"",
             plan,
             is_inverse,
             is_inverse && desc->overwrites_spectrum,
             side_of(desc, is_inverse),
             side_of(desc, !is_inverse)};
  const size_t *shape = desc->shape, *in = t.from.strides, *out = t.to.strides;
  snprintf(t.name, sizeof t.name,
           "%s%s of type %d, %zu of %zu %zu %zu, strides %zu %zu %zu %zu to %zu %zu %zu %zu",
           is_inverse ? "inverse" : "forward", t.gives_up_input ? " overwriting" : "",
           (int)desc->type, desc->batch, shape[0], shape[1], shape[2], in[0], in[1], in[2], in[3],
           out[0], out[1], out[2], out[3]);
  /* Only a spectrum that is given up must be that of a real signal. */
  t.input = t.gives_up_input
                ? direct_transform(random_elements(&t.to), &t.to, &t.from, false, desc->norm)
                : random_elements(&t.from);
  t.expected =
      direct_transform(as_stored(&t.from, t.input), &t.from, &t.to, is_inverse, desc->norm);
  for (unsigned number = 0; number < VARIANTS; number++)
    if (!(number & IN_PLACE) || (ways == BOTH_WAYS && fits_in_place(&t))) run_variant(&t, number);
  free(t.input);
  free(t.expected);
}

static void run_plan(ccu_fft_desc desc, ways ways) {
  need_library(CCU_LIBRARY_CUFFT, is_double(desc.type) ? CCU_LIBRARY_FFTW : CCU_LIBRARY_FFTWF);
  desc.norm = (ccu_fft_norm)random_below(4);
  desc.padded_rows &= is_real(desc.type);
  ccu_fft plan;
  ccu_fft_info info;
  if (!expect_ok(ccu_fft_create(stream, &plan, &desc))) return;
  assert_ok(ccu_fft_get_info(plan, &info));
  expect(info.signal_len == side_of(&desc, false).span);
  expect(info.spectrum_len == side_of(&desc, true).span);
  if (ways != INVERSE_ONLY && !desc.overwrites_spectrum) run_direction(plan, &desc, ways, false);
  if (ways != FORWARD_ONLY) run_direction(plan, &desc, ways, true);
  expect_ok(ccu_fft_destroy(&plan));
}

static void run_rows(ccu_fft_type type, bool overwrites_spectrum) {
  for (const struct row *row = rows; row < rows + COUNT(rows); row++) {
    ccu_fft_desc desc = row->desc;
    desc.type = type;
    desc.overwrites_spectrum = overwrites_spectrum;
    run_plan(desc, row->ways);
  }
}

/* Leaves small gaps at random, since those are what a library may take for its own. */
static ccu_fft_layout random_layout(const ccu_fft_desc *desc, size_t rank, bool is_spectrum) {
  const side dense = side_of(desc, is_spectrum);
  ccu_fft_layout layout = {{0}, random_below(3) ? 1 : 2};
  for (size_t i = rank; i--;) {
    layout.strides[i] = layout.batch_stride;
    layout.batch_stride *= dense.extents[4 - rank + i] + random_below(3);
  }
  return layout;
}

TEST(random_layouts) {
  static const size_t long_rows[] = {4099, 16384};
  for (size_t i = 0; i < 24; i++) {
    ccu_fft_desc desc = {(ccu_fft_type)random_below(4), .batch = 1 + random_below(3)};
    const size_t rank = 1 + i % 3;
    for (size_t axis = 0; axis < rank; axis++)
      desc.shape[axis] = 1 + random_below(rank == 3 ? 12 : 90 / rank);
    if (i % 12 == 0) desc.shape[0] = long_rows[i / 12 % COUNT(long_rows)];
    const ccu_fft_layout signal = random_layout(&desc, rank, false);
    if (random_below(4)) desc.spectrum = random_layout(&desc, rank, true);
    if (random_below(4)) desc.signal = signal;
    run_plan(desc, BOTH_WAYS);
  }
}

TEST(complex_floats) { run_rows(CCU_FFT_C32, false); }
TEST(complex_doubles) { run_rows(CCU_FFT_C64, false); }
TEST(real_floats) { run_rows(CCU_FFT_F32, false); }
TEST(real_doubles) { run_rows(CCU_FFT_F64, false); }
TEST(spectra_given_up) { run_rows(CCU_FFT_F32, true); }

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {case_test(complex_floats),   case_test(complex_doubles),
                                     case_test(real_floats),      case_test(real_doubles),
                                     case_test(spectra_given_up), case_test(random_layouts)};
  if (argc > 1) cmocka_set_test_filter(argv[1]);
  return run_device_tests(tests);
}
