/* cuBLASLt. On the CPU, a descriptor is the array of its attributes' values, and there is one
 * algorithm, which needs no workspace. */
#include "cudart/stand_ins/dense.h"

#include "cudart/cublas/cublas.h"

#include <ccuda/cudart/detail/cublaslt_api.h>
#include <string.h>

CCU_STANDS_IN_FOR("cuBLASLt")

#define LT_CALL(...) \
  CCU_STAND_IN(CCU_LIBRARY_CUBLASLT, cublasStatus_t, ccu_cublas_status_of, __VA_ARGS__)

/* Descriptors */

/* The bytes of each attribute that the CPU has. */
typedef unsigned char attribute_sizes[32];
#define LAYOUT(name) CUBLASLT_MATRIX_LAYOUT_##name
#define DESC(name) CUBLASLT_MATMUL_DESC_##name

static const attribute_sizes layout_sizes = {[LAYOUT(TYPE)] = 4,
                                             [LAYOUT(ORDER)] = 4,
                                             [LAYOUT(ROWS)] = 8,
                                             [LAYOUT(COLS)] = 8,
                                             [LAYOUT(LD)] = 8,
                                             [LAYOUT(BATCH_COUNT)] = 4,
                                             [LAYOUT(STRIDED_BATCH_OFFSET)] = 8};
static const attribute_sizes desc_sizes = {
    [DESC(COMPUTE_TYPE)] = 4,    [DESC(SCALE_TYPE)] = 4,
    [DESC(POINTER_MODE)] = 4,    [DESC(TRANSA)] = 4,
    [DESC(TRANSB)] = 4,          [DESC(EPILOGUE)] = 4,
    [DESC(BIAS_POINTER)] = 8,    [DESC(BIAS_BATCH_STRIDE)] = 8,
    [DESC(SM_COUNT_TARGET)] = 4, [DESC(A_SCALE_POINTER)] = 8,
    [DESC(B_SCALE_POINTER)] = 8, [DESC(C_SCALE_POINTER)] = 8,
    [DESC(D_SCALE_POINTER)] = 8, [DESC(AMAX_D_POINTER)] = 8,
    [DESC(FAST_ACCUM)] = 1,      [DESC(BIAS_DATA_TYPE)] = 4};

enum { NO_TYPE = 255 };

static cudaError_t check_attribute(const attribute_sizes sizes, unsigned attribute,
                                   const void *value, size_t size) {
  if (attribute >= sizeof(attribute_sizes) || !sizes[attribute])
    return ccu_cudart_fail_lacking("the CPU does not have the attribute %u", attribute);
  if (value && size == sizes[attribute]) return cudaSuccess;
  return ccu_cudart_fail_value("the value is NULL, or has %zu bytes and not %d", size,
                               sizes[attribute]);
}

static cudaError_t set(uint64_t *data, const attribute_sizes sizes, unsigned attribute,
                       const void *value, size_t size) {
  CCU_CUDART_TRY(check_attribute(sizes, attribute, value, size));
  memcpy(&data[attribute], value, size);
  return cudaSuccess;
}

static cudaError_t get(const uint64_t *data, const attribute_sizes sizes, unsigned attribute,
                       void *value, size_t size, size_t *written) {
  if (written) *written = attribute < sizeof(attribute_sizes) ? sizes[attribute] : 0;
  if (!size && written && *written) return cudaSuccess;
  CCU_CUDART_TRY(check_attribute(sizes, attribute, value, size));
  memcpy(value, &data[attribute], size);
  return cudaSuccess;
}

#define NEW_LAYOUT \
  (cublasLtMatrixLayoutOpaque_t) {{[LAYOUT(TYPE)] = type, [LAYOUT(ROWS)] = rows, [LAYOUT(COLS)] = cols, [LAYOUT(LD)] = (uint64_t)ld, [LAYOUT(BATCH_COUNT)] = 1}}
#define NEW_DESC                                                                     \
  (cublasLtMatmulDescOpaque_t) {                                                     \
    {                                                                                \
      [DESC(COMPUTE_TYPE)] = compute, [DESC(SCALE_TYPE)] = scale,                    \
      [DESC(EPILOGUE)] = CUBLASLT_EPILOGUE_DEFAULT, [DESC(BIAS_DATA_TYPE)] = NO_TYPE \
    }                                                                                \
  }
#define CREATE(descriptor, ...) \
  (CCU_NEW(descriptor) ? cudaErrorMemoryAllocation : (**(descriptor) = (__VA_ARGS__), cudaSuccess))

LT_CALL(cublasLtMatrixLayoutCreate,
        (cublasLtMatrixLayout_t * layout, cudaDataType type, uint64_t rows, uint64_t cols,
         int64_t ld),
        (layout, type, rows, cols, ld), CREATE(layout, NEW_LAYOUT))
LT_CALL(cublasLtMatrixLayoutInit_internal,
        (cublasLtMatrixLayout_t layout, size_t size, cudaDataType type, uint64_t rows,
         uint64_t cols, int64_t ld),
        (layout, size, type, rows, cols, ld), CCU_GIVE(layout, NEW_LAYOUT))
LT_CALL(cublasLtMatrixLayoutDestroy, (cublasLtMatrixLayout_t layout), (layout), CCU_DELETE(layout))
LT_CALL(cublasLtMatrixLayoutSetAttribute,
        (cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t attribute,
         const void *value, size_t size),
        (layout, attribute, value, size),
        CCU_WITH(layout, set(layout->data, layout_sizes, attribute, value, size)))
LT_CALL(cublasLtMatrixLayoutGetAttribute,
        (cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t attribute, void *value,
         size_t size, size_t *written),
        (layout, attribute, value, size, written),
        CCU_WITH(layout, get(layout->data, layout_sizes, attribute, value, size, written)))

LT_CALL(cublasLtMatmulDescCreate,
        (cublasLtMatmulDesc_t * desc, cublasComputeType_t compute, cudaDataType scale),
        (desc, compute, scale), CREATE(desc, NEW_DESC))
LT_CALL(cublasLtMatmulDescInit_internal,
        (cublasLtMatmulDesc_t desc, size_t size, cublasComputeType_t compute, cudaDataType scale),
        (desc, size, compute, scale), CCU_GIVE(desc, NEW_DESC))
LT_CALL(cublasLtMatmulDescDestroy, (cublasLtMatmulDesc_t desc), (desc), CCU_DELETE(desc))
LT_CALL(cublasLtMatmulDescSetAttribute,
        (cublasLtMatmulDesc_t desc, cublasLtMatmulDescAttributes_t attribute, const void *value,
         size_t size),
        (desc, attribute, value, size),
        CCU_WITH(desc, set(desc->data, desc_sizes, attribute, value, size)))
LT_CALL(cublasLtMatmulDescGetAttribute,
        (cublasLtMatmulDesc_t desc, cublasLtMatmulDescAttributes_t attribute, void *value,
         size_t size, size_t *written),
        (desc, attribute, value, size, written),
        CCU_WITH(desc, get(desc->data, desc_sizes, attribute, value, size, written)))

/* The one algorithm meets any preference. */
LT_CALL(cublasLtMatmulPreferenceCreate, (cublasLtMatmulPreference_t * preference), (preference),
        CCU_NEW(preference))
LT_CALL(cublasLtMatmulPreferenceInit_internal, (cublasLtMatmulPreference_t preference, size_t size),
        (preference, size), CCU_GIVE(preference, (cublasLtMatmulPreferenceOpaque_t){{0}}))
LT_CALL(cublasLtMatmulPreferenceDestroy, (cublasLtMatmulPreference_t preference), (preference),
        CCU_DELETE(preference))
LT_CALL(cublasLtMatmulPreferenceSetAttribute,
        (cublasLtMatmulPreference_t preference, cublasLtMatmulPreferenceAttributes_t attribute,
         const void *value, size_t size),
        (preference, attribute, value, size), CCU_WITH(preference, CCU_WITH(value, cudaSuccess)))

/* The product */

static ccu_raw_dense matrix_of(cublasLtMatrixLayout_t layout, uint64_t operation) {
  const uint64_t *data = layout->data;
  const int64_t ld = (int64_t)data[LAYOUT(LD)];
  const bool by_rows = data[LAYOUT(ORDER)] == CUBLASLT_ORDER_ROW;
  return ccu_dense_transposed(
      (ccu_raw_dense){NULL, (unsigned)data[LAYOUT(TYPE)], (int64_t)data[LAYOUT(ROWS)],
                      (int64_t)data[LAYOUT(COLS)], by_rows ? ld : 1, by_rows ? 1 : ld,
                      (int64_t)data[LAYOUT(STRIDED_BATCH_OFFSET)]},
      operation != CUBLAS_OP_N);
}

static bool is_fp8(unsigned type) { return type == CUDA_R_8F_E4M3 || type == CUDA_R_8F_E5M2; }

static bool is_float(unsigned type) {
  return type == CUDA_R_16F || type == CUDA_R_16BF || type == CUDA_R_32F || type == CUDA_R_64F ||
         is_fp8(type);
}

static cudaError_t choose_types(ccu_raw_matmul *call) {
  const unsigned input = call->a.type, factors = call->factors.type;
  const unsigned others[] = {call->c.type, call->d.type, call->bias.type, factors};
  bool is_known = input == call->b.type && (is_float(input) || input == CUDA_R_8I);
  for (size_t i = 0; i < sizeof others / sizeof *others; i++)
    is_known &= is_float(others[i]) || others[i] == CUDA_R_32I;
  call->sum_type = input == CUDA_R_8I ? CUDA_R_32I : input == CUDA_R_64F ? input : CUDA_R_32F;
  if (is_known) return cudaSuccess;
  return ccu_cudart_fail_lacking(
      "the CPU has no product of the types %u and %u into %u, with factors of %u", input,
      call->b.type, call->d.type, factors);
}

static cudaError_t take_epilogue(const uint64_t *desc, ccu_raw_matmul *call) {
  const uint64_t activation =
      desc[DESC(EPILOGUE)] & ~(uint64_t)(CUBLASLT_EPILOGUE_BIAS | CUBLASLT_EPILOGUE_DEFAULT);
  if (activation && activation != CUBLASLT_EPILOGUE_RELU && activation != CUBLASLT_EPILOGUE_GELU)
    return ccu_cudart_fail_lacking("the CPU does not have the epilogue %d",
                                   (int)desc[DESC(EPILOGUE)]);
  call->activation = activation == CUBLASLT_EPILOGUE_RELU ? CCU_MATMUL_RELU
                     : activation                         ? CCU_MATMUL_GELU
                                                          : CCU_MATMUL_IDENTITY;
  /* The bias is of D's type by default, except for sums of bytes and for fp8. */
  const unsigned d = call->d.type;
  unsigned type = (unsigned)desc[DESC(BIAS_DATA_TYPE)];
  if (type == NO_TYPE || type == UINT_MAX)
    type = !is_fp8(call->a.type) ? d : d == CUDA_R_32F ? CUDA_R_16BF : is_fp8(d) ? call->c.type : d;
  const bool has_bias = desc[DESC(EPILOGUE)] & CUBLASLT_EPILOGUE_BIAS;
  call->bias = ccu_dense_list(has_bias ? (void *)desc[DESC(BIAS_POINTER)] : NULL, type,
                              has_bias ? call->d.rows : 0);
  call->bias.batch_step = (int64_t)desc[DESC(BIAS_BATCH_STRIDE)];
  return cudaSuccess;
}

/* The layouts are those of A, B, C and D. */
static cudaError_t describe(cublasLtMatmulDesc_t desc, cublasLtMatrixLayout_t const layouts[4],
                            ccu_raw_matmul *call) {
  if (!desc || !layouts[0] || !layouts[1] || !layouts[2] || !layouts[3])
    return ccu_cudart_fail_value("a descriptor is NULL");
  const uint64_t *data = desc->data, batch = layouts[3]->data[LAYOUT(BATCH_COUNT)];
  *call = (ccu_raw_matmul){matrix_of(layouts[3], 0),
                           matrix_of(layouts[0], data[DESC(TRANSA)]),
                           matrix_of(layouts[1], data[DESC(TRANSB)]),
                           matrix_of(layouts[2], 0),
                           .batch = (int)batch,
                           .factors = {(unsigned)data[DESC(SCALE_TYPE)],
                                       data[DESC(POINTER_MODE)] != CUBLASLT_POINTER_MODE_HOST},
                           .a_scale = (float *)data[DESC(A_SCALE_POINTER)],
                           .b_scale = (float *)data[DESC(B_SCALE_POINTER)],
                           .c_scale = (float *)data[DESC(C_SCALE_POINTER)],
                           .d_scale = (float *)data[DESC(D_SCALE_POINTER)],
                           .largest = (float *)data[DESC(AMAX_D_POINTER)]};
  for (size_t i = 0; i < 4; i++) {
    if (layouts[i]->data[LAYOUT(ORDER)] > CUBLASLT_ORDER_ROW)
      return ccu_cudart_fail_lacking("the CPU takes only matrices in the order of rows or columns");
    if (layouts[i]->data[LAYOUT(BATCH_COUNT)] != batch || batch > INT_MAX)
      return ccu_cudart_fail_value("the batch counts differ, or are negative");
  }
  if (data[DESC(POINTER_MODE)] > CUBLASLT_POINTER_MODE_DEVICE)
    return ccu_cudart_fail_lacking("the CPU takes no vectors of factors");
  const ccu_raw_dense *a = &call->a, *b = &call->b, *c = &call->c, *d = &call->d;
  if (a->rows != d->rows || b->cols != d->cols || a->cols != b->rows || c->rows != d->rows ||
      c->cols != d->cols)
    return ccu_cudart_fail_value("A is %d x %d, B is %d x %d, C is %d x %d and D is %d x %d",
                                 (int)a->rows, (int)a->cols, (int)b->rows, (int)b->cols,
                                 (int)c->rows, (int)c->cols, (int)d->rows, (int)d->cols);
  CCU_CUDART_TRY(take_epilogue(data, call));
  return choose_types(call);
}

static cudaError_t suggest(cublasLtMatmulDesc_t desc, cublasLtMatrixLayout_t const layouts[4],
                           int wanted, cublasLtMatmulHeuristicResult_t *results, int *count) {
  if (wanted < 1 || !results) return ccu_cudart_fail_value("there is no room for a result");
  CCU_CUDART_TRY(CCU_GIVE(count, 0));
  CCU_CUDART_TRY(describe(desc, layouts, &(ccu_raw_matmul){0}));
  *results = (cublasLtMatmulHeuristicResult_t){.wavesCount = 1};
  return CCU_GIVE(count, 1);
}

static cudaError_t check_memory(const ccu_raw_matmul *call) {
  const ccu_raw_factors *factors = &call->factors;
  const bool reads_c =
      factors->are_on_device ? call->c.data != NULL : !ccu_is_zero_factor(&factors->beta);
  CCU_CUDART_TRY(ccu_dense_check("A", &call->a, call->batch));
  CCU_CUDART_TRY(ccu_dense_check("B", &call->b, call->batch));
  CCU_CUDART_TRY(ccu_dense_check("C", &call->c, reads_c ? call->batch : 0));
  CCU_CUDART_TRY(ccu_dense_check("D", &call->d, call->batch));
  CCU_CUDART_TRY(ccu_dense_check("the bias", &call->bias, call->batch));
  const float *const scales[] = {call->a_scale, call->b_scale, call->c_scale, call->d_scale,
                                 call->largest};
  for (size_t i = 0; i < sizeof scales / sizeof *scales; i++)
    CCU_CUDART_TRY(
        ccu_cudart_check_operand("a scale or amax", scales[i], sizeof(float), scales[i] != NULL));
  return cudaSuccess;
}

static cudaError_t multiply(cublasLtMatmulDesc_t desc, cublasLtMatrixLayout_t const layouts[4],
                            const void *alpha, const void *A, const void *B, const void *beta,
                            const void *C, void *D, cudaStream_t stream) {
  ccu_raw_matmul call;
  CCU_CUDART_TRY(describe(desc, layouts, &call));
  call.a.data = (void *)A, call.b.data = (void *)B, call.c.data = (void *)C, call.d.data = D;
  CCU_CUDART_TRY(CCU_TAKE_FACTOR(call.factors, alpha, alpha));
  CCU_CUDART_TRY(CCU_TAKE_FACTOR(call.factors, beta, beta));
  CCU_CUDART_TRY(check_memory(&call));
  if (!call.d.rows || !call.d.cols) return cudaSuccess;
  return CCU_QUEUE(ccu_raw_matmul_run, stream, &call);
}

/* Handles. A program may pass one of cuBLAS instead, which is ccuda's and means nothing to NVIDIA's
 * library. So the two calls that take one use the current device's, which never ends. */

struct cublasLtContext {
  char unused;
};

LT_CALL(cublasLtCreate, (cublasLtHandle_t * handle), (handle), CCU_NEW(handle))
LT_CALL(cublasLtDestroy, (cublasLtHandle_t handle), (handle),
        (free(handle), cudaDeviceSynchronize()))

static cublasLtHandle_t own_handle(cublasLtHandle_t given) {
  static pthread_mutex_t making = PTHREAD_MUTEX_INITIALIZER;
  static cublasLtHandle_t handles[CCU_CUDART_MAX_DEVICES];
  int device;
  if (!given || cudaGetDevice(&device)) return given;
  pthread_mutex_lock(&making);
  if (!handles[device]) cublasLtCreate(&handles[device]);
  cublasLtHandle_t own = handles[device];
  pthread_mutex_unlock(&making);
  return own;
}

#define LAYOUTS \
  (cublasLtMatrixLayout_t[]) { Adesc, Bdesc, Cdesc, Ddesc }

LT_CALL(cublasLtMatmulAlgoGetHeuristic,
        (cublasLtHandle_t handle, cublasLtMatmulDesc_t desc, cublasLtMatrixLayout_t Adesc,
         cublasLtMatrixLayout_t Bdesc, cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t Ddesc,
         cublasLtMatmulPreference_t preference, int wanted,
         cublasLtMatmulHeuristicResult_t *results, int *count),
        (own_handle(handle), desc, Adesc, Bdesc, Cdesc, Ddesc, preference, wanted, results, count),
        CCU_WITH(handle, suggest(desc, LAYOUTS, wanted, results, count)))
LT_CALL(cublasLtMatmul,
        (cublasLtHandle_t handle, cublasLtMatmulDesc_t desc, const void *alpha, const void *A,
         cublasLtMatrixLayout_t Adesc, const void *B, cublasLtMatrixLayout_t Bdesc,
         const void *beta, const void *C, cublasLtMatrixLayout_t Cdesc, void *D,
         cublasLtMatrixLayout_t Ddesc, const cublasLtMatmulAlgo_t *algo, void *workspace,
         size_t workspace_bytes, cudaStream_t stream),
        (own_handle(handle), desc, alpha, A, Adesc, B, Bdesc, beta, C, Cdesc, D, Ddesc, algo,
         workspace, workspace_bytes, stream),
        CCU_WITH(handle, multiply(desc, LAYOUTS, alpha, A, B, beta, C, D, stream)))
