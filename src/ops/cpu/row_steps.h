/* For the CPU's engines: a matrix's rows, divided among threads a few at a time. */
#ifndef CCU_OPS_CPU_ROW_STEPS_H
#define CCU_OPS_CPU_ROW_STEPS_H

#include "ops/cpu/lanes.h"
#include "ops/ops.h"

static inline size_t rows_in_a_step(const ccu_tensor *matrix) {
  enum { STEP_ELEMENTS = 1 << 15 };
  return ccu_divide_up(STEP_ELEMENTS, matrix->dims[1]);
}

static inline size_t end_of_step(const ccu_tensor *matrix, size_t step) {
  return ccu_smaller((step + 1) * rows_in_a_step(matrix), matrix->dims[0]);
}

static inline void step_over_rows(const ccu_tensor *matrix, size_t most_threads,
                                  void (*step)(const void *context, size_t index),
                                  const void *context) {
  ccu_system_parallel_for(threads_for(ccu_tensor_count(matrix), most_threads),
                          ccu_divide_up(matrix->dims[0], rows_in_a_step(matrix)), step, context);
}

#endif
