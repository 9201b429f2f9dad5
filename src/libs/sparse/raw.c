/* cuSPARSE's routines on the CPU. Unlike a ccu_sparse, the matrix is the program's own, so its
 * indices may start at 1, be in any order, or be wrong. */
#include "libs/blas/raw_dense.h"

#include <inttypes.h>

static int64_t outer_at(const ccu_raw_sparse *a, int64_t at) {
  return (int64_t)((uint64_t)ccu_get_index(a->outer_type, a->outer, at) - (uint64_t)a->base);
}

static int64_t inner_at(const ccu_raw_sparse *a, int64_t entry) {
  return (int64_t)((uint64_t)ccu_get_index(a->inner_type, a->inner, entry) - (uint64_t)a->base);
}

static ccu_dtype dtype_of(unsigned type) {
  return type == CUDA_R_64F ? CCU_DTYPE_F64 : CCU_DTYPE_F32;
}

static double value_at(const ccu_raw_sparse *a, int64_t entry) {
  return ccu_get_real(dtype_of(a->type), a->values, entry);
}

static double element_at(const ccu_raw_dense *matrix, int64_t row, int64_t col) {
  return ccu_get_real(dtype_of(matrix->type), matrix->data, ccu_raw_index(matrix, row, col));
}

static void store(const ccu_raw_dense *matrix, int64_t row, int64_t col, double value) {
  ccu_set_real(dtype_of(matrix->type), matrix->data, ccu_raw_index(matrix, row, col), value);
}

static ccu_status check_index(const char *what, int64_t at, int64_t index, int64_t least,
                              int64_t most, int base) {
  if (index >= least && index <= most) return CCU_OK;
  return ccu_fail(CCU_ERROR_KERNEL,
                  "%s %" PRId64 " of a sparse matrix has the illegal value %" PRId64
                  "; it must be from %" PRId64 " to %" PRId64,
                  what, at, (int64_t)((uint64_t)index + (uint64_t)base), least + base, most + base);
}

static ccu_status check_indices(const ccu_raw_sparse *a) {
  for (int64_t row = 0; !a->is_coo && a->rows && row <= a->rows; row++)
    CCU_TRY(check_index("offset", row, outer_at(a, row), row ? outer_at(a, row - 1) : 0, a->entries,
                        a->base));
  for (int64_t i = 0; i < a->entries; i++) {
    if (a->is_coo) CCU_TRY(check_index("row index", i, outer_at(a, i), 0, a->rows - 1, a->base));
    CCU_TRY(check_index("index", i, inner_at(a, i), 0, a->cols - 1, a->base));
  }
  return CCU_OK;
}

/* Each routine gets a number for each row of its result. */

static void multiply_column(const ccu_raw_sparse_call *call, int64_t col, double *sums) {
  const ccu_raw_sparse *a = &call->a;
  for (int64_t line = 0; line < (a->is_coo ? a->entries : a->rows); line++) {
    const int64_t row = a->is_coo ? outer_at(a, line) : line,
                  end = a->is_coo ? line + 1 : outer_at(a, line + 1);
    for (int64_t i = a->is_coo ? line : outer_at(a, line); i < end; i++)
      sums[a->transposed ? inner_at(a, i) : row] +=
          value_at(a, i) * element_at(&call->b, a->transposed ? row : inner_at(a, i), col);
  }
  const double alpha = ccu_raw_factor_of(&call->factors, &call->factors.alpha),
               beta = ccu_raw_factor_of(&call->factors, &call->factors.beta);
  for (int64_t row = 0; row < call->c.rows; sums[row++] = 0)
    store(&call->c, row, col,
          alpha * sums[row] + (beta == 0 ? 0 : beta * element_at(&call->c, row, col)));
}

/* Gives its entry, or -1. */
static int64_t find_diagonal(const ccu_raw_sparse *a, int64_t row) {
  for (int64_t i = outer_at(a, row); i < outer_at(a, row + 1); i++)
    if (inner_at(a, i) == row) return i;
  return -1;
}

static double diagonal_of(const ccu_raw_sparse *a, int64_t row) {
  const int64_t entry = find_diagonal(a, row);
  return entry < 0 ? 0 : value_at(a, entry);
}

/* A stored row gathers the unknowns before it, or if it means a column, is taken from those after.
 */
static void solve_column(const ccu_raw_sparse_call *call, int64_t col, double *x) {
  const ccu_raw_sparse *a = &call->a;
  const double alpha = ccu_raw_factor_of(&call->factors, &call->factors.alpha);
  for (int64_t row = 0; row < a->rows; row++) x[row] = alpha * element_at(&call->b, row, col);
  for (int64_t step = 0; step < a->rows; step++) {
    const int64_t row = a->upper == a->transposed ? step : a->rows - 1 - step;
    const double diagonal = a->unit ? 1 : diagonal_of(a, row);
    if (a->transposed) x[row] /= diagonal;
    for (int64_t i = outer_at(a, row); i < outer_at(a, row + 1); i++) {
      const int64_t other = inner_at(a, i);
      if (a->upper ? other <= row : other >= row) continue;
      x[a->transposed ? other : row] -= value_at(a, i) * x[a->transposed ? row : other];
    }
    if (!a->transposed) x[row] /= diagonal;
    store(&call->c, row, col, x[row]);
  }
}

/* The row is spread out in `dense`, and what falls outside its pattern is never read back. */
static void factor_row(const ccu_raw_sparse *a, int64_t row, double *dense) {
  const int64_t begin = outer_at(a, row), end = outer_at(a, row + 1);
  for (int64_t i = begin; i < end; i++) dense[inner_at(a, i)] = value_at(a, i);
  for (int64_t i = begin; i < end && inner_at(a, i) < row; i++) {
    const int64_t above = inner_at(a, i);
    dense[above] /= diagonal_of(a, above);
    for (int64_t j = outer_at(a, above); j < outer_at(a, above + 1); j++)
      if (inner_at(a, j) > above) dense[inner_at(a, j)] -= dense[above] * value_at(a, j);
  }
  for (int64_t i = begin; i < end; i++)
    ccu_set_real(dtype_of(a->type), a->values, i, dense[inner_at(a, i)]);
}

static void find_zero_pivot(const ccu_raw_sparse_call *call) {
  const ccu_raw_sparse *a = &call->a;
  int64_t row = 0;
  while (row < a->rows && (call->routine == CCU_SPARSE_FACTOR ? diagonal_of(a, row) != 0
                                                              : find_diagonal(a, row) >= 0))
    row++;
  *call->zero_pivot = row < a->rows ? (int)row + a->base : -1;
}

static ccu_status run(ccu_session *session, const void *data) {
  (void)session;
  const ccu_raw_sparse_call *call = data;
  const ccu_raw_sparse *a = &call->a;
  CCU_TRY(check_indices(a));
  double *numbers = calloc((size_t)(a->transposed ? a->cols : a->rows) + 1, sizeof *numbers);
  if (!numbers) return ccu_fail_host_memory();
  for (int64_t col = 0; col < call->c.cols; col++)
    (call->routine == CCU_SPARSE_SOLVE ? solve_column : multiply_column)(call, col, numbers);
  for (int64_t row = 0; call->routine == CCU_SPARSE_FACTOR && row < a->rows; row++)
    factor_row(a, row, numbers);
  free(numbers);
  if (call->zero_pivot) find_zero_pivot(call);
  ccu_raw_mark_written(&call->c);
  return CCU_OK;
}

ccu_status ccu_raw_sparse_run(ccu_stream stream, const char *name,
                              const ccu_raw_sparse_call *call) {
  static const ccu_engine engine = {NULL, NULL, run};
  CCU_TRY(ccu_enter(name));
  return ccu_call_submit(stream, &(ccu_call){name, NULL, &engine, call, sizeof *call});
}
