/* The checker finds each mistake, at its lines, and nothing in its twin. */
#include "support/workspace.h"

#include "mistakes.h"

#include <stdio.h>
#include <string.h>

/* Whether the line is in the mistake's own function, and is marked. */
static bool is_marked(const char *file, long line, const char *name) {
  char heading[128];
  snprintf(heading, sizeof heading, "MISTAKE(%s)", name);
  const char *at = read_file(file), *function = strstr(at, heading);
  while (--line && (at = strchr(at, '\n'))) at++;
  const char *mark = at ? strstr(at, "/* ! */") : NULL;
  return function && mark && mark > function && mark < strchr(at, '\n') &&
         mark < strstr(function, "\n}\n");
}

/* Gives how many lines the message names, or -1 if one is wrong. */
static int count_lines(const char *message, const char *name) {
  int count = 0;
  for (const char *at = message; (at = strstr(at, " at /")); count++) {
    char file[1024];
    at += strlen(" at ");
    snprintf(file, sizeof file, "%.*s", (int)strcspn(at, ":"), at);
    if (!is_marked(file, strtol(at + strlen(file) + 1, NULL, 10), name)) return -1;
  }
  return count;
}

static bool is_reported(const mistake *mistake, const char *message) {
  char heading[256];
  snprintf(heading, sizeof heading, "kernel %s_faulty: %s: ", mistake->name, mistake->kind);
  const bool has_two_sides = (strstr(mistake->kind, "race") && !strstr(message, "the end of")) ||
                             strstr(message, "threads wait both");
  const bool hides_a_race = strstr(mistake->kind, "race") && strstr(message, "uninitialized");
  return strstr(message, heading) && strstr(message, mistake->detail) &&
         strstr(message, "block (") && !hides_a_race &&
         count_lines(message, mistake->name) > has_two_sides;
}

static void try_all(bool faulty) {
  int failures = 0;
  for (const mistake *at = mistakes; at < mistakes + mistake_count; at++) {
    assert_int_equal(open_device(NULL), 0);
    const ccu_status status = run_mistake(stream, at, faulty);
    const char *message = status ? ccu_last_error()->message : "no report";
    if (faulty ? !is_reported(at, message) : status != CCU_OK)
      failures++, print_error("%s: %s\n", at->name, message);
    ccu_device_close(&device);
  }
  assert_int_equal(failures, 0);
}

TEST(each_mistake_is_reported) { try_all(true); }
TEST(no_twin_is_reported) { try_all(false); }

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_mistake_is_reported),
                                     cmocka_unit_test(no_twin_is_reported)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
