/* Loading a shared library from memory, which works where no folder allows execution. */
#include "system/system.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The file stays open, because the loader would take another with its number for this one. */
const char *ccu_plugin_open(ccu_plugin *plugin, const void *data, size_t size) {
  *plugin = (ccu_plugin){NULL, memfd_create("ccuda", MFD_CLOEXEC)};
  if (plugin->file < 0) return strerror(errno);
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), plugin->file);
  const bool written = ccu_system_write(plugin->file, data, size);
  if (written) plugin->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (plugin->handle) return NULL;
  const char *problem = written ? dlerror() : strerror(errno);
  close(plugin->file);
  return problem;
}

void ccu_plugin_close(ccu_plugin *plugin) {
  if (!plugin->handle) return;
  dlclose(plugin->handle);
  close(plugin->file);
  plugin->handle = NULL;
}
