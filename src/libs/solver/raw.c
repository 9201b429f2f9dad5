/* cuSOLVER's dense routines on the CPU. They are LAPACK's, argument for argument. */
#include "libs/blas/raw_dense.h"
#include "libs/solver/lapacke_abi.h"

CCU_DEFINE_SYMBOLS(lapacke, CCU_LIBRARY_LAPACKE, CCU_LAPACKE_FUNCTIONS, CCU_NO_SYMBOLS);

/* With the `call` that is in scope. */
#define REAL(name, ...)                                                                    \
  (call->a.type == CUDA_R_64F ? lapacke.LAPACKE_d##name(CCU_LAPACK_COL_MAJOR, __VA_ARGS__) \
                              : lapacke.LAPACKE_s##name(CCU_LAPACK_COL_MAJOR, __VA_ARGS__))
#define AT(matrix) call->matrix.data, (int)call->matrix.col_step
#define SHAPE(matrix) (int)call->matrix.rows, (int)call->matrix.cols
#define WORK call->work.data, (int)call->work.rows

static int compute(const ccu_raw_lapack *call) {
  const char first = call->letters[0], second = call->letters[1];
  const int n = (int)call->a.cols, reflectors = (int)call->list.rows;
  void *list = call->list.data;
  switch (call->routine) {
  case CCU_RAW_POTRF: return REAL(potrf_work, first, n, AT(a));
  case CCU_RAW_POTRS: return REAL(potrs_work, first, SHAPE(b), AT(a), AT(b));
  case CCU_RAW_GETRF: return REAL(getrf_work, SHAPE(a), AT(a), list);
  case CCU_RAW_GETRS: return REAL(getrs_work, first, SHAPE(b), AT(a), list, AT(b));
  case CCU_RAW_GEQRF: return REAL(geqrf_work, SHAPE(a), AT(a), list, WORK);
  case CCU_RAW_ORGQR: return REAL(orgqr_work, SHAPE(a), reflectors, AT(a), list, WORK);
  case CCU_RAW_ORMQR:
    return REAL(ormqr_work, first, second, SHAPE(b), reflectors, AT(a), list, AT(b), WORK);
  case CCU_RAW_SYEVD: return REAL(syevd, first, second, n, AT(a), list);
  default: return REAL(gesvd, first, second, SHAPE(a), AT(a), list, AT(b), AT(c), call->work.data);
  }
}

/* LAPACK would follow them anywhere. */
static ccu_status check_pivots(const ccu_raw_dense *list) {
  const int *pivots = list->data;
  for (int i = 0; i < list->rows; i++)
    if (pivots[i] < 1 || pivots[i] > list->rows)
      return ccu_fail(CCU_ERROR_KERNEL,
                      "pivot %d has the illegal value %d; it must be from 1 to %d", i, pivots[i],
                      (int)list->rows);
  return CCU_OK;
}

static ccu_status run(ccu_session *session, const void *data) {
  (void)session;
  const ccu_raw_lapack *call = data;
  if (call->routine == CCU_RAW_GETRS) CCU_TRY(check_pivots(&call->list));
  const int info = compute(call);
  if (info == CCU_LAPACK_WORK_MEMORY_ERROR) return ccu_fail_host_memory();
  if (call->info) *call->info = info;
  const ccu_raw_dense outputs[] = {
      call->a, call->b, call->c, call->list, {call->info, CUDA_R_32I, 1, 1, 1}};
  for (size_t i = 0; i < CCU_COUNT(outputs); i++) ccu_raw_mark_written(&outputs[i]);
  return CCU_OK;
}

ccu_status ccu_raw_lapack_run(ccu_stream stream, const char *name, const ccu_raw_lapack *call) {
  static const ccu_engine engine = {&lapacke_symbols, NULL, run};
  CCU_TRY(ccu_enter(name));
  return ccu_call_submit(stream, &(ccu_call){name, NULL, &engine, call, sizeof *call});
}
