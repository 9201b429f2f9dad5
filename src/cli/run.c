/* ccuda run */
#include "cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *cache_folder(void) {
  char path[PATH_MAX];
  if (!ccu_system_cache_folder(path, ""))
    die(EXIT_FAILURE, "there is no folder to build in; set HOME or CCUDA_CACHE_DIR");
  return format("%s", path);
}

static bool is_host_c(const char *path) { return ends_with(path, ".c") && !is_kernel_source(path); }

static bool is_cuda_or_cplusplus(const char *path) {
  return ends_with(path, ".cu") || is_cplusplus_source(path);
}

static bool has_file(const arguments *arguments, bool (*is_wanted)(const char *path)) {
  for (size_t i = 0; i < arguments->files.count; i++)
    if (is_wanted(arguments->files.items[i])) return true;
  return false;
}

/* What host files of both languages are compiled with. */
static word_list host_command(const arguments *arguments) {
  const char *include = include_folder();
  word_list command = host_compiler(getenv("CC"));
  ADD(&command,
      format("-O%c", arguments->optimization ? arguments->optimization
                     : arguments->debug      ? '0'
                                             : '2'),
      arguments->debug ? "-g" : "-g0",
      "-Wno-psabi", /* gcc's note about a tensor map that is passed by value */
      "-I", build_folder.path, "-I", include);
  if (has_file(arguments, is_cuda_or_cplusplus)) add_runtime_headers(&command);
  else ADD(&command, "-isystem", format("%s/ccuda/compat", include));
  if (arguments->openmp) add_word(&command, "-fopenmp");
  /* CC may hold options for the linker, and only clang minds them in the other steps. */
  if (strstr(*command.items, "clang")) add_word(&command, "-Qunused-arguments");
  if (wants_color()) add_word(&command, "-fdiagnostics-color=always");
  return command;
}

static _Noreturn void fail_to_build(const arguments *arguments) {
  if (!ccu_system_is_interrupted()) advise_on_missing_kernels(&arguments->files);
  exit(EXIT_FAILURE);
}

/* Gives its standard output. */
static const char *run_step(const arguments *arguments, const word_list *command) {
  const tool_output printed = run_quietly(command);
  report(printed.errors);
  if (!printed.succeeded) fail_to_build(arguments);
  return printed.output;
}

static word_list c_command(const arguments *arguments) {
  word_list command = host_command(arguments);
  ADD(&command, "-Werror=implicit-function-declaration", "-Werror=incompatible-pointer-types",
      "-Werror=int-conversion");
  add_words(&command, &arguments->compiler_flags);
  for (size_t i = 0; i < arguments->host_flags.count; i++)
    if (!strchr("lL", arguments->host_flags.items[i][1]))
      add_word(&command, arguments->host_flags.items[i]);
  return command;
}

static word_list cplusplus_command(const arguments *arguments) {
  word_list command = host_command(arguments);
  add_with_toolkit_last(&command, &arguments->compiler_flags);
  add_word(&command, format("-std=%s", arguments->cplusplus ? arguments->cplusplus : "gnu++17"));
  return command;
}

static const char *compile_host_file(const arguments *arguments, size_t index) {
  const char *source = arguments->files.items[index];
  const char *object = format("%s/%zu.o", build_folder.path, index),
             *depfile = format("%s/%zu.d", build_folder.path, index);
  word_list command = is_host_c(source) ? c_command(arguments) : cplusplus_command(arguments);
  ADD(&command, "-MD", "-MF", depfile, "-MT", "object", "-c", "-o", object, as_operand(source));
  report(run_step(arguments, &command));
  note_depfile(depfile);
  return object;
}

static bool compile_kernels(arguments *arguments, bool cpu_only) {
  for (size_t i = 0; i < arguments->files.count; i++) {
    const char *file = arguments->files.items[i];
    if (!is_kernel_source(file)) continue;
    if (!compile_kernel(arguments, file, build_folder.path, cpu_only)) return false;
    refuse_stale_headers(&arguments->files, file, build_folder.path);
  }
  return true;
}

/* .cu files are linked only if one needs another's device code, since they then have no launchers.
 */
static void compile_device_code(arguments *arguments) {
  const bool cpu_only = !arguments->targets;
  if (cpu_only) arguments->targets = "sm_90a";
  size_t cuda_files = 0;
  for (size_t i = 0; i < arguments->files.count; i++)
    cuda_files += ends_with(arguments->files.items[i], ".cu");
  arguments->may_link = cuda_files > 1;
  if (compile_kernels(arguments, cpu_only)) return;
  arguments->may_link = false;
  arguments->relocatable = arguments->wants_relocatable;
  if (!arguments->relocatable || !compile_kernels(arguments, cpu_only)) exit(EXIT_FAILURE);
}

/* Gives the objects to link. */
static word_list compile_files(arguments *arguments, const char *name) {
  compile_device_code(arguments);
  word_list inputs = {0};
  for (size_t i = 0; i < arguments->files.count; i++)
    if (is_kernel_source(arguments->files.items[i]))
      add_word(&inputs,
               format("%s/%s.kernel.o", build_folder.path, kernel_stem(arguments->files.items[i])));
  const char *device_code = arguments->relocatable ? link_device_code(&inputs, name) : NULL;
  if (device_code) add_word(&inputs, device_code);
  for (size_t i = 0; i < arguments->files.count; i++) {
    const char *file = arguments->files.items[i];
    if (!is_kernel_source(file)) add_word(&inputs, compile_host_file(arguments, i));
  }
  return inputs;
}

static void link_program(const arguments *arguments, const word_list *inputs, const char *program) {
  word_list command = host_command(arguments);
  ADD(&command, "-Wl,--trace", "-o", program);
  add_words(&command, inputs);
  if (arguments->openmp) add_openmp_library(&command, inputs);
  /* C code that names NVIDIA's libraries means those, and uses them beside ccuda. */
  if (has_file(arguments, is_host_c)) add_words(&command, &arguments->host_flags);
  else add_link_flags(&command, &arguments->host_flags, inputs, arguments->check);
  if (has_file(arguments, is_cuda_or_cplusplus)) add_runtime_libraries(&command, true);
  else ADD(&command, installed(CCU_LIB_FROM_BIN "/libccuda.a"), "-lm", "-ldl", "-pthread");
  note_link(&command, run_step(arguments, &command));
}

static void remember(const arguments *arguments, const char *program) {
  const word_list c = c_command(arguments), cplusplus = cplusplus_command(arguments);
  if (has_file(arguments, is_host_c)) note_host_compiler(&c, "c");
  if (has_file(arguments, is_cplusplus_source)) note_host_compiler(&cplusplus, "c++");
  note_sources(&arguments->inputs);
  remember_program(program);
}

/* Gives the program's file, open. */
static int build_program(arguments *arguments, const char *name, output kept) {
  make_build_folder(cache_folder(), "CCUDA_CACHE_DIR");
  arguments->is_remembered = true;
  const word_list inputs = compile_files(arguments, name);
  const char *program = format("%s/program", build_folder.path);
  link_program(arguments, &inputs, program);
  const int file = kept.path ? keep_file(program, kept, &arguments->inputs)
                             : open(program, O_RDONLY | O_CLOEXEC);
  remember(arguments, program);
  /* A debugger needs the program's file. The program holds its folder, and a later run removes it.
   */
  if (arguments->debug && !kept.path) fcntl(build_folder.lock, F_SETFD, 0);
  else remove_build_folder();
  return file;
}

/* Checks the files, and gives the stem of the first host file, or else of the first .cu file. */
static const char *program_name(const word_list *files) {
  const char *name = NULL, *program = NULL;
  for (size_t i = 0; i < files->count; i++) {
    const char *file = files->items[i];
    if (ends_with(file, ".cu") && !program) program = kernel_stem(file);
    if (is_kernel_source(file)) continue;
    if (!is_host_c(file) && !is_cplusplus_source(file))
      die(EXIT_USAGE,
          "%s is not a .c, .kernel.c, .cu or .cpp file; the program's own arguments go after --",
          file);
    if (access(file, R_OK) != 0) die(EXIT_FAILURE, "cannot read %s: %s", file, strerror(errno));
    if (!name) name = stem_of(file);
  }
  if (!name) name = program;
  if (!name) die(EXIT_USAGE, "ccuda run needs a .c file with main(), as well as the kernels");
  require_distinct_stems(files);
  return name;
}

int run_command(char *const *argv) {
  arguments arguments = parse_arguments(
      "run", argv, " -- -o --check --explain --arch -I -D -U -g -l -L -std= -pthread -fopenmp ");
  const char *name = program_name(&arguments.files);
  const output kept = {OUTPUT_PROGRAM, arguments.output};
  if (kept.path && !may_write(&kept, &arguments.inputs)) return EXIT_FAILURE;
  if (arguments.check &&
      (setenv("CCUDA_BACKEND", "cpu", true) || setenv("CCUDA_CHECK_PRINT", "1", true)))
    die(EXIT_FAILURE, "out of memory");
  /* The program lies apart from the installation, and may compile kernels of its own. */
  if (setenv("CCUDA_INCLUDE_DIR", include_folder(), false)) die(EXIT_FAILURE, "out of memory");
  int file = find_earlier_program(argv, &arguments);
  defer_interrupts();
  if (file < 0) file = build_program(&arguments, name, kept);
  else if (kept.path) file = keep_file(format("/dev/fd/%d", file), kept, &arguments.inputs);
  become(file, name, (const char *const *)arguments.program_arguments);
}
