/* ccuda clangd */
#include "cli/cli.h"

#include <stdio.h>
#include <stdlib.h>

/* As an item of a YAML list. */
static void print_flag(const char *flag) {
  fputs("    - '", stdout);
  for (; *flag; flag++) printf(*flag == '\'' ? "%c'" : "%c", *flag);
  puts("'");
}

int clangd_command(char *const *argv) {
  if (*argv) die(EXIT_USAGE, "ccuda clangd takes no arguments");
  const char *include = include_folder();
  puts("CompileFlags:\n  Add:");
  print_flag(format("-idirafter%s", include));
  puts("---\nIf:\n  PathMatch: '.*\\.(kernel\\.c|cu|cuh)'\nCompileFlags:\n  Add:");
  print_flag("-xc");
  print_flag("-std=gnu23"); /* again, as a host file's standard would override the file's */
  print_flag(format("--config=%s/ccuda/kernel/editor.cfg", include));
  return EXIT_SUCCESS;
}
