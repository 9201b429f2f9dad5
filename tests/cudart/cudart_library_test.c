/* The runtime API's headers, against NVIDIA's, and what its libraries show to a linker. */
#include "support/workspace.h"

#define HEADERS SOURCE_FOLDER "/include/ccuda/cudart"
#define FLAGS " -Wall -Wextra -Wpedantic -Werror -I'" SOURCE_FOLDER "/include' -I'" HEADERS "' "
#define LIBRARY "'" BUILD_FOLDER "/" LIB_FOLDER "'/libccuda_cudart"
/* Writes the calls that the headers declare, one a line. */
#define RUNTIME "cuda_runtime_api.h cuda_profiler_api.h "
#define MATH "cublas_v2.h cufftXt.h curand.h "
#define LIST_CALLS(headers)                        \
  "printf '#include <%s>\\n' " headers "> all.h\n" \
  "cc -E -P" FLAGS "'-DCCU_CUDART_API=@' all.h | tr '\\n' ' ' | grep -oP '@ \\K[^;]*;' > calls\n"

TEST(each_header_stands_alone_in_c11_and_the_templates_take_any_type) {
  assert_succeeds(
      shell("for header in " MATH
            "cuda.h cuda_runtime.h cuda_profiler_api.h ccuda_interop.h vector_types.h; do\n"
            "  echo \"#include <$header>\" > ${header%h}c; done\n"
            "cc -std=c11 -fsyntax-only" FLAGS "*.c"));
  write_file(
      "host.cpp",
      "#include <cublas_v2.h>\n#include <cuda_runtime.h>\n#include <cufft.h>\n#include <curand.h>\n"
      "float table[4];\n"
      "void kernel(const float *, long);\n"
      "void use(float *x, cudaGraph_t graph, cudaGraphExec_t instance, int n) {\n"
      "  cudaMalloc(&x, 4), cudaMallocManaged(&x, 4), cudaMallocHost(&x, 4, 0);\n"
      "  cudaMemcpyToSymbol(table, x, 4), cudaMemcpyFromSymbolAsync(x, table, 4);\n"
      "  cudaMemPrefetchAsync(x, 4, 0), cudaMemPrefetchAsync(x, 4, cudaMemLocation{}, 0);\n"
      "  cudaGraphInstantiate(&instance, graph), cudaGraphInstantiate(&instance, graph, 0, 0, 0);\n"
      "  cudaLaunchConfig_t config = {};\n"
      "  cudaLaunchKernelEx(&config, kernel, x, n), cudaOccupancyMaxPotentialBlockSize(&n, &n, "
      "kernel);\n"
      "  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 1);\n"
      "}\n");
  assert_succeeds(shell("c++ -std=c++11 -fsyntax-only" FLAGS "host.cpp"));
}

TEST(every_call_is_defined_and_none_can_stand_in_for_nvidias) {
  assert_succeeds(shell(
      LIST_CALLS(RUNTIME MATH) "nm -D --defined-only " LIBRARY ".so > exported\n"
                               "for name in $(grep -oP '^[^(]*?\\K\\w+(?=\\()' calls); do\n"
                               "  grep -q \" $name@@libccuda_cudart\" exported || echo $name\n"
                               "done\n"
                               "readelf -sW " LIBRARY
                               ".a | awk '$5 == \"GLOBAL\" && $7 != \"UND\" && $6 != \"HIDDEN\"'"));
  assert_holds(read_file("calls"), "cudaMalloc(", "cudaProfilerStop(", "cublasSgemm_v2(");
  assert_string_equal(output, "");
}

/* Each of our values is asserted, and each of our calls declared again, after NVIDIA's headers. */
TEST(values_and_signatures_are_nvidias) {
  if (shell("grep -q 'define CUDART_VERSION *13' '" TOOLKIT_HEADERS "/cuda_runtime_api.h'"))
    skip_because("CUDA 13's cuda_runtime_api.h was not found");
  assert_succeeds(shell(LIST_CALLS(
      RUNTIME) "cp all.h theirs.c; grep -v ccu_ calls >> theirs.c\n"
               "{ cc -E -P" FLAGS "all.h | grep -oP '\\bcuda\\w+ = \\(?-?\\w+\\)?' | tr -d =\n"
               "  cc -E -dM" FLAGS "all.h | grep -oP '^#define \\Kcuda\\w+ .*'\n"
               "} | sed -E 's/^(\\w+) (.*)/_Static_assert((long)\\1 == (long)(\\2), \"\\1\");/' "
               ">> theirs.c\n"
               "cc -fsyntax-only -w -I'" TOOLKIT_HEADERS "' theirs.c"));
  assert_holds(read_file("theirs.c"),
               "cudaErrorNotReady ==", "cudaDevAttrWarpSize ==", "cudaStreamPerThread ==");
}

/* In C++, where NVIDIA's header has the calls for halves. */
TEST(the_math_libraries_values_and_signatures_are_nvidias) {
  if (shell("cd '" TOOLKIT_HEADERS
            "' && grep -q 'define CUBLAS_VER_MAJOR 13' cublas_api.h && ls " MATH))
    skip_because("the headers of CUDA 13's cuBLAS, cuFFT and cuRAND were not found");
  assert_succeeds(shell(LIST_CALLS(
      MATH) "cp all.h theirs.c; grep -P '^[^(]*\\bcu(blas|fft|rand)\\w+\\(' calls |\n"
            "  sed 's/^/extern \"C\" /' >> theirs.c\n"
            "cc -E -P" FLAGS "all.h | grep -oP '\\bCU(BLAS|FFT|RAND|DA)_\\w+ = \\(?-?\\w+\\)?' |\n"
            "  sed -E 's/^(\\w+) = (.*)/static_assert(\\1 == \\2, \"\\1\");/' >> theirs.c\n"
            "c++ -x c++ -fsyntax-only -w -I'" TOOLKIT_HEADERS "' theirs.c"));
  assert_holds(read_file("theirs.c"), "CUBLAS_STATUS_NOT_SUPPORTED ==", "CUFFT_Z2D ==",
               "CUDA_R_16BF ==", "CURAND_RNG_QUASI_DEFAULT ==", "cublasHgemm(", "cufftXtExec(",
               "curandGenerate(");
}

#define STAND_INS "driver nvrtc cusparse cusolver cublaslt"
#define THEIR_HEADERS "cuda.h nvrtc.h cusparse.h cusolverDn.h cublasLt.h"
#define LIST_STAND_INS                                                                  \
  "printf '#include <detail/%s_api.h>\\n' " STAND_INS " > ours.h\n"                     \
  "cc -E -P" FLAGS "'-DCCU_CUDART_API=@' ours.h | tr '\\n' ' ' > text\n"                \
  "grep -oP '[;}] *\\K(const char \\*|(CUresult|nvrtcResult|cu\\w+_t) )(cu|nvrtc)\\w+ " \
  "?\\([^;]*(?=;)' text > calls\n"

TEST(every_stand_in_is_defined_and_hidden) {
  assert_succeeds(shell(
      LIST_STAND_INS
      "c++ -std=c++11 -fsyntax-only -x c++" FLAGS "ours.h\n"
      "readelf -sW '" BUILD_FOLDER "/" LIB_FOLDER "'/libccuda_stand_ins.a |\n"
      "  awk '$5 == \"GLOBAL\" && $7 != \"UND\" && $8 !~ /^(ccu_|_)/ { print $8, $6 }' | sort > "
      "defined\n"
      "grep -oP '^[^(]*?\\K\\w+(?= ?\\()' calls | sed 's/$/ HIDDEN/' | sort | diff - defined"));
  assert_holds(read_file("defined"), "cuLaunchKernel ", "nvrtcGetPTX ", "cusparseDcsrilu02 ",
               "cusolverDnSgesvd ", "cublasLtMatmul ");
}

/* On a GPU their arguments go to NVIDIA's libraries as they are, so the sizes count too. */
TEST(the_stand_ins_values_signatures_and_sizes_are_nvidias) {
  if (shell("cd '" TOOLKIT_HEADERS
            "' && grep -q 'define CUDA_VERSION 13' cuda.h && ls " THEIR_HEADERS))
    skip_because("the headers of CUDA 13's driver and math libraries were not found");
  assert_succeeds(shell(
      LIST_STAND_INS
      "printf '#include <%s>\\n' " THEIR_HEADERS " > theirs.c; sed 's/$/;/' calls >> theirs.c\n"
      "grep -oP '\\b(CU[A-Z]*|NVRTC)_\\w+ = \\(?\\w+\\)?' text |\n"
      "  sed -E 's/^(\\w+) = (.*)/_Static_assert(\\1 == \\2, \"\\1\");/' >> theirs.c\n"
      "grep -oP '} \\K(CU|cublasLt)\\w+' text | sed 's/.*/char size_of_&[sizeof(&)];/' > sizes.h\n"
      "echo '#include \"sizes.h\"' | tee -a theirs.c ours.h > /dev/null\n"
      "cc -c -w -I'" TOOLKIT_HEADERS "' theirs.c; cc -c -x c" FLAGS "ours.h -o ours.o\n"
      "diff <(nm -P ours.o | cut -d' ' -f1,4) <(nm -P theirs.o | cut -d' ' -f1,4)"));
  assert_holds(read_file("theirs.c"), "CU_DEVICE_ATTRIBUTE_WARP_SIZE ==", "NVRTC_SUCCESS ==");
  assert_holds(read_file("sizes.h"), "CUDA_MEMCPY2D", "cublasLtMatmulHeuristicResult_t");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      workspace_test(each_header_stands_alone_in_c11_and_the_templates_take_any_type),
      workspace_test(every_call_is_defined_and_none_can_stand_in_for_nvidias),
      workspace_test(values_and_signatures_are_nvidias),
      workspace_test(the_math_libraries_values_and_signatures_are_nvidias),
      workspace_test(every_stand_in_is_defined_and_hidden),
      workspace_test(the_stand_ins_values_signatures_and_sizes_are_nvidias),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
