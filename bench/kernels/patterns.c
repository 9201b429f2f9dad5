/* The launches of patterns.cu, and each kernel's output at one index, worked out in double. */
#include "cases.h"

#include "patterns.kernel.h"

#include <math.h>

enum { BLOCK = 256, MANY = 1 << 22, FEW = 1 << 16, COLUMNS = 4096 };

static double expect_column_sums(const inputs *in, size_t n, size_t index) {
  double sum = 0;
  for (size_t row = 0; row < n; row++) sum += in->a[row * n + index];
  return sum;
}

static double expect_window_sums(const inputs *in, size_t n, size_t index) {
  double sum = 0;
  for (size_t i = 0; i < n * n * n; i++)
    sum += in->a[index + i / n / n * 65536 + i / n % n * 1024 + i % n];
  return sum;
}

static double expect_strided_sums(const inputs *in, size_t n, size_t index) {
  double sum = 0;
  for (size_t i = index; i < n; i += FEW) sum += in->a[i];
  return sum;
}

static double expect_shared_dots(const inputs *in, size_t n, size_t index) {
  double sum = 0;
  for (size_t i = 0; i < n * 512; i++)
    sum += (double)in->a[index % BLOCK / 32 * 512 + i % 512] * in->a[i % 4096];
  return sum;
}

static double expect_twiddles(const inputs *in, size_t n, size_t index) {
  const double x = in->a[index];
  double sum = 0;
  for (size_t k = 0; k < 12; k++) sum += sin(x * (double)(k + n)) * sin(x * (double)(11 - k + n));
  return sum;
}

static double expect_repeated_calls(const inputs *in, size_t n, size_t index) {
  const double x = in->a[index] + (float)n, p = pow(x, 0.3), q = pow(x, -0.7);
  return (exp(-1 / x) + exp(-2 / x) * p + exp(-3 / x) * q) * exp(-1 / x) + exp(-2 / x) / p +
         exp(-3 / x) / q;
}

static double expect_guarded_divisions(const inputs *in, size_t n, size_t index) {
  double value = in->a[index];
  for (size_t k = 0; k < n; k++) value *= 1.125 / (k < n / 8 ? (double)(k + 1) : 1);
  return value;
}

static double expect_constant_powers(const inputs *in, size_t n, size_t index) {
  double sum = in->a[index];
  for (size_t power = 2; power <= 256; power *= 2) sum += (double)((index + n) % power);
  return sum;
}

static double expect_table_lookups(const inputs *in, size_t n, size_t index) {
  return in->a[index] + (double)n / 16 * 239; /* the table's sum */
}

static double expect_constant_sweep(const inputs *in, size_t n, size_t index) {
  const double x = in->a[index];
  return (double)n * cos((0.5 * x + 0.25) * x + 2);
}

static double expect_row_sums(const inputs *in, size_t n, size_t index) {
  double sum = 0;
  for (size_t i = 0; i < n; i++) sum += in->a[index * n + i];
  return sum;
}

static double expect_single_elements(const inputs *in, size_t n, size_t index) {
  return index < n ? 2.0 * in->a[index] : 0;
}

static double expect_square_tiles(const inputs *in, size_t n, size_t index) {
  const size_t tile = index / BLOCK, row = tile % (n / 16) * 16 + 15 - index % BLOCK / 16,
               at = row * n + tile / (n / 16) * 16 + index % 16;
  return (double)in->a[at] + in->a[n * n + at] + in->a[2 * n * n + at];
}

static double expect_divided_loads(const inputs *in, size_t n, size_t index) {
  double value = 1;
  for (size_t k = 0; k < 6; k++) value = in->a[k * n + index] / (2 + value * value);
  return value;
}

static double expect_butterflies(const inputs *in, size_t n, size_t index) {
  double sum = 0;
  for (size_t i = 0; i < BLOCK; i++) sum += in->a[index / BLOCK * BLOCK + i];
  return sum / BLOCK + (double)n;
}

/* Each has its number of threads, the rows of its blocks, its n and its tolerance. */
#define EACH_PATTERN(X)                           \
  X(column_sums, COLUMNS, 1, COLUMNS, 1e-3)       \
  X(window_sums, MANY, 1, 3, 1e-5)                \
  X(strided_sums, FEW, 1, INPUT_COUNT, 1e-3)      \
  X(shared_dots, FEW, 1, 16, 1e-2)                \
  X(twiddles, MANY, 1, 1, 1e-5)                   \
  X(repeated_calls, MANY, 1, 2, 1e-5)             \
  X(guarded_divisions, MANY, 1, 32, 1e-5)         \
  X(constant_powers, MANY, 1, 1, 1e-4)            \
  X(table_lookups, MANY, 1, 32, 1e-3)             \
  X(constant_sweep, 4 * FEW, 1, 1024, 0.05)       \
  X(row_sums, 4 * FEW, 1, 256, 1e-3)              \
  X(single_elements, 4 * MANY, 1, 4 * MANY, 1e-6) \
  X(square_tiles, 4 * MANY, 16, 4096, 1e-5)       \
  X(divided_loads, MANY, 1, MANY, 1e-5)           \
  X(butterflies, MANY, 1, 1, 1e-5)

#define LAUNCHER(name, ...)                                       \
  static ccu_status launch_##name(ccu_launch shape, unsigned n) { \
    return name##_launch(stream, shape, a, out, (int)n);          \
  }
EACH_PATTERN(LAUNCHER)

#define PATTERN(name, threads, rows, n, tolerance)                 \
  {#name,                                                          \
   launch_##name,                                                  \
   {.grid = {(threads) / BLOCK}, .block = {BLOCK / (rows), rows}}, \
   n,                                                              \
   NULL,                                                           \
   threads,                                                        \
   expect_##name,                                                  \
   tolerance},
const benchmark patterns[PATTERNS] = {EACH_PATTERN(PATTERN)};
