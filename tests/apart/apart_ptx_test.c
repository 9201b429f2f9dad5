/* Which kernels get which form, and what the PTX shows of it. */
#include "sized.h"
#include "support/workspace.h"

#include <stdio.h>
#include <string.h>

static const char *ptx_of(const char *source) {
  assert_succeeds(ccuda("compile", "--ptx", "--arch", "sm_90", "-o", ".", source));
  assert_succeeds(shell("cat *.ptx; rm *.ptx"));
  return output;
}

/* The text lasts until the next call. */
static const char *form_of(const char *ptx, const char *kernel) {
  static char body[1 << 16];
  snprintf(body, sizeof body, ".entry %s__apart(", kernel);
  const char *start = strstr(ptx, body);
  if (start) snprintf(body, sizeof body, "%.*s", (int)(strstr(start, "\n}\n") - start), start);
  return start ? body : NULL;
}

/* Its global loads (l), non-coherent loads (n), stores (s) and barriers (|), in order. */
static const char *accesses_of(const char *ptx, const char *kernel) {
  static char letters[256];
  size_t count = 0;
  const char *at = form_of(ptx, kernel);
  assert_non_null(at);
  for (; count + 1 < sizeof letters && (at = strstr(at, "\n\t")); at += 2) {
    if (strncmp(at + 2, "ld.global.", 10) == 0) letters[count++] = at[12] == 'n' ? 'n' : 'l';
    if (strncmp(at + 2, "st.global.", 10) == 0) letters[count++] = 's';
    if (strncmp(at + 2, "bar.", 4) == 0) letters[count++] = '|';
  }
  letters[count] = '\0';
  return letters;
}

TEST(a_form_moves_only_what_cannot_be_seen_to_move) {
  const char *ptx = ptx_of(SOURCE_FOLDER "/tests/apart/apart.kernel.c");
  const char *sums = accesses_of(ptx, "accumulate");
  assert_holds(sums, "nn");
  assert_ptr_equal(strchr(sums, 's'), strrchr(sums, 's'));
  assert_string_equal(accesses_of(ptx, "sum_fours"), "ns");
  assert_string_equal(accesses_of(ptx, "count_values"), "nnnn");

  const char *rounds = accesses_of(ptx, "pass_round");
  assert_holds(rounds, "n");
  for (const char *barrier = rounds; (barrier = strchr(barrier, '|')); barrier++)
    assert_true(barrier[-1] == 's' && (!barrier[1] || memchr(barrier + 1, 'l', 3)));

  static const char *const untraced[] = {"through_table", "through_integer", "through_struct",
                                         "through_copied_struct", "through_kept_pointer"};
  for (size_t i = 0; i < COUNT(untraced); i++)
    assert_holds(accesses_of(ptx, untraced[i]), "lslslslsls");

  static const char *const single[] = {"add", "last_block_sums", "take_tickets", "await_flag"};
  for (size_t i = 0; i < COUNT(single); i++) assert_null(form_of(ptx, single[i]));
}

TEST(only_a_kernel_that_listens_to_nobody_has_a_form) {
  write_file("x.kernel.c",
             "#include <ccuda/kernel/overlap.h>\n#include <stdatomic.h>\n"
             "#define KERNEL(name, first) __global__ void name(int *flag, const int *x, int *y) "
             "{ first; y[0] = x[0]; y[9] = x[9]; }\n"
             "static __noinline__ void look(int *flag) { while (!*(volatile int *)flag); }\n"
             "__launch_bounds__(96) KERNEL(plain, )\n"
             "KERNEL(ccu_tuned, )\n"
             "KERNEL(taken, )\nKERNEL(taken__apart, __threadfence())\n"
             "KERNEL(early, cudaGridDependencySynchronize())\n"
             "KERNEL(grid, ccu_grid_sync())\n"
             "KERNEL(calls, look(flag))\n"
             "KERNEL(locks, while (atomicCAS(flag, 0, 1)))\n"
             "KERNEL(acquires, while (!atomic_load_explicit((_Atomic int *)flag, "
             "memory_order_relaxed)))\n"
             "KERNEL(releases, __asm__ volatile(\"red.release.gpu.add.u32 [%0], 1;\" "
             ":: \"l\"(flag) : \"memory\"))\n"
             "KERNEL(assembles, __asm__ volatile(\"st.u32 [%0], 1;\" :: \"l\"(flag)))\n");
  const char *ptx = ptx_of("x.kernel.c"), *note = strstr(ptx, "ccuda.apart ");
  assert_holds(ptx, "ccuda.apart plain plain__apart rrw\n");
  assert_null(strstr(note + 1, "ccuda.apart "));
  assert_holds(form_of(ptx, "plain"), ".maxntid 96");
  assert_holds(form_of(ptx, "taken"), "membar");
}

TEST(the_kernels_that_test_merged_blocks_get_that_form) {
  const char *ptx = ptx_of(SOURCE_FOLDER "/tests/apart/sized.kernel.c");
#define CHECK_NOTE(name, ...) assert_holds(ptx, "ccuda.sized " #name " " #name "__many 4 ");
  EACH_BODY(CHECK_NOTE)
  assert_holds(ptx, "count_blocks__many 4 0\n", "running_sums__few 1 1\n", ".maxnreg 128");
}

TEST(blocks_whose_threads_may_meet_or_wait_are_not_merged) {
  write_file(
      "x.kernel.c",
      "#define KERNEL(name, ...) __global__ void name(int *x, int n) { __VA_ARGS__; x[1] = n; }\n"
      "KERNEL(plain, )\nKERNEL(ccu_tuned, )\n"
      "KERNEL(taken, )\nKERNEL(taken__many, __threadfence())\n"
      "KERNEL(meets, __syncthreads())\n"
      "KERNEL(shuffles, n = __shfl_xor_sync(~0u, *x, 1))\n"
      "KERNEL(shares, __shared__ int s[9]; s[n] = *x; n = s[2])\n"
      "KERNEL(stacks, int s[9] = {0}; s[n] = *x; n = s[x[2]])\n"
      "KERNEL(locks, while (atomicCAS(x, 0, 1)))\n"
      "KERNEL(watches, n = *(volatile int *)x)\n"
      "KERNEL(times, n = (int)clock64())\n"
      "KERNEL(carries, __asm__(\"add.cc.u32 %0, %0, 1;\" : \"+r\"(n)))\n"
      "KERNEL(declares, __asm__ volatile(\".reg .u32 t;\"); __asm__ volatile(\"mov.u32 t, 1;\"))\n"
      "__launch_bounds__(96) KERNEL(bounded, for (int i = 0; i < x[2]; i++) n += x[i])\n");
  const char *ptx = ptx_of("x.kernel.c"), *note = strstr(ptx, "ccuda.sized ");
  assert_holds(ptx, "ccuda.sized plain plain__many 4 0\n");
  assert_null(strstr(note + 1, "ccuda.sized "));
}

TEST(a_mangled_name_gets_a_tag) {
  write_file("x.cu", "#define BODY { y[0] = x[0]; y[9] = x[9]; }\n"
                     "__global__ void one(int *x, int *y) BODY\n"
                     "namespace n { template <class T> __global__ void two(T *x, T *y) BODY }\n"
                     "template __global__ void n::two(float *, float *);\n");
  assert_holds(ptx_of("x.cu"), "ccuda.apart _Z3onePiS_ _Z3oneB5apartPiS_ rw\n",
               ".entry _ZN1n3twoB5apartIfEEvPT_S2_(");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cuda_workspace_test(a_form_moves_only_what_cannot_be_seen_to_move),
      cuda_workspace_test(only_a_kernel_that_listens_to_nobody_has_a_form),
      cuda_workspace_test(the_kernels_that_test_merged_blocks_get_that_form),
      cuda_workspace_test(blocks_whose_threads_may_meet_or_wait_are_not_merged),
      cuda_workspace_test(a_mangled_name_gets_a_tag),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
