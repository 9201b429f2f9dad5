#include "project.h"

#include <stdio.h>
#include <unistd.h>

#define SAXPY_FOLDER SOURCE_FOLDER "/examples/saxpy"

void install_and_move(void) {
  assert_succeeds(run("cmake", "--install", BUILD_FOLDER, "--prefix", "first place"));
  assert_succeeds(run("mv", "first place", "moved"));
  use_installation("moved");
}

void enter_project(const char *name) {
  char folder[sizeof SOURCE_FOLDER + 64];
  snprintf(folder, sizeof folder, "%s/tests/packaging/projects/%s", SOURCE_FOLDER, name);
  assert_succeeds(run("cp", "-r", folder, "my project"));
  assert_int_equal(chdir("my project"), 0);
  assert_succeeds(run("cp", SAXPY_FOLDER "/main.c", SAXPY_FOLDER "/saxpy.kernel.c", "."));
}

static void assert_prints(const char *build, const char *program, const char *expected) {
  assert_succeeds(shell(build));
  assert_succeeds(run(program));
  assert_string_equal(output, expected);
}

void assert_builds(const char *build, const char *program) {
  assert_prints(build, program, "1 4 301\n");
}

void assert_follows_headers(const char *build, const char *program) {
  write_file("outer.h", "#include \"inner.h\"\n");
  write_file("inner.h", "#define FACTOR 1\n");
  write_file("saxpy.kernel.c",
             "#include \"outer.h\"\n"
             "__global__ void saxpy(size_t n, float a, const float *x, float *y) {\n"
             "  ccu_grid_stride(i, n) y[i] += FACTOR * a * x[i];\n}\n");
  assert_builds(build, program);
  write_file("inner.h", "#define FACTOR 2\n");
  assert_prints(build, program, "1 7 601\n");
  write_file("outer.h", "#define FACTOR 3\n");
  assert_int_equal(remove("inner.h"), 0);
  assert_prints(build, program, "1 10 901\n");
}
