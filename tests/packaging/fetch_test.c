/* A project that builds ccuda as a part of itself. */
#include "project.h"

/* A repository of the files as they are now, which need not be committed, or in one. */
static void make_repository(void) {
  assert_succeeds(run("git", "init", "--initial-branch=main", "origin"));
  assert_succeeds(run("cp", "-r", SOURCE_FOLDER "/CMakeLists.txt", SOURCE_FOLDER "/LICENSE",
                      SOURCE_FOLDER "/cmake", SOURCE_FOLDER "/include", SOURCE_FOLDER "/src",
                      "origin"));
  assert_succeeds(shell("cd origin; git add .; git -c user.name=test -c user.email=test commit "
                        "--quiet --no-gpg-sign --no-verify -m all"));
}

TEST(fetch_content_takes_it_from_a_git_url) {
  make_repository();
  enter_project("fetch_content");
  assert_builds("cmake -B out -G Ninja -DCCUDA_TEST_UNTUNED=ON -DCCUDA_URL=file://${PWD%/*}/origin;"
                " cmake --build out",
                "out/main");
  assert_false(file_exists("out/CPackConfig.cmake") || file_exists("out/compile_commands.json"));
}

int main(void) {
  const struct CMUnitTest tests[] = {workspace_test(fetch_content_takes_it_from_a_git_url)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
