/* Runs each table of cases, writing the bits of every result. nvcc builds this file to record them.
 */
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <cuda_pipeline.h>

/* Where ccuda has an overload that CUDA lacks, nvcc records what it must be equal to. */
#ifdef __NVCC__
#define OR_IN_CUDA(ours, theirs) theirs
#else
#include <ccuda/kernel/overlap.h>
#define OR_IN_CUDA(ours, theirs) ours
#endif

#include "layout.h"

typedef unsigned long long word;

#define AS(T, value)               \
  ({                               \
    const word from = BITS(value); \
    T to;                          \
    memcpy(&to, &from, sizeof to); \
    to;                            \
  })
#define BITS(...)                          \
  ({                                       \
    const auto result = (__VA_ARGS__);     \
    word bits = 0;                         \
    memcpy(&bits, &result, sizeof result); \
    bits;                                  \
  })

static __device__ word hash(const void *bytes, size_t count) {
  word sum = count;
  for (size_t i = 0; i < count; i++) sum = 263 * sum + ((const unsigned char *)bytes)[i];
  return sum;
}
/* For a value of any size. */
#define HASH(...)                     \
  ({                                  \
    const auto whole = (__VA_ARGS__); \
    hash(&whole, sizeof whole);       \
  })

/* Two ways to one result share a case, each on every other row. */
#define EITHER(first, second) (t % 2 ? (first) : (second))

/* Keeps an argument where CUDA states the function's error. */
#define UP_TO(value, limit) (fabs(value) <= (limit) ? (value) : 1)

#define ALL 0xffffffffu
#define THIRDS 0x49249249u
#define IN_THIRDS (t % 32 % 3 == 0)
#define SIDE (IN_THIRDS ? THIRDS : ~THIRDS)

/* Mixes the old value and the new one. */
#define ATOMIC_AT(place, name, T, initial, ...)   \
  ({                                              \
    T *at = (T *)(place);                         \
    *at = (initial);                              \
    const word old = BITS(name(at, __VA_ARGS__)); \
    3 * BITS(*at) + old;                          \
  })

#define IN_ANY_SCOPE(name, ...)             \
  (t % 3 == 0   ? name(__VA_ARGS__)         \
   : t % 3 == 1 ? name##_block(__VA_ARGS__) \
                : name##_system(__VA_ARGS__))
/* The same for `call`, which is given the place as `at`. */
#define ATOMIC_CALL(T, initial, call) \
  ({                                  \
    T *at = (T *)cell;                \
    *at = (initial);                  \
    const T old = call;               \
    3 * HASH(*at) + HASH(old);        \
  })

/* The names by which a case reads a row of each domain. */
#define READ(T, name, index) [[maybe_unused]] const T name = *(const T *)&source[index];
#define READ_F READ(float, x, 0) READ(float, y, 1) READ(float, z, 2)
#define READ_D READ(double, p, 0) READ(double, q, 1) READ(double, r, 2)
#define READ_16(T, a) \
  READ(T, a, 0)       \
  READ(T, a##b, 1) READ(T, a##c, 2) READ(T##2, a##2, 0) READ(T##2, a##b2, 1) READ(T##2, a##c2, 2)
#define READ_H READ_16(__half, h)
#define READ_B READ_16(__nv_bfloat16, b)
#define READ_I         \
  READ(int, i, 0)      \
  READ(int, j, 1)      \
  READ(unsigned, u, 0) \
  READ(unsigned, v, 1) \
  READ(unsigned, w, 2) \
  READ(long long, l, 0) READ(long long, m, 1) READ(word, ul, 0) READ(word, um, 1)
#define READ_F2 READ_F
#define READ_D2 READ_D
#define READ_H2 READ_H
#define READ_B2 READ_B

#define CASE(domain, tolerance, ...)                                                    \
  {                                                                                     \
    [[maybe_unused]] const word *source = inputs + (domain * ROWS + t) * WORDS_PER_ROW; \
    READ_##domain results[t] = BITS(__VA_ARGS__);                                       \
    results += ROWS;                                                                    \
  }

/* `cell` is the thread's own two words of global memory, and `slot` its word of shared memory. */
#define TABLE(name) __global__ void name(const word *inputs, word *scratch, word *results)
#define BEGIN_TABLE                                                 \
  __shared__ word slots[ROWS];                                      \
  const int t = (int)threadIdx.x;                                   \
  [[maybe_unused]] word *cell = scratch + 2 * t, *slot = slots + t; \
  [[maybe_unused]] int int_out = 0;                                 \
  [[maybe_unused]] float float_out, other_float;                    \
  [[maybe_unused]] double double_out, other_double;

__constant__ const int constants[2] = {1, 2};

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(readability-function-size, bugprone-*, misc-redundant-expression): tables of odd
 * calls */

TABLE(math_cases){BEGIN_TABLE
#include "cases/math.inc"
}

TABLE(float_cases){BEGIN_TABLE
#include "cases/float.inc"
}

TABLE(integer_cases){BEGIN_TABLE
#include "cases/integer.inc"
}

TABLE(half_cases){BEGIN_TABLE
#include "cases/half.inc"
}

TABLE(vector_cases){BEGIN_TABLE
#include "cases/vector.inc"
}

TABLE(warp_cases){BEGIN_TABLE
#include "cases/warp.inc"
}

TABLE(ampere_cases) {
#if __CUDA_ARCH__ >= 800
  BEGIN_TABLE
#include "cases/ampere.inc"
#else
  (void)inputs, (void)scratch, (void)results;
#endif
}

/* NOLINTEND(readability-function-size, bugprone-*, misc-redundant-expression) */

#ifdef __cplusplus
}
#endif
