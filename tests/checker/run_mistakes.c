/* Runs the kernels that are named, for compare-tools. With no names, it lists the mistakes. */
#include "mistakes.h"

#include <stdio.h>
#include <string.h>

static void list(void) {
  static const char *const harms[] = {"harmless", "may-fault", "may-hang"};
  for (size_t i = 0; i < mistake_count; i++)
    printf("%s %s\n", mistakes[i].name, harms[mistakes[i].harm]);
}

static ccu_status run(ccu_stream stream, const char *kernel) {
  const char *suffix = strrchr(kernel, '_');
  for (const mistake *at = mistakes; suffix && at < mistakes + mistake_count; at++)
    if (kernel + strlen(at->name) == suffix && strncmp(kernel, at->name, strlen(at->name)) == 0)
      return run_mistake(stream, at, strcmp(suffix, "_faulty") == 0);
  fprintf(stderr, "there is no kernel %s\n", kernel);
  return CCU_ERROR_ARGUMENT;
}

/* A fault loses the device, so this stops at the first, and the caller goes on from there. */
int main(int argc, char **argv) {
  if (argc < 2) return list(), 0;
  ccu_device device;
  ccu_status status = ccu_device_open(&device, NULL);
  for (int i = 1; i < argc && !status; i++) {
    status = run(ccu_device_stream(device), argv[i]);
    printf("ran %d\n", i);
    fflush(stdout);
  }
  if (status) printf("error: %s\n", ccu_last_error()->message);
  ccu_device_close(&device);
  return status != CCU_OK;
}
