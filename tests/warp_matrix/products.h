/* Every warp-level product, by the PTX ISA's tables, and what its test kernel reports. */
#ifndef PRODUCTS_H
#define PRODUCTS_H

#include <stdint.h>

/* X(M, K, the types of A, B and C, the first target) */
#define MMA_PAIRS(X, m, k, one, other, C, sm) \
  X(m, k, one, one, C, sm)                    \
  X(m, k, one, other, C, sm)                  \
  X(m, k, other, one, C, sm)                  \
  X(m, k, other, other, C, sm)
#define MMA_CASES(X)                    \
  X(16, 8, f16, f16, f16, 75)           \
  X(16, 8, f16, f16, f32, 75)           \
  X(16, 16, f16, f16, f16, 80)          \
  X(16, 16, f16, f16, f32, 80)          \
  X(16, 8, bf16, bf16, f32, 80)         \
  X(16, 16, bf16, bf16, f32, 80)        \
  X(16, 4, tf32, tf32, f32, 80)         \
  X(16, 8, tf32, tf32, f32, 80)         \
  X(8, 4, f64, f64, f64, 80)            \
  X(16, 4, f64, f64, f64, 90)           \
  X(16, 8, f64, f64, f64, 90)           \
  X(16, 16, f64, f64, f64, 90)          \
  MMA_PAIRS(X, 8, 16, s8, u8, s32, 75)  \
  MMA_PAIRS(X, 16, 16, s8, u8, s32, 80) \
  MMA_PAIRS(X, 16, 32, s8, u8, s32, 80) \
  MMA_PAIRS(X, 16, 32, e4m3, e5m2, f32, 89)

/* X(function, the layouts of A and B, M, N, K, their type, C's type, the first target) */
#define WMMA_LAYOUTS(X, ...)         \
  X(ccu_wmma, row, row, __VA_ARGS__) \
  X(ccu_wmma, row, col, __VA_ARGS__) \
  X(ccu_wmma, col, row, __VA_ARGS__) \
  X(ccu_wmma, col, col, __VA_ARGS__)
#define WMMA_SHAPES(X, ...)                \
  WMMA_LAYOUTS(X, 16, 16, 16, __VA_ARGS__) \
  WMMA_LAYOUTS(X, 32, 8, 16, __VA_ARGS__)  \
  WMMA_LAYOUTS(X, 8, 32, 16, __VA_ARGS__)
#define WMMA_CASES(X)                                    \
  WMMA_SHAPES(X, f16, f16, 70)                           \
  WMMA_SHAPES(X, f16, f32, 70)                           \
  WMMA_SHAPES(X, bf16, f32, 80)                          \
  WMMA_SHAPES(X, s8, s32, 72)                            \
  WMMA_SHAPES(X, u8, s32, 72)                            \
  WMMA_LAYOUTS(X, 16, 16, 8, tf32, f32, 80)              \
  WMMA_LAYOUTS(X, 8, 8, 4, f64, f64, 80)                 \
  X(ccu_wmma, row, col, 8, 8, 32, s4, s32, 75)           \
  X(ccu_wmma, row, col, 8, 8, 32, u4, s32, 75)           \
  X(ccu_wmma_xor_popc, row, col, 8, 8, 128, b1, s32, 75) \
  X(ccu_wmma_and_popc, row, col, 8, 8, 128, b1, s32, 80)

/* Lines of a matrix in memory are this far apart, which is more than any of them needs. */
enum { LINE_BYTES = 144, MOST_LINES = 32, MOST_ELEMENTS = 32 };

typedef struct matrix {
  _Alignas(32) unsigned char bytes[MOST_LINES * LINE_BYTES];
} matrix;

/* One lane's share of a fragment, and where it says that each element lies. */
typedef struct share {
  _Alignas(8) unsigned char registers[64];
  unsigned char rows[MOST_ELEMENTS], columns[MOST_ELEMENTS];
  unsigned count;
} share;

enum { A, B, C, D, OPERANDS };

typedef struct trial {
  matrix matrices[OPERANDS];
  share shares[OPERANDS][32];
} trial;

#endif
