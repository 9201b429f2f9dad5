/* Finding and running programs. */
#include "system/system.h"

#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

bool ccu_system_find_program(const char *name, char *path) {
  for (const char *folder = getenv("PATH"), *end; folder; folder = *end ? end + 1 : NULL) {
    end = strchrnul(folder, ':');
    struct stat file;
    if (end > folder &&
        snprintf(path, PATH_MAX, "%.*s/%s", (int)(end - folder), folder, name) < PATH_MAX &&
        stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0)
      return true;
  }
  return false;
}

static int spawn(pid_t *child, char *const *argv, int output) {
  posix_spawn_file_actions_t actions;
  int error = posix_spawn_file_actions_init(&actions);
  if (error) return error;
  for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO && output >= 0 && !error; fd++)
    error = posix_spawn_file_actions_adddup2(&actions, output, fd);
  if (!error) error = posix_spawnp(child, argv[0], &actions, NULL, argv, environ);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

int ccu_system_start(char *const *argv, int output) {
  pid_t child;
  const int error = spawn(&child, argv, output);
  return error ? -error : child;
}

int ccu_system_wait(int process) {
  int status;
  while (waitpid(process, &status, 0) < 0)
    if (errno != EINTR) return -errno;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int ccu_system_run(char *const *argv, int output) {
  const int process = ccu_system_start(argv, output);
  return process < 0 ? process : ccu_system_wait(process);
}
