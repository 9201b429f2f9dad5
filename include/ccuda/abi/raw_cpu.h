/* What the CPU does for the calls of cuBLASLt, cuSPARSE and cuSOLVER, which on a GPU go to those
 * libraries. Only the CUDA runtime uses this. Each function queues a call whose arguments have been
 * checked, and its `name` is never freed. Types have NVIDIA's numbers. */
#ifndef CCUDA_ABI_RAW_CPU_H
#define CCUDA_ABI_RAW_CPU_H

#include <ccuda/abi/raw_math.h>
#include <ccuda/matmul.h>

CCU_BEGIN_DECLS

/* A matrix as the call means it. The steps count elements, and one of the first two is 1 or 0. */
typedef struct ccu_raw_dense {
  void *data;
  unsigned type;
  int64_t rows, cols;
  int64_t row_step, col_step, batch_step;
} ccu_raw_dense;

typedef struct ccu_raw_factors {
  unsigned type;
  bool are_on_device;
  ccu_raw_factor alpha, beta;
} ccu_raw_factors;

/* d = d_scale activation(alpha a_scale b_scale a b + beta c_scale c + bias) */
typedef struct ccu_raw_matmul {
  ccu_raw_dense d, a, b, c, bias;
  unsigned sum_type;
  int batch;
  ccu_raw_factors factors;
  ccu_matmul_activation activation;
  const float *a_scale, *b_scale, *c_scale, *d_scale; /* NULL for 1 */
  float *largest; /* of the magnitudes before d_scale, or NULL */
} ccu_raw_matmul;

/* Queues the product. `name` is for messages, and is never freed. */
CCU_API CCU_MUST_CHECK ccu_status ccu_raw_matmul_run(ccu_stream stream, const char *name,
                                                     const ccu_raw_matmul *call);

/* CSR or COO. Its indices are checked as they are read, and a bad one is the device's fault. */
typedef struct ccu_raw_sparse {
  int64_t rows, cols, entries;
  const void *outer, *inner;
  void *values;
  ccu_dtype outer_type, inner_type;
  int base; /* of the indices */
  unsigned type;
  bool is_coo;
  bool transposed;  /* the call means the transpose of what is stored */
  bool upper, unit; /* the triangle to solve with, as it is stored */
} ccu_raw_sparse;

typedef enum ccu_sparse_routine {
  CCU_SPARSE_MULTIPLY, /* c = alpha a b + beta c */
  CCU_SPARSE_SOLVE,    /* a c = alpha b; this and the rest take only CSR */
  CCU_SPARSE_FIND_GAP, /* in the diagonal */
  CCU_SPARSE_FACTOR,   /* an LU that keeps the pattern, whose rows are sorted */
} ccu_sparse_routine;

typedef struct ccu_raw_sparse_call {
  ccu_sparse_routine routine;
  ccu_raw_sparse a;
  ccu_raw_dense c, b;
  ccu_raw_factors factors;
  int *zero_pivot; /* the host's; the last two routines write its row there, or -1 */
} ccu_raw_sparse_call;

/* Queues the routine. `name` is for messages, and is never freed. */
CCU_API CCU_MUST_CHECK ccu_status ccu_raw_sparse_run(ccu_stream stream, const char *name,
                                                     const ccu_raw_sparse_call *call);

typedef enum ccu_raw_lapack_routine {
  CCU_RAW_POTRF,
  CCU_RAW_POTRS,
  CCU_RAW_GETRF,
  CCU_RAW_GETRS,
  CCU_RAW_GEQRF,
  CCU_RAW_ORGQR,
  CCU_RAW_ORMQR,
  CCU_RAW_SYEVD,
  CCU_RAW_GESVD,
} ccu_raw_lapack_routine;

/* The operands are column-major and in LAPACK's order. One that is not used has no data. */
typedef struct ccu_raw_lapack {
  ccu_raw_lapack_routine routine;
  char letters[2];
  ccu_raw_dense a, b, c;
  ccu_raw_dense list; /* the pivots, the reflectors' factors or the values */
  ccu_raw_dense work;
  int *info;
} ccu_raw_lapack;

/* Queues the routine. `name` is for messages, and is never freed. */
CCU_API CCU_MUST_CHECK ccu_status ccu_raw_lapack_run(ccu_stream stream, const char *name,
                                                     const ccu_raw_lapack *call);

CCU_END_DECLS

#endif
