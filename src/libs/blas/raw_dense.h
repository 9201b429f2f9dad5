/* The operands of abi/raw_cpu.h, for the CPU's plain loops. */
#ifndef CCU_LIBS_BLAS_RAW_DENSE_H
#define CCU_LIBS_BLAS_RAW_DENSE_H

#include "backend/cpu/check/allocations.h"
#include "libs/blas/raw.h"

#include <ccuda/abi/raw.h>
#include <ccuda/abi/raw_cpu.h>

static inline double ccu_raw_number(unsigned type, const void *data, int64_t index) {
  return type == CUDA_R_32I ? ((const int32_t *)data)[index]
                            : ccu_get_float(ccu_dtype_of(type), data, index);
}

static inline double ccu_raw_factor_of(const ccu_raw_factors *factors,
                                       const ccu_raw_factor *factor) {
  return ccu_raw_number(factors->type, factors->are_on_device ? factor->on_device : factor->value,
                        0);
}

static inline int64_t ccu_raw_index(const ccu_raw_dense *matrix, int64_t row, int64_t col) {
  return row * matrix->row_step + col * matrix->col_step;
}

static inline double ccu_raw_element(const ccu_raw_dense *matrix, int64_t row, int64_t col) {
  return ccu_raw_number(matrix->type, matrix->data, ccu_raw_index(matrix, row, col));
}

/* For the checker, and without the batch. */
static inline void ccu_raw_mark_written(const ccu_raw_dense *matrix) {
  if (!ccu_raw_is_checking() || !matrix->data) return;
  const size_t size = ccu_raw_type_size(matrix->type);
  const bool runs_down = matrix->row_step == 1;
  const int64_t lines = runs_down ? matrix->cols : matrix->rows,
                length = runs_down ? matrix->rows : matrix->cols,
                step = runs_down ? matrix->col_step : matrix->row_step;
  for (int64_t line = 0; line < lines; line++)
    ccu_allocation_mark_written((uintptr_t)matrix->data + (size_t)(line * step) * size,
                                (size_t)length * size);
}

#endif
