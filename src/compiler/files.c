/* The build's temporary folder. */
#include "compiler/build.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void ccu_build_make_folder(ccu_build *build) {
  const char *parent = getenv("TMPDIR");
  if (!parent || !*parent) parent = "/tmp";
  char *pattern = ccu_format(build, "%s/ccuda-XXXXXX", parent);
  if (!mkdtemp(pattern) || !realpath(pattern, build->folder))
    ccu_build_fail(build, CCU_NOWHERE, "cannot make a temporary folder in %s: %s", parent,
                   strerror(errno));
}

const char *ccu_build_path(ccu_build *build, const char *name) {
  return ccu_format(build, "%s/%s", build->folder, name);
}

const char *ccu_build_write(ccu_build *build, const char *name, const char *content) {
  const char *path = ccu_build_path(build, name);
  FILE *file = fopen(path, "we");
  const bool written = file && fputs(content, file) >= 0;
  if (!file || fclose(file) != 0 || !written)
    ccu_build_fail(build, CCU_NOWHERE, "cannot write %s: %s", path, strerror(errno));
  return path;
}

ccu_text ccu_build_read(ccu_build *build, const char *path) {
  struct stat status;
  if (stat(path, &status) != 0)
    ccu_build_fail(build, CCU_NOWHERE, "cannot read %s: %s", path, strerror(errno));
  const size_t size = (size_t)status.st_size;
  const ccu_text text = {build, ccu_build_alloc(build, size + 1), size, size + 1};
  FILE *file = fopen(path, "re");
  const bool complete = file && fread(text.data, 1, size, file) == size;
  if (file) fclose(file);
  if (!complete) ccu_build_fail(build, CCU_NOWHERE, "cannot read %s: %s", path, strerror(errno));
  return text;
}
