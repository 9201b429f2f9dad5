/* Compiling at run time. */
#include "jit/jit.h"

#include "core/module/cpu_note.h"
#include "core/module/module.h"

#include <ccuda/abi/raw.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LISTED = 4096 };

ccu_status ccu_fail_to_compile(const ccu_request *request, int vendor_code, const char *log) {
  const char *line = strstr(log, "error");
  if (!line) line = log;
  while (line > log && line[-1] != '\n') line--;
  ccu_record_error(CCU_ERROR_COMPILE, vendor_code, "%s did not compile: %.*s", request->name,
                   (int)strcspn(line, "\n"), line);
  ccu_attach_log(log);
  return CCU_ERROR_COMPILE;
}

static ccu_status check_list(const char *name, const void *list, size_t count) {
  if (count > MAX_LISTED)
    return ccu_fail(CCU_ERROR_ARGUMENT, "%s has %zu entries; the limit is %d", name, count,
                    MAX_LISTED);
  return count && !list ? ccu_fail_null(name) : CCU_OK;
}

static ccu_status check_strings(const char *name, const char *const *strings, size_t count) {
  CCU_TRY(check_list(name, (const void *)strings, count));
  for (size_t i = 0; i < count; i++)
    if (!strings[i]) return ccu_fail(CCU_ERROR_ARGUMENT, "%s[%zu] is NULL", name, i);
  return CCU_OK;
}

static ccu_status check_source(const ccu_source *source) {
  if (!source) return ccu_fail_null("source");
  if ((unsigned)source->language > CCU_LANGUAGE_CUDA)
    return ccu_fail(CCU_ERROR_ARGUMENT, "language is %d, which is no ccu_language",
                    (int)source->language);
  if (!source->text == !source->path)
    return ccu_fail(CCU_ERROR_ARGUMENT, "source needs either a text or a path, and has %s",
                    source->text ? "both" : "neither");
  CCU_TRY(check_strings("options", source->options, source->option_count));
  CCU_TRY(check_strings("names", source->names, source->name_count));
  CCU_TRY(check_list("headers", source->headers, source->header_count));
  for (size_t i = 0; i < source->header_count; i++)
    if (!source->headers[i].name || !source->headers[i].text)
      return ccu_fail(CCU_ERROR_ARGUMENT, "headers[%zu] lacks its name or its text", i);
  return CCU_OK;
}

static ccu_status make_key(const ccu_toolchain *toolchain, const ccu_request *request,
                           ccu_key *key) {
  CCU_TRY(toolchain->describe(request, key));
  return key->bytes.failed || key->folders.failed || key->own_folders.failed || key->seen.failed
             ? ccu_fail_host_memory()
             : CCU_OK;
}

static bool are_equal(const ccu_bytes *one, const ccu_bytes *other) {
  return one->size == other->size && (!one->size || memcmp(one->data, other->data, one->size) == 0);
}

/* A file that changed during the compilation, even if it changed back, would leave the result under
 * the wrong key. */
static void store_if_unchanged(const ccu_toolchain *toolchain, const ccu_request *request,
                               ccu_key *before, const ccu_bytes *bundle) {
  ccu_key after = {0};
  ccu_status status;
  CCU_QUIETLY(status = make_key(toolchain, request, &after));
  if (!status && are_equal(&after.bytes, &before->bytes) && are_equal(&after.seen, &before->seen))
    ccu_cache_put(&before->bytes, bundle, &before->footprint);
  ccu_key_free(&after);
}

static ccu_status fetch_or_compile(const ccu_request *request, ccu_key *key, ccu_bytes *bundle,
                                   bool *from_cache) {
  const ccu_toolchain *toolchain =
      request->source->language == CCU_LANGUAGE_C ? &ccu_c_toolchain : &ccu_nvrtc_toolchain;
  CCU_TRY(make_key(toolchain, request, key));
  const bool uses_cache = !request->source->no_cache && !key->is_unknowable;
  *from_cache = uses_cache && ccu_cache_get(&key->bytes, bundle);
  if (*from_cache) return CCU_OK;
  CCU_TRY(toolchain->compile(request, key, bundle));
  CCU_TRY(ccu_bundle_seal(bundle));
  if (uses_cache && !key->is_unknowable) store_if_unchanged(toolchain, request, key, bundle);
  return CCU_OK;
}

/* NVRTC refuses the byte-order mark that editors on Windows write. */
static const char *without_mark(const char *text) {
  static const char mark[] = "\xef\xbb\xbf";
  return text && strncmp(text, mark, strlen(mark)) == 0 ? text + strlen(mark) : text;
}

static ccu_status compile(const ccu_source *source, const ccu_device_info *device,
                          ccu_bytes *bundle, bool *from_cache) {
  const char *made_up = source->language == CCU_LANGUAGE_C ? "source.kernel.c" : "source.cu";
  ccu_bytes file = {0};
  ccu_key key = {0};
  ccu_status status = source->path ? ccu_bytes_read(&file, source->path) : CCU_OK;
  const ccu_request request = {source, source->path ? source->path : made_up,
                               without_mark(source->path ? file.data : source->text),
                               source->target ? NULL : device};
  if (!status) status = fetch_or_compile(&request, &key, bundle, from_cache);
  ccu_key_free(&key);
  ccu_bytes_free(&file);
  if (status) ccu_bytes_free(bundle);
  return status;
}

ccu_status ccu_code_compile(ccu_code *code, const ccu_source *source) {
  if (code) *code = (ccu_code){0};
  CCU_TRY(ccu_enter("ccu_code_compile"));
  if (!code) return ccu_fail_null("code");
  CCU_TRY(check_source(source));
  ccu_bytes bundle = {0};
  bool from_cache;
  CCU_TRY(compile(source, NULL, &bundle, &from_cache));
  const ccu_section cubin = ccu_bundle_find(&bundle, CCU_SECTION_CUBIN);
  *code = (ccu_code){bundle.data, bundle.size, ccu_bundle_find(&bundle, CCU_SECTION_PTX).data,
                     cubin.data,  cubin.size,  ccu_bundle_find(&bundle, CCU_SECTION_LOG).data,
                     from_cache};
  return CCU_OK;
}

void ccu_code_free(ccu_code *code) {
  if (!code) return;
  free((void *)code->data);
  *code = (ccu_code){0};
}

ccu_status ccu_module_compile(ccu_device device, ccu_module *module, const ccu_source *source) {
  if (module) module->id = 0;
  CCU_TRY(ccu_enter("ccu_module_compile"));
  if (!module) return ccu_fail_null("module");
  CCU_TRY(check_source(source));
  ccu_object *object;
  CCU_TRY(ccu_object_acquire(device.id, CCU_KIND_DEVICE, "device", &object));
  const ccu_device_info info = object->device->context->info;
  ccu_object_unpin(object);
  if (info.backend == CCU_BACKEND_CPU && source->language != CCU_LANGUAGE_C)
    return ccu_fail(CCU_ERROR_UNSUPPORTED,
                    "the CPU back end cannot run CUDA C++; C kernels run on both back ends");
  ccu_bytes bundle = {0};
  CCU_TRY(compile(source, &info, &bundle, &(bool){false}));
  const ccu_status status = ccu_module_add(device, &bundle, module);
  ccu_bytes_free(&bundle);
  return status;
}

static ccu_status take_text(const ccu_bytes *bundle, char **ptx, char **log) {
  const ccu_section plain = ccu_bundle_find(bundle, CCU_SECTION_PTX);
  ccu_bytes noted = {0};
  ccu_bytes_add(&noted, plain.data, plain.size);
  ccu_cpu_note_add(&noted, ccu_bundle_find(bundle, CCU_SECTION_PLUGIN));
  *log = noted.failed ? NULL : strdup(ccu_bundle_find(bundle, CCU_SECTION_LOG).data);
  if (!*log) ccu_bytes_free(&noted);
  *ptx = noted.data;
  return *log ? CCU_OK : ccu_fail_host_memory();
}

ccu_status ccu_raw_compile(char **ptx, char **log, const ccu_source *source) {
  CCU_TRY(ccu_enter("ccu_raw_compile"));
  CCU_TRY(check_source(source));
  const ccu_request request = {source, "program.cu", source->text, .is_raw = true};
  ccu_key key = {0};
  ccu_bytes bundle = {0};
  ccu_status status = fetch_or_compile(&request, &key, &bundle, &(bool){false});
  if (!status) status = take_text(&bundle, ptx, log);
  ccu_key_free(&key);
  ccu_bytes_free(&bundle);
  return status;
}
