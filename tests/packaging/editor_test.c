/* clangd reads kernel files: it accepts the language, and finds a mistake. */
#include "project.h"

#define check(file, ...) \
  run(CLANGD, "--check=" file, "--check-locations=false", "--log=error", __VA_ARGS__)

static const char kernel[] =
    "#include <cuda_fp16.h>\n#include <math.h>\n"
    "#include <ccuda/kernel/hopper.h>\n"
    "enum { side = 32 };\n"
    "__global__ void saxpy(const __half *x, float *y) {\n"
    "  __shared__ float tile[side];\n  extern __shared__ float more[];\n"
    "  auto sum = ccu_warp_sum(expf((float)x[threadIdx.x]));\n"
    "  ccu_cluster_sync();\n"
    "  atomicAdd(y, __shfl_sync(CCU_FULL_MASK, sum, 0) + *tile + *more);\n}\n";

static void assert_kernels_are_understood(void) {
  write_file("saxpy.kernel.c", kernel);
  assert_succeeds(check("saxpy.kernel.c", NULL));
  write_file("saxpy.kernel.c", "__global__ void saxpy(float *y) { *y = threadIdx.w; }\n");
  assert_int_not_equal(check("saxpy.kernel.c", NULL), 0);
  assert_holds(output, "no member named 'w'");
}

TEST(in_a_cmake_project) {
  install_and_move();
  enter_project("find_package");
  write_file("more/factor.h", "#define FACTOR BASE\n");
  write_file("other.cu", "#include <factor.h>\n__global__ void k(int *x) { *x = FACTOR * TWO; }\n");
  assert_succeeds(shell("cat >> CMakeLists.txt <<'END'\n"
                        "target_include_directories(main PRIVATE more)\n"
                        "target_compile_definitions(main PRIVATE BASE=1)\n"
                        "ccuda_add_kernels(main other.cu OPTIONS -DTWO=2)\nEND\n"
                        "cmake -B build -G Ninja -DCMAKE_EXPORT_COMPILE_COMMANDS=ON\n"
                        "cmake --build build"));
  assert_succeeds(check("main.c", NULL));
  assert_succeeds(check("other.cu", NULL));
  assert_kernels_are_understood();
}

TEST(in_any_other_project) {
  install_and_move();
  assert_succeeds(run("mv", "moved", "it's moved"));
  use_installation("it's moved");
  enter_project("make");
  assert_succeeds(shell("ccuda clangd > .clangd; ccuda compile saxpy.kernel.c"));
  assert_succeeds(check("main.c", NULL));
  write_file("other.cu", kernel);
  assert_succeeds(check("other.cu", NULL));
  assert_kernels_are_understood();
}

TEST(in_this_tree) {
#define COMMANDS "--compile-commands-dir=" BUILD_FOLDER
  assert_succeeds(check(SOURCE_FOLDER "/src/ops/gemm/gemm_persistent.kernel.c", COMMANDS));
  assert_succeeds(check(SOURCE_FOLDER "/src/libs/rand/philox.kernel.c", COMMANDS));
  assert_succeeds(check(SOURCE_FOLDER "/tests/hopper/tma.kernel.c", COMMANDS));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      workspace_test(in_a_cmake_project),
      workspace_test(in_any_other_project),
      workspace_test(in_this_tree),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
