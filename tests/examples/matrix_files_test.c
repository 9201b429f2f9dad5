/* conjugate_gradients, on Matrix Market files as people save them. */
#include <stdio.h>
#include <string.h>

#include "support/workspace.h"

#define BANNER "%%MatrixMarket matrix "
#define GENERAL BANNER "coordinate real general\n"
#define SYMMETRIC BANNER "coordinate real symmetric\n"

static int solve(const char *text) {
  write_file("a matrix é%s.MTX", text);
  return run(EXAMPLE, "a matrix é%s.MTX");
}

static void need_blas(void) {
  ccu_library_info info;
  if (ccu_library_get_info(CCU_LIBRARY_OPENBLAS, &info)) skip_because(ccu_last_error()->message);
}

/* The sum of b, which the program prints, tells which matrix it read. */
static double sum_of_b(const char *text) {
  assert_succeeds(solve(text));
  const char *found = strstr(output, "b adds up to ");
  assert_non_null(found);
  return strtod(found + strlen("b adds up to "), NULL);
}

TEST(every_spelling_gives_the_same_matrix) {
  need_blas();
  static const char *const files[] = {
      SYMMETRIC "3 3 5\n1 1 4\n2 1 -1\n2 2 5\n3 2 2\n3 3 6\n",
      SYMMETRIC "3 3 5\n1 1 4\n1 2 -1\n2 2 5\n2 3 2\n3 3 6",
      GENERAL "3 3 9\n3 3 6\n1 1 1\n1 1 3\n2 1 -1\n1 2 -1\n2 2 5\n3 2 2\n2 3 2\n1 3 0\n",
      "\xef\xbb\xbf%%MATRIXMARKET MATRIX Coordinate INTEGER Symmetric\r\n% Größe\r\n\r\n%\r\n"
      "  3  3  5 \r\n1\t1\t4\r\n\r\n2 1 -1\r\n% half way\r\n2 2 5\r\n3 2 2\r\n3 3 6\r\n\r\n",
      SYMMETRIC "3 3 5\n1 1 4.0E+00\n2 1 -.1e1\n2 2 +5.\n3.0e0 2 0.2D+01\n3 3 6\n% the end\n",
      BANNER "array real general\n3 3\n4\n-1\n0\n-1\n5\n2\n0\n2\n6\n",
      BANNER "array double symmetric\n3 3\n4\n-1\n0\n5\n2\n6\n",
  };
  /* The known x, read off through matrices that weigh each of its elements differently. */
  const double ones = sum_of_b(BANNER "coordinate pattern symmetric\n3 3 3\n1 1\n2 2\n3 3\n"),
               second = sum_of_b(GENERAL "3 3 3\n1 1 1\n2 2 2\n3 3 1\n") - ones,
               third = sum_of_b(GENERAL "3 3 3\n1 1 1\n2 2 1\n3 3 2\n") - ones,
               want = 3 * (ones - second - third) + 6 * second + 8 * third;
  for (size_t i = 0; i < COUNT(files); i++) {
    const double got = sum_of_b(files[i]);
    if (!(got > want - 1e-6 && got < want + 1e-6))
      fail_msg("file %zu gave %g, not %g", i, got, want);
  }
}

TEST(the_scale_does_not_matter) {
  need_blas();
  assert_succeeds(solve(SYMMETRIC "2 2 3\n1 1 4e-290\n2 1 -1e-290\n2 2 5e-290\n"));
  assert_succeeds(solve(SYMMETRIC "2 2 3\n1 1 4e290\n2 1 -1e290\n2 2 5e290\n"));
  assert_succeeds(solve(GENERAL "1 1 1\n1 1 7\n"));
}

TEST(a_wrong_file_names_its_cause) {
  static const char *const cases[][2] = {
      {"", "is empty"},
      {"2 2 2\n1 1 1\n2 2 1\n", ":1: expected a banner"},
      {BANNER "coordinate complex hermitian\n", "entries are complex"},
      {BANNER "coordinate real skew-symmetric\n", "is skew-symmetric"},
      {BANNER "banded real general\n", "format is banded"},
      {BANNER "coordinate real general\r1 1 1\r1 1 1\r", "CR alone"},
      {GENERAL "% no more\n", "ends before the line with its size"},
      {GENERAL "2 3 1\n1 1 1\n", ":2: the matrix is 2 x 3, but must be square"},
      {GENERAL "2 2 2\n0 0 1\n1 1 1\n", ":3: the row is 0"},
      {GENERAL "2 2 2\n1 1 1\n2 3 1\n", ":4: the column is 3"},
      {GENERAL "2 2 2\n1 1 1,5\n2 2 1\n", "\"1,5\" is not a finite number"},
      {GENERAL "2 2 2\n1 1 nan\n2 2 1\n", "\"nan\" is not a finite number"},
      {GENERAL "2 2 2\n1 1\n2 2 1\n", "expected a row, a column and a value"},
      {GENERAL "2 2 3\n1 1 1\n2 2 1\n", "ends after 2 of its 3 entries"},
      {GENERAL "2 2 1\n1 1 1\n2 2 1\n", ":4: there are more entries than the 1"},
      {GENERAL "2000000000 2000000000 1\n1 1 1\n", "singular"},
      {SYMMETRIC "2 2 4\n1 1 4\n2 1 1\n1 2 1\n2 2 4\n", "lists one triangle"},
      {GENERAL "2 2 3\n1 1 4\n2 1 1\n2 2 4\n", "not symmetric: row 1"},
      {GENERAL "2 2 2\n1 1 4\n2 2 -4\n", "row 2 has -4 on the diagonal"},
  };
  for (size_t i = 0; i < COUNT(cases); i++) assert_fails(solve(cases[i][0]), cases[i][1]);
  assert_fails(run(EXAMPLE, "absent.mtx"), "absent.mtx", "No such file");
  assert_fails(run(EXAMPLE, "."), "Is a directory");
  assert_fails(run(EXAMPLE, EXAMPLE), "not plain text");
}

TEST(an_indefinite_matrix_is_found_on_the_way) {
  need_blas();
  assert_fails(solve(SYMMETRIC "2 2 3\n1 1 1\n2 1 -3\n2 2 1\n"), "not positive definite");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      workspace_test(every_spelling_gives_the_same_matrix),
      workspace_test(the_scale_does_not_matter),
      workspace_test(a_wrong_file_names_its_cause),
      workspace_test(an_indefinite_matrix_is_found_on_the_way),
  };
  setenv("CCUDA_BACKEND", "cpu", 1);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
