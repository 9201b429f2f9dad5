/* Converts a matrix, or the rows of a table that tokens name. The types are not constants: a thread
 * branches once to load its elements, once to widen them to floats, once to narrow those, and once
 * to store them. So one kernel serves every pair of types. */
#include "ops/convert/layout.h"
#include "ops/element.h"
#include "ops/unrolled.h"

#include <ccuda/kernel/overlap.h>

enum { RUNS = CCU_CONVERT_RUNS, QUAD = CCU_CONVERT_QUAD };

/* Up to a quad of any type, packed as in memory. */
typedef struct run {
  uint32_t words[2 * QUAD];
} run;

/* Moves the first `count` runs, which lie `step` bytes apart in memory. Plain accesses of different
 * sizes would be merged into narrow ones. */
static __forceinline__ void move_runs(run *runs, char *memory, size_t step, int count,
                                      unsigned bytes, bool stores) {
  FOR_UNROLLED (int i = 0; i < RUNS; i++, memory += step) {
    if (i < count && stores) ccu_store_wb(memory, runs[i].words, bytes, bytes);
    if (i < count && !stores) ccu_load_ca(runs[i].words, memory, bytes, bytes);
  }
}

static __forceinline__ void move_any(run *runs, char *memory, ccu_convert_side side, int count,
                                     unsigned length, bool stores) {
  const size_t step = side.run_bytes * blockDim.x;
  if (side.size == 2) move_runs(runs, memory, step, count, 2 * length, stores);
  else if (side.size == 4) move_runs(runs, memory, step, count, 4 * length, stores);
  else if (side.size == 1) move_runs(runs, memory, step, count, length, stores);
  else move_runs(runs, memory, step, count, 8 * length, stores);
}

static __forceinline__ __nv_fp8_interpretation_t fp8_kind(float_type type) {
  return type == AS_E4M3 ? __NV_E4M3 : __NV_E5M2;
}

static __forceinline__ float widen(float_type type, const uint32_t *words, unsigned i,
                                   bool to_odd) {
  if (type == AS_F32) return __uint_as_float(words[i]);
  if (type == AS_F64) {
    const double x = __hiloint2double((int)words[2 * i + 1], (int)words[2 * i]);
    return to_odd ? ccu_round_to_odd(x) : (float)x;
  }
  if (type == AS_F16 || type == AS_BF16)
    return unpack_pair(type == AS_F16 ? F16 : BF16, words[i / 2], (int)(i % 2));
  if (!CCU_HAS_FP8_CONVERSIONS)
    return ccu_widen(*words >> 8 * i & 0xff, ccu_fp8_format(fp8_kind(type)));
  const __half2_raw pair =
      __nv_cvt_fp8x2_to_halfraw2((uint16_t)(*words >> i / 2 * 16), fp8_kind(type));
  return __half2float(__ushort_as_half(i % 2 ? pair.y : pair.x));
}

static __forceinline__ uint32_t fp8_pair(float_type type, float first, float second) {
  if (CCU_HAS_FP8_CONVERSIONS)
    return __nv_cvt_float2_to_fp8x2(make_float2(first, second), __NV_SATFINITE, fp8_kind(type));
  return ccu_saturate_to_fp8(first, fp8_kind(type)) | ccu_saturate_to_fp8(second, fp8_kind(type))
                                                          << 8;
}

/* Word `i` of the quad `x` in that type. */
static __forceinline__ uint32_t narrow(float_type type, const float *x, unsigned i) {
  if (type == AS_F64) return (uint32_t)(__double_as_longlong(x[i / 2]) >> i % 2 * 32);
  if (type == AS_F32) return i < QUAD ? __float_as_uint(x[i]) : 0;
  if (type == AS_F16 || type == AS_BF16)
    return i < QUAD / 2 ? pack_pair(type == AS_F16 ? F16 : BF16, x[2 * i], x[2 * i + 1]) : 0;
  return i ? 0 : fp8_pair(type, x[0], x[1]) | fp8_pair(type, x[2], x[3]) << 16;
}

static __forceinline__ void widen_runs(float_type type, float (*values)[QUAD], const run *runs,
                                       unsigned length, bool to_odd) {
  FOR_UNROLLED (unsigned i = 0; i < RUNS * length; i++)
    values[i / length][i % length] = widen(type, runs[i / length].words, i % length, to_odd);
}

static __forceinline__ void narrow_runs(float_type type, run *runs, float (*values)[QUAD],
                                        unsigned length) {
  const unsigned words = 2 * length;
  FOR_UNROLLED (unsigned i = 0; i < RUNS * words; i++)
    runs[i / words].words[i % words] = narrow(type, values[i / words], i % words);
}

/* Calls the function with the type as a constant. */
#define BY_TYPE(function, type, ...)                   \
  switch (type) {                                      \
  case AS_F64: function(AS_F64, __VA_ARGS__); break;   \
  case AS_F32: function(AS_F32, __VA_ARGS__); break;   \
  case AS_F16: function(AS_F16, __VA_ARGS__); break;   \
  case AS_BF16: function(AS_BF16, __VA_ARGS__); break; \
  case AS_E4M3: function(AS_E4M3, __VA_ARGS__); break; \
  default: function(AS_E5M2, __VA_ARGS__);             \
  }

static __forceinline__ int64_t read_token(const void *tokens, ccu_convert_layout layout,
                                          unsigned row) {
  const size_t at = (size_t)row * layout.token_stride;
  return layout.token_size == 4 ? ((const int32_t *)tokens)[at] : ((const int64_t *)tokens)[at];
}

static __forceinline__ void convert(char *y, const char *x, const void *tokens,
                                    ccu_error_flag *error, ccu_convert_layout layout,
                                    unsigned length) {
  const unsigned row = blockIdx.x / layout.pieces * blockDim.y + threadIdx.y;
  const size_t first = (size_t)(blockIdx.x % layout.pieces) * RUNS * blockDim.x + threadIdx.x;
  int count = 0;
  FOR_UNROLLED (unsigned i = 0; i < RUNS; i++) count += first + i * blockDim.x < layout.runs;
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
  if (row >= layout.rows || !count) return;

  const int64_t source = tokens ? read_token(tokens, layout, row) : row;
  run runs[RUNS] = {};
  if ((uint64_t)source < layout.table_rows) {
    x += (size_t)source * layout.x.row_bytes + first * layout.x.run_bytes;
    move_any(runs, (char *)x, layout.x, count, length, false);
    if (layout.x.type != layout.y.type) {
      float values[RUNS][QUAD] = {};
      BY_TYPE(widen_runs, layout.x.type, values, runs, length, layout.y.type != AS_F32)
      BY_TYPE(narrow_runs, layout.y.type, runs, values, length)
    }
  } else {
    memset(runs, 0xff, sizeof runs); /* a NaN of every type */
    if (error && !first) ccu_set_error(error, CCU_FLAG_OUT_OF_BOUNDS);
  }
  y += row * layout.y.row_bytes + first * layout.y.run_bytes;
  move_any(runs, y, layout.y, count, length, true);
}

#define KERNEL(name, length)                                                        \
  __global__ __launch_bounds__(CCU_CONVERT_THREADS, 5) void ccu_ops_convert_##name( \
      void *y, const void *x, const void *tokens, ccu_error_flag *error,            \
      ccu_convert_layout layout) {                                                  \
    convert(y, x, tokens, error, layout, length);                                   \
  }
KERNEL(quads, QUAD)
KERNEL(singles, 1)
