/* What `ccuda compile` writes. */
#include "support/workspace.h"

#include <stdio.h>
#include <string.h>

#define SAXPY SOURCE_FOLDER "/examples/saxpy/saxpy.kernel.c"

TEST(it_writes_a_header_an_object_and_ptx_for_each_target) {
  assert_succeeds(
      ccuda("compile", SAXPY, "-o", "new/folder", "--arch", "sm_80,sm_90a", "--arch=sm_80"));
  assert_string_equal(output, "");
  assert_holds(read_file("new/folder/saxpy.kernel.h"), "saxpy_launch(",
               "ccu_slice_f32 /* x, only read */");
  assert_holds(read_file("new/folder/saxpy.kernel.sm_80.ptx"), ".version 7.8", ".target sm_80\n",
               ".entry saxpy(");
  assert_holds(read_file("new/folder/saxpy.kernel.sm_90a.ptx"), ".version 8.0", ".target sm_90a\n");
  assert_succeeds(run("ls", "new/folder"));
  assert_string_equal(
      output, "saxpy.kernel.h\nsaxpy.kernel.o\nsaxpy.kernel.sm_80.ptx\nsaxpy.kernel.sm_90a.ptx\n");
}

TEST(a_cu_file_gives_the_same_names_and_the_default_is_sm_80) {
  write_file("x.kernel.c", "__global__ void k(void) {}\n");
  assert_succeeds(ccuda("compile", "x.kernel.c"));
  assert_true(file_exists("x.kernel.h") && file_exists("x.kernel.o") &&
              file_exists("x.kernel.sm_80.ptx"));
}

TEST(an_object_exports_only_its_launchers_and_links_into_a_shared_library) {
  write_file("x.kernel.c", "__device__ float helper(float x) { return x * x; }\n"
                           "const int table[] = {1, 2};\n"
                           "static __global__ void k(__nv_bfloat16 *b, __half *h) {\n"
                           "  float _Complex z = (float)b[0] + 2.0fi;\n"
                           "  h[0] = helper(__real__(z * z / z)) + table[threadIdx.x];\n"
                           "  b[1] = b[2] * b[3];\n"
                           "}\n");
  assert_succeeds(ccuda("compile", "x.kernel.c"));
  assert_succeeds(
      run("nm", "--defined-only", "--extern-only", "--format=just-symbols", "x.kernel.o"));
  assert_true(strncmp(output, "k_launch.", strlen("k_launch.")) == 0 && !strchr(output, '\n')[1]);
  assert_succeeds(run("nm", "--undefined-only", "x.kernel.o"));
  assert_null(strstr(output, "f2\n"));
  assert_succeeds(run("gcc", "-shared", "-o", "x.so", "x.kernel.o"));
}

TEST(flags_reach_the_source_and_the_depfile_lists_its_headers) {
  write_file("in clude/size #1.h", "#define SIZE (BASE + 1)\n");
  write_file("my table", "1");
  write_file("x.kernel.c", "#include <size #1.h>\nconst char table[] = {\n#embed \"my "
                           "table\"\n};\n__global__ void k(int *out) { *out = SIZE; }\n");
  assert_succeeds(ccuda("compile", "-I", "in clude", "-DBASE=4320", "-O2", "-MD", "-MP",
                        "x.kernel.c", "-o", "out"));
  assert_holds(read_file("out/x.kernel.sm_80.ptx"), "4321");
  assert_holds(read_file("out/x.kernel.d"), "out/x.kernel.o: \\\n  x.kernel.c",
               "in\\ clude/size\\ \\#1.h", "ccuda/kernel.h:\n", "my\\ table:\n");
  assert_succeeds(
      ccuda("compile", "-Iin clude", "-D", "BASE=1", "-MF", "deps", "-MT", "goal", "x.kernel.c"));
  assert_holds(read_file("deps"), "goal: ");
}

TEST(debug_information_is_there_only_on_request) {
  assert_succeeds(ccuda("compile", SAXPY));
  assert_null(strstr(read_file("saxpy.kernel.sm_80.ptx"), ".loc"));
  assert_succeeds(ccuda("compile", "-g", SAXPY));
  assert_holds(read_file("saxpy.kernel.sm_80.ptx"), ".loc", "saxpy.kernel.c");
  assert_succeeds(run("readelf", "--debug-dump=decodedline", "saxpy.kernel.o"));
  assert_holds(output, "saxpy.kernel.c");
}

TEST(qualifiers_reach_the_ptx) {
  write_file("big.h", "struct big { int values[64]; };\n");
  write_file("x.kernel.c",
             "#include \"big.h\"\n"
             "__constant__ float scale;\n"
             "__device__ __noinline__ int pick(const int *from, int i) { return from[i]; }\n"
             "__global__ void __launch_bounds__(96, 3) k(const __grid_constant__ struct big big,\n"
             "    const float *__restrict__ in, float *__restrict__ out) {\n"
             "  __shared__ unsigned count;\n"
             "  atomicAdd(&count, 1);\n"
             "  __syncthreads();\n"
             "  out[0] = scale * in[count] + pick(big.values, count);\n"
             "}\n");
  assert_succeeds(ccuda("compile", "x.kernel.c"));
  const char *ptx = read_file("x.kernel.sm_80.ptx");
  assert_holds(ptx, ".maxntid 96", ".minnctapersm 3", "ld.const", "ld.global.nc", "cvta.param",
               "atom.shared.add");
  assert_null(strstr(ptx, ".local"));
  assert_null(strstr(ptx, "isspacep"));
}

TEST(a_cast_of_an_element_to_a_vector_makes_one_access) {
  write_file(
      "x.kernel.c",
      "#define AS_INT2(x) (((const int2 *)(&(x)))[0])\n"
      "__device__ int table[64];\n"
      "__global__ void k(float4 *out, unsigned *word) {\n"
      "  __shared__ float tile[8][64];\n  __shared__ unsigned char bytes[64];\n"
      "  float own[4];\n"
      "  *(float4 *)&tile[threadIdx.y][4 * threadIdx.x] = out[threadIdx.x];\n"
      "  *(unsigned *)(bytes + 4 * threadIdx.x) = *word;\n  __syncthreads();\n"
      "  *(float4 *)own = *(float4 *)(tile[*word] + 4);\n"
      "  const int2 pair = AS_INT2(table[2 * threadIdx.x]);\n"
      "  out[1] = make_float4(own[3] + own[2], own[1] * own[0], pair.x * pair.y, bytes[*word]);\n"
      "}\n");
  assert_succeeds(ccuda("compile", "x.kernel.c"));
  const char *ptx = read_file("x.kernel.sm_80.ptx");
  assert_holds(ptx, "ld.global.v4", "st.shared.v4", "ld.shared.v4", "ld.global.L2::256B.v2");
  assert_null(strstr(ptx, "st.shared.b8"));
  assert_null(strstr(ptx, "st.shared.u8"));
  assert_null(strstr(ptx, ".local"));
}

TEST(a_whole_vector_is_copied_or_cleared_in_one_access) {
  write_file("x.kernel.c",
             "__device__ double2 saved[2];\n"
             "__global__ void k(const float4 *in, float4 *out, double2 *pair) {\n"
             "  __shared__ float4 tile[32];\n  const float4 held = in[threadIdx.x];\n"
             "  tile[threadIdx.x] = held;\n  __syncthreads();\n  out[threadIdx.x] = tile[3];\n"
             "  out[99] = (float4){0};\n  saved[1] = *pair;\n}\n");
  assert_succeeds(ccuda("compile", "x.kernel.c"));
  const char *ptx = read_file("x.kernel.sm_80.ptx");
  for (const char *at = ptx; (at = strchr(at, '\t')); at++) {
    char space[16], width[16];
    if (sscanf(at, "\t%*[ldst].%15[a-z].%15[a-z0-9]", space, width) == 2 &&
        strcmp(space, "param") != 0)
      assert_int_equal(*width, 'v');
  }
  assert_holds(ptx, "ld.global.v", "st.shared.v", "ld.shared.v", "st.global.v");
}

TEST(inline_ptx_may_name_a_register_with_one_percent_sign) {
  write_file("x.kernel.c",
             "__global__ void __maxnreg__(40) k(unsigned *out) {\n"
             "  asm(\"mov.u32 %0, %smid;\" \"add.u32 %0, %0, %%laneid;\" : \"=r\"(*out));\n"
             "  asm(\"{ .reg .b32 %tmp; }\");\n}\n");
  assert_succeeds(ccuda("compile", "x.kernel.c"));
  assert_holds(read_file("x.kernel.sm_80.ptx"), " %smid;", " %laneid;", " %tmp;", ".maxnreg 40");
}

TEST(code_for_old_gpus_may_bring_its_own_atomic_sum_of_doubles) {
  write_file("x.kernel.c",
             "#if __CUDA_ARCH__ < 600\n"
             "__device__ double atomicAdd(double *at, double x) {\n"
             "  return atomicCAS((unsigned long long *)at, 0, x);\n}\n#endif\n"
             "__global__ void k(double *x, int *n) { atomicAdd(x, 1), atomicAdd(n, 1); }\n");
  assert_succeeds(ccuda("compile", "x.kernel.c", "--arch", "sm_52"));
  assert_holds(read_file("x.kernel.sm_52.ptx"), "cas.b64", "add.u32");
}

TEST(reading_a_constant_or_storing_its_address_is_no_write) {
  write_file("x.kernel.c",
             "__constant__ float c[4], *to;\n"
             "__global__ void k(int i, const float **p, long *n) {\n"
             "  p[0] = c + 1, p[1] = &c[i], *n = (long)c, to[(int)c[i]] = c[0];\n}\n");
  assert_succeeds(ccuda("compile", "x.kernel.c"));
}

TEST(stores_to_shared_variables_of_the_file_survive) {
  write_file("x.kernel.c",
             "__shared__ int fixed[32];\nextern __shared__ float dynamic[];\n"
             "__global__ void k(int *out) {\n  fixed[threadIdx.x] = 1234, dynamic[threadIdx.x] = "
             "1;\n  __syncthreads();\n  *out = fixed[3] + dynamic[4];\n}\n");
  assert_succeeds(ccuda("compile", "x.kernel.c"));
  assert_holds(read_file("x.kernel.sm_80.ptx"), "1234", "[fixed+12]", "[dynamic+16]");
}

TEST(without_libdevice_a_kernel_that_needs_it_is_left_out_with_a_warning) {
  write_file("x.kernel.c", "__global__ void fast(float *x) { *x = __expf(sqrtf(*x)); }\n"
                           "__global__ void exact(float *x) {\n  *x = expf(*x);\n}\n");
  setenv("CCUDA_CUDA_ROOT", "/nonexistent", 1);
  const int status = ccuda("compile", "x.kernel.c");
  unsetenv("CCUDA_CUDA_ROOT");
  assert_succeeds(status);
  assert_holds(output, "x.kernel.c:2: warning", "'exact' needs libdevice for expf (x.kernel.c:3)",
               "install");
  const char *ptx = read_file("x.kernel.sm_80.ptx");
  assert_true(strstr(ptx, ".entry fast") && !strstr(ptx, "exact"));
}

TEST(a_failure_leaves_earlier_outputs_whole_and_adds_none) {
  write_file("x.kernel.c", "__global__ void k(void) {}\n");
  assert_succeeds(ccuda("compile", "x.kernel.c", "-o", "out"));
  write_file("x.kernel.c",
             "__global__ void other(void) {\n#if __CUDA_ARCH__ < 900\noops\n#endif\n}\n");
  assert_fails(ccuda("compile", "x.kernel.c", "-o", "out", "-MD", "--arch", "sm_80,sm_90"),
               "x.kernel.c:3:");
  assert_holds(read_file("out/x.kernel.h"), "k_launch");
  assert_succeeds(run("ls", "-A", "out"));
  assert_string_equal(output, "x.kernel.h\nx.kernel.o\nx.kernel.sm_80.ptx\n");
}

TEST(bad_command_lines_are_refused) {
  write_file("a/x.cu", "");
  write_file("file", "");
  assert_fails(ccuda("build"), "unknown command 'build'");
  assert_fails(ccuda("compile"), "needs a file");
  assert_fails(ccuda("compile", SAXPY, "--fast"), "no option --fast");
  assert_fails(ccuda("compile", SAXPY, "-o"), "-o needs a value");
  assert_fails(ccuda("compile", "main.c"), "main.c is not a kernel file");
  assert_fails(ccuda("compile", "missing.cu"), "missing.cu", "No such file");
  assert_fails(ccuda("compile", "a/x.cu", "x.kernel.c"), "both make x.kernel.h");
  assert_fails(ccuda("compile", SAXPY, "-o", "file"), "cannot make the folder file");
  assert_fails(ccuda("compile", SAXPY, "--arch", "sm_80,sm_81"), "unknown target 'sm_81'", "sm_52",
               "sm_120a");
  assert_fails(ccuda("compile", SAXPY, "--arch", "sm_80,"), "unknown target ''");
  assert_false(file_exists("saxpy.kernel.h"));
}

TEST(a_missing_or_old_clang_is_named) {
  write_file("bin/clang", "#!/bin/sh\necho 'Debian clang version 14.0.6'\n");
  assert_succeeds(run("chmod", "+x", "bin/clang"));
  assert_fails(run("env", "-u", "CCUDA_CLANG", "PATH=bin", CCUDA_COMMAND, "compile", SAXPY),
               "clang 20 or later", "is 14", "apt-get install");
  assert_fails(run("env", "-u", "CCUDA_CLANG", "PATH=none", CCUDA_COMMAND, "compile", SAXPY),
               "clang 20 or later", "none on PATH");
  assert_fails(run("env", "CCUDA_CLANG=bin/clang", CCUDA_COMMAND, "compile", SAXPY), "is clang 14");
  assert_fails(run("env", "CCUDA_CLANG=bin/none", CCUDA_COMMAND, "compile", SAXPY),
               "does not run as clang");
}

TEST(info_says_what_it_found_or_why_not) {
  assert_succeeds(run("env", "CCUDA_CUDA_ROOT=/nonexistent", CCUDA_COMMAND, "info"));
  assert_holds(output, "\n  cuda", "\n  cpu ", "threads", "clang", "libdevice  none",
               "cuBLAS     none", "/nonexistent");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      workspace_test(it_writes_a_header_an_object_and_ptx_for_each_target),
      workspace_test(a_cu_file_gives_the_same_names_and_the_default_is_sm_80),
      workspace_test(an_object_exports_only_its_launchers_and_links_into_a_shared_library),
      workspace_test(flags_reach_the_source_and_the_depfile_lists_its_headers),
      workspace_test(debug_information_is_there_only_on_request),
      workspace_test(qualifiers_reach_the_ptx),
      workspace_test(a_cast_of_an_element_to_a_vector_makes_one_access),
      workspace_test(a_whole_vector_is_copied_or_cleared_in_one_access),
      workspace_test(inline_ptx_may_name_a_register_with_one_percent_sign),
      workspace_test(code_for_old_gpus_may_bring_its_own_atomic_sum_of_doubles),
      workspace_test(reading_a_constant_or_storing_its_address_is_no_write),
      workspace_test(stores_to_shared_variables_of_the_file_survive),
      workspace_test(without_libdevice_a_kernel_that_needs_it_is_left_out_with_a_warning),
      workspace_test(a_failure_leaves_earlier_outputs_whole_and_adds_none),
      workspace_test(bad_command_lines_are_refused),
      workspace_test(a_missing_or_old_clang_is_named),
      workspace_test(info_says_what_it_found_or_why_not),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
