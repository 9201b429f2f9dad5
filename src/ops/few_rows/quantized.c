/* The calls on quantised weights, and their checks. */
#include "ops/few_rows/few_rows.h"
#include "quantize.kernel.h"

#include <ccuda/memory.h>
#include <ccuda/ops/quantized.h>

/* With more rows, it is faster to restore the weights once than to read them in every pass. */
enum { MOST_ROWS_IN_PASSES = 4 * CCU_FEW_ROWS };
enum { DEQUANTIZE_THREADS = 128 };
/* The columns of a part that does not exist. */
#define NO_SUCH_PART SIZE_MAX

/* Gives NULL, or what is wrong. */
static const char *find_fault(const ccu_quantized *q) {
  if (q->dtype != CCU_DTYPE_F16 && q->dtype != CCU_DTYPE_BF16)
    return "its type must be f16 or bf16";
  if (q->bits != 4 && q->bits != 8) return "its bits must be 4 or 8";
  if (q->group != 32 && q->group != 64 && q->group != 128) return "its group must be 32, 64 or 128";
  if (q->rows % q->group) return "its group must divide its rows";
  if (q->rows > CCU_MAX_QUANTIZED_ROWS) return "its rows must be at most 2^20";
  return q->cols > CCU_MAX_GEMM_SIZE ? "its columns must be at most 2^30" : NULL;
}
_Static_assert(CCU_MAX_QUANTIZED_ROWS == (int)CCU_FEW_ROWS_MAX_K, "the kernel takes any");

static ccu_weights_layout lay_out(const ccu_quantized *q) {
  const size_t codes = ccu_divide_up(q->rows, ccu_piece_depth(q->bits)) * CCU_PIECE_BYTES,
               scales = q->rows / q->group * CCU_GROUP_BYTES;
  return (ccu_weights_layout){(unsigned)q->rows,
                              (unsigned)q->cols,
                              q->bits,
                              (unsigned)__builtin_ctz(q->group),
                              q->dtype == CCU_DTYPE_F16,
                              ccu_divide_up(codes + scales, CCU_STRIP_ALIGNMENT) *
                                  CCU_STRIP_ALIGNMENT,
                              codes};
}

size_t ccu_quantized_bytes(ccu_quantized matrix) {
  if (find_fault(&matrix)) return 0;
  return ccu_divide_up(matrix.cols, CCU_STRIP) * lay_out(&matrix).strip_bytes;
}

ccu_quantized ccu_quantized_columns(ccu_quantized matrix, size_t first, size_t count) {
  if (find_fault(&matrix)) return matrix;
  const bool exists = first <= matrix.cols && count <= matrix.cols - first &&
                      first % CCU_STRIP == 0 &&
                      (count % CCU_STRIP == 0 || first + count == matrix.cols);
  matrix.cols = exists ? count : NO_SUCH_PART;
  if (exists)
    matrix.data = ccu_subslice(matrix.data, first / CCU_STRIP * lay_out(&matrix).strip_bytes,
                               ccu_quantized_bytes(matrix));
  return matrix;
}

/* A quantised operand, which outlives the checks. */
typedef struct checked {
  ccu_weights weights;
  ccu_vector words;
} checked;

/* The last operand has been one of f16 or bf16, whose type `q` must share. */
static ccu_status add_quantized(ccu_operands *operands, const char *name, const ccu_quantized *q,
                                ccu_access access, checked *result) {
  if (q->cols == NO_SUCH_PART)
    return ccu_fail(CCU_ERROR_RANGE,
                    "%s is no part of its matrix: ccu_quantized_columns needs columns that exist, "
                    "from a multiple of 8 to another or to the end",
                    name);
  const char *fault = find_fault(q);
  if (fault)
    return ccu_fail(CCU_ERROR_ARGUMENT, "%s is %zu x %zu of %s, with %u bits and a group of %u; %s",
                    name, q->rows, q->cols, ccu_dtype_name(q->dtype), q->bits, q->group, fault);
  if (!(operands->types >> q->dtype & 1))
    return ccu_fail(CCU_ERROR_ARGUMENT, "%s holds %s, but must have the type of %s", name,
                    ccu_dtype_name(q->dtype), operands->uses[operands->count - 1].name);
  const ccu_view data = q->data.view;
  const size_t bytes = ccu_quantized_bytes(*q);
  if (data.len < bytes)
    return ccu_fail(CCU_ERROR_RANGE, "%s needs %zu bytes, but its slice has %zu", name, bytes,
                    data.len);
  *result = (checked){{{{data.address, bytes, data.buffer}}, lay_out(q)},
                      ccu_view_strided(data, CCU_DTYPE_U32, bytes / sizeof(uint32_t), 1)};
  ccu_operands_retype(operands, CCU_TYPE(U32));
  CCU_TRY(ccu_add_vector(operands, name, &result->words, access));
  if ((uintptr_t)data.address % CCU_CHUNK_BYTES == 0) return CCU_OK;
  return ccu_fail(CCU_ERROR_ARGUMENT, "%s is at %p, but must start at a multiple of %d bytes", name,
                  data.address, CCU_CHUNK_BYTES);
}

static ccu_status queue_quantize(ccu_stream stream, const ccu_matrix *from, const ccu_weights *to) {
  CCU_TRY(ccu_view_zero(stream, to->bytes.view, 1));
  return ccu_ops_quantize_launch(
      stream, ccu_launch_for((from->rows >> to->layout.group_shift) * from->cols), to->bytes,
      ccu_matrix_bytes(from), to->layout, ccu_strides_of(from));
}

static ccu_status queue_dequantize(ccu_stream stream, const ccu_matrix *to,
                                   const ccu_weights *from) {
  const ccu_launch shape = {
      .grid = {.x = to->cols}, .block = {.x = DEQUANTIZE_THREADS}, .starts_early = true};
  return ccu_ops_dequantize_launch(stream, shape, ccu_matrix_bytes(to), from->bytes, from->layout,
                                   ccu_strides_of(to));
}

static ccu_status begin(ccu_sequence *sequence, ccu_stream stream, const ccu_operands *operands,
                        ccu_destination *device) {
  CCU_TRY(ccu_find_destination(stream, device));
  CCU_TRY(ccu_require_tuned(device));
  return ccu_sequence_begin(sequence, stream, operands, false);
}

static ccu_status convert(const char *call, ccu_stream stream, const ccu_matrix *plain,
                          const ccu_quantized *q, bool quantizes) {
  ccu_operands operands;
  checked codes;
  CCU_TRY(ccu_operands_begin(&operands, call, CCU_HALF_TYPES));
  CCU_TRY(ccu_add_matrix(&operands, quantizes ? "from" : "to", plain,
                         quantizes ? CCU_ACCESS_READ : CCU_ACCESS_WRITE));
  CCU_TRY(add_quantized(&operands, quantizes ? "to" : "from", q,
                        quantizes ? CCU_ACCESS_WRITE : CCU_ACCESS_READ, &codes));
  if (plain->rows != q->rows || plain->cols != q->cols)
    return ccu_fail(CCU_ERROR_ARGUMENT,
                    "the matrix is %zu x %zu, but its quantised form is %zu x %zu", plain->rows,
                    plain->cols, q->rows, q->cols);
  ccu_destination device;
  ccu_sequence sequence;
  CCU_TRY(begin(&sequence, stream, &operands, &device));
  if (!q->rows || !q->cols) return CCU_OK;
  return ccu_sequence_end(
      &sequence, (quantizes ? queue_quantize : queue_dequantize)(stream, plain, &codes.weights));
}

ccu_status ccu_quantize(ccu_stream stream, ccu_quantized to, ccu_matrix from) {
  return convert(__func__, stream, &from, &to, true);
}

ccu_status ccu_dequantize(ccu_stream stream, ccu_matrix to, ccu_quantized from) {
  return convert(__func__, stream, &to, &from, false);
}

static ccu_status restore_then_multiply(ccu_sequence *sequence, const ccu_product *product,
                                        const ccu_weights *b, const ccu_gemm_desc *desc) {
  ccu_matrix plain;
  CCU_TRY(ccu_temporary_matrix(sequence, product->a->dtype, b->layout.rows, b->layout.cols,
                               CCU_COLUMN_MAJOR, &plain));
  if (plain.rows) CCU_TRY(queue_dequantize(sequence->stream, &plain, b));
  return ccu_gemm(sequence->stream, *product->c, *product->a, plain,
                  product->bias ? *product->bias : CCU_NO_VECTOR, desc);
}

static ccu_status check_shapes(const ccu_product *product, const ccu_quantized *b) {
  const ccu_matrix *c = product->c, *a = product->a;
  if (c->is_batch || a->is_batch)
    return ccu_fail(CCU_ERROR_ARGUMENT, "%s is a batch, which this call does not take",
                    c->is_batch ? "c" : "a");
  if (c->rows != a->rows || a->cols != b->rows || ccu_sum_columns(product) != b->cols)
    return ccu_fail(
        CCU_ERROR_ARGUMENT,
        "an m x n c needs an m x k a and a k x %s b, but c is %zu x %zu, a is %zu x %zu "
        "and b is %zu x %zu",
        product->gated ? "2n" : "n", c->rows, c->cols, a->rows, a->cols, b->rows, b->cols);
  if (!product->gated || c->cols % CCU_STRIP == 0) return CCU_OK;
  return ccu_fail(CCU_ERROR_ARGUMENT, "c has %zu columns; with a gate it needs a multiple of %d",
                  c->cols, CCU_STRIP);
}

ccu_status ccu_gemm_quantized(ccu_stream stream, ccu_matrix c, ccu_matrix a, ccu_quantized b,
                              ccu_vector bias, const ccu_gemm_desc *desc) {
  const ccu_product product = ccu_product_of(&c, &a, NULL, &bias, desc);
  ccu_operands operands;
  checked codes;
  CCU_TRY(ccu_begin_product(&operands, __func__, &product));
  CCU_TRY(add_quantized(&operands, "b", &b, CCU_ACCESS_READ, &codes));
  CCU_TRY(check_shapes(&product, &b));
  CCU_TRY(ccu_add_epilogue(&operands, &product));
  ccu_destination device;
  ccu_sequence sequence;
  CCU_TRY(begin(&sequence, stream, &operands, &device));
  if (!c.rows || !c.cols) return CCU_OK;
  if (!b.rows || (ccu_takes_kernels(&device) && c.rows > MOST_ROWS_IN_PASSES))
    return ccu_sequence_end(&sequence,
                            restore_then_multiply(&sequence, &product, &codes.weights, desc));
  return ccu_sequence_end(&sequence,
                          (ccu_takes_kernels(&device) ? ccu_few_rows_queue : ccu_few_rows_on_cpu)(
                              &sequence, product, &codes.weights, &device));
}
