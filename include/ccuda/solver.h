/* Dense solvers on f32 or f64, by cuSOLVER and LAPACK. A matrix may be in either order, though a
 * row-major one may go through a copy, and spans fewer than 2^31 elements. Right-hand sides are
 * the columns of a matrix; see ccu_as_column. Inputs are kept, unless a call says that it works in
 * place.
 *
 * A call that takes a ccu_solver_desc blocks, and fails with CCU_ERROR_NUMERIC where the matrix is
 * singular, indefinite or not finite. The message names the column, the vendor code is that plus 1,
 * and the outputs hold nothing of use. Every desc may be NULL. */
#ifndef CCUDA_SOLVER_H
#define CCUDA_SOLVER_H

#include <ccuda/matrix.h>

CCU_BEGIN_DECLS

typedef struct ccu_solver_desc {
  /* One element, which gets the column that failed, or -1. With it, the call does not block, can be
   * captured, and succeeds whatever the matrix holds. */
  ccu_slice_i32 failed_at;
  /* For QR: a column depends on earlier ones where its diagonal element in R is at most this times
   * one above it. 0 for 16 sqrt(columns) times the type's epsilon. */
  double rank_tolerance;
  bool transposed; /* only for ccu_solver_lu_solve: solve a' x = b */
} ccu_solver_desc;

/* Solves a x = b for a square `a`, by LU. */
CCU_API CCU_MUST_CHECK ccu_status ccu_solver_solve(ccu_stream stream, ccu_matrix x, ccu_matrix a,
                                                   ccu_matrix b, const ccu_solver_desc *desc);

/* The x that brings a x closest to b; for a wide `a`, the shortest that solves it. By QR, so `a`
 * must have full rank. */
CCU_API CCU_MUST_CHECK ccu_status ccu_solver_least_squares(ccu_stream stream, ccu_matrix x,
                                                           ccu_matrix a, ccu_matrix b,
                                                           const ccu_solver_desc *desc);

/* In place: P a = L U, with the unit diagonal of L left out. Step i swapped rows i and pivots[i];
 * there are min(rows, cols). Only a pivot that is exactly 0 counts as singular. */
CCU_API CCU_MUST_CHECK ccu_status ccu_solver_lu(ccu_stream stream, ccu_matrix a,
                                                ccu_slice_i32 pivots, const ccu_solver_desc *desc);
/* In place: b = inverse(a) b. */
CCU_API CCU_MUST_CHECK ccu_status ccu_solver_lu_solve(ccu_stream stream, ccu_matrix b,
                                                      ccu_matrix lu, ccu_slice_i32 pivots,
                                                      const ccu_solver_desc *desc);

/* In place, in the `triangle` of a positive definite matrix: a = L L', or U' U. */
CCU_API CCU_MUST_CHECK ccu_status ccu_solver_cholesky(ccu_stream stream, ccu_matrix a,
                                                      ccu_triangle triangle,
                                                      const ccu_solver_desc *desc);
/* In place: b = inverse(a) b. */
CCU_API CCU_MUST_CHECK ccu_status ccu_solver_cholesky_solve(ccu_stream stream, ccu_matrix b,
                                                            ccu_matrix factor,
                                                            ccu_triangle triangle,
                                                            const ccu_solver_desc *desc);

/* In place: a = Q R, with R in the upper triangle, and Q as reflectors below it and in the
 * min(rows, cols) dense elements of `tau`. Does not block. */
CCU_API CCU_MUST_CHECK ccu_status ccu_solver_qr(ccu_stream stream, ccu_matrix a, ccu_vector tau);
/* Least squares from that, for an `a` that is not wide. */
CCU_API CCU_MUST_CHECK ccu_status ccu_solver_qr_solve(ccu_stream stream, ccu_matrix x,
                                                      ccu_matrix qr, ccu_vector tau, ccu_matrix b,
                                                      const ccu_solver_desc *desc);
/* The first columns of Q: as many as `tau` has elements, or more, up to all. Does not block. */
CCU_API CCU_MUST_CHECK ccu_status ccu_solver_form_q(ccu_stream stream, ccu_matrix q, ccu_matrix qr,
                                                    ccu_vector tau);

/* The calls below always block, and fail with CCU_ERROR_NUMERIC where `a` is not finite or they do
 * not converge. Their vectors of values are dense. */

/* a = u diagonal(s) vt, with the k = min(m, n) values of `s` in falling order. `u` is m x k or
 * m x m, and `vt` is k x n or n x n; either may be CCU_NO_MATRIX. */
CCU_API CCU_MUST_CHECK ccu_status ccu_solver_svd(ccu_stream stream, ccu_matrix u, ccu_vector s,
                                                 ccu_matrix vt, ccu_matrix a);

typedef struct ccu_jacobi_desc {
  double
      tolerance;  /* of what is left off the diagonal, relative to `a`; 0 for the type's epsilon */
  int max_sweeps; /* 0 for 100 */
  int *sweeps;    /* if given, gets the number that were made, also on failure to converge */
} ccu_jacobi_desc;

/* The same by Jacobi rotations, which on a GPU is faster for small and middling sizes. */
CCU_API CCU_MUST_CHECK ccu_status ccu_solver_svd_jacobi(ccu_stream stream, ccu_matrix u,
                                                        ccu_vector s, ccu_matrix vt, ccu_matrix a,
                                                        const ccu_jacobi_desc *desc);

enum { CCU_MAX_EIGEN_SIZE = 32766 };

/* The eigenvalues, in rising order, of a symmetric `a` that is given by its `triangle`. Its
 * eigenvectors are the columns of `vectors`, which may be CCU_NO_MATRIX. */
CCU_API CCU_MUST_CHECK ccu_status ccu_solver_eigen(ccu_stream stream, ccu_vector values,
                                                   ccu_matrix vectors, ccu_matrix a,
                                                   ccu_triangle triangle);

CCU_END_DECLS

#endif
