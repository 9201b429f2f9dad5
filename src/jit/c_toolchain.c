/* Compiling C kernels at run time, with ccuda's own compiler. */
#include "jit/jit.h"

#include "compiler/compiler.h"
#include "core/backend.h"
#include "loader/toolkit.h"
#include "system/system.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool has_headers(const char *folder, const char *relative, char *found) {
  char path[2 * PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", folder, relative);
  if (!realpath(path, found)) return false;
  snprintf(path, sizeof path, "%s/ccuda/kernel/detail/prelude.h", found);
  return access(path, R_OK) == 0;
}

/* From lib/, lib/x86_64-linux-gnu/ or bin/. */
static bool has_headers_near(char *file, char *found) {
  const char *folder = dirname(file);
  return has_headers(folder, "../include", found) || has_headers(folder, "../../include", found);
}

static ccu_status find_headers(char *found) {
  const char *chosen = getenv("CCUDA_INCLUDE_DIR");
  if (chosen && *chosen)
    return has_headers(chosen, ".", found)
               ? CCU_OK
               : ccu_fail(CCU_ERROR_UNSUPPORTED,
                          "CCUDA_INCLUDE_DIR (%s) does not hold ccuda/kernel/detail/prelude.h",
                          chosen);
  char link[PATH_MAX], file[PATH_MAX];
  if (ccu_system_path_of(&ccu_c_toolchain, file) && has_headers_near(file, found)) return CCU_OK;
  if (ccu_system_find_program("ccuda", link) && realpath(link, file) &&
      has_headers_near(file, found))
    return CCU_OK;
  return ccu_fail(CCU_ERROR_UNSUPPORTED,
                  "ccuda's headers are not beside the library, the program or a ccuda on PATH; set "
                  "CCUDA_INCLUDE_DIR to the folder that holds ccuda/");
}

static ccu_status find_clang(char *path, int *major) {
  return ccu_find_clang(path, major) ? CCU_OK : ccu_fail(CCU_ERROR_UNSUPPORTED, "%.900s", path);
}

static bool is_optimization(const char *option) {
  return strlen(option) == 3 && strncmp(option, "-O", 2) == 0 && strchr("0123s", option[2]);
}

static bool is_flag(const char *option) {
  return strlen(option) > 2 && option[0] == '-' && strchr("IDUW", option[1]) &&
         (option[1] != 'W' || !strchr(option, ','));
}

/* Gives whether it is one of those that only ccu_raw_compile takes. */
static bool take_raw_option(const char *option, ccu_compile_options *options) {
  if (strcmp(option, "-std=c++20") == 0) options->standard = "gnu++20";
  else if (strcmp(option, "--fmad=false") == 0) options->arithmetic.no_fusing = true;
  else if (strcmp(option, "--ftz=true") == 0) options->arithmetic.flush_subnormals = true;
  else return false;
  return true;
}

static ccu_status check(const ccu_request *request) {
  const ccu_source *source = request->source;
  if (source->name_count || source->ptx_only)
    return ccu_fail(CCU_ERROR_ARGUMENT, "names and ptx_only are for CUDA C++, and language is C");
  for (size_t i = 0; i < source->option_count; i++) {
    const char *option = source->options[i];
    if (request->is_raw && take_raw_option(option, &(ccu_compile_options){0})) continue;
    if (!is_flag(option) && !is_optimization(option) && strcmp(option, "-g") != 0)
      return ccu_fail(
          CCU_ERROR_ARGUMENT,
          "options[%zu] is \"%s\"; C kernels take -I, -D, -U, -W, -O and -g, each as one word", i,
          option);
  }
  for (size_t i = 0; i < source->header_count; i++) {
    const char *name = source->headers[i].name;
    if (!*name || *name == '/' || strstr(name, "..") || strlen(name) > NAME_MAX)
      return ccu_fail(
          CCU_ERROR_ARGUMENT,
          "headers[%zu].name is \"%s\"; it must be a relative path without .. of at most %d bytes",
          i, name, NAME_MAX);
  }
  return CCU_OK;
}

/* An empty entry is the working folder. */
static void add_path_variable(ccu_key *key, const char *name) {
  const char *list = getenv(name);
  ccu_bytes_add_string(&key->bytes, name);
  for (const char *at = list, *end; at && *list; at = *end ? end + 1 : NULL) {
    end = strchrnul(at, ':');
    ccu_key_add_folder(key, at, (size_t)(end - at));
  }
}

/* A chosen clang is not asked for its version here, which would take longer than all the rest. */
ccu_status ccu_key_add_c_tools(ccu_key *key) {
  char path[PATH_MAX];
  const char *chosen = getenv("CCUDA_CLANG");
  if (!chosen || !*chosen) CCU_TRY(find_clang(path, &(int){0}));
  else if (strchr(chosen, '/') || !ccu_system_find_program(chosen, path))
    snprintf(path, sizeof path, "%s", chosen);
  ccu_key_add_identity(key, path);
  key->is_unknowable |= getenv("CCC_OVERRIDE_OPTIONS") != NULL; /* which edits clang's options */
  ccu_key_add_identity(key, ccu_toolkit_find_libdevice(path) ? path : "");
  ccu_key_add_identity(key, ccu_system_path_of(&ccu_c_toolchain, path) ? path : "");
  return CCU_OK;
}

static ccu_status describe(const ccu_request *request, ccu_key *key) {
  static const char *const folders[] = {"", "/ccuda/kernel/libc", "/ccuda/compat"};
  char headers[PATH_MAX], folder[2 * PATH_MAX];
  CCU_TRY(check(request));
  CCU_TRY(find_headers(headers));
  CCU_TRY(ccu_key_add_c_tools(key));
  for (size_t i = 0; i < CCU_COUNT(folders); i++)
    ccu_key_add_folder(key, folder,
                       (size_t)snprintf(folder, sizeof folder, "%s%s", headers, folders[i]));
  if (ccu_is_checking)
    ccu_bytes_add_string(&key->bytes, request->is_raw ? "--raw-check" : "--check");
  add_path_variable(key, "CPATH");
  add_path_variable(key, "C_INCLUDE_PATH");
  add_path_variable(key, "CPLUS_INCLUDE_PATH");
  ccu_key_add_request(key, request);
  ccu_key_add_includes(key,
                       "#include <ccuda/kernel/detail/prelude.h>\n#include "
                       "<ccuda/kernel/detail/cpu_entry.h>\n#include <ccuda/abi/module.h>\n",
                       "");
  return CCU_OK;
}

/* Files for what is in memory, and the compiler's options. */
typedef struct job {
  ccu_temporary folder;
  char source[2 * PATH_MAX], headers[PATH_MAX], target[16];
  char own_flags[2][2 * PATH_MAX];
  ccu_compile_options options;
  const char *flags[];
} job;

static ccu_status write_text(const char *folder, const char *name, const char *text) {
  char path[2 * PATH_MAX], parent[2 * PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  memcpy(parent, path, sizeof parent);
  FILE *file = ccu_system_make_folders(dirname(parent), 0700) ? fopen(path, "wxe") : NULL;
  const bool written = file && fputs(text, file) >= 0;
  return file && fclose(file) == 0 && written ? CCU_OK : ccu_fail_system("cannot write", path);
}

static ccu_status write_files(job *job, const ccu_request *request) {
  const ccu_source *source = request->source;
  if (!ccu_temporary_make(&job->folder, ccu_system_temporary_parent()))
    return ccu_fail_system("cannot make a temporary folder in", ccu_system_temporary_parent());
  for (size_t i = 0; i < source->header_count; i++)
    CCU_TRY(write_text(job->folder.path, source->headers[i].name, source->headers[i].text));
  job->options.source = source->path ? source->path : job->source;
  if (source->path) return CCU_OK;
  snprintf(job->source, sizeof job->source, "%s/%s", job->folder.path, request->name);
  return write_text(job->folder.path, request->name, request->text);
}

static ccu_status set_options(job *job, const ccu_request *request) {
  const ccu_source *source = request->source;
  ccu_compile_options *options = &job->options;
  char clang[PATH_MAX];
  int major;
  CCU_TRY(find_headers(job->headers));
  CCU_TRY(find_clang(clang, &major));
  ccu_target_for_gpu(request->device ? request->device->sm : 80, major, job->target);
  options->include_folder = job->headers;
  options->targets = source->target ? source->target : job->target;
  options->cpu_only = request->device && request->device->backend == CCU_BACKEND_CPU;
  options->check = (options->cpu_only || request->is_raw) && ccu_is_checking;
  options->plugin = true;
  const char *extension = strrchr(options->source, '.');
  options->lists_folders = extension && strcmp(extension, ".cu") == 0;
  options->flags = job->flags;
  snprintf(job->own_flags[0], sizeof *job->own_flags, "-I%s", job->folder.path);
  snprintf(job->own_flags[1], sizeof *job->own_flags, "-fmacro-prefix-map=%s/=", job->folder.path);
  for (size_t i = 0; i < CCU_COUNT(job->own_flags); i++)
    job->flags[options->flag_count++] = job->own_flags[i];
  for (size_t i = 0; i < source->option_count; i++) {
    const char *option = source->options[i];
    if (is_flag(option)) job->flags[options->flag_count++] = option;
    else if (is_optimization(option)) options->optimization = option[2];
    else if (!take_raw_option(option, options)) options->debug = true;
  }
  return CCU_OK;
}

/* The temporary folder means nothing to the reader. */
static void add_log(ccu_bytes *log, const char *text, const char *folder) {
  for (const char *found; (found = strstr(text, folder)); text += *text == '/') {
    ccu_bytes_add(log, text, (size_t)(found - text));
    text = found + strlen(folder);
  }
  ccu_bytes_add(log, text, strlen(text));
}

/* clang says what it read, which also shows a header that was there only during the compilation.
 * A .cu file reads the C++ library too, which is too large for the key. */
static void check_inputs(const job *job, const ccu_compilation *result, ccu_key *key) {
  if (result->folder_listing)
    ccu_footprint_add_header_folders(&key->footprint, result->folder_listing);
  for (size_t i = 0; i < result->input_count; i++) {
    const char *path = result->inputs[i];
    if (strstr(path, job->folder.path) || ccu_key_covers(key, path)) continue;
    if (result->folder_listing && ccu_is_a_librarys(job->headers, path))
      ccu_footprint_add_source(&key->footprint, path, true);
    else key->is_unknowable |= !ccu_is_clang_header(path);
  }
}

static ccu_status run(const job *job, const ccu_request *request, ccu_key *key, ccu_bytes *bundle) {
  if (job->options.lists_folders) key->footprint = ccu_footprint_begin();
  ccu_compilation *result = ccu_compile(&job->options);
  if (!result) return ccu_fail_host_memory();
  check_inputs(job, result, key);
  ccu_bytes log = {0};
  add_log(&log, result->log, job->folder.path);
  ccu_status status = ccu_bytes_check(&log);
  if (!status && !result->succeeded) status = ccu_fail_to_compile(request, 0, log.data);
  if (!status) {
    const ccu_output *ptx = result->outputs, *plugin = &result->outputs[result->output_count - 1];
    ccu_bundle_add(bundle, CCU_SECTION_LOG, log.data, log.size);
    ccu_bundle_add(bundle, CCU_SECTION_PTX, ptx->data, ptx == plugin ? 0 : ptx->size);
    ccu_bundle_add(bundle, CCU_SECTION_PLUGIN, plugin->data, plugin->size);
  }
  ccu_bytes_free(&log);
  ccu_compilation_free(result);
  return status;
}

static ccu_status compile(const ccu_request *request, ccu_key *key, ccu_bytes *bundle) {
  job *job = calloc(1, sizeof *job + (CCU_COUNT(job->own_flags) + request->source->option_count) *
                                         sizeof(char *));
  if (!job) return ccu_fail_host_memory();
  ccu_status status = write_files(job, request);
  if (!status) status = set_options(job, request);
  if (!status) status = run(job, request, key, bundle);
  ccu_temporary_remove(&job->folder);
  free(job);
  return status;
}

const ccu_toolchain ccu_c_toolchain = {describe, compile};
