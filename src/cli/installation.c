/* Where the command's own headers and library are. */
#include "cli/cli.h"

#include "system/system.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>

const char *installed(const char *relative) {
  char program[PATH_MAX], path[PATH_MAX];
  if (!ccu_system_program_path(program))
    die(EXIT_FAILURE, "cannot tell where the ccuda command is");
  const char *wanted = format("%s/%s", dirname(program), relative);
  if (!realpath(wanted, path))
    die(EXIT_FAILURE, "%s is missing; the installation is incomplete", wanted);
  return format("%s", path);
}

const char *include_folder(void) {
  return dirname(format("%s", installed(CCU_INCLUDE_FROM_BIN "/ccuda")));
}
