/* The host's headers: each alone, all in C++, and all after NVIDIA's. */
#include "support/workspace.h"

#include <stdio.h>

#define INCLUDE SOURCE_FOLDER "/include"
#define STRICT "-fsyntax-only -Wall -Wextra -Werror -I'" INCLUDE "' "

/* all.h includes each, and alone/ has a file for each. */
static void list_headers(void) {
  assert_succeeds(shell("mkdir alone; for header in $(cd '" INCLUDE
                        "'; ls ccuda/*.h ccuda/ops/*.h |"
                        "  grep -vx ccuda/kernel.h); do"
                        "  echo \"#include <$header>\" | tee -a all.h > alone/${header//\\//-}.c; "
                        "done"));
  assert_holds(read_file("all.h"), "<ccuda/half.h>", "<ccuda/ops/gemm.h>");
}

static int compile_after(const char *compiler, const char *header) {
  char command[sizeof STRICT + sizeof TOOLKIT_HEADERS + 128];
  snprintf(command, sizeof command, "%s %s -isystem '%s' -include %s all.h", compiler, STRICT,
           TOOLKIT_HEADERS, header);
  return shell(command);
}

TEST(each_stands_alone_in_c11_and_all_are_cxx11) {
  list_headers();
  assert_succeeds(shell("cc -std=c11 -Wpedantic " STRICT "alone/*.c"));
  assert_succeeds(shell("c++ -std=c++11 -x c++ " STRICT "all.h"));
}

TEST(all_can_follow_the_toolkits) {
  if (!file_exists(TOOLKIT_HEADERS "/cublas_v2.h")) skip_because("cublas_v2.h was not found");
  list_headers();
  static const char *const headers[] = {"cuda.h",      "cuda_runtime_api.h", "cuda_runtime.h",
                                        "cuComplex.h", "cuda_fp16.h",        "cuda_bf16.h",
                                        "cuda_fp8.h",  "cublas_v2.h"};
  for (size_t i = 0; i < COUNT(headers); i++) assert_succeeds(compile_after("cc -x c", headers[i]));
  assert_succeeds(compile_after("c++ -x c++", "cuda_runtime_api.h"));
  assert_fails(compile_after("c++ -x c++ -Wfatal-errors", "cuda_fp16.h"), "use one of them");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      workspace_test(each_stands_alone_in_c11_and_all_are_cxx11),
      workspace_test(all_can_follow_the_toolkits),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
