/* ccuda compile */
#include "cli/cli.h"

#include "system/system.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Files are written under another name and renamed once all are whole. */
typedef struct staging {
  word_list paths;
  bool failed;
} staging;

static const char *staged_name(const char *path) {
  return format("%s.%ld.tmp", path, (long)getpid());
}

static void note_failure(staging *staging, const char *path) {
  fprintf(stderr, "ccuda: error: cannot write %s: %s\n", path, strerror(errno));
  staging->failed = true;
}

static void stage(staging *staging, const char *path, const char *data, size_t size) {
  if (staging->failed) return;
  add_word(&staging->paths, path);
  FILE *file = fopen(staged_name(path), "we");
  const bool written = file && fwrite(data, 1, size, file) == size;
  if (!file || fclose(file) != 0 || !written) note_failure(staging, path);
}

static bool commit(staging *staging) {
  for (size_t i = 0; i < staging->paths.count; i++) {
    const char *path = staging->paths.items[i];
    if (!staging->failed && rename(staged_name(path), path) != 0) note_failure(staging, path);
    if (staging->failed) remove(staged_name(path));
  }
  return !staging->failed;
}

static void print_for_make(FILE *file, const char *path) {
  for (; *path; path++) {
    if (*path == ' ' || *path == '#') fputc('\\', file);
    if (*path == '$') fputc('$', file);
    fputc(*path, file);
  }
}

static void stage_depfile(staging *staging, const arguments *arguments,
                          const ccu_compilation *compiled, const char *prefix) {
  char *text;
  size_t size;
  FILE *file = open_memstream(&text, &size);
  if (!file) die(EXIT_FAILURE, "out of memory");
  if (arguments->depfile_target) fputs(arguments->depfile_target, file);
  else print_for_make(file, format("%s.kernel.o", prefix));
  fputc(':', file);
  for (size_t i = 0; i < compiled->input_count; i++) {
    fputs(" \\\n  ", file);
    print_for_make(file, compiled->inputs[i]);
  }
  fputc('\n', file);
  for (size_t i = 1; i < compiled->input_count && arguments->phony_headers; i++) {
    print_for_make(file, compiled->inputs[i]);
    fputs(":\n", file);
  }
  if (fclose(file) != 0) die(EXIT_FAILURE, "out of memory");
  stage(staging, arguments->depfile ? arguments->depfile : format("%s.kernel.d", prefix), text,
        size);
  free(text);
}

bool compile_kernel(const arguments *arguments, const char *source, const char *folder,
                    bool cpu_only) {
  const ccu_compile_options options = {
      .source = source,
      .include_folder = include_folder(),
      .header_folder = folder,
      .targets = arguments->targets ? arguments->targets : "sm_80",
      .flags = arguments->compiler_flags.items,
      .flag_count = arguments->compiler_flags.count,
      .optimization = arguments->optimization,
      .debug = arguments->debug,
      .color = isatty(STDERR_FILENO) && !getenv("NO_COLOR"),
      .check = arguments->check,
      .cpu_only = cpu_only || arguments->check,
  };
  ccu_compilation *compiled = ccu_compile(&options);
  if (!compiled) die(EXIT_FAILURE, "out of memory");
  fputs(compiled->log, stderr);

  const char *prefix = format("%s/%s", folder, kernel_stem(source));
  staging staging = {.failed = !compiled->succeeded};
  for (size_t i = 0; i < compiled->output_count; i++)
    stage(&staging, format("%s%s", prefix, compiled->outputs[i].suffix), compiled->outputs[i].data,
          compiled->outputs[i].size);
  if (compiled->succeeded && (arguments->wants_depfile || arguments->depfile))
    stage_depfile(&staging, arguments, compiled, prefix);
  ccu_compilation_free(compiled);
  return commit(&staging);
}

int compile_command(char *const *argv) {
  const arguments arguments =
      parse_arguments("compile", argv, " -o --check --arch -I -D -U -g -MD -MMD -MF -MT -MP ");
  for (size_t i = 0; i < arguments.files.count; i++)
    if (!is_kernel_source(arguments.files.items[i]))
      die(EXIT_USAGE, "%s is not a kernel file, whose name ends in .kernel.c or .cu",
          arguments.files.items[i]);
  require_distinct_stems(&arguments.files);
  if (arguments.files.count > 1 && (arguments.depfile || arguments.depfile_target))
    die(EXIT_USAGE, "-MF and -MT go with one file only");

  const char *folder = arguments.output ? arguments.output : ".";
  const bool existed = access(folder, F_OK) == 0;
  if (!ccu_system_make_folders(folder, 0777))
    die(EXIT_FAILURE, "cannot make the folder %s: %s", folder, strerror(errno));
  bool succeeded = true;
  for (size_t i = 0; i < arguments.files.count; i++)
    succeeded &= compile_kernel(&arguments, arguments.files.items[i], folder, false);
  if (!succeeded && !existed) rmdir(folder);
  return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
