/* A product with an epilogue, planned or not. */
#ifndef CCU_LIBS_BLAS_MATMUL_H
#define CCU_LIBS_BLAS_MATMUL_H

#include "libs/blas/blas.h"
#include "ops/gemm/gemm.h"

#include <ccuda/matmul.h>
#include <pthread.h>

enum { CCU_DEFAULT_WORKSPACE_BYTES = 32 << 20 };

/* One of ccuda's kernels, or else one of the library's candidates. */
typedef struct ccu_algorithm {
  ccu_ops_choice kernel;
  size_t candidate;
} ccu_algorithm;

typedef struct ccu_plan {
  ccu_matrix views[3]; /* c, a and b, as they were given */
  bool has_bias;
  ccu_matmul_desc desc;
  ccu_destination device;
  ccu_algorithm algorithms[CCU_MAX_MATMUL_ALGORITHMS];
  _Atomic size_t chosen;
  _Atomic size_t best_candidate; /* for a run that the chosen kernel cannot do */
  pthread_mutex_t lock;          /* guards the times, and a run's use of `native` */
  ccu_matmul_info info;

  /* The library's part. */
  size_t candidate_count, workspace_bytes[CCU_MAX_MATMUL_ALGORITHMS];
  struct ccu_lt_plan *native; /* on a GPU */
} ccu_plan;

typedef struct ccu_matmul_args {
  bool is_planning; /* it fills the library's part of the plan in, and touches no memory */
  ccu_plan *plan;   /* NULL for the library's best guess */
  size_t candidate;
  ccu_blas_args product;
  ccu_dense bias; /* zero for none; only on the CPU may it be strided, or transposed */
  ccu_matmul_activation activation;
} ccu_matmul_args;

extern const ccu_engine ccu_matmul_cuda, ccu_matmul_cpu;

/* With no plan. The bias has an element for each row of the column-major product, or for each
 * column if it is transposed. */
static inline void ccu_describe_matmul(ccu_matmul_args *args, const ccu_product *product,
                                       double alpha, double beta) {
  args->is_planning = false;
  args->plan = NULL;
  args->candidate = 0;
  ccu_describe_product(&args->product, product->c, alpha, product->a, product->b, beta);
  args->bias = product->bias ? ccu_dense_vector(product->bias) : (ccu_dense){0};
  args->bias.transposed = !ccu_is_row_major(product->c);
  args->activation = product->activation;
}

static inline ccu_status ccu_matmul_submit(ccu_stream stream, const ccu_operands *operands,
                                           const ccu_matmul_args *args) {
  return ccu_call_submit(stream, &(ccu_call){operands->call, &ccu_matmul_cuda, &ccu_matmul_cpu,
                                             ccu_product_is_empty(&args->product) ? NULL : args,
                                             sizeof *args, operands->uses, operands->count,
                                             args->is_planning});
}

/* matmul_cuda.c */

/* Whether cuBLAS could choose an algorithm that leaves terms out of the sums along a's rows. */
bool ccu_may_lose_terms(const ccu_matrix *a);
void ccu_lt_plan_free(struct ccu_lt_plan *native); /* accepts NULL */

/* On the CPU: any product, where `bias` may be NULL, and one product of f32 or f64 alone. */
CCU_MUST_CHECK ccu_status ccu_cpu_product(const ccu_blas_args *args, const ccu_dense *bias,
                                          ccu_matmul_activation activation);
void ccu_cpu_multiply(const ccu_blas_args *args);
double ccu_cpu_activate(ccu_matmul_activation activation, double x);

#endif
