#include "reference.h"

#include "support/bench.h"

#include <math.h>

inputs make_inputs(void) {
  const inputs in = {host_alloc(INPUT_COUNT, sizeof(float)), host_alloc(INPUT_COUNT, sizeof(float)),
                     host_alloc(INPUT_COUNT, sizeof(int))};
  for (size_t i = 0; i < INPUT_COUNT; i++) in.a[i] = random_float(), in.b[i] = random_float();
  int *columns = in.sparse + SPARSE_ROWS + 1, count = 0;
  for (int row = 0; row < SPARSE_ROWS; row++) {
    for (uint64_t left = 1 + random_bits() % 60; left; left--)
      columns[count++] = (row + (int)(random_bits() % 4096)) % SPARSE_ROWS;
    in.sparse[row + 1] = count;
  }
  return in;
}

double expect_triad(const inputs *in, size_t n, size_t index) {
  return (void)n, 2.0 * in->a[index] + in->b[index];
}

double expect_dot(const inputs *in, size_t n, size_t index) {
  double sum = 0;
  for (size_t i = index; i < n; i++) sum += (double)in->a[i] * in->b[i];
  return sum;
}

double expect_scan(const inputs *in, size_t n, size_t index) {
  double sum = 0;
  for (size_t i = index - index % SCAN_BLOCK; i <= index && i < n; i++)
    sum += (double)in->a[i] + in->b[i];
  return sum;
}

double expect_softmax(const inputs *in, size_t n, size_t index) {
  double sum = 0;
  for (size_t i = 0; i < n; i++) sum += exp((double)in->a[index - index % n + i]);
  return exp((double)in->a[index]) / sum;
}

double expect_layer_norm(const inputs *in, size_t n, size_t index) {
  const float *row = in->a + (index - index % n);
  double mean = 0, variance = 0;
  for (size_t i = 0; i < n; i++) mean += row[i] / (double)n;
  for (size_t i = 0; i < n; i++) variance += (row[i] - mean) * (row[i] - mean) / (double)n;
  return (in->a[index] - mean) / sqrt(variance + 1e-5) * in->b[index % n];
}

double expect_transpose(const inputs *in, size_t n, size_t index) {
  return in->a[index % n * n + index / n];
}

static size_t clamped(size_t centre, size_t tap, size_t n) {
  return centre + tap < 2 ? 0 : centre + tap - 2 >= n ? n - 1 : centre + tap - 2;
}

double expect_stencil(const inputs *in, size_t n, size_t index) {
  double sum = 0;
  for (size_t tap = 0; tap < 25; tap++)
    sum += (double)in->b[tap] *
           in->a[clamped(index / n, tap / 5, n) * n + clamped(index % n, tap % 5, n)];
  return sum;
}

double expect_histogram(const inputs *in, size_t n, size_t index) {
  static double counts[256];
  if (counts[0] == 0)
    for (size_t i = 0; i < n; i++) counts[(int)((in->a[i] + 1) * 128)]++;
  return counts[index];
}

double expect_matmul(const inputs *in, size_t n, size_t index) {
  double sum = 0;
  for (size_t k = 0; k < n; k++) sum += (double)in->a[index / n * n + k] * in->b[k * n + index % n];
  return sum;
}

double expect_nbody(const inputs *in, size_t n, size_t index) {
  const size_t axis = index % 4;
  const float *me = in->a + index - axis;
  double pull = 0;
  for (const float *other = in->a; other < in->a + 4 * n && axis < 3; other += 4) {
    const double dx = other[0] - me[0], dy = other[1] - me[1], dz = other[2] - me[2];
    const double square = dx * dx + dy * dy + dz * dz + 0.01;
    pull += (other[axis] - me[axis]) * other[3] / (square * sqrt(square));
  }
  return pull;
}

double expect_black_scholes(const inputs *in, size_t n, size_t index) {
  const double spot = 100 + 50.0 * in->a[index], years = 2.0 + in->b[index],
               spread = 0.3 * sqrt(years);
  const double d = (log(spot / 100) + (0.02 + 0.045) * years) / spread;
  return (void)n, spot * 0.5 * erfc(-d * M_SQRT1_2) -
                      100 * exp(-0.02 * years) * 0.5 * erfc((spread - d) * M_SQRT1_2);
}

double expect_sparse_product(const inputs *in, size_t n, size_t index) {
  double sum = 0;
  for (size_t k = (size_t)in->sparse[index]; k < (size_t)in->sparse[index + 1]; k++)
    sum += (double)in->a[n + k] * in->a[in->sparse[n + 1 + k]];
  return sum;
}

double expect_sort(const inputs *in, size_t n, size_t index) {
  const float *keys = in->a + (index - index % n);
  for (size_t i = 0; i < n; i++) {
    size_t less = 0, equal = 0;
    for (size_t j = 0; j < n; j++) less += keys[j] < keys[i], equal += keys[j] == keys[i];
    if (less <= index % n && index % n < less + equal) return keys[i];
  }
  return NAN;
}
