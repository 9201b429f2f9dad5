/* An installation that has been moved, used as a project outside the checkout would use it. */
#include "support/workspace.h"

#define SAXPY_FOLDER SOURCE_FOLDER "/examples/saxpy"

static void install_and_move(void) {
  assert_succeeds(run("cmake", "--install", BUILD_FOLDER, "--prefix", "first place"));
  assert_succeeds(run("mv", "first place", "moved"));
  assert_succeeds(run("cp", "-r", SOURCE_FOLDER "/tests/packaging/consumer", "my project"));
  assert_succeeds(run("cp", SAXPY_FOLDER "/main.c", SAXPY_FOLDER "/saxpy.kernel.c", "my project"));
}

TEST(the_command_finds_its_own_files_even_through_a_link) {
  install_and_move();
  assert_succeeds(run("ln", "-s", "moved/bin/ccuda", "link"));
  assert_succeeds(run("./link", "run", "my project/main.c", "my project/saxpy.kernel.c"));
  assert_string_equal(output, "1 4 301\n");
}

TEST(cmake_finds_it_and_rebuilds_a_kernel_when_its_header_changes) {
  install_and_move();
  write_file("my project/factor.h", "#define FACTOR 1\n");
  write_file("my project/saxpy.kernel.c",
             "#include \"factor.h\"\n__global__ void saxpy(size_t n, float a, const float *x, "
             "float *y) {\n"
             "  ccu_grid_stride(i, n) y[i] += FACTOR * a * x[i];\n}\n");
  assert_succeeds(run("sh", "-c",
                      "cmake -S 'my project' -B out -G Ninja -DCMAKE_PREFIX_PATH=\"$PWD/moved\" && "
                      "cmake --build out"));
  assert_succeeds(run("out/first"));
  assert_string_equal(output, "1 4 301\n");
  write_file("my project/factor.h", "#define FACTOR 2\n");
  assert_succeeds(run("cmake", "--build", "out"));
  assert_succeeds(run("out/first"));
  assert_string_equal(output, "1 7 601\n");
}

TEST(pkg_config_finds_it) {
  install_and_move();
  assert_succeeds(run("sh", "-ec",
                      "export PKG_CONFIG_PATH=$(dirname \"$(find \"$PWD/moved\" -name "
                      "ccuda.pc)\"); cd 'my project'\n"
                      "$(pkg-config --variable=ccuda ccuda) compile saxpy.kernel.c\n"
                      "cc main.c saxpy.kernel.o $(pkg-config --cflags --libs ccuda); ./a.out"));
  assert_string_equal(output, "1 4 301\n");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      workspace_test(the_command_finds_its_own_files_even_through_a_link),
      workspace_test(cmake_finds_it_and_rebuilds_a_kernel_when_its_header_changes),
      workspace_test(pkg_config_finds_it),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
