/* The conversion and the embedding lookup on the CPU. A row goes in pieces, through floats. */
#include "operand/elements.h"
#include "ops/convert/convert.h"
#include "ops/convert/layout.h"
#include "ops/cpu/lanes.h"

enum { PIECE = 1024, STEP_ELEMENTS = 1 << 15 };

LANES_FUNCTION void widen_fp8(float *to, const line *x, __nv_fp8_interpretation_t kind) {
  for (size_t i = 0; i < x->len; i++)
    to[i] = ccu_widen((uint8_t)x->data[i * x->stride], ccu_fp8_format(kind));
}

LANES_FUNCTION void narrow_to_fp8(const line *y, const float *from,
                                  __nv_fp8_interpretation_t kind) {
  for (size_t i = 0; i < y->len; i++)
    y->data[i * y->stride] = (char)ccu_saturate_to_fp8(from[i], kind);
}

LANES_FUNCTION void convert_piece(const line *y, const line *x) {
  floats vectors[PIECE / LANES];
  float *values = (float *)vectors;
  if (x->dtype == CCU_DTYPE_E4M3) widen_fp8(values, x, __NV_E4M3);
  else if (x->dtype == CCU_DTYPE_E5M2) widen_fp8(values, x, __NV_E5M2);
  else if (x->dtype != CCU_DTYPE_F64)
    for (size_t i = 0; i < x->len; i += LANES) load_lanes(&vectors[i / LANES], x, i, 0);
  else
    for (size_t i = 0; i < x->len; i++) {
      const double value = ((const double *)x->data)[i * x->stride];
      values[i] = y->dtype == CCU_DTYPE_F32 ? (float)value : ccu_round_to_odd(value);
    }
  for (size_t i = x->len; i % LANES; i++) values[i] = 0;

  if (y->dtype == CCU_DTYPE_E4M3) narrow_to_fp8(y, values, __NV_E4M3);
  else if (y->dtype == CCU_DTYPE_E5M2) narrow_to_fp8(y, values, __NV_E5M2);
  else if (y->dtype != CCU_DTYPE_F64)
    for (size_t i = 0; i < y->len; i += LANES) store_lanes(y, i, &vectors[i / LANES]);
  else
    for (size_t i = 0; i < y->len; i++) ((double *)y->data)[i * y->stride] = values[i];
}

static void copy_piece(const line *y, const line *x) {
  const size_t size = ccu_dtype_size(y->dtype);
  if (y->stride == 1 && x->stride == 1) memcpy(y->data, x->data, y->len * size);
  else
    for (size_t i = 0; i < y->len; i++)
      memcpy(y->data + i * y->stride * size, x->data + i * x->stride * size, size);
}

static void fill_with_nan(const line *y) {
  const size_t size = ccu_dtype_size(y->dtype);
  for (size_t i = 0; i < y->len; i++) memset(y->data + i * y->stride * size, 0xff, size);
}

/* A negative token comes out as too large. */
static size_t source_of(const ccu_convert_args *args, size_t row) {
  const ccu_tensor *tokens = &args->tokens;
  if (!tokens->dtype) return row;
  return (size_t)ccu_get_index(tokens->dtype, tokens->data.address,
                               (int64_t)(row * tokens->strides[0]));
}

LANES_FUNCTION line piece_of(const ccu_tensor *matrix, size_t row, size_t first) {
  line piece = line_of(matrix, row * matrix->strides[0] + first * matrix->strides[1]);
  piece.len = ccu_smaller(piece.len - first, PIECE);
  return piece;
}

static size_t pieces_in_a_step(const ccu_convert_args *args) {
  return STEP_ELEMENTS / ccu_smaller(args->y.dims[1], PIECE);
}

LANES_FUNCTION void convert_pieces(const ccu_convert_args *args, size_t step) {
  const size_t in_a_row = ccu_divide_up(args->y.dims[1], PIECE);
  const size_t end = ccu_smaller((step + 1) * pieces_in_a_step(args), args->y.dims[0] * in_a_row);
  for (size_t piece = step * pieces_in_a_step(args); piece < end; piece++) {
    const size_t row = piece / in_a_row, first = piece % in_a_row * PIECE;
    const size_t source = source_of(args, row);
    const line y = piece_of(&args->y, row, first);
    if (source >= args->x.dims[0]) {
      fill_with_nan(&y);
      continue;
    }
    const line x = piece_of(&args->x, source, first);
    if (y.dtype == x.dtype) copy_piece(&y, &x);
    else convert_piece(&y, &x);
  }
}
DEFINE_STEP(take_step, convert_pieces)

static ccu_status run(ccu_session *session, const void *data) {
  (void)session;
  const ccu_convert_args *args = data;
  const size_t rows = args->y.dims[0], pieces = rows * ccu_divide_up(args->y.dims[1], PIECE);
  ccu_system_parallel_for(threads_for(ccu_tensor_count(&args->y) / 2, args->device.multiprocessors),
                          ccu_divide_up(pieces, pieces_in_a_step(args)), take_step, args);
  ccu_error_flag *flag = args->error.view.address;
  for (size_t row = 0; args->error.len && row < rows && !flag->code; row++)
    if (source_of(args, row) >= args->x.dims[0]) *flag = (ccu_error_flag){CCU_FLAG_OUT_OF_BOUNDS};
  return CCU_OK;
}

const ccu_engine ccu_convert_cpu = {.run = run};
