/* What the stand-ins for the math libraries share. */
#ifndef CCU_CUDART_STAND_INS_DENSE_H
#define CCU_CUDART_STAND_INS_DENSE_H

#include "cudart/stand_in.h"

#include <ccuda/abi/raw_cpu.h>
#include <ccuda/cudart/library_types.h>

static inline ccu_raw_dense ccu_dense_transposed(ccu_raw_dense matrix, bool is_wanted) {
  return is_wanted
             ? (ccu_raw_dense){matrix.data,     matrix.type,     matrix.cols,      matrix.rows,
                               matrix.col_step, matrix.row_step, matrix.batch_step}
             : matrix;
}

static inline ccu_raw_dense ccu_dense_list(const void *data, unsigned type, int64_t count) {
  return (ccu_raw_dense){(void *)data, type, count, 1, 1, count > 0 ? count : 1};
}

/* Fails unless its sizes and steps make sense. The type is one that has a size. */
cudaError_t ccu_dense_check_shape(const char *name, const ccu_raw_dense *matrix);
/* The same, and that its memory holds that many of it. */
cudaError_t ccu_dense_check(const char *name, const ccu_raw_dense *matrix, int batch);

#define CCU_TAKE_FACTOR(factors, name, pointer) \
  ccu_cudart_take_factor(#name, pointer, (factors).type, (factors).are_on_device, &(factors).name)

/* Gives the cudaError_t of one of abi/raw_cpu.h's calls. */
#define CCU_QUEUE(run, stream_name, arguments)                                            \
  __extension__({                                                                         \
    ccu_stream ccu_found;                                                                 \
    const char *ccu_call;                                                                 \
    const cudaError_t ccu_error = ccu_cudart_prepare(stream_name, &ccu_found, &ccu_call); \
    ccu_error ? ccu_error : ccu_cudart_check(run(ccu_found, ccu_call, arguments));        \
  })

#endif
