/* Times each kernel of suite.cu on the CPU back end: against PoCL, against a plain loop where it
 * has no collectives, and on one core against all. An argument chooses the kernels by name. */
#include "cpu_peers.h"

#include <dirent.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROUNDS = 7, SETTLE_MICROSECONDS = 20000 };

typedef struct turn {
  void (*work)(const benchmark *run);
  const benchmark *run;
} turn;

static void run_ours(const benchmark *run) {
  must(run->launch(run->shape, run->n) || ccu_stream_sync(stream));
}

static void run_plain(const benchmark *run) { plain_run(run); }

static void move_all_threads(const cpu_set_t *cores) {
  DIR *threads = opendir("/proc/self/task");
  if (!threads) die("cannot list this process's threads");
  for (const struct dirent *entry; (entry = readdir(threads));)
    sched_setaffinity((pid_t)strtol(entry->d_name, NULL, 10), sizeof *cores, cores);
  closedir(threads);
}

static double measure(void *context) {
  const turn *turn = context;
  usleep(SETTLE_MICROSECONDS); /* OpenMP's threads spin for a while after their work */
  const double start = seconds_now();
  turn->work(turn->run);
  return 1e3 * (seconds_now() - start);
}

static double measure_on_one_core(void *context) {
  cpu_set_t all, one;
  sched_getaffinity(0, sizeof all, &all);
  CPU_ZERO(&one);
  CPU_SET((size_t)sched_getcpu(), &one);
  move_all_threads(&one);
  const double milliseconds = measure(context);
  move_all_threads(&all);
  return milliseconds;
}

/* Gives the time against PoCL's, and the gain from all cores. */
static void report(const benchmark *run, double *against_pocl, double *gain) {
  must(ccu_zero(stream, out));
  run_ours(run);
  check_outputs(run, "ccuda", read_out);
  pocl_prepare(run);
  pocl_run(run);
  check_outputs(run, "PoCL", pocl_read);

  turn our_turn = {run_ours, run};
  const rival ours = {measure, &our_turn};
  const comparison pocl = compare(ours, (rival){measure, &(turn){pocl_run, run}}, ROUNDS);
  *against_pocl = pocl.ratio;
  *gain = compare((rival){measure_on_one_core, &our_turn}, ours, ROUNDS).ratio;
  printf("%-16s %9.2f %9.2f %6.2f %8.2f", run->name, pocl.ours, pocl.theirs, pocl.ratio, *gain);
  if (plain_run(run)) {
    check_outputs(run, "the plain loop", plain_read);
    const comparison plain = compare(ours, (rival){measure, &(turn){run_plain, run}}, ROUNDS);
    printf(" %9.2f %6.2f", plain.theirs, plain.ratio);
  }
  putchar('\n');
}

int main(int argc, char **argv) {
  open_device(CCU_BACKEND_CPU, "The CPU back end");
  const benchmark *cases = prepare_cases((sizes){4096, 512, 8192});
  pocl_open();
  printf("%-16s %9s %9s %6s %2d cores %9s %6s\n", "kernel", "ccuda ms", "PoCL ms", "ratio",
         device_info.multiprocessors, "loop ms", "ratio");
  double ratio, gain, ratios = 0, gains = 0, count = 0;
  for (const benchmark *run = cases; run < cases + CASES; run++) {
    if (argc > 1 && !strstr(run->name, argv[1])) continue;
    report(run, &ratio, &gain);
    ratios += log(ratio), gains += log(gain), count++;
  }
  printf("%-36s %6.2f %8.2f\n", "geometric mean", exp(ratios / count), exp(gains / count));
  if (argc == 1) {
    benchmark each = cases[1];
    each.shape = ccu_launch_for(each.n);
    printf("with a thread to each element:\n");
    report(&each, &ratio, &gain);
  }
  return ccu_device_close(&device) != CCU_OK;
}
