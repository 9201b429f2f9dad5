/* Compiling and linking, as a request asks. */
#include "cli/nvcc/nvcc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_shared_library(const char *file) {
  const char *slash = strrchr(file, '/');
  return ends_with(file, ".so") || strstr(slash ? slash : file, ".so.");
}

/* "cu", "c++" or "c", or NULL for what only the linker reads. */
static const char *language_of(const request *request, const char *file) {
  if (ends_with(file, ".o") || ends_with(file, ".obj") || ends_with(file, ".a") ||
      is_shared_library(file))
    return NULL;
  if (request->language) return request->language;
  if (ends_with(file, ".kernel.c"))
    die(EXIT_USAGE,
        "%s is a kernel in C; give ccuda-nvcc the object that ccuda compile makes of it", file);
  if (ends_with(file, ".cu")) return "cu";
  if (ends_with(file, ".c")) return "c";
  if (is_cplusplus_source(file)) return "c++";
  die(EXIT_USAGE, "%s is not a .cu, .cpp, .cc, .cxx, .c, .o, .a or .so file; -x names its language",
      file);
}

static void run_or_exit(const request *request, const word_list *command) {
  for (size_t i = 0; request->verbose && i < command->count; i++)
    fprintf(stderr, "%s%s%s", i ? "" : "#$ ", command->items[i],
            i + 1 < command->count ? " " : "\n");
  if (!run_tool(command)) exit(EXIT_FAILURE);
}

/* As under nvcc, host code is optimised only if -O says so. */
static word_list host_flags_of(const request *request) {
  word_list flags = {0};
  add_word(&flags, format("-O%s", request->optimization ? request->optimization : "0"));
  add_words(&flags, &request->host_flags);
  return flags;
}

/* Never CC, which make may have set to this command. */
static word_list host_command(const request *request) {
  const char *chosen = request->host_compiler;
  struct stat file;
  const bool exists = chosen && stat(chosen, &file) == 0;
  word_list command = {0};
  if (exists) add_word(&command, S_ISDIR(file.st_mode) ? format("%s/gcc", chosen) : chosen);
  else command = host_compiler(chosen);
  const word_list flags = host_flags_of(request);
  add_words(&command, &flags);
  return command;
}

static const char *placed(const request *request, const char *name) {
  return request->output_folder && *name != '/' ? format("%s/%s", request->output_folder, name)
                                                : name;
}

static const char *device_format(const request *request) {
  return request->image ? request->image : "ptx";
}

/* NULL stands for the standard output. */
static const char *output_for(const request *request, const char *source) {
  if (request->output)
    return strcmp(request->output, "-") ? placed(request, request->output) : NULL;
  if (request->phase >= PHASE_PREPROCESS) return NULL;
  return placed(request, format("%s.%s", stem_of(source),
                                request->phase == PHASE_PTX ? device_format(request) : "o"));
}

/* One source, and the files in the build folder that it becomes. */
typedef struct unit {
  const char *source, *language;
  const char *result, *rule;
  const char *rule_target; /* as make spells it; NULL if no rule is wanted */
} unit;

static word_list preprocessor_flags_of(const request *request) {
  word_list flags = {0};
  ADD(&flags, "-D__NVCC__=1", "-D__CUDACC_VER_MAJOR__=13", "-D__CUDACC_VER_MINOR__=0",
      "-D__CUDACC_VER_BUILD__=0");
  add_words(&flags, &request->preprocessor_flags);
  return flags;
}

/* ccuda's headers need C++17, and code that was written for less may need GNU's leniency. */
static const char *cuda_standard(const request *request) {
  return request->standard && strstr(request->standard, "++2") ? "gnu++20" : NULL;
}

static void compile_cuda(request *request, const unit *unit) {
  const word_list flags = preprocessor_flags_of(request), host_flags = host_flags_of(request);
  const ccu_compile_options options = {
      .source = unit->source,
      .targets = targets_of(request),
      .flags = flags.items,
      .flag_count = flags.count,
      .host_flags = host_flags.items,
      .host_flag_count = host_flags.count,
      .standard = cuda_standard(request),
      .arithmetic = request->arithmetic,
      .max_registers = request->max_registers,
      .is_cuda = true,
      .preprocess = request->phase == PHASE_PREPROCESS,
      .debug = request->device_debug,
      .check = request->check,
      .explain = request->explain,
      .cpu_only =
          (request->check && request->phase != PHASE_PTX) || request->phase == PHASE_DEPENDENCIES,
      .plugin = request->phase == PHASE_PTX,
      .relocatable = request->relocatable && request->phase != PHASE_PTX,
      .no_launchers = true,
  };
  ccu_compilation *compiled = compile_source(options, &request->inputs);
  fputs(compiled->log, stderr);
  if (!compiled->succeeded) ccu_compilation_free(compiled), exit(EXIT_FAILURE);
  if (options.plugin && compiled->output_count > 2 && strcmp(device_format(request), "fatbin") != 0)
    die(EXIT_USAGE, "-%s goes with one architecture only, and these are %s", device_format(request),
        options.targets);
  const ccu_output *made = &compiled->outputs[compiled->output_count - 1];
  if (options.plugin) make_image(device_format(request), compiled, unit->result);
  else write_scratch(unit->result, made->data, made->size);
  if (unit->rule_target) {
    const char *rule = rule_for_make(unit->rule_target, compiled, request->phony_headers);
    write_scratch(unit->rule, rule, strlen(rule));
  }
  ccu_compilation_free(compiled);
}

static void compile_host_file(const request *request, const unit *unit) {
  if (request->phase == PHASE_PTX)
    die(EXIT_USAGE, "%s is host code, so -%s makes nothing of it", unit->source,
        device_format(request));
  word_list command = host_command(request);
  const word_list flags = preprocessor_flags_of(request);
  add_runtime_headers(&command);
  add_with_toolkit_last(&command, &flags);
  if (request->standard && strcmp(unit->language, "c++") == 0)
    add_word(&command, format("-std=%s", request->standard));
  if (unit->rule_target)
    ADD(&command, request->skips_system_headers ? "-MMD" : "-MD", "-MF", unit->rule, "-MT",
        unit->rule_target);
  if (unit->rule_target && request->phony_headers) add_word(&command, "-MP");
  ADD(&command, request->phase >= PHASE_PREPROCESS ? "-E" : "-c", "-o", unit->result, "-x",
      unit->language, as_operand(unit->source));
  run_or_exit(request, &command);
}

static const char *rule_target_for(const request *request, const char *source) {
  if (request->phase != PHASE_DEPENDENCIES && !request->wants_depfile) return NULL;
  if (request->depfile_target) return request->depfile_target;
  const bool names_target = request->output && request->phase != PHASE_DEPENDENCIES;
  return spelled_for_make(
      placed(request, names_target ? request->output : format("%s.o", stem_of(source))));
}

static void deliver(const request *request, const char *made, output_kind kind, const char *path) {
  if (path && strcmp(path, "/dev/null") == 0) return;
  if (path) {
    keep_file(made, (output){kind, path}, &request->inputs);
    return;
  }
  ccu_bytes text = read_or_die(made);
  const bool written = ccu_system_write(STDOUT_FILENO, text.data, text.size);
  ccu_bytes_free(&text);
  if (!written) die(EXIT_FAILURE, "cannot write to the standard output: %s", strerror(errno));
}

static const char *depfile_beside(const char *path) {
  const char *slash = strrchr(path, '/');
  return format("%.*s%s.d", slash ? (int)(slash + 1 - path) : 0, path, stem_of(path));
}

/* Gives its object in the build folder. */
static const char *compile(request *request, size_t index, const char *language) {
  const char *source = request->files.items[index], *path = output_for(request, source);
  const char *scratch = format("%s/%zu", build_folder.path, index);
  if (mkdir(scratch, 0700) != 0) die(EXIT_FAILURE, "cannot make %s: %s", scratch, strerror(errno));
  const unit unit = {source, language, format("%s/%s.o", scratch, stem_of(source)),
                     format("%s/rule", scratch), rule_target_for(request, source)};
  if (strcmp(language, "cu") == 0) compile_cuda(request, &unit);
  else compile_host_file(request, &unit);

  const bool wants_only_rule = request->phase == PHASE_DEPENDENCIES;
  if (request->phase >= PHASE_COMPILE && !wants_only_rule)
    deliver(request, unit.result,
            request->phase == PHASE_COMPILE ? OUTPUT_ANY_OBJECT
            : request->phase == PHASE_PTX   ? (request->image ? OUTPUT_IMAGE : OUTPUT_ANY_PTX)
                                            : OUTPUT_PREPROCESSED,
            path);
  if (unit.rule_target)
    deliver(request, unit.rule, OUTPUT_RULES,
            request->depfile           ? request->depfile
            : wants_only_rule || !path ? path
                                       : depfile_beside(path));
  return unit.result;
}

/* The objects and archives among the inputs, and the archives that -l finds by way of -L. */
static word_list static_inputs(const request *request, const word_list *objects) {
  word_list inputs = {0};
  for (size_t i = 0; i < objects->count; i++)
    if (!is_shared_library(objects->items[i])) add_word(&inputs, objects->items[i]);
  const word_list *flags = &request->link_flags;
  for (size_t i = 0; i < flags->count; i++) {
    const char *library = flags->items[i];
    if (!starts_with(library, "-l") || is_part_of_runtime(library)) continue;
    for (size_t k = 0; k < flags->count; k++) {
      if (!starts_with(flags->items[k], "-L")) continue;
      const char *stem = format("%s/lib%s", flags->items[k] + 2, library + 2);
      if (access(format("%s.so", stem), R_OK) == 0) break;
      if (access(format("%s.a", stem), R_OK) != 0) continue;
      add_word(&inputs, format("%s.a", stem));
      break;
    }
  }
  return inputs;
}

static void link_objects(const request *request, const word_list *objects, const char *made,
                         const char *name) {
  const word_list inputs = static_inputs(request, objects);
  const char *device_code = link_device_code(&inputs, name);
  word_list command = host_command(request);
  ADD(&command, "-o", made);
  if (request->shared) add_word(&command, "-shared");
  add_words(&command, objects);
  if (device_code) add_word(&command, device_code);
  add_openmp_library(&command, &inputs);
  add_link_flags(&command, &request->link_flags, &inputs, request->check);
  add_runtime_libraries(&command, request->static_runtime);
  run_or_exit(request, &command);
}

static void archive(const request *request, const word_list *objects, const char *made) {
  word_list command = {0};
  ADD(&command, "ar", "qcs", made);
  add_words(&command, objects);
  run_or_exit(request, &command);
}

/* Makefiles expect an object even where there is nothing to link. */
static const char *device_link_object(const request *request, const word_list *objects,
                                      const char *made, const char *name) {
  const word_list inputs = static_inputs(request, objects);
  const char *device_code = link_device_code(&inputs, name);
  if (device_code) return device_code;
  word_list command = host_command(request);
  ADD(&command, "-w", "-c", "-o", made, "-x", "c", "/dev/null");
  run_or_exit(request, &command);
  return made;
}

static output product_of(const request *request) {
  const output product = request->phase == PHASE_ARCHIVE ? (output){OUTPUT_ARCHIVE, "a.a"}
                         : request->phase == PHASE_DEVICE_LINK
                             ? (output){OUTPUT_ANY_OBJECT, "a_dlink.o"}
                         : request->shared ? (output){OUTPUT_LIBRARY, "a.out"}
                                           : (output){OUTPUT_PROGRAM, "a.out"};
  return (output){product.kind, placed(request, request->output ? request->output : product.path)};
}

static void make_product(const request *request, const word_list *objects) {
  const char *made = format("%s/product", build_folder.path);
  const output product = product_of(request);
  if (request->phase == PHASE_ARCHIVE) archive(request, objects, made);
  else if (request->phase == PHASE_DEVICE_LINK)
    made = device_link_object(request, objects, made, product.path);
  else link_objects(request, objects, made, product.path);
  deliver(request, made, product.kind, product.path);
  if (request->phase != PHASE_RUN) return;
  const int program = open(made, O_RDONLY | O_CLOEXEC);
  remove_build_folder();
  become(program, product.path, request->run_arguments.items);
}

static void check_files(const request *request) {
  size_t sources = 0;
  for (size_t i = 0; i < request->files.count; i++) {
    const char *file = request->files.items[i];
    sources += language_of(request, file) != NULL;
    if (access(file, R_OK) != 0) die(EXIT_FAILURE, "cannot read %s: %s", file, strerror(errno));
  }
  if (request->phase >= PHASE_COMPILE && !sources)
    die(EXIT_USAGE, "there is no source to compile among the files");
  if (sources > 1 && (request->depfile || (request->output && request->phase >= PHASE_COMPILE)))
    die(EXIT_USAGE, "%s goes with one source only, and there are %zu",
        request->depfile ? "-MF" : "without linking, -o", sources);
}

int main(int argc, char **argv) {
  request request = parse_request(argv + (argc > 0));
  check_files(&request);
  defer_interrupts();
  make_build_folder(ccu_system_temporary_parent(), "TMPDIR");
  word_list objects = {0};
  for (size_t i = 0; i < request.files.count; i++) {
    const char *file = request.files.items[i], *language = language_of(&request, file);
    add_word(&objects, language ? compile(&request, i, language) : as_operand(file));
  }
  if (request.phase < PHASE_COMPILE) make_product(&request, &objects);
  return EXIT_SUCCESS;
}
