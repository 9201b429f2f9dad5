/* The plain matrix product that the examples check theirs against. */
#ifndef HOST_PRODUCT_H
#define HOST_PRODUCT_H

#include <stddef.h>

/* c = a b, where c is m x n and a is m x k, all row by row. */
static inline void host_product(float *c, const float *a, const float *b, size_t m, size_t n,
                                size_t k) {
  for (size_t row = 0; row < m; row++)
    for (size_t column = 0; column < n; column++) {
      double sum = 0;
      for (size_t i = 0; i < k; i++) sum += (double)a[row * k + i] * b[i * n + column];
      c[row * n + column] = (float)sum;
    }
}

/* `from` is m x n. */
static inline void host_transpose(float *to, const float *from, size_t m, size_t n) {
  for (size_t i = 0; i < m * n; i++) to[i % n * m + i / n] = from[i];
}

#endif
