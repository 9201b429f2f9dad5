/* What the host's compiler accepts and refuses of generated launchers and the typed macros. */
#include "support/workspace.h"

#include <stdio.h>

static void compile_kernels(void) {
  write_file("src/body.h", "#pragma once\n#include <cuda_runtime.h>\ntypedef struct { float4 "
                           "position; int tags[2]; } body;\n"
                           "struct world { char flag;\n#ifdef WIDE\n  double\n#else\n  "
                           "float\n#endif\n  gravity; double time; };\n");
  write_file(
      "src/k.cu",
      "#include \"body.h\"\n"
      "__global__ void k(size_t new, const float *x, unsigned long long *counts, void *bytes) {}\n"
      "__global__ void step(body *bodies, struct world world, __half2 *pairs, __half scale) {}\n");
  assert_succeeds(ccuda("compile", "src/k.cu", "-o", "gen"));
  assert_holds(read_file("gen/k.kernel.h"), "#include \"../src/body.h\"");
}

/* Compiles a statement among some slices. `flag` is one more for the compiler. */
static int check(const char *compiler, const char *standard, const char *flag,
                 const char *statement) {
  char source[2048];
  snprintf(
      source, sizeof source,
      "#include \"gen/k.kernel.h\"\n#include \"gen/k.kernel.h\"\nCCU_DEFINE_SLICE(body, body);\n"
      "int f(ccu_stream s, ccu_launch l, const ccu_slice_f32 f32, ccu_slice_f64 f64, ccu_slice_u64 "
      "u64, ccu_slice_i64 i64,\n"
      "      ccu_slice_u8 u8, ccu_slice_body bodies, ccu_slice_f16x2 pairs, struct world world, "
      "double *doubles) {\n"
      "  %s;\n  return 0;\n}\n",
      statement);
  write_file("host.c", source);
  return run(compiler, "-x", standard[6] == '+' ? "c++" : "c", standard, flag, "-Wall", "-Wextra",
             "-Wconversion", "-Wno-unused-parameter", "-c", "host.c", "-includeccuda/blas.h",
             "-I" SOURCE_FOLDER "/include", "-I" SOURCE_FOLDER "/include/ccuda/compat");
}

static const char *const languages[][2] = {{"gcc", "-std=c11"}, {"g++", "-std=c++11"}};

TEST(right_calls_compile_without_a_warning_in_c_and_cplusplus) {
  compile_kernels();
  for (size_t i = 0; i < COUNT(languages); i++) {
    assert_succeeds(check(
        languages[i][0], languages[i][1], "-pedantic",
        "return k_launch(s, l, 1, ccu_subslice(f32, 1, 2), u64, u8) || "
        "step_launch(s, l, bodies, world, pairs, __float2half(2)) ||\n"
        "  ccu_upload(s, f64, doubles, 1) || ccu_download(s, (void *)doubles, "
        "f32, 1) || ccu_upload(s, u8, \"text\", 4) ||\n"
        "  ccu_alloc(s, &bodies, 2) || ccu_cast(&u8, bodies) || ccu_copy(s, f32, "
        "f32, 0) || ccu_free(&bodies) || ccu_reads(f32).access ||\n"
        "  ccu_blas_gemv(s, ccu_vector_of(f32), 1, ccu_row_major(f32, 2, 2), CCU_NO_VECTOR, 0)"));
    assert_string_equal(output, "");
  }
}

TEST(wrong_types_and_counts_do_not_compile) {
  static const char *const statements[] = {
      "return k_launch(s, l, 1, f64, u64, u8)",
      "return k_launch(s, l, 1, f32, i64, u8)",
      "return k_launch(s, l, 1, f32, u64)",
      "return k_launch(s, l, 1, f32.device_ptr, u64, u8)",
      "return step_launch(s, l, u8, world, pairs, __float2half(2))",
      "return ccu_upload(s, f32, doubles, 1)",
      "return ccu_download(s, doubles, u64, 1)",
      "return ccu_copy(s, u64, i64, 1)",
      "return ccu_blas_scal(s, ccu_vector_of(u64), 2)",
  };
  compile_kernels();
  for (size_t i = 0; i < COUNT(languages); i++)
    for (size_t k = 0; k < COUNT(statements); k++)
      assert_fails(check(languages[i][0], languages[i][1], "-w", statements[k]), "host.c:6:");
}

TEST(ignoring_a_status_is_a_warning_except_from_a_release) {
  compile_kernels();
  assert_fails(check("gcc", "-std=c11", "-Werror", "k_launch(s, l, 1, f32, u64, u8)"),
               "unused-result");
  assert_fails(check("gcc", "-std=c11", "-Werror", "ccu_zero(s, f32)"), "unused-result");
  assert_succeeds(check("gcc", "-std=c11", "-Werror", "ccu_free(&u8); ccu_stream_destroy(&s)"));
}

TEST(a_struct_that_the_host_lays_out_otherwise_does_not_compile) {
  compile_kernels();
  assert_fails(check("gcc", "-std=c11", "-DWIDE", ""),
               "struct world has another size in the kernel");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      workspace_test(right_calls_compile_without_a_warning_in_c_and_cplusplus),
      workspace_test(wrong_types_and_counts_do_not_compile),
      workspace_test(ignoring_a_status_is_a_warning_except_from_a_release),
      workspace_test(a_struct_that_the_host_lays_out_otherwise_does_not_compile),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
