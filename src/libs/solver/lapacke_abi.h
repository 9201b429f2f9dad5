/* The part of LAPACKE that ccuda uses. A test checks it against lapacke.h. */
#ifndef CCU_LIBS_SOLVER_LAPACKE_ABI_H
#define CCU_LIBS_SOLVER_LAPACKE_ABI_H

#include "core/symbols.h"

enum { CCU_LAPACK_COL_MAJOR = 102, CCU_LAPACK_WORK_MEMORY_ERROR = -1010 };

#define CCU_LAPACKE(X, name, ...) X(int, LAPACKE_##name, (int, __VA_ARGS__))

/* The forms without "_work" refuse NaNs, so they serve only where the input is known to be finite.
 */
#define CCU_LAPACKE_REAL_FUNCTIONS(X, p, T)                                                     \
  CCU_LAPACKE(X, p##getrf_work, int, int, T *, int, int *)                                      \
  CCU_LAPACKE(X, p##getrs_work, char, int, int, const T *, int, const int *, T *, int)          \
  CCU_LAPACKE(X, p##potrf_work, char, int, T *, int)                                            \
  CCU_LAPACKE(X, p##potrs_work, char, int, int, const T *, int, T *, int)                       \
  CCU_LAPACKE(X, p##geqrf_work, int, int, T *, int, T *, T *, int)                              \
  CCU_LAPACKE(X, p##orgqr_work, int, int, int, T *, int, const T *, T *, int)                   \
  CCU_LAPACKE(X, p##ormqr_work, char, char, int, int, int, const T *, int, const T *, T *, int, \
              T *, int)                                                                         \
  CCU_LAPACKE(X, p##gesvd, char, char, int, int, T *, int, T *, T *, int, T *, int, T *)        \
  CCU_LAPACKE(X, p##syevd, char, char, int, T *, int, T *)

#define CCU_LAPACKE_FUNCTIONS(X) \
  CCU_LAPACKE_REAL_FUNCTIONS(X, s, float) CCU_LAPACKE_REAL_FUNCTIONS(X, d, double)

#endif
