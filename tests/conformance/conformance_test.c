/* Holds this back end to the results that nvcc's build of the same source gave on a GPU. */
#include "support/testing.h"

#include "cases.h"
#include "conformance.kernel.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static uint64_t inputs[INPUT_WORDS];

static uint64_t magnitude_of(uint64_t bits, const tolerance *format) {
  return bits & (((uint64_t)1 << (format->exponent_bits + format->mantissa_bits)) - 1);
}

static bool is_nan(uint64_t bits, const tolerance *format) {
  return magnitude_of(bits, format) > (((uint64_t)1 << format->exponent_bits) - 1)
                                          << format->mantissa_bits;
}

static double value_of(uint64_t bits, const tolerance *format) {
  const union {
    uint64_t bits;
    float single;
    double wide;
  } value = {bits};
  return format->mantissa_bits == 23 ? value.single : value.wide;
}

static bool agree(uint64_t actual, uint64_t expected, const tolerance *tolerance) {
  if (actual == expected) return true;
  const int width = tolerance->exponent_bits + tolerance->mantissa_bits;
  if (!width || (actual | expected) >> width > 1) return false;
  if (is_nan(actual, tolerance) || is_nan(expected, tolerance))
    return is_nan(actual, tolerance) && is_nan(expected, tolerance);
  if (tolerance->absolute > 0 &&
      fabs(value_of(actual, tolerance) - value_of(expected, tolerance)) <= tolerance->absolute)
    return true;
  const uint64_t a = magnitude_of(actual, tolerance), b = magnitude_of(expected, tolerance);
  if ((actual ^ expected) >> width) return a + b < tolerance->ulps; /* across zero */
  return (a > b ? a - b : b - a) <= tolerance->ulps;
}

/* Opens the recorded values at the table's first line. */
static FILE *open_expected(const case_table *table) {
  FILE *file = fopen("data/conformance.txt", "r");
  assert_non_null(file);
  size_t lines = 1;
  bool found = false;
#define COUNT_EARLIER(name, sm) \
  found |= table == &name##_table, lines += found ? 0 : name##_table.count;
  EACH_TABLE(COUNT_EARLIER)
  for (int byte; lines; lines -= byte == '\n') assert_true((byte = getc(file)) != EOF);
  return file;
}

/* Returns whether all rows agree, and prints the first that does not. */
static bool check_case(const conformance_case *tested, const uint64_t *actual, FILE *file) {
  char line[4096] = "", *at = line + strlen(tested->expression);
  if (!fgets(line, sizeof line, file) ||
      strncmp(line, tested->expression, strlen(tested->expression)) != 0 || *at != '\t')
    fail_msg("expected.txt has no line for %s; record it again", tested->expression);
  size_t wrong = 0;
  for (size_t row = 0; row < ROWS; row++) {
    const unsigned long long expected = strtoull(at, &at, 16);
    const uint64_t *in = &inputs[((size_t)tested->domain * ROWS + row) * WORDS_PER_ROW];
    if (!agree(actual[row], expected, &tested->tolerance) && !wrong++)
      print_error("%s, row %zu (%lx, %lx, %lx): %lx, not %llx", tested->expression, row, in[0],
                  in[1], in[2], actual[row], expected);
  }
  if (wrong) print_error("; %zu rows differ\n", wrong);
  return !wrong;
}

typedef ccu_status launcher(ccu_stream, ccu_launch, ccu_slice_u64, ccu_slice_u64, ccu_slice_u64);

static void check_table(const case_table *table, int lowest_sm, launcher *launch) {
  if (BUILT_FOR_SM < lowest_sm) skip_because("this build's target lacks these");
  if (device_info.sm < BUILT_FOR_SM) skip_because("the GPU is older than this build's target");
  ccu_slice_u64 in, scratch, results;
  make_inputs(inputs);
  upload_array(&in, inputs);
  assert_ok(ccu_alloc(stream, &scratch, SCRATCH_WORDS));
  assert_ok(ccu_alloc(stream, &results, table->count * ROWS));
  assert_ok(launch(stream, (ccu_launch){.grid = {1}, .block = {ROWS}}, in, scratch, results));

  FILE *file = open_expected(table);
  size_t failures = 0;
  for (size_t i = 0; i < table->count; i++) {
    uint64_t actual[ROWS];
    download_array(actual, ccu_subslice(results, i * ROWS, ROWS));
    failures += !check_case(&table->cases[i], actual, file);
  }
  fclose(file);
  assert_int_equal(failures, 0);
}

#define DEFINE_TEST(name, sm) \
  TEST(name##_cases_agree) { check_table(&name##_table, sm, name##_cases_launch); }
EACH_TABLE(DEFINE_TEST)

int main(void) {
#define LIST_TEST(name, sm) device_test(name##_cases_agree),
  const struct CMUnitTest tests[] = {EACH_TABLE(LIST_TEST)};
  return run_device_tests(tests);
}
