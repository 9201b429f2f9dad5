#include "cudart/cublas/cublas.h"

#include <stdlib.h>
#include <string.h>

static cudaError_t check_layout(const ccu_cublas_operand *operand, ccu_blas_routine routine) {
  if (!operand->name) return cudaSuccess;
  if (operand->is_vector)
    return operand->ld || routine < CCU_GEMV || routine == CCU_DGMM
               ? cudaSuccess
               : ccu_cudart_fail_value("the increment of %s is 0", operand->name);
  if ((unsigned)operand->operation > CUBLAS_OP_C)
    return ccu_cudart_fail_value("the operation on %s is %d, which is no cublasOperation_t",
                                 operand->name, (int)operand->operation);
  const int length = operand->operation ? operand->cols : operand->rows;
  if (operand->ld >= length && operand->ld > 0) return cudaSuccess;
  return ccu_cudart_report(
      "wrong size",
      ccu_cudart_fail_value("the leading dimension of %s is %d, but must be at least %d",
                            operand->name, operand->ld, length ? length : 1));
}

/* The elements from the first to the last, or SIZE_MAX where that overflows. */
static size_t span_of(const ccu_cublas_operand *operand, int batch) {
  const bool runs_across = operand->is_vector || operand->operation;
  const size_t length = (size_t)(runs_across ? operand->cols : operand->rows),
               lines = (size_t)(runs_across ? operand->rows : operand->cols);
  size_t span;
  if (!length || !lines) return 0;
  return __builtin_mul_overflow(batch - 1, operand->batch_stride, &span) ||
                 __builtin_add_overflow(span, (lines - 1) * (size_t)llabs(operand->ld) + length,
                                        &span)
             ? SIZE_MAX
             : span;
}

static cudaError_t check_bounds(const ccu_cublas_operand *operand, cudaDataType type, int batch,
                                bool is_indirect) {
  if (!operand->name) return cudaSuccess;
  const size_t span = span_of(operand, batch);
  return is_indirect && !operand->is_vector
             ? ccu_cudart_check_operand(operand->name, operand->data, sizeof(void *),
                                        span ? (size_t)batch : 0)
             : ccu_cudart_check_operand(operand->name, operand->data, ccu_raw_type_size(type),
                                        span);
}

static cudaError_t check_scalar(const ccu_raw_blas *raw, const char *name, const void *pointer,
                                size_t size) {
  return raw->scalars_on_device ? ccu_cudart_check_operand(name, pointer, size, 1)
                                : ccu_cudart_check_host(name, pointer);
}

static cudaError_t take_factor(const ccu_raw_blas *raw, const char *name, const void *pointer,
                               ccu_raw_factor *factor) {
  return ccu_cudart_take_factor(name, pointer, raw->factor_type, raw->scalars_on_device, factor);
}

/* In a product or a sum, a matrix whose factor is 0 need not be there. */
static bool is_unread(const ccu_raw_blas *raw, const ccu_cublas_operand *input,
                      const ccu_raw_factor *factor) {
  if (raw->scalars_on_device) return raw->routine == CCU_GEAM && !input->data;
  return (raw->routine == CCU_GEMM || raw->routine == CCU_GEAM) && ccu_is_zero_factor(factor);
}

static cudaError_t check_memory(ccu_cublas_call *call) {
  ccu_raw_blas *raw = &call->raw;
  if (call->factor_count > 0) CCU_CUDART_TRY(take_factor(raw, "alpha", call->alpha, &raw->alpha));
  if (call->factor_count > 1) CCU_CUDART_TRY(take_factor(raw, "beta", call->beta, &raw->beta));
  if (!is_unread(raw, &call->a, &raw->alpha))
    CCU_CUDART_TRY(check_bounds(&call->a, raw->input_type, raw->batch, raw->is_indirect));
  if (!is_unread(raw, &call->b, raw->routine == CCU_GEAM ? &raw->beta : &raw->alpha))
    CCU_CUDART_TRY(check_bounds(&call->b, raw->input_type, raw->batch, raw->is_indirect));
  return check_bounds(&call->c, raw->type, raw->batch, raw->is_indirect);
}

static ccu_raw_operand raw_operand(const ccu_cublas_operand *operand) {
  return (ccu_raw_operand){(void *)operand->data, operand->ld, operand->operation,
                           operand->batch_stride};
}

static cudaError_t clear_result(cublasHandle_t handle, void *result, size_t size) {
  if (handle->pointer_mode == CUBLAS_POINTER_MODE_HOST) return memset(result, 0, size), cudaSuccess;
  return ccu_cudart_run_fill((struct ccu_cudart_side){result, size}, make_cudaExtent(size, 1, 1), 0,
                             1, handle->stream, true);
}

cudaError_t ccu_cublas_run(cublasHandle_t handle, ccu_cublas_call *call) {
  CCU_CUBLAS_NEED_HANDLE();
  ccu_raw_blas *raw = &call->raw;
  raw->scalars_on_device = handle->pointer_mode == CUBLAS_POINTER_MODE_DEVICE;
  raw->math_mode = handle->math_mode;
  raw->c = raw_operand(&call->c), raw->a = raw_operand(&call->a), raw->b = raw_operand(&call->b);
  if ((raw->m | raw->n | raw->k | raw->batch) < 0)
    return ccu_cudart_report(
        "wrong size", ccu_cudart_fail_value(
                          "m is %d, n is %d, k is %d and the batch has %d; none may be negative",
                          raw->m, raw->n, raw->k, raw->batch));
  CCU_CUDART_TRY(check_layout(&call->a, raw->routine));
  CCU_CUDART_TRY(check_layout(&call->b, raw->routine));
  CCU_CUDART_TRY(check_layout(&call->c, raw->routine));
  const bool is_reduction = ccu_is_reduction(raw->routine);
  if (is_reduction) {
    const size_t size = raw->routine >= CCU_AMAX ? sizeof(int) : ccu_raw_type_size(raw->type);
    CCU_CUDART_TRY(check_scalar(raw, "result", raw->c.data, size));
    if (!raw->m) return clear_result(handle, raw->c.data, size);
  }
  if (!raw->m || !raw->n || !raw->batch) return cudaSuccess;
  CCU_CUDART_TRY(check_memory(call));
  if (call->is_trial) return cudaSuccess;
  ccu_stream stream;
  CCU_CUDART_TRY(is_reduction && !raw->scalars_on_device
                     ? ccu_cudart_find_running(handle->stream, &stream)
                     : ccu_cudart_find_stream(handle->stream, &stream));
  return ccu_cudart_check(ccu_raw_blas_run(stream, ccu_cudart_thread.call, raw));
}
