/* What the host and the conversion's kernels agree on. */
#ifndef CCU_OPS_CONVERT_LAYOUT_H
#define CCU_OPS_CONVERT_LAYOUT_H

#include <ccuda/fp8.h>

/* A thread takes a few runs of one row. A run is an aligned quad of elements, or a single one. */
enum { CCU_CONVERT_QUAD = 4, CCU_CONVERT_RUNS = 4, CCU_CONVERT_THREADS = 256 };

typedef enum float_type { AS_F64, AS_F32, AS_F16, AS_BF16, AS_E4M3, AS_E5M2 } float_type;

typedef struct ccu_convert_side {
  unsigned type, size;         /* a float_type, and an element's bytes */
  size_t row_bytes, run_bytes; /* from one to the next */
} ccu_convert_side;

typedef struct ccu_convert_layout {
  ccu_convert_side y, x;
  size_t runs;           /* in a row */
  unsigned rows, pieces; /* a piece is a block's share of a row */
  unsigned table_rows, token_size, token_stride;
} ccu_convert_layout;

/* Rounds to odd: towards zero, with the last bit set if anything was lost. Rounding the result to a
 * narrower type then gives what rounding the double would. */
CCU_SHARED_FUNCTION float ccu_round_to_odd(double x) {
  float nearest = (float)x;
  uint32_t bits;
  __builtin_memcpy(&bits, &nearest, sizeof bits);
  const double size = __builtin_fabs(x), rounded = __builtin_fabs((double)nearest);
  bits = (bits - (rounded > size)) | (rounded != size);
  __builtin_memcpy(&nearest, &bits, sizeof bits);
  return nearest;
}

/* ccu_float_to_e4m3 and its like, but in 32-bit arithmetic where there is no instruction. */
CCU_SHARED_FUNCTION uint32_t ccu_saturate_to_fp8(float x, __nv_fp8_interpretation_t kind) {
  const float most = kind == __NV_E4M3 ? 448 : 57344;
  return ccu_narrow_float(x > most ? most : x < -most ? -most : x, ccu_fp8_format(kind));
}

#endif
