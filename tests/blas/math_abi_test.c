/* What ccuda declares of the math libraries, against their headers and their symbols. */
#include <cublasLt.h>
#include <cusolverDn.h>
#include <cusparse.h>

#include <cblas.h>
#include <lapacke.h>

#include "blas/cblas_abi.h"
#include "blas/cublaslt_abi.h"
#include "solver/cusolver_abi.h"
#include "solver/lapacke_abi.h"
#include "sparse/cusparse_abi.h"
#include "support/abi.h"
#include "support/testing.h"

#include <dlfcn.h>

#define CHECK_LIBRARY(NAME)                                             \
  CCU_##NAME##_CONSTANTS(CHECK_CONSTANT) CCU_##NAME##_TYPES(CHECK_TYPE) \
      CCU_##NAME##_FUNCTIONS(CHECK_FUNCTION)

CCU_CUDA_MATH_CONSTANTS(CHECK_CONSTANT)
CCU_CUDA_MATH_TYPES(CHECK_TYPE)
CHECK_LIBRARY(CUBLAS)
CCU_CUBLAS_OPTIONAL_FUNCTIONS(CHECK_FUNCTION)
CHECK_LIBRARY(CUBLASLT)
CCU_CUBLASLT_MEMBERS(CHECK_MEMBER)
CHECK_LIBRARY(CUSOLVER)
CHECK_LIBRARY(CUSPARSE)
CHECK_LIBRARY(CBLAS)
CHECK_CONSTANT(LAPACK_COL_MAJOR, CCU_LAPACK_COL_MAJOR)
CHECK_CONSTANT(LAPACK_WORK_MEMORY_ERROR, CCU_LAPACK_WORK_MEMORY_ERROR)
CCU_LAPACKE_FUNCTIONS(CHECK_FUNCTION)

static void check_symbols(ccu_library library, const char *const *names) {
  ccu_library_info info;
  assert_ok(ccu_library_get_info(library, &info));
  void *handle = dlopen(info.path, RTLD_NOW);
  assert_non_null(handle);
  for (; *names; names++)
    if (!dlsym(handle, *names)) fail_msg("%s lacks %s", info.name, *names);
}

#define CHECK_SYMBOLS(library, NAME) \
  check_symbols(library, (const char *[]){CCU_##NAME##_FUNCTIONS(CCU_SYMBOL_NAME) NULL})

TEST(each_library_has_every_symbol) {
  CHECK_SYMBOLS(CCU_LIBRARY_CUBLAS, CUBLAS);
  CHECK_SYMBOLS(CCU_LIBRARY_CUBLASLT, CUBLASLT);
  CHECK_SYMBOLS(CCU_LIBRARY_CUSOLVER, CUSOLVER);
  CHECK_SYMBOLS(CCU_LIBRARY_CUSPARSE, CUSPARSE);
  CHECK_SYMBOLS(CCU_LIBRARY_OPENBLAS, CBLAS);
  CHECK_SYMBOLS(CCU_LIBRARY_LAPACKE, LAPACKE);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_library_has_every_symbol),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
