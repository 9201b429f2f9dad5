/* NVRTC. For the CPU, ccuda's own compiler makes PTX that carries the CPU's form, and that text is
 * the cubin too. Its failures are NVRTC's results and a log, with no cudaError_t between. */
#include "cudart/stand_in.h"

#include <ccuda/cudart/detail/nvrtc_api.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_STRINGS = 4096 }; /* of each of options, headers and names */

/* A variable of this name and a number is given each name's address, which the PTX then spells. */
#define NAME_HOLDER "ccu_lowered_name_"

typedef struct strings {
  char **items;
  size_t count;
  bool failed;
} strings;

struct _nvrtcProgram {
  strings texts, paths; /* the source's, and then the headers' */
  strings names, lowered;
  char *ptx, *log;
};

__attribute__((format(printf, 2, 3))) static void add(strings *list, const char *format, ...) {
  char **items = (char **)realloc((void *)list->items, (list->count + 1) * sizeof *items);
  if (items) list->items = items;
  va_list arguments;
  va_start(arguments, format);
  if (items && vasprintf(&items[list->count], format, arguments) >= 0) list->count++;
  else list->failed = true;
  va_end(arguments);
}

static void clear(strings *list) {
  while (list->count) free(list->items[--list->count]);
  free((void *)list->items);
  *list = (strings){0};
}

static nvrtcResult destroy(nvrtcProgram *program) {
  if (!program || !*program) return NVRTC_ERROR_INVALID_PROGRAM;
  strings *lists[] = {&(*program)->texts, &(*program)->paths, &(*program)->names,
                      &(*program)->lowered};
  for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) clear(lists[i]);
  free((*program)->ptx);
  free((*program)->log);
  free(*program);
  *program = NULL;
  return NVRTC_SUCCESS;
}

static bool are_strings(const char *const *list, int count) {
  if (count < 0 || count > MAX_STRINGS || (count && !list)) return false;
  for (int i = 0; i < count; i++)
    if (!list[i]) return false;
  return true;
}

static nvrtcResult create(nvrtcProgram *program, const char *text, const char *name, int count,
                          const char *const *headers, const char *const *header_names) {
  if (!program) return NVRTC_ERROR_INVALID_PROGRAM;
  if (!text || !are_strings(headers, count) || !are_strings(header_names, count))
    return NVRTC_ERROR_INVALID_INPUT;
  if (!(*program = calloc(1, sizeof **program))) return NVRTC_ERROR_OUT_OF_MEMORY;
  for (int i = -1; i < count; i++) {
    add(&(*program)->texts, "%s", i < 0 ? text : headers[i]);
    add(&(*program)->paths, "%s",
        i >= 0          ? header_names[i]
        : name && *name ? name
                        : "default_program");
  }
  if (!(*program)->texts.failed && !(*program)->paths.failed) return NVRTC_SUCCESS;
  destroy(program);
  return NVRTC_ERROR_OUT_OF_MEMORY;
}

/* Options */

typedef struct settings {
  strings options; /* for ccu_raw_compile */
  strings preludes;
  char target[16];
  bool default_device;
} settings;

/* The option's value after either of its names, or NULL. One with no value has "". */
static const char *value_of(const char *option, const char *name, const char *short_name) {
  const size_t length = strcspn(option, "= ");
  if (strlen(short_name) == 2 && strchr("DUI", short_name[1]) &&
      strncmp(option, short_name, 2) == 0)
    return option + 2 + strspn(option + 2, "= ");
  const bool is_named = (length == strlen(name) && strncmp(option, name, length) == 0) ||
                        (length == strlen(short_name) && strncmp(option, short_name, length) == 0);
  return is_named ? option + length + (option[length] != '\0') : NULL;
}

/* These change only a GPU's speed, or allow less accuracy than the CPU has. */
static bool is_ignored(const char *option) {
  static const char *const names[][2] = {
      {"--maxrregcount", "-maxrregcount"},
      {"--generate-line-info", "-lineinfo"},
      {"--use_fast_math", "-use_fast_math"},
      {"--prec-div", "-prec-div"},
      {"--prec-sqrt", "-prec-sqrt"},
      {"--restrict", "-restrict"},
      {"--extra-device-vectorization", "-extra-device-vectorization"},
      {"--ptxas-options", "-Xptxas"},
      {"--disable-warnings", "-w"},
      {"--dopt", "-dopt"},
      {"--diag-suppress", "-diag-suppress"},
      {"--device-int128", "-device-int128"},
      {"--relocatable-device-code", "-rdc"}};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    if (value_of(option, names[i][0], names[i][1])) return true;
  return false;
}

/* Gives whether it is known. */
static bool take_option(const char *option, settings *all) {
  const char *value;
  if ((value = value_of(option, "--define-macro", "-D"))) add(&all->options, "-D%s", value);
  else if ((value = value_of(option, "--undefine-macro", "-U"))) add(&all->options, "-U%s", value);
  else if ((value = value_of(option, "--include-path", "-I"))) add(&all->options, "-I%s", value);
  else if ((value = value_of(option, "--pre-include", "-include"))) {
    add(&all->preludes, "%s", value);
    return !strpbrk(value, "\"\n");
  } else if ((value = value_of(option, "--gpu-architecture", "-arch"))) {
    const char *number = strchr(value, '_');
    snprintf(all->target, sizeof all->target, "sm%s", number ? number : "");
    return number;
  } else if ((value = value_of(option, "--std", "-std"))) {
    if (strcmp(value, "c++20") == 0) add(&all->options, "-std=c++20");
  } else if ((value = value_of(option, "--fmad", "-fmad"))) {
    if (strcmp(value, "false") == 0) add(&all->options, "--fmad=false");
  } else if ((value = value_of(option, "--ftz", "-ftz"))) {
    if (strcmp(value, "true") == 0) add(&all->options, "--ftz=true");
  } else if (value_of(option, "--device-debug", "-G")) add(&all->options, "-g");
  else if (value_of(option, "--device-as-default-execution-space", "-default-device"))
    all->default_device = true;
  else return is_ignored(option);
  return true;
}

/* Compiling */

/* The caller frees it. */
static char *whole_text(nvrtcProgram program, const settings *all) {
  char *text = NULL;
  size_t size;
  FILE *file = open_memstream(&text, &size);
  if (!file) return NULL;
  if (all->default_device) fputs("#pragma clang force_cuda_host_device begin\n", file);
  for (size_t i = 0; i < all->preludes.count; i++)
    fprintf(file, "#include \"%s\"\n", all->preludes.items[i]);
  fputs("#line 1 \"", file);
  for (const char *at = *program->paths.items; *at; at++)
    fprintf(file, "\\%03o", (unsigned char)*at);
  fprintf(file, "\"\n%s\n", *program->texts.items);
  for (size_t i = 0; i < program->names.count; i++)
    fprintf(file, "__device__ auto " NAME_HOLDER "%zu = %s;\n", i, program->names.items[i]);
  const bool failed = ferror(file);
  if (fclose(file) == 0 && !failed) return text;
  free(text);
  return NULL;
}

static nvrtcResult lower_names(nvrtcProgram program) {
  for (size_t i = 0; i < program->names.count; i++) {
    char start[64];
    const int length = snprintf(start, sizeof start, " " NAME_HOLDER "%zu = ", i);
    const char *symbol = strstr(program->ptx, start), *wrapper = "generic(";
    if (!symbol) return NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID;
    symbol += length;
    if (strncmp(symbol, wrapper, strlen(wrapper)) == 0) symbol += strlen(wrapper);
    add(&program->lowered, "%.*s", (int)strcspn(symbol, ");"), symbol);
  }
  return program->lowered.failed ? NVRTC_ERROR_OUT_OF_MEMORY : NVRTC_SUCCESS;
}

static nvrtcResult run_compiler(nvrtcProgram program, const settings *all) {
  ccu_header *headers = calloc(program->texts.count, sizeof *headers);
  char *text = whole_text(program, all);
  for (size_t i = 1; headers && i < program->texts.count; i++)
    headers[i - 1] = (ccu_header){program->paths.items[i], program->texts.items[i]};
  const ccu_source source = {.text = text,
                             .headers = headers,
                             .header_count = program->texts.count - 1,
                             .options = (const char *const *)all->options.items,
                             .option_count = all->options.count,
                             .target = all->target};
  const bool has_memory = headers && text && !all->options.failed && !all->preludes.failed;
  const ccu_status status =
      has_memory ? ccu_raw_compile(&program->ptx, &program->log, &source) : CCU_OK;
  free(headers);
  free(text);
  if (!has_memory) return NVRTC_ERROR_OUT_OF_MEMORY;
  if (!status) return lower_names(program);
  const ccu_error *failure = ccu_last_error();
  program->log = strdup(*failure->log ? failure->log : failure->message);
  return status == CCU_ERROR_ARGUMENT ? NVRTC_ERROR_INVALID_OPTION : NVRTC_ERROR_COMPILATION;
}

static nvrtcResult compile(nvrtcProgram program, int count, const char *const *options) {
  if (!are_strings(options, count)) return NVRTC_ERROR_INVALID_INPUT;
  free(program->ptx);
  free(program->log);
  program->ptx = program->log = NULL;
  clear(&program->lowered);
  settings all = {.target = "sm_75"};
  const char *name = *program->paths.items, *slash = strrchr(name, '/');
  add(&all.options, "-I%.*s", slash ? (int)(slash + 1 - name) : 1, slash ? name : ".");
  int taken = 0;
  while (taken < count && take_option(options[taken], &all)) taken++;
  if (taken < count &&
      asprintf(&program->log, "error: ccuda does not take the option %s for the CPU\n",
               options[taken]) < 0)
    program->log = NULL;
  const nvrtcResult result =
      taken < count ? NVRTC_ERROR_INVALID_OPTION : run_compiler(program, &all);
  clear(&all.options);
  clear(&all.preludes);
  return result;
}

/* Results */

static nvrtcResult add_name(nvrtcProgram program, const char *name) {
  if (!name || program->names.count == MAX_STRINGS) return NVRTC_ERROR_INVALID_INPUT;
  if (program->log) return NVRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION;
  add(&program->names, "%s", name);
  return program->names.failed ? NVRTC_ERROR_OUT_OF_MEMORY : NVRTC_SUCCESS;
}

static nvrtcResult get_lowered(nvrtcProgram program, const char *name, const char **lowered) {
  if (!name || !lowered) return NVRTC_ERROR_INVALID_INPUT;
  if (!program->ptx) return NVRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION;
  for (size_t i = 0; i < program->lowered.count; i++)
    if (strcmp(program->names.items[i], name) == 0)
      return *lowered = program->lowered.items[i], NVRTC_SUCCESS;
  return NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID;
}

/* Gives the text, or else its size. There is none before a compilation. */
static nvrtcResult get_text(const char *text, char *copy, size_t *size) {
  if (!copy && !size) return NVRTC_ERROR_INVALID_INPUT;
  if (!text) text = "";
  if (copy) memcpy(copy, text, strlen(text) + 1);
  else *size = strlen(text) + 1;
  return NVRTC_SUCCESS;
}

static nvrtcResult get_version(int *major, int *minor) {
  if (!major || !minor) return NVRTC_ERROR_INVALID_INPUT;
  *major = CUDART_VERSION / 1000;
  *minor = CUDART_VERSION % 1000 / 10;
  return NVRTC_SUCCESS;
}

const char *nvrtcGetErrorString(nvrtcResult result) {
  CCU_FORWARD(CCU_LIBRARY_NVRTC, nvrtcGetErrorString, (result), "NVRTC is missing");
#define NAME(name, value) \
  case name: return #name;
  switch (result) { CCU_NVRTC_RESULTS(NAME) }
  return "NVRTC_ERROR unknown";
}

#define NVRTC_CALL(name, parameters, arguments, work)                            \
  nvrtcResult name parameters {                                                  \
    CCU_FORWARD(CCU_LIBRARY_NVRTC, name, arguments, NVRTC_ERROR_INTERNAL_ERROR); \
    return work;                                                                 \
  }
#define ON_PROGRAM(work) (program ? work : NVRTC_ERROR_INVALID_PROGRAM)

NVRTC_CALL(nvrtcVersion, (int *major, int *minor), (major, minor), get_version(major, minor))
NVRTC_CALL(nvrtcCreateProgram,
           (nvrtcProgram * program, const char *text, const char *name, int count,
            const char *const *headers, const char *const *header_names),
           (program, text, name, count, headers, header_names),
           create(program, text, name, count, headers, header_names))
NVRTC_CALL(nvrtcDestroyProgram, (nvrtcProgram * program), (program), destroy(program))
NVRTC_CALL(nvrtcAddNameExpression, (nvrtcProgram program, const char *name), (program, name),
           ON_PROGRAM(add_name(program, name)))
NVRTC_CALL(nvrtcCompileProgram, (nvrtcProgram program, int count, const char *const *options),
           (program, count, options), ON_PROGRAM(compile(program, count, options)))
NVRTC_CALL(nvrtcGetLoweredName, (nvrtcProgram program, const char *name, const char **lowered),
           (program, name, lowered), ON_PROGRAM(get_lowered(program, name, lowered)))

#define TEXT_CALLS(name, member)                                                \
  NVRTC_CALL(name, (nvrtcProgram program, char *text), (program, text),         \
             ON_PROGRAM(get_text(program->member, text, NULL)))                 \
  NVRTC_CALL(name##Size, (nvrtcProgram program, size_t *size), (program, size), \
             ON_PROGRAM(get_text(program->member, NULL, size)))

TEXT_CALLS(nvrtcGetPTX, ptx)
TEXT_CALLS(nvrtcGetCUBIN, ptx)
TEXT_CALLS(nvrtcGetProgramLog, log)
