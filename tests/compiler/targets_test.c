/* Each target assembles, and each intrinsic does so at its lowest target and is refused below it.
 * Those that every target has are assembled with the conformance suite, for sm_52. */
#include "support/workspace.h"

#include <stdio.h>
#include <string.h>

static void assemble(const char *target) {
  char file[64];
  snprintf(file, sizeof file, "x.kernel.%s.ptx", target);
  /* ptxas 13 makes no code below sm_75, but still checks older PTX against its own .target. */
  assert_succeeds(run(PTXAS, "-arch",
                      strtol(target + strlen("sm_"), NULL, 10) < 75 ? "sm_75" : target, "-o",
                      "/dev/null", file));
}

TEST(every_target_assembles) {
  static const char *const targets[] = {
      "sm_52", "sm_53", "sm_60", "sm_61", "sm_62",  "sm_70",  "sm_72",   "sm_75",  "sm_80",
      "sm_86", "sm_87", "sm_89", "sm_90", "sm_90a", "sm_100", "sm_100a", "sm_120", "sm_120a"};
  char list[256] = "";
  for (size_t i = 0; i < COUNT(targets); i++)
    snprintf(list + strlen(list), sizeof list - strlen(list), "%s%s", i ? "," : "", targets[i]);
  write_file("x.cu", "__global__ void k(float *x) { assert(*x); *x = ccu_block_sum(__expf(*x)) + "
                     "CCU_CODENAME[threadIdx.x]; }\n");
  assert_succeeds(ccuda("compile", "x.cu", "--arch", list));
  for (size_t i = 0; i < COUNT(targets); i++) assemble(targets[i]);
}

#define SCOPES(name, rest) #name "_block" rest, #name "_system" rest

static const struct {
  const char *lowest, *below;
  const char *calls[20]; /* clang stops at 20 errors */
} levels[] = {
    {"sm_60",
     "sm_53",
     {SCOPES(atomicAdd, "(i, 1)"), SCOPES(atomicSub, "(i, 1)"), SCOPES(atomicMin, "(i, 1)"),
      SCOPES(atomicMax, "(i, 1)"), SCOPES(atomicAnd, "(i, 1)"), SCOPES(atomicOr, "(i, 1)"),
      SCOPES(atomicXor, "(i, 1)"), SCOPES(atomicExch, "(i, 1)")}},
    {"sm_60",
     "sm_53",
     {SCOPES(atomicInc, "(u, 1)"), SCOPES(atomicDec, "(u, 1)"), SCOPES(atomicCAS, "(i, 1, 2)"),
      "atomicAdd((double *)i, 1)", "atomicAdd((__half2 *)i, *(__half2 *)u)"}},
    {"sm_61", "sm_60", {"__dp4a(*i, *i, *i)", "__dp2a_lo(*u, *u, *u)", "__dp2a_hi(*i, *i, *i)"}},
    {"sm_70",
     "sm_62",
     {"__match_any_sync(*u, *i)", "__match_all_sync(*u, 1.0, i)", "__nanosleep(*u)",
      "atomicCAS((unsigned short *)i, 1, 2)", "atomicAdd((__half *)i, 1)",
      "atomicAdd((__nv_bfloat16 *)i, 1)", "atomicAdd((__nv_bfloat162 *)i, *(__nv_bfloat162 *)u)",
      "ccu_load_relaxed(i)", "ccu_load_acquire(u)", "ccu_store_relaxed(i, 1)",
      "ccu_store_release(u, 1)"}},
    {"sm_75", "sm_72", {"__tanhf(*i)"}},
    {"sm_80",
     "sm_75",
     {"__reduce_add_sync(*u, *i)", "__reduce_min_sync(*u, *i)", "__reduce_max_sync(*u, *u)",
      "__reduce_and_sync(*u, *u)", "__reduce_or_sync(*u, *u)", "__reduce_xor_sync(*u, *u)"}},
};

/* Call number n is on line n + 2. Its result is stored, if it has one. */
static void write_calls(const char *const *calls) {
  char source[4096] = "__global__ void k(int *i, unsigned *u) {\n";
  for (; *calls; calls++) {
    const bool is_void = strstr(*calls, "store") || strstr(*calls, "sleep");
    snprintf(source + strlen(source), sizeof source - strlen(source),
             is_void ? "%s;\n" : "{ auto r = %s; memcpy(i + 4, &r, sizeof r); }\n", *calls);
  }
  snprintf(source + strlen(source), sizeof source - strlen(source), "}\n");
  write_file("x.cu", source);
}

TEST(intrinsics_assemble_at_their_lowest_target_and_are_refused_below_it) {
  for (size_t level = 0; level < COUNT(levels); level++) {
    const char *const *calls = levels[level].calls;
    write_calls(calls);
    assert_succeeds(ccuda("compile", "x.cu", "--arch", levels[level].lowest));
    assemble(levels[level].lowest);

    assert_fails(ccuda("compile", "x.cu", "--arch", levels[level].below), "x.cu:2:");
    for (size_t n = 0; calls[n]; n++) {
      char place[32], message[256];
      snprintf(place, sizeof place, "x.cu:%zu:", n + 2);
      snprintf(message, sizeof message,
               "'%.*s' is unavailable: it needs %s or later, but the target is %s",
               (int)strcspn(calls[n], "("), calls[n], levels[level].lowest, levels[level].below);
      assert_holds(output, place, message);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      workspace_test(every_target_assembles),
      workspace_test(intrinsics_assemble_at_their_lowest_target_and_are_refused_below_it),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
