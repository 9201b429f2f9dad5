/* ccuda-nvcc, and `ccuda run` on programs that were written for nvcc. */
#include "support/workspace.h"

#include <stdlib.h>
#include <string.h>

#define nvcc(...) run(NVCC_COMMAND, __VA_ARGS__)

static void assert_prints(const char *program, const char *expected) {
  assert_succeeds(run(program));
  assert_string_equal(output, expected);
}

TEST(a_makefile_builds_all_kinds_of_files) {
  write_file("inc/factor.h", "#define FACTOR (BASE + MORE)\n");
  write_file("scale.cc",
             "#include <factor.h>\n#ifndef __CUDA_ARCH__\n#define __CUDA_ARCH__ 0\n#endif\n"
             "__global__ void scale(int *x) { x[0] *= FACTOR; x[1] = __CUDA_ARCH__; }\n"
             "#ifdef __NVCC__\nvoid launch(int *x) { scale<<<1, 1>>>(x); }\n#endif\n");
  write_file("managed.c", "#include <cuda_runtime.h>\nint *managed(void) {\n  void *new = 0;\n"
                          "  cudaMallocManaged(&new, 8, cudaMemAttachGlobal);\n  return new;\n}\n");
  write_file("main.cpp", "#include <cuda_runtime.h>\n#include <iostream>\n"
                         "extern \"C\" int *managed();\nvoid launch(int *);\n"
                         "int main() {\n  int *x = managed();\n  *x = 6;\n  launch(x);\n"
                         "  cudaDeviceSynchronize();\n"
                         "  std::cout << x[0] << TEXT << x[1] << ' ' << __cplusplus;\n}\n");
  write_file("Makefile",
             "main: main.o libparts.a\n"
             "\t$(CC) -m64 $< -L. -lparts,cudart -l cublas -Xlinker -Map,link.map -o $@\n"
             "libparts.a: scale.o managed.c\n\t$(CC) -lib $^ --output-file=$@\n"
             "scale.o: scale.cc\n"
             "\t$(CC) --x cu -c $< -I inc -DBASE=3 -Xcompiler -Wall,-DMORE=4 -MMD -MP -lineinfo "
             "-gencode arch=compute_35,code=sm_35 -Xptxas=-v\n"
             "main.o: main.cpp\n\t$(CC) -c $< -O3 --std c++14 '-DTEXT=\", \"' -MD\n"
             "-include *.d\n");
  assert_succeeds(run("make", "CC=" NVCC_COMMAND));
  assert_prints("./main", "42, 520 201402");
  assert_true(file_exists("link.map"));
  assert_holds(read_file("scale.d"), "scale.o:", "inc/factor.h:\n");
  assert_holds(read_file("main.d"), "main.o: ", " main.cpp", "ccuda/cudart/cuda_runtime.h");
  assert_succeeds(nvcc("-c", "-DTEXT=1", "-MD", "main.cpp"));
  assert_succeeds(nvcc("-lib", "main.o", "-o", "libparts.a"));
  assert_succeeds(nvcc("-M", "managed.c", "-odir", "out"));
  assert_holds(output, "out/managed.o: ", " managed.c");
  assert_succeeds(
      nvcc("-E", "-x", "cu", "-Iinc", "-arch", "compute_100f", "scale.cc", "-o", "text"));
  assert_holds(read_file("text"), "x[0] *= (BASE + MORE); x[1] = 1000;");
}

static const char arithmetic[] =
    "__global__ void k(float *x) {\n"
    "  x[0] = x[0] * x[1] + x[2], x[3] /= x[4], x[5] = sqrtf(x[5]), x[6] = __expf(x[6]);\n"
    "  x[7] *= x[4];\n}\n"
    "int main() {\n  float x[] = {1 + 0x1p-12f, 1 + 0x1p-12f, -1, 1, 0.5, 4, 0, 0x1p-126f}, *at;\n"
    "  cudaMalloc(&at, sizeof x);\n  cudaMemcpy(at, x, sizeof x, cudaMemcpyDefault);\n"
    "  k<<<1, 1>>>(at);\n  cudaMemcpy(x, at, sizeof x, cudaMemcpyDefault);\n"
    "  printf(\"%a %g %a\", x[0], x[3], x[7]);\n}\n";

TEST(options_for_arithmetic_are_honoured) {
  write_file("k.cu", arithmetic);
  assert_succeeds(nvcc("-ptx", "k.cu", "--use_fast_math", "-maxrregcount", "40", "-arch=sm_90a"));
  assert_holds(read_file("k.ptx"), ".target sm_90a", ".maxnreg 40", "fma.rn.ftz.f32",
               "div.approx.ftz.f32", "sqrt.approx.ftz.f32", "ex2.approx.ftz.f32");
  assert_succeeds(nvcc("-ptx", "k.cu", "--fmad=false", "-prec-div", "false"));
  assert_holds(read_file("k.ptx"), ".target sm_75", "mul.rn.f32", "div.full.f32", "sqrt.rn.f32");
  assert_null(strstr(read_file("k.ptx"), "fma."));
  assert_succeeds(nvcc("k.cu", "-ftz=true", "-fmad=false", "-run"));
  assert_string_equal(output, "0x1p-11 2 0x0p+0");
}

static void write_files_that_share_device_code(void) {
  write_file("common.h", "extern __device__ int total;\nextern __constant__ int scale;\n"
                         "__device__ int twice(int);\nvoid launch_other();\n"
                         "template <class T> __global__ void add(T x) { atomicAdd(&total, x); }\n"
                         "inline __device__ int count() { static int n; return ++n; }\n");
  write_file("a.cu", "#include \"common.h\"\nstatic __device__ int own = 1;\n"
                     "static __global__ void k() { total += twice(scale) + own + count(); }\n"
                     "int main() {\n  int x = 1000;\n  cudaMemcpyToSymbol(scale, &x, sizeof x);\n"
                     "  launch_other();\n  k<<<1, THREADS>>>();\n  add<<<1, 4>>>(1);\n"
                     "  cudaMemcpyFromSymbol(&x, total, sizeof x);\n  printf(\"%d\", x);\n}\n");
  write_file("b.cu", "#include \"common.h\"\n__device__ int total;\n__constant__ int scale;\n"
                     "static __device__ int own = 100;\n"
                     "__device__ int twice(int x) { return 2 * x; }\n"
                     "static __global__ void k() { total += own + count(); }\n"
                     "void launch_other() { k<<<1, 1>>>(); add<<<1, 2>>>(20); }\n");
}

TEST(device_code_is_linked_across_files) {
  write_files_that_share_device_code();
  assert_succeeds(nvcc("-dc", "-DTHREADS=1", "a.cu", "b.cu"));
  assert_succeeds(nvcc("-lib", "b.o", "-o", "libb.a"));
  assert_succeeds(nvcc("a.o", "-L.", "-lb"));
  assert_prints("./a.out", "2148");
  assert_fails(nvcc("a.o"), "a.cu:3", "not defined");
  assert_succeeds(nvcc("-dc", "b.cu", "-arch=sm_80", "-o", "newer.o"));
  assert_fails(nvcc("a.o", "newer.o"), "newer.o", "sm_80", "sm_75", "needs the same");
  assert_succeeds(nvcc("-dc", "b.cu", "-use_fast_math", "-o", "fast.o"));
  assert_fails(nvcc("a.o", "fast.o"), "fast.o and a.o differ in --use_fast_math");
}

TEST(the_environment_asks_for_the_checker) {
  write_files_that_share_device_code();
  assert_succeeds(
      run("env", "CCUDA_CHECK=1", NVCC_COMMAND, "-rdc=true", "-DTHREADS=64", "a.cu", "b.cu"));
  assert_fails(run("./a.out"), "race", "a.cu:3");
}

TEST(ccuda_run_links_what_a_program_needs) {
  write_files_that_share_device_code();
  write_file("early.cpp", "#include <cuda_runtime.h>\n#include <iostream>\n"
                          "static auto &early = std::cout << __cplusplus << cudaFree(0) << ' ';\n");
  assert_succeeds(
      ccuda("run", "a.cu", "b.cu", "early.cpp", "-DTHREADS=1", "-std=c++20", "-lcudart"));
  assert_string_equal(output, "2020020 2148");
}

static void need_toolkit(void) {
  if (shell("cd '" TOOLKIT_HEADERS "' && ls cublasLt.h cusolverDn.h cusparse.h ../bin/fatbinary"))
    skip_because("the CUDA toolkit with its math libraries was not found");
}

TEST(nvidias_libraries_are_linked_only_for_calls_with_no_stand_in) {
  write_file("calls.cpp",
             "#include <cusolverDn.h>\n#include <cublasLt.h>\n#include <cusparse.h>\n"
             "#include <cuda.h>\n#include <cuda_runtime.h>\n"
             "int main(int argc, char **) {\n  cublasHandle_t blas;\n  cusparseHandle_t sparse;\n"
             "  if (argc > 1) cublasCreate(&blas), cusparseCreate(&sparse), MORE;\n"
             "  return cudaFree(0) != cudaSuccess;\n}\n");
#define LIBRARIES "-lcublas", "-lcublasLt", "-lcusparse_static", "-lcusolver", "-lcuda", "-lnvrtc"
  assert_succeeds(nvcc("calls.cpp", "-DMORE=cublasLtMatmulDescDestroy(0)", LIBRARIES));
  assert_succeeds(shell("CCUDA_BACKEND=cpu ./a.out; ! readelf -d a.out | grep libcu"));
  need_toolkit();
  assert_succeeds(nvcc("calls.cpp",
                       "-DMORE=cusparseDestroySpVec(0) + cublasLtMatrixTransformDescDestroy(0)",
                       LIBRARIES));
  assert_succeeds(shell("readelf -d a.out | grep -o 'libcu[a-zA-Z]*' | xargs\n"
                        "nm -D a.out | grep -o 'cublasCreate.*so'"));
  assert_string_equal(output, "libcublas libcublasLt libcusparse\ncublasCreate_v2@libcublas.so\n");
  assert_fails(run("env", "CCUDA_BACKEND=cpu", "./a.out"), "cuSPARSE", "only on a GPU");
}

TEST(images_for_the_driver_run_on_the_cpu_and_under_the_checker) {
  write_file("k.cu", "extern \"C\" __global__ void add(int *x) { *x += 5; }\n");
  write_file(
      "load.c",
      "#include <cuda.h>\n#include <stdio.h>\nint main(int argc, char **argv) {\n"
      "  static char image[1 << 20];\n  CUmodule m;\n  CUfunction f;\n  CUdeviceptr x;\n"
      "  int sum = 7;\n  return !fread(image, 1, sizeof image, fopen(argv[1], \"r\")) ||\n"
      "    cuInit(0) || cuModuleLoadData(&m, image) || cuModuleGetFunction(&f, m, \"add\") ||\n"
      "    cuMemAlloc(&x, 4) || cuMemcpyHtoD(x, &sum, 4) ||\n"
      "    cuLaunchKernel(f, 2, 1, 1, 1, 1, 1, 0, 0, (void *[]){&x}, 0) ||\n"
      "    cuMemcpyDtoH(&sum, x, 4) || printf(\"%d\", sum) < 0;\n}\n");
  assert_succeeds(nvcc("load.c", "-lcuda", "-o", "load"));
  assert_succeeds(nvcc("load.c", "-lcuda", "-o", "checked", "--check", "-g"));
  assert_succeeds(nvcc("k.cu", "-ptx", "--check"));
  assert_fails(run("./checked", "k.ptx"), "race", "k.cu:1");
  assert_fails(run("env", "CCUDA_BACKEND=cpu", "./load", "k.ptx"), "compiled with --check");
  write_file("k.cu", "extern \"C\" __global__ void add(int *x) { atomicAdd(x, 5); }\n");
  write_file("k.fatbin", "notes");
  assert_fails(nvcc("k.cu", "-fatbin"), "k.fatbin", "a cubin or a fatbin");
  assert_succeeds(nvcc("k.cu", "-cubin"));
  assert_succeeds(shell("[ $(CCUDA_BACKEND=cpu ./load k.cubin) = 17 ]"));
  need_toolkit();
  assert_succeeds(shell("readelf -SW k.cubin 2>&1 | grep -F .text.add"));
  assert_succeeds(nvcc("k.cu", "-fatbin", "-gencode=arch=compute_80,code=sm_80",
                       "-gencode=arch=compute_90a,code=sm_90a", "-o", "image"));
  assert_succeeds(shell("head -c4 image | od -An -tx4; CCUDA_BACKEND=cpu ./load image"));
  assert_string_equal(output, " ba55ed50\n17");
}

TEST(host_code_has_openmp) {
  write_file("empty.c", "int main(void) {}\n");
  if (nvcc("empty.c", "-Xcompiler", "-fopenmp", "-l:libomp.so.5"))
    skip_because("LLVM's OpenMP library, or the host compiler's, is not installed");
  write_file("sum.cu",
             "#ifdef _OPENMP\n#include <omp.h>\n#endif\nint main() {\n  int sum = 0;\n"
             "#pragma omp parallel for schedule(dynamic) num_threads(3) reduction(+ : sum)\n"
             "  for (int i = 0; i < 2; i++) sum += omp_get_num_threads() + i;\n  printf(\"%d\", "
             "sum);\n}\n");
  assert_succeeds(nvcc("-Xcompiler", "-fopenmp", "sum.cu", "-run"));
  assert_string_equal(output, "7");
}

TEST(a_shared_library_and_its_program_have_one_runtime) {
  write_file("part.c", "#include <cuda_runtime.h>\n"
                       "void *part(void) { void *at; return cudaMalloc(&at, 4) ? 0 : at; }\n");
  write_file("main.c", "#include <cuda_runtime.h>\nvoid *part(void);\n"
                       "int main(void) { void *at = part(); return !at || cudaFree(at); }\n");
  for (int turn = 0; turn < 2; turn++)
    assert_succeeds(nvcc("-shared", "-Xcompiler", "-fPIC", "part.c", "-o", "libpart.so"));
  assert_succeeds(nvcc("main.c", "./libpart.so", "-run"));
}

TEST(bad_command_lines_are_refused_and_nothing_is_lost) {
  static const char source[] = "int main(void) {}\n";
  write_file("a.c", source);
  write_file("b.c", "int broken = ;\n");
  write_file("notes", "a.o: a.c\n\tcc -c a.c\n");
  assert_fails(nvcc("a.c", "-optix-ir"), "no option -optix-ir");
  assert_fails(nvcc("a.c", "-Xptxas", "-fmad=false"), "-fmad=false is not supported");
  assert_fails(nvcc("a.c", "--fmad=maybe"), "-fmad is 'maybe'", "true false");
  assert_fails(nvcc("a.c", "-x", "cu", "-arch=gfx90a"), "'gfx90a' is not a GPU architecture");
  assert_fails(nvcc("a.c", "-o"), "-o needs a value");
  assert_fails(nvcc("-c", "a.c", "b.c", "-o", "a.o"), "one source only");
  assert_fails(nvcc("notes"), "notes is not a .cu");
  assert_fails(nvcc("missing.cu"), "cannot read missing.cu");
  assert_fails(nvcc("a.c", "-o", "a.c"), "would replace the input a.c");
  assert_fails(nvcc("-c", "a.c", "-o", "b.c"), "is not an object");
  assert_fails(nvcc("-M", "a.c", "-MF", "notes"), "is not a depfile");
  assert_string_equal(read_file("a.c"), source);
  assert_succeeds(shell("mkdir temporary"));
  assert_succeeds(run("env", "TMPDIR=temporary", NVCC_COMMAND, "a.c"));
  assert_fails(run("env", "TMPDIR=temporary", NVCC_COMMAND, "b.c"), "b.c:1");
  assert_succeeds(shell("rmdir temporary; ./a.out"));
  assert_succeeds(nvcc("--version"));
  assert_holds(output, "release 13.0");
}

int main(void) {
  /* The libraries of a sanitized build need the sanitizer's run time. */
  const char *compiler = getenv("CC");
  if (compiler) setenv("NVCC_CCBIN", compiler, true);
  const struct CMUnitTest tests[] = {
      cuda_workspace_test(a_makefile_builds_all_kinds_of_files),
      cuda_workspace_test(options_for_arithmetic_are_honoured),
      cuda_workspace_test(device_code_is_linked_across_files),
      cuda_workspace_test(the_environment_asks_for_the_checker),
      cuda_workspace_test(ccuda_run_links_what_a_program_needs),
      cuda_workspace_test(nvidias_libraries_are_linked_only_for_calls_with_no_stand_in),
      cuda_workspace_test(images_for_the_driver_run_on_the_cpu_and_under_the_checker),
      cuda_workspace_test(host_code_has_openmp),
      cuda_workspace_test(a_shared_library_and_its_program_have_one_runtime),
      cuda_workspace_test(bad_command_lines_are_refused_and_nothing_is_lost),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
