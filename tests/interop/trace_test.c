/* Ranges and marks, through NVIDIA's own NVTX library to a profiler of ours. */
#include "support/workspace.h"

#include "fake_profiler.h"

#include <string.h>

static void annotate(void) {
  ccu_domain *domain = ccu_domain_create("solver");
  const ccu_trace_range range = ccu_trace_start(domain, "all");
  {
    CCU_TRACE_SCOPE(NULL, "outer");
    CCU_TRACE_SCOPE(domain, "inner");
    ccu_trace_mark(domain, "here");
  }
  ccu_trace_end(range);
  ccu_domain_destroy(domain);
}

TEST(a_profiler_sees_ranges_marks_and_domains) {
  if (ccu_library_get_info(CCU_LIBRARY_NVTX, &(ccu_library_info){0}))
    skip_because("the NVTX library is missing");
  setenv("NVTX_INJECTION64_PATH", PROFILER, 1);
  annotate();
  assert_string_equal(profiler_log,
                      "start solver/all; push default/outer; push solver/inner; mark solver/here; "
                      "pop solver; pop default; end solver; destroy solver; ");
}

TEST(without_the_library_they_do_nothing_and_leave_the_last_error) {
  setenv("CCUDA_CUDA_ROOT", "/nowhere", 1);
  assert_succeeds(run(BUILD_FOLDER "/host-test/trace_test", "annotate"));
}

int main(int argc, char **argv) {
  if (argc > 1 && strcmp(argv[1], "annotate") == 0)
    return annotate(), ccu_last_error()->status != CCU_OK;
  const struct CMUnitTest tests[] = {
      workspace_test(a_profiler_sees_ranges_marks_and_domains),
      workspace_test(without_the_library_they_do_nothing_and_leave_the_last_error),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
