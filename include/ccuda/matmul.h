/* Planned products, by cuBLASLt or ccuda's own kernels: c = activation(alpha a b + beta c + bias).
 *
 * `a` and `b` hold f32 or f64, like `c`; or f16 or bf16, with `c` of that type or of f32; or e4m3
 * or e5m2 (not both e5m2), with `c` of f16, bf16 or f32. The sums are in f32, or in f64 for f64.
 * Batches are as for ccu_blas_gemm. */
#ifndef CCUDA_MATMUL_H
#define CCUDA_MATMUL_H

#include <ccuda/matrix.h>

CCU_BEGIN_DECLS

typedef struct ccu_matmul {
  uint64_t id;
} ccu_matmul;

typedef enum ccu_matmul_activation {
  CCU_MATMUL_IDENTITY,
  CCU_MATMUL_RELU,
  CCU_MATMUL_GELU, /* x / 2 * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 x^3))) */
  CCU_MATMUL_SILU, /* x / (1 + exp(-x)); for ccu_gemm, and not for plans */
} ccu_matmul_activation;

typedef struct ccu_matmul_desc {
  ccu_matmul_activation activation;
  bool tf32;              /* lets a GPU round f32 inputs to 10 bits of mantissa, for tensor cores */
  size_t workspace_bytes; /* the most that an algorithm may need; 0 for 32 MiB */
} ccu_matmul_desc;

enum { CCU_MAX_MATMUL_ALGORITHMS = 16 };

typedef struct ccu_matmul_info {
  size_t count;  /* of algorithms, with the likely fastest first */
  size_t chosen; /* at first 0 */
  struct {
    size_t workspace_bytes;
    double milliseconds; /* as ccu_matmul_tune measured, or 0 */
    const char *name;    /* "cuBLASLt", "OpenBLAS", or one that starts with "ccuda"; never freed */
  } algorithms[CCU_MAX_MATMUL_ALGORITHMS];
} ccu_matmul_info;

/* Makes a plan, owned by the device, for views like these: with their types, shapes, strides and
 * orders, and as well aligned, up to 16 bytes. Their memory is not touched. `bias` is
 * CCU_NO_VECTOR, or has a dense element for each column of a row-major `c`. `a` has at least one
 * column. `desc` may be NULL. Not in a capture. */
CCU_API CCU_MUST_CHECK ccu_status ccu_matmul_create(ccu_stream stream, ccu_matmul *plan,
                                                    ccu_matrix c, ccu_matrix a, ccu_matrix b,
                                                    ccu_vector bias, const ccu_matmul_desc *desc);

/* Queues the product with the chosen algorithm. Any stream of the device may, also side by side.
 * ccuda's kernels need an alpha of 1 and a beta of 0; other runs take the library's best algorithm.
 */
CCU_API CCU_MUST_CHECK ccu_status ccu_matmul_run(ccu_stream stream, ccu_matmul plan, ccu_matrix c,
                                                 double alpha, ccu_matrix a, ccu_matrix b,
                                                 double beta, ccu_vector bias);

/* Describes the plan and its algorithms. Does not block. */
CCU_API CCU_MUST_CHECK ccu_status ccu_matmul_get_info(ccu_matmul plan, ccu_matmul_info *info);

/* Chooses the algorithm of later runs. Those already captured keep theirs. */
CCU_API CCU_MUST_CHECK ccu_status ccu_matmul_choose(ccu_matmul plan, size_t algorithm);

/* Times every algorithm and chooses the fastest. Blocks, and overwrites `c`. */
CCU_API CCU_MUST_CHECK ccu_status ccu_matmul_tune(ccu_stream stream, ccu_matmul plan, ccu_matrix c,
                                                  ccu_matrix a, ccu_matrix b, ccu_vector bias);

/* Waits for the plan's work, destroys it and zeroes the handle. Accepts a zero handle. */
CCU_API ccu_status ccu_matmul_destroy(ccu_matmul *plan);

CCU_END_DECLS

#endif
