/* The steps of a compilation, in order. */
#include "compiler/cpu/cpu.h"
#include "compiler/emit/generate.h"
#include "compiler/front/frontend.h"
#include "compiler/front/prelude.h"
#include "compiler/front/sources.h"
#include "compiler/gpu/gpu.h"
#include "compiler/images.h"
#include "compiler/object.h"
#include "compiler/unit.h"
#include "core/bytes.h"
#include "loader/toolkit.h"
#include "system/system.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void add_output(ccu_build *build, const char *suffix, const char *data, size_t size) {
  build->result.outputs[build->result.output_count++] = (ccu_output){suffix, data, size};
}

static void find_tools(ccu_build *build) {
  if (!ccu_find_clang(build->clang, &build->clang_major))
    ccu_build_fail(build, CCU_NOWHERE, "%s", build->clang);
  if (!ccu_toolkit_find_libdevice(build->libdevice)) build->libdevice[0] = '\0';
  if (!ccu_temporary_make(&build->folder, ccu_system_temporary_parent()))
    ccu_build_fail(build, CCU_NOWHERE, "cannot make a temporary folder in %s: %s",
                   ccu_system_temporary_parent(), strerror(errno));
}

/* It differs between any two objects of a program, even of one source. */
static const char *name_module(ccu_build *build) {
  char path[PATH_MAX];
  ccu_text all = {.build = build};
  ccu_text_add(&all, ccu_system_resolve(".", path) ? path : "");
  CCU_EACH (flag, build->options->flags, build->options->flag_count) ccu_text_add(&all, *flag);
  ccu_text_printf(&all, "%s%s", build->options->source, build->sources->source);
  return ccu_format(build, "ccu_module_%016" PRIx64, ccu_hash(all.data, all.length));
}

static void open_source(ccu_build *build) {
  const char *source = build->options->source, *extension = strrchr(source, '.');
  struct stat file;
  if (access(source, R_OK) != 0 || stat(source, &file) != 0)
    ccu_build_fail(build, CCU_NOWHERE, "cannot read it: %s", strerror(errno));
  if (!S_ISREG(file.st_mode)) ccu_build_fail(build, CCU_NOWHERE, "it is not a file");
  build->needs_whole_language = build->is_cplusplus =
      build->options->is_cuda || (extension && strcmp(extension, ".cu") == 0);
  /* clang would take such a name for an option, or for a file of options. */
  ccu_sources_add(build, strchr("-@", *source) ? ccu_format(build, "./%s", source) : source);
  if (build->is_cplusplus && !build->options->plugin) build->module = name_module(build);
}

/* What the steps hand on. The device code comes from `units` if there are any, and else from the
 * source. A relocatable file's goes into `unit`, and not into PTX. */
typedef struct work {
  ccu_build *build;
  ccu_units units;
  ccu_unit unit;
  const ccu_target *targets[CCU_MAX_TARGETS], *stand_in;
  ccu_image images[CCU_MAX_TARGETS];
  size_t target_count;
  ccu_interface interface; /* which all targets share */
} work;

static void collect_ptx(work *work, size_t index) {
  ccu_build *build = work->build;
  const ccu_target *target = work->targets[index];
  const char *ptx = ccu_finish_ptx(build, &work->interface, target);
  work->images[index] = (ccu_image){target, ptx};
  add_output(build, ccu_format(build, ".kernel.%s.ptx", target->name), ptx, strlen(ptx));
}

static void choose_targets(work *work) {
  ccu_build *build = work->build;
  const ccu_target **targets = work->targets;
  work->target_count = ccu_targets_parse(build, build->options->targets, targets);
  work->stand_in = targets[0]->sm > ccu_newest_cpu_target->sm ? ccu_newest_cpu_target : targets[0];
}

/* Starts what waits for nothing, so that it runs beside the GPU's form. */
static void start_early(const work *work) {
  ccu_build *build = work->build;
  if (build->options->ptx_only) return;
  ccu_prepare_prelude(build, CCU_FORM_GPU, work->targets[0]);
  ccu_prepare_prelude(build, CCU_FORM_CPU, work->stand_in);
  if (build->module) ccu_start_host_parse(build, work->stand_in);
}

/* Each target's PTX is made while the next is parsed, so the last is still to be collected. */
static void compile_for_gpus(work *work) {
  ccu_build *build = work->build;
  const ccu_target **targets = work->targets;
  for (size_t i = 0; i < work->target_count; i++) {
    ccu_ir *ir = work->units.count ? ccu_units_link(build, &work->units, i, targets[i])
                                   : ccu_parse_for_gpu(build, targets[i], i == 0);
    const ccu_interface interface = ccu_interface_read(ir, targets[i]);
    if (i == 0) work->interface = interface;
    else
      ccu_interface_merge(build, &work->interface, &interface, targets[0]->name, targets[i]->name);
    if (build->options->relocatable) ccu_unit_add_form(&work->unit, ir, targets[i]);
    if (build->options->relocatable || build->options->cpu_only) continue;
    if (i > 0) collect_ptx(work, i - 1);
    ccu_start_ptx(ir, &interface, targets[i]);
  }
  CCU_EACH (kernel, work->interface.kernels, work->interface.kernel_count) {
    if (kernel->gpu_obstacle && !build->options->cpu_only)
      ccu_build_say(build, kernel->where, "warning", "%s", kernel->gpu_obstacle);
  }
  if (!work->interface.kernel_count && !build->is_cplusplus)
    ccu_build_say(build, CCU_NOWHERE, "warning", "it has no __global__ function");
}

/* Gives the objects that hold the module, under those aliases. */
static ccu_strings compile_module(work *work, ccu_ir *cpu_ir, const ccu_strings *aliases,
                                  const char *ending) {
  ccu_build *build = work->build;
  const size_t images = build->options->cpu_only ? 0 : work->target_count;
  /* Whichever form can go on does so first. Each counts from here, so the order leaves no trace. */
  const size_t rewrite_count = build->rewrite_count;
  if (ccu_system_has_ended(build->gpu_clang.process))
    ccu_continue_ptx(build, &work->interface, work->targets[work->target_count - 1]);
  build->rewrite_count = rewrite_count;
  ccu_cpu_form cpu_form = ccu_lower_for_cpu(cpu_ir, &work->interface);
  build->rewrite_count = rewrite_count;
  if (images) collect_ptx(work, images - 1);
  const ccu_image *embedded = ccu_images_of_modules(build, &work->interface, work->images, images);
  const char *object;
  do {
    const char *launchers =
        ccu_generate_launchers(build, &work->interface, embedded, images, aliases);
    object = ccu_compile_launchers(
        build, ccu_format(build, "%s%s%s", cpu_form.names, launchers, ending), cpu_form.bitcode);
  } while (!ccu_finish_cpu_form(&cpu_form, &work->interface));
  ccu_strings_add(build, &cpu_form.objects, object);
  return cpu_form.objects;
}

/* Joins them, and the host code if there is any. */
static void add_object(ccu_build *build, ccu_strings objects) {
  if (build->module) ccu_strings_add(build, &objects, ccu_finish_host_code(build));
  const ccu_text object = ccu_build_read(build, ccu_join_objects(build, &objects));
  add_output(build, build->options->plugin ? ".kernel.so" : ".kernel.o", object.data,
             object.length);
}

static void compile_relocatable(work *work) {
  ccu_build *build = work->build;
  work->unit.module = build->module;
  ccu_unit_add_form(&work->unit, ccu_parse_for_cpu(build, work->stand_in, &work->interface), NULL);
  ccu_start_host_code(build, &work->interface, ccu_unit_write(build, &work->unit));
  add_object(build, (ccu_strings){0});
}

static void compile(ccu_build *build) {
  const ccu_compile_options *options = build->options;
  work work = {build};
  open_source(build);
  find_tools(build);
  choose_targets(&work);
  if (options->preprocess) {
    const ccu_text text = ccu_preprocess(build, work.targets[0]);
    add_output(build, ".ii", text.data, text.length);
    return;
  }
  start_early(&work);
  compile_for_gpus(&work);
  if (options->lists_folders) build->result.folder_listing = ccu_list_folders(build, work.stand_in);
  if (options->relocatable) {
    compile_relocatable(&work);
    return;
  }
  if (options->ptx_only) {
    collect_ptx(&work, work.target_count - 1);
    return;
  }
  if (build->module) ccu_start_host_code(build, &work.interface, NULL);
  add_object(build, compile_module(&work, ccu_parse_for_cpu(build, work.stand_in, &work.interface),
                                   &(ccu_strings){&build->module, build->module != NULL}, ""));
  if (options->plugin || options->no_launchers) return;
  const char *header = ccu_generate_header(build, &work.interface, options->header_folder);
  add_output(build, ".kernel.h", header, strlen(header));
}

static void link_units(ccu_build *build) {
  ccu_compile_options *options = ccu_build_alloc(build, sizeof *options);
  *options = *build->options;
  options->no_launchers = build->is_cplusplus = true;
  build->options = options;
  find_tools(build);
  work work = {build, ccu_units_read(build, options)};
  if (!work.units.count) return;
  choose_targets(&work);
  compile_for_gpus(&work);
  ccu_strings aliases = {0};
  CCU_EACH (unit, work.units.items, work.units.count)
    ccu_strings_add(build, &aliases, unit->module);
  add_object(build,
             compile_module(&work, ccu_units_link(build, &work.units, work.target_count, NULL),
                            &aliases, ccu_units_receipt(build, &work.units)));
}

static bool compile_or_fail(ccu_build *build) {
  if (setjmp(build->on_error)) return false;
  if (build->options->object_count) link_units(build);
  else compile(build);
  return true;
}

static void reap(const ccu_clang_job *job) {
  if (job->process) ccu_system_wait(job->process);
}

ccu_compilation *ccu_compile(const ccu_compile_options *options) {
  ccu_build *build = calloc(1, sizeof *build);
  if (!build) return NULL;
  build->options = options;
  build->log.build = build;
  build->result.succeeded = compile_or_fail(build);
  if (!build->result.log) build->result.log = ccu_text_string(&build->log);
  build->result.inputs = build->inputs.items;
  build->result.input_count = build->inputs.count;
  reap(&build->gpu_clang);
  reap(&build->host_clang);
  CCU_EACH (job, build->part_clangs, CCU_MAX_PARTS) reap(job);
  for (size_t form = 0; form < CCU_FORM_COUNT; form++) {
    reap(&build->prelude_clangs[form]);
    reap(&build->parse_clangs[form]);
    ccu_footprint_free(&build->footprints[form]);
  }
  ccu_bytes_free(&build->cache_notes);
  ccu_temporary_remove(&build->folder);
  return &build->result;
}

void ccu_compilation_free(ccu_compilation *compilation) {
  if (!compilation) return;
  ccu_build_free_all((ccu_build *)compilation);
  free(compilation);
}
