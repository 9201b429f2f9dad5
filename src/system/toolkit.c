#include "system/toolkit.h"

#include "system/system.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool ccu_toolkit_search(bool (*visit)(const char *root, void *context), void *context) {
  const char *chosen = getenv("CCUDA_CUDA_ROOT");
  if (chosen && *chosen) return visit(chosen, context);

  char link[PATH_MAX], nvcc[PATH_MAX];
  bool has_nvcc = ccu_system_find_program("nvcc", link) && realpath(link, nvcc);
  const char *roots[] = {
      getenv("CUDA_HOME"),    getenv("CUDA_PATH"), has_nvcc ? dirname(dirname(nvcc)) : NULL,
      getenv("CONDA_PREFIX"), "/usr/local/cuda",   "/opt/cuda",
      "/usr/lib/cuda",
  };
  for (size_t i = 0; i < sizeof roots / sizeof *roots; i++)
    if (roots[i] && *roots[i] && visit(roots[i], context)) return true;
  return false;
}

static bool has_libdevice(const char *root, void *path) {
  return snprintf(path, PATH_MAX, "%s/nvvm/libdevice/libdevice.10.bc", root) < PATH_MAX &&
         access(path, R_OK) == 0;
}

bool ccu_toolkit_find_libdevice(char *path) { return ccu_toolkit_search(has_libdevice, path); }
