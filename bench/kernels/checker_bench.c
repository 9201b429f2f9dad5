/* What --check costs: time against the unchecked CPU form, and memory at two sizes. A checked
 * program checks all that it does, so each side is a process of its own. */
#include "cases.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 3 };

/* The large sizes are those of cpu_bench. They have ten times the data, but the matrices have 16
 * times, and the sparse product the same. */
static char *const small[] = {"1280", "128", "768"}, *const large[] = {"4096", "512", "8192"};

typedef struct worker {
  FILE *requests, *answers;
  int kernel;
  char name[128];
  double mebibytes;
} worker;

static worker start(char *program, char *const *sizes) {
  int to[2], from[2];
  if (pipe2(to, O_CLOEXEC) || pipe2(from, O_CLOEXEC)) die("cannot make pipes");
  if (fork() == 0) {
    dup2(to[0], STDIN_FILENO), dup2(from[1], STDOUT_FILENO);
    execv(program, (char *[]){program, sizes[0], sizes[1], sizes[2], NULL});
    _exit(EXIT_FAILURE);
  }
  close(to[0]), close(from[1]);
  const worker started = {fdopen(to[1], "w"), fdopen(from[0], "r")};
  if (!started.requests || !started.answers) die("cannot open pipes");
  return started;
}

static double measure(void *context) {
  worker *worker = context;
  fprintf(worker->requests, "%d\n", worker->kernel);
  if (fflush(worker->requests) || !fgets(worker->name, sizeof worker->name, worker->answers))
    die("a worker has failed");
  char *rest = worker->name + strcspn(worker->name, " ");
  *rest++ = '\0';
  const double milliseconds = strtod(rest, &rest);
  worker->mebibytes = strtod(rest, NULL);
  return milliseconds;
}

static void stop(const worker *worker) {
  fclose(worker->requests), fclose(worker->answers);
  wait(NULL);
}

int main(void) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  worker plain = start(PLAIN, large);
  printf("%-16s %10s %10s %7s %10s %10s %10s\n", "kernel", "checked ms", "plain ms", "ratio",
         "first ms", "MiB", "at a tenth");
  double ratios = 0;
  for (int kernel = 0; kernel < CASES; kernel++) {
    /* Only a process's first launch shows the memory, since the later ones use it again. */
    worker checked = start(CHECKED, large), smaller = start(CHECKED, small);
    plain.kernel = checked.kernel = smaller.kernel = kernel;
    measure(&smaller);
    const double first = measure(&checked), mebibytes = checked.mebibytes;
    const comparison time = compare((rival){measure, &checked}, (rival){measure, &plain}, ROUNDS);
    printf("%-16s %10.1f %10.2f %7.1f %10.1f %10.1f %10.1f\n", plain.name, time.ours, time.theirs,
           time.ratio, first, mebibytes, smaller.mebibytes);
    ratios += log(time.ratio);
    stop(&checked), stop(&smaller);
  }
  printf("%-38s %7.1f\n", "geometric mean", exp(ratios / (double)CASES));
  stop(&plain);
  return 0;
}
