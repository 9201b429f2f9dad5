/* Runs the suite's kernels on request: it reads a kernel's number, and answers with its name, its
 * milliseconds and the MiB by which the process grew meanwhile. The arguments are the sizes. */
#include "cases.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double peak_mebibytes(void) {
  FILE *status = fopen("/proc/self/status", "re");
  if (!status) die("cannot open /proc/self/status");
  char line[256];
  double kibibytes = -1;
  while (kibibytes < 0 && fgets(line, sizeof line, status))
    if (strncmp(line, "VmHWM:", strlen("VmHWM:")) == 0)
      kibibytes = strtod(line + strlen("VmHWM:"), NULL);
  if (kibibytes < 0) die("cannot read this process's peak memory");
  fclose(status);
  return kibibytes / 1024;
}

static void reset_peak(void) {
  malloc_trim(0);
  FILE *file = fopen("/proc/self/clear_refs", "we");
  if (!file || fputs("5", file) < 0 || fclose(file)) die("cannot reset this process's peak memory");
}

static unsigned number(const char *text) { return (unsigned)strtoul(text, NULL, 10); }

int main(int argc, char **argv) {
  if (argc != 4) die("checker_bench runs this program");
  must(ccu_device_open(&device, &(ccu_device_desc){.backend = CCU_BACKEND_CPU}));
  stream = ccu_device_stream(device);
  const benchmark *cases =
      prepare_cases((sizes){number(argv[1]), number(argv[2]), number(argv[3])});
  for (char line[32]; fgets(line, sizeof line, stdin); fflush(stdout)) {
    const benchmark *run = &cases[number(line) % CASES];
    must(ccu_zero(stream, ccu_subslice(out, 0, run->outputs)) || ccu_stream_sync(stream));
    reset_peak();
    const double before = peak_mebibytes(), start = seconds_now();
    must(run->launch(run->shape, run->n) || ccu_stream_sync(stream));
    const double seconds = seconds_now() - start, growth = peak_mebibytes() - before;
    check_outputs(run, argv[0], read_out);
    printf("%s %f %f\n", run->name, 1e3 * seconds, growth);
  }
  return ccu_device_close(&device) != CCU_OK;
}
