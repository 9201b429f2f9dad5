/* What the PTX shows of the mends and of C's atomics, so that a machine with no GPU notices their
 * loss, and which drivers will take it. */
#include "support/workspace.h"

#include <stdio.h>
#include <string.h>

static const char *ptx_of(const char *source, const char *target) {
  assert_succeeds(ccuda("compile", "--ptx", "--arch", target, "-o", ".", source));
  assert_succeeds(shell("cat *.ptx; rm *.ptx"));
  return output;
}

/* The text lasts until the next call. */
static const char *kernel_in(const char *ptx, const char *name) {
  static char body[1 << 16];
  snprintf(body, sizeof body, ".entry %s(", name);
  const char *start = strstr(ptx, body);
  assert_non_null(start);
  const char *end = strstr(start, "\n}\n");
  snprintf(body, sizeof body, "%.*s", (int)(end - start), start);
  return body;
}

static int count_in(const char *text, const char *word) {
  int count = 0;
  for (; (text = strstr(text, word)); text++) count++;
  return count;
}

TEST(the_known_miscompiles_are_not_in_the_ptx) {
  const char *ptx = ptx_of(SOURCE_FOLDER "/tests/differential/miscompiles.kernel.c", "sm_80");
  assert_true(count_in(kernel_in(ptx, "guarded_shifts"), "selp") >= 4);
  assert_null(strstr(kernel_in(ptx, "top_bit_shifts"), ", -2147483648;"));
  assert_null(strstr(kernel_in(ptx, "slide_up"), "bra"));
  assert_null(strstr(strstr(kernel_in(ptx, "swap_runs"), "st.global"), "ld.global"));
  assert_holds(kernel_in(ptx, "narrow_conversions"), "setp.ge.f32", "clz.b64");
  const char *stores = kernel_in(ptx, "store_low_bits");
  assert_true(count_in(stores, ", %bits;") == 2 || strstr(stores, ".reg .f64")); /* clang 20 */
  assert_null(strstr(ptx, "neg.s16"));
  assert_null(strstr(ptx, "abs.s16"));
  assert_holds(ptx, "lone_half[2] = {0, 62}", "lone_bf16[2] = {32, 192}", "{13, 7, 6, 9}",
               "3, 0, 0, 0, 0, 0, 0, 0, 4,");
}

TEST(a_sum_of_two_shorts_is_not_left_packed) {
  write_file("x.kernel.c", "typedef short pair __attribute__((vector_size(4)));\n"
                           "__global__ void k(int *x) { *(pair *)x += *(pair *)(x + 1); }\n");
  assert_null(strstr(ptx_of("x.kernel.c", "sm_90"), "add.s16x2"));
}

TEST(a_remainder_of_floats_is_left_to_the_library) {
  if (ccuda("info") || !strstr(output, "libdevice.")) skip_because("libdevice was not found");
  write_file("x.kernel.c", "__global__ void k(float *x) { *x = __builtin_fmodf(x[0], x[1]); }\n");
  assert_holds(ptx_of("x.kernel.c", "sm_80"), "bra");
}

TEST(only_innermost_loops_of_unknown_length_are_unrolled_in_stages) {
  write_file("x.kernel.c",
             "#define K(name, ...) __global__ void name(const float *restrict x, float *restrict y,"
             " int n) { float sum = 0; __VA_ARGS__; *y = sum; }\n"
             "#define EACH(i, step) for (int i = 0; i < n; i += step)\n"
             "K(plain, EACH(i, 1) sum += x[i])\n"
             "K(nested, EACH(j, 1) EACH(i, 1) sum += x[j * n + i])\n"
             "K(by_warp, EACH(i, 32) sum += x[i])\n"
             "K(by_block, EACH(i, 256) sum += x[i])\n"
             "K(strided, EACH(i, blockDim.x) sum += x[i])\n"
             "K(forbidden, _Pragma(\"nounroll\") EACH(i, 1) sum += x[i])\n"
             "K(asked, _Pragma(\"unroll 2\") EACH(i, 1) sum += x[i])\n"
             "K(together, EACH(i, 1) { sum += x[i]; __syncthreads(); })\n"
             "K(voting, EACH(i, 1) { int v; __asm__(\"vote.sync.ballot.b32 %0, 1, %1;\" : \"=r\"(v)"
             " : \"r\"(i)); sum += x[v]; })\n");
  const char *ptx = ptx_of("x.kernel.c", "sm_80");
  assert_int_equal(count_in(kernel_in(ptx, "plain"), "ld.global"), 16 / 4 + 16 + 8 + 4 + 2 + 1);
  assert_int_equal(count_in(kernel_in(ptx, "plain__few"), "ld.global"), 32 / 4 + 63);
  assert_int_equal(count_in(kernel_in(ptx, "nested"), "ld.global"), 16 / 4 + 16 + 8 + 4 + 2 + 1);
  assert_int_equal(count_in(kernel_in(ptx, "by_warp"), "ld.global"), 16 + 8 + 4 + 2 + 1);
  assert_int_equal(count_in(kernel_in(ptx, "by_block"), "ld.global"), 4 + 2 + 1);
  assert_int_equal(count_in(kernel_in(ptx, "strided"), "ld.global"), 4 + 2 + 1);
  assert_null(strstr(kernel_in(ptx, "strided"), "div."));
  assert_int_equal(count_in(kernel_in(ptx, "forbidden"), "ld.global"), 1);
  assert_int_equal(count_in(kernel_in(ptx, "asked"), "ld.global"), 2 + 1);
  assert_int_equal(count_in(kernel_in(ptx, "together"), "ld.global"), 1);
  assert_int_equal(count_in(kernel_in(ptx, "voting"), "ld.global"), 1);
}

TEST(loads_start_early_and_fetch_their_neighbours_where_that_is_safe_and_pays) {
  write_file(
      "x.kernel.c",
      "#define K(name, ...) __global__ void name(float *x, const int *restrict at, float a, int n)"
      " { const unsigned t = threadIdx.x + threadIdx.y * n; __VA_ARGS__; }\n"
      "K(early, a = 3 / (a + 1); x[t] = a + x[n * t])\n"
      "K(behind_store, x[t] = 3 / a; x[9] = x[n])\n"
      "K(behind_barrier, a = 3 / a; __syncthreads(); x[9] = a + x[n])\n"
      "K(dependent, x[9] = x[(int)(3 / a)])\n"
      "K(gathers, x[t] = x[at[t]] + x[t * n] + x[64 * t])\n"
      "K(pairs, __shared__ float s[99]; s[t] = a; __syncthreads(); x[t] = s[t * n] + s[t * n + "
      "7])\n");
  const char *ptx = ptx_of("x.kernel.c", "sm_80");
  assert_null(strstr(strstr(kernel_in(ptx, "early"), "div."), "ld.global"));
  static const char *const late[] = {"behind_store", "behind_barrier", "dependent"};
  for (size_t i = 0; i < COUNT(late); i++)
    assert_holds(strstr(kernel_in(ptx, late[i]), "div."), "ld.global");
  assert_int_equal(count_in(kernel_in(ptx, "gathers"), "L2::256B"), 1);
  assert_holds(kernel_in(ptx, "gathers"), "ld.global.nc.L2::256B");
  assert_holds(kernel_in(ptx, "pairs"), "+28]");
  assert_null(strstr(ptx_of("x.kernel.c", "sm_75"), "L2::256B"));
}

TEST(a_table_is_read_in_the_way_that_suits_it) {
  write_file("x.cu", "static const __device__ int plain[4] = {1, 5, 2, 7};\n"
                     "__device__ const int *ends[2] = {plain, plain + 3};\n"
                     "static const __constant__ int asked[4] = {1, 5, 2, 8};\n"
                     "__constant__ int large[1024];\n"
                     "#define K(t) extern \"C\" __global__ void of_##t(int *x) { *x = t[*x]; }\n"
                     "K(plain) K(asked) K(large)\n");
  const char *ptx = ptx_of("x.cu", "sm_80");
  assert_null(strstr(kernel_in(ptx, "of_plain"), "ld.const"));
  assert_holds(kernel_in(ptx, "of_asked"), "ld.const");
  assert_null(strstr(kernel_in(ptx, "of_asked"), "lanemask"));
  assert_holds(kernel_in(ptx, "of_large"), "ld.const");
  assert_holds(kernel_in(ptx, "of_large"), "lanemask");
}

TEST(work_that_is_not_needed_is_not_done) {
  write_file("x.kernel.c",
             "__device__ float bias;\n"
             "static float pure(float x) { while (x > 1) x /= 3; return x; }\n"
             "static float reads(float x) { return x + bias; }\n"
             "__global__ void equal(float *x, float a) { x[0] = pure(a), x[1] = pure(a); }\n"
             "__global__ void changed(float *x, float a) { *x = reads(a), x[1] = reads(a); }\n"
             "__global__ void guarded(float *x, float a) { *x = a > 1 ? *x / a : *x; }\n"
             "__global__ void constants(float *x) { *x = __powf(2, 5) + __log2f(16); }\n"
             "__global__ void inexact(float *x) { *x = __log2f(10); }\n");
  const char *ptx = ptx_of("x.kernel.c", "sm_80");
  assert_int_equal(count_in(kernel_in(ptx, "equal"), "div."), 1);
  assert_int_equal(count_in(kernel_in(ptx, "changed"), "[bias]"), 2);
  assert_null(strstr(kernel_in(ptx, "guarded"), "selp"));
  assert_null(strstr(kernel_in(ptx, "constants"), "approx"));
  assert_holds(kernel_in(ptx, "constants"), "1108344832"); /* 36 */
  assert_holds(kernel_in(ptx, "inexact"), "lg2.approx");
}

/* The instructions are there in this order. */
static void assert_sequence(const char *text, const char *const *instructions) {
  for (; *instructions; instructions++) {
    assert_holds(text, *instructions);
    text = strstr(text, *instructions) + 1;
  }
}
#define assert_kernel_has(ptx, name, ...) \
  assert_sequence(kernel_in(ptx, name), (const char *[]){__VA_ARGS__, NULL})

TEST(c_atomics_keep_their_order) {
  write_file("x.kernel.c",
             "#include <stdatomic.h>\n#define K(name, ...) __global__ void name(atomic_int *p) "
             "{ __VA_ARGS__; }\n"
             "K(sequential, atomic_exchange(p, 1))\n"
             "K(relaxed, atomic_fetch_add_explicit(p, 1, memory_order_relaxed))\n"
             "K(release, atomic_store_explicit(p, 1, memory_order_release))\n"
             "K(acquire, (void)atomic_load_explicit(p, memory_order_acquire))\n"
             "K(on_failure, __atomic_compare_exchange_n((int *)p, &(int){0}, 1, 0, 0, 2))\n"
             "K(legacy, __sync_fetch_and_or((char *)p, 1))\n"
             "K(fence, atomic_thread_fence(memory_order_acquire))\n");
  const char *ptx = ptx_of("x.kernel.c", "sm_70");
  assert_kernel_has(ptx, "sequential", "fence.sc.sys", "atom.acquire.sys.exch.b32");
  assert_kernel_has(ptx, "relaxed", "atom.relaxed.sys.add.u32");
  assert_null(strstr(kernel_in(ptx, "relaxed"), "fence"));
  assert_kernel_has(ptx, "release", "fence.acq_rel.sys", "st.relaxed.sys.b32");
  assert_kernel_has(ptx, "acquire", "ld.acquire.sys.b32");
  assert_kernel_has(ptx, "on_failure", "atom.acquire.sys.cas.b32");
  assert_kernel_has(ptx, "legacy", "fence.sc.sys", "atom.acquire.sys.cas.b32");
  assert_kernel_has(ptx, "fence", "fence.acq_rel.sys");

  ptx = ptx_of("x.kernel.c", "sm_52");
  assert_kernel_has(ptx, "sequential", "membar.sys", "atom.exch.b32", "membar.sys");
  assert_null(strstr(kernel_in(ptx, "relaxed"), "membar"));
  assert_kernel_has(ptx, "release", "membar.sys", "st.volatile.b32");
  assert_kernel_has(ptx, "acquire", "ld.volatile.b32", "membar.sys");
}

TEST(the_version_is_the_lowest_that_has_every_instruction) {
  static const char *const cases[][3] = {
      {"sm_89", "", "7.8"},
      {"sm_90", "", "7.8"},
      {"sm_90a", "", "8.0"},
      {"sm_90", "fence.proxy.async;", "8.0"},
      {"sm_89", "{ .reg .b16 h; .reg .f32 f; cvt.rn.satfinite.e4m3x2.f32 h, f, f; }", "8.1"},
      {"sm_90a", "{ .reg .b64 p; .reg .b32 r; ld.mmio.relaxed.sys.b32 r, [p]; }", "8.2"},
      {"sm_80", "{ .reg .b64 p; .reg .b128 q; ld.b128 q, [p]; }", "8.3"},
      {"sm_90", "{ .reg .b64 p; .reg .b128 q; atom.sys.exch.b128 q, [p], q; }", "8.4"},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    char text[256];
    snprintf(text, sizeof text, "__global__ void k(void) { asm volatile(\"%s\"); }\n", cases[i][1]);
    write_file("x.kernel.c", text);
    snprintf(text, sizeof text, "\n.version %s\n", cases[i][2]);
    assert_holds(ptx_of("x.kernel.c", cases[i][0]), text);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      workspace_test(the_known_miscompiles_are_not_in_the_ptx),
      workspace_test(a_sum_of_two_shorts_is_not_left_packed),
      workspace_test(a_remainder_of_floats_is_left_to_the_library),
      workspace_test(only_innermost_loops_of_unknown_length_are_unrolled_in_stages),
      workspace_test(loads_start_early_and_fetch_their_neighbours_where_that_is_safe_and_pays),
      workspace_test(a_table_is_read_in_the_way_that_suits_it),
      workspace_test(work_that_is_not_needed_is_not_done),
      workspace_test(c_atomics_keep_their_order),
      workspace_test(the_version_is_the_lowest_that_has_every_instruction),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
