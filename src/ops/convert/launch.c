/* The launches of the conversion and the embedding lookup. */
#include "convert.kernel.h"
#include "ops/convert/convert.h"
#include "ops/convert/layout.h"
#include "ops/copy/copy.h"

static ccu_convert_side side_of(const ccu_tensor *matrix, size_t run) {
  static const unsigned char types[CCU_DTYPE_COUNT] = {
      [CCU_DTYPE_F64] = AS_F64,   [CCU_DTYPE_F32] = AS_F32,   [CCU_DTYPE_F16] = AS_F16,
      [CCU_DTYPE_BF16] = AS_BF16, [CCU_DTYPE_E4M3] = AS_E4M3, [CCU_DTYPE_E5M2] = AS_E5M2};
  const unsigned type = types[matrix->dtype];
  const size_t size = ccu_dtype_size(matrix->dtype);
  return (ccu_convert_side){type, (unsigned)size, matrix->strides[0] * size,
                            matrix->strides[1] * size * run};
}

/* Converts `count` columns from `first` on, in runs of `run`. */
static ccu_status launch(ccu_stream stream, const ccu_convert_args *args, size_t first,
                         size_t count, size_t run) {
  enum { LANES = 8 }; /* a multiple of which starts each of a thread's runs on a sector */
  if (!count) return CCU_OK;
  const ccu_tensor y = ccu_subtensor(args->y, 1, first, count),
                   x = args->x.dims[0] ? ccu_subtensor(args->x, 1, first, count) : args->x;
  const size_t runs = count / run, rows = y.dims[0];
  const size_t pieces = ccu_divide_up(runs, CCU_CONVERT_RUNS * CCU_CONVERT_THREADS);
  size_t width = ccu_divide_up(runs, pieces * CCU_CONVERT_RUNS);
  if (width > LANES) width = ccu_divide_up(width, LANES) * LANES;
  const size_t height = ccu_smaller(CCU_CONVERT_THREADS / width, rows);

  const ccu_launch shape = {.grid = {.x = pieces * ccu_divide_up(rows, height)},
                            .block = {.x = width, .y = height},
                            .starts_early = args->device.sm == CCU_HOPPER_SM};
  const ccu_convert_layout layout = {side_of(&y, run),
                                     side_of(&x, run),
                                     runs,
                                     (unsigned)rows,
                                     (unsigned)pieces,
                                     (unsigned)x.dims[0],
                                     (unsigned)ccu_dtype_size(args->tokens.dtype),
                                     (unsigned)args->tokens.strides[0]};
  return (run == 1 ? ccu_ops_convert_singles_launch : ccu_ops_convert_quads_launch)(
      stream, shape, ccu_bytes_of(&y), ccu_bytes_of(&x),
      args->tokens.dtype ? ccu_bytes_of(&args->tokens) : (ccu_slice_u8){0}, args->error, layout);
}

/* The columns before the first aligned quad, or SIZE_MAX unless all rows have the same quads. */
static size_t head_of(const ccu_tensor *matrix) {
  if (matrix->strides[1] != 1 || (matrix->dims[0] > 1 && matrix->strides[0] % CCU_CONVERT_QUAD))
    return SIZE_MAX;
  /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): the type has been checked */
  return -((uintptr_t)matrix->data.address / ccu_dtype_size(matrix->dtype)) % CCU_CONVERT_QUAD;
}

/* Whether the rows are whole, aligned quads of words. */
static bool is_in_words(const ccu_tensor *matrix) {
  const size_t elements = matrix->dims[1] | (matrix->dims[0] > 1 ? matrix->strides[0] : 0);
  const size_t bytes = elements * ccu_dtype_size(matrix->dtype) | (uintptr_t)matrix->data.address;
  return matrix->strides[1] == 1 && bytes % (CCU_CONVERT_QUAD * sizeof(float)) == 0;
}

static void take_as_words(ccu_tensor *matrix) {
  const size_t size = ccu_dtype_size(matrix->dtype);
  matrix->dtype = CCU_DTYPE_F32;
  matrix->data.len = matrix->data.len * size / sizeof(float);
  matrix->dims[1] = matrix->dims[1] * size / sizeof(float);
  matrix->strides[0] = matrix->strides[0] * size / sizeof(float);
}

ccu_status ccu_convert_queue(ccu_sequence *sequence, const void *data) {
  ccu_convert_args all = *(const ccu_convert_args *)data, *args = &all;
  if (args->y.dtype == args->x.dtype && is_in_words(&args->y) && is_in_words(&args->x))
    take_as_words(&args->y), take_as_words(&args->x);
  /* A quad of doubles would be stored half a sector at a time. */
  const bool has_quads = args->y.dtype != CCU_DTYPE_F64 && head_of(&args->y) == head_of(&args->x);
  const size_t cols = args->y.dims[1],
               head = has_quads ? ccu_smaller(head_of(&args->y), cols) : cols;
  const size_t tail = (cols - head) % CCU_CONVERT_QUAD;
  CCU_TRY(launch(sequence->stream, args, 0, head, 1));
  CCU_TRY(launch(sequence->stream, args, head, cols - head - tail, CCU_CONVERT_QUAD));
  return launch(sequence->stream, args, cols - tail, tail, 1);
}
