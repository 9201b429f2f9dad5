/* Finding NVIDIA's libraries. A process chooses only once, so each case asks the ccuda command. */
#include "support/workspace.h"

#include <stdio.h>

static void install(const char *folder, const char *const *files) {
  for (; *files; files++) {
    char path[256];
    snprintf(path, sizeof path, "%s/%s", folder, *files);
    assert_succeeds(run("install", "-D", FAKE_LIBRARY, path));
  }
}
#define INSTALL(folder, ...) install(folder, (const char *[]){__VA_ARGS__, NULL})

#define info_with(...) \
  assert_succeeds(run("env", "-u", "CCUDA_CUDA_ROOT", __VA_ARGS__, CCUDA_COMMAND, "info"))

TEST(cuda_13_has_its_own_sonames) {
  INSTALL("13/lib64", "libcublas.so.13", "libcufft.so.12", "libcusolver.so.12", "libcusparse.so.12",
          "libcurand.so.10");
  info_with("CUDA_HOME=13");
  assert_holds(output, "/13/lib64/libcublas.so.13", "/13/lib64/libcufft.so.12",
               "/13/lib64/libcusolver.so.12", "/13/lib64/libcusparse.so.12",
               "/13/lib64/libcurand.so.10");
}

TEST(cuda_12_is_found_in_pips_layout) {
  INSTALL("env/lib/python3.12/site-packages/nvidia", "cublas/lib/libcublas.so.12",
          "cufft/lib/libcufft.so.11", "cusolver/lib/libcusolver.so.11",
          "cuda_nvcc/nvvm/libdevice/libdevice.10.bc");
  info_with("CUDA_HOME=", "CUDA_PATH=", "CONDA_PREFIX=", "PATH=", "VIRTUAL_ENV=env");
  assert_holds(output, "nvidia/cublas/lib/libcublas.so.12", "nvidia/cufft/lib/libcufft.so.11",
               "nvidia/cusolver/lib/libcusolver.so.11", "nvidia/cuda_nvcc/nvvm/libdevice");
}

TEST(all_come_from_one_installation) {
  INSTALL("12/lib", "libcublas.so.12");
  INSTALL("13/lib", "libcublas.so.13", "libcufft.so.12");
  info_with("CUDA_HOME=12", "CUDA_PATH=13", "LD_LIBRARY_PATH=13/lib");
  assert_holds(output, "/12/lib/libcublas.so.12",
               "cuFFT (libcufft.so.11) was not found in 12, the installation in use");
}

TEST(the_override_wins_and_a_failure_lists_what_was_tried) {
  INSTALL("home/lib", "libcublas.so.13");
  INSTALL("chosen/lib", "libcublas.so.13");
  write_file("chosen/lib/libcufft.so.12", "damaged");
  info_with("CUDA_HOME=home", "CCUDA_CUDA_ROOT=chosen");
  assert_holds(output, "/chosen/lib/libcublas.so.13", "(chosen/lib/libcufft.so.12: ");
  info_with("CUDA_HOME=home", "CCUDA_CUDA_ROOT=empty");
  assert_holds(output, "cuBLAS (libcublas.so.13) was not found in empty;", "set CCUDA_CUDA_ROOT");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      workspace_test(cuda_13_has_its_own_sonames),
      workspace_test(cuda_12_is_found_in_pips_layout),
      workspace_test(all_come_from_one_installation),
      workspace_test(the_override_wins_and_a_failure_lists_what_was_tried),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
