/* Loading and unloading modules. */
#include "core/module/module.h"

#include "core/module/cpu_note.h"
#include "core/module/nvidia_formats.h"
#include "core/module/program.h"
#include "core/order/deferred.h"

#include <ccuda/abi/raw.h>
#include <dlfcn.h>
#include <stdlib.h>

void ccu_module_release(ccu_module_object *module) {
  const ccu_context *context = module->object.device->context;
  if (module->is_loaded) context->backend->program_unload(context->native, module->native);
  for (size_t i = 0; i < module->function_count && !module->program; i++)
    free(module->functions[i]);
  ccu_plugin_close(&module->plugin);
  ccu_bytes_free(&module->ptx);
  ccu_bytes_free(&module->names);
  free((void *)module->functions);
  free(module->variables);
  free(module->program);
  free(module);
}

static void unload(ccu_device_object *device, void *data) {
  ccu_module_object *module = data;
  (void)!ccu_device_finish(device);
  for (size_t i = 0; i < module->variables->count; i++)
    ccu_buffer_let_go(module->variables->ranges[i].buffer);
  ccu_module_release(module);
}

/* Unloads a module that has been removed from its device. */
CCU_RELEASES_LOCK static void dispose(ccu_module_object *module) {
  ccu_device_object *device = module->object.device;
  ccu_object_pin(&device->object);
  ccu_object_await_unpinned(&module->object);
  for (size_t i = 0; i < module->variables->count; i++)
    ccu_object_revoke(&module->variables->ranges[i].buffer->object);
  ccu_unlock();
  ccu_release_or_defer(device, unload, module, 0);
  ccu_object_unpin(&device->object);
}

void ccu_module_let_go(ccu_module_object *module) {
  ccu_lock();
  if (--module->object.holders || module->object.id) {
    ccu_unlock();
    return;
  }
  ccu_object_remove(&module->object);
  dispose(module);
}

ccu_status ccu_module_unload(ccu_module *handle) {
  if (!handle || !handle->id) return CCU_OK;
  CCU_TRY(ccu_enter("ccu_module_unload"));
  ccu_lock();
  ccu_module_object *module = ccu_object_find(handle->id, CCU_KIND_MODULE, NULL, "module");
  handle->id = 0;
  if (!module) return ccu_unlock_with(CCU_ERROR_HANDLE);
  for (size_t i = 0; i < module->variables->count; i++)
    ccu_object_revoke(&module->variables->ranges[i].buffer->object);
  if (ccu_object_give_up(&module->object)) dispose(module);
  else ccu_unlock();
  return CCU_OK;
}

static ccu_status load_plugin(ccu_module_object *module, ccu_section plugin) {
  const char *problem = ccu_plugin_open(&module->plugin, plugin.data, plugin.size);
  if (problem) return ccu_fail(CCU_ERROR_COMPILE, "the compiled kernels did not load: %s", problem);
  const ccu_module_info *const *info =
      (const ccu_module_info *const *)dlsym(module->plugin.handle, CCU_PLUGIN_SYMBOL);
  if (!info) return ccu_fail(CCU_ERROR_COMPILE, "the compiled kernels do not describe themselves");
  CCU_TRY(ccu_module_check_version(*info));
  if ((*info)->kernel_count && (*info)->kernels->check && !ccu_is_checking)
    return ccu_fail(CCU_ERROR_UNSUPPORTED, "%s was compiled with --check, and the program was not",
                    (*info)->source);
  CCU_TRY(ccu_table_reserve((void *)&module->functions, &module->function_capacity,
                            (*info)->kernel_count));
  CCU_TRY(ccu_program_create(module->object.device->context, *info, &module->program));
  module->native = module->program->native;
  for (size_t i = 0; i < (*info)->kernel_count; i++) {
    module->functions[module->function_count++] = &module->program->functions[i];
    module->functions[i]->module = &module->object;
  }
  return CCU_OK;
}

/* Machine code is tried first, and PTX if there is none or the driver refuses it. */
static ccu_status load_image(ccu_module_object *module, const void *binary, ccu_section ptx,
                             ccu_section names) {
  ccu_context *context = module->object.device->context;
  if (!context->backend->image_load)
    return ccu_fail(
        CCU_ERROR_UNSUPPORTED,
        "the CPU back end cannot run PTX, cubins or fatbins, unless ccuda-nvcc made them");
  ccu_bytes_add(&module->ptx, ptx.data, ptx.size);
  ccu_bytes_add(&module->names, names.data, names.size);
  CCU_TRY(ccu_bytes_check(&module->ptx));
  CCU_TRY(ccu_bytes_check(&module->names));
  ccu_ptx_blank_comments(module->ptx.data);
  if (binary) {
    const ccu_status status =
        context->backend->image_load(context->native, binary, &module->native);
    if (!status || !ptx.data) return status;
    CCU_TRY(ccu_forgive(status, CCU_ERROR_COMPILE));
  }
  return context->backend->image_load(context->native, ptx.data, &module->native);
}

static ccu_status load(ccu_module_object *module, const ccu_bytes *data) {
  const ccu_section none = {0};
  if (!ccu_is_bundle(data)) {
    bool is_ptx;
    CCU_TRY(ccu_image_check(data, &is_ptx));
    return is_ptx ? load_image(module, NULL, (ccu_section){data->data, data->size}, none)
                  : load_image(module, data->data, none, none);
  }
  const ccu_section plugin = ccu_bundle_find(data, CCU_SECTION_PLUGIN),
                    cubin = ccu_bundle_find(data, CCU_SECTION_CUBIN),
                    ptx = ccu_bundle_find(data, CCU_SECTION_PTX);
  if (!ccu_bundle_is_intact(data) || !ptx.data)
    return ccu_fail(CCU_ERROR_ARGUMENT, "the %zu bytes are a ccu_code that is damaged or cut short",
                    data->size);
  if (plugin.data) return load_plugin(module, plugin);
  return load_image(module, cubin.data, ptx, ccu_bundle_find(data, CCU_SECTION_NAMES));
}

static ccu_status load_for_backend(ccu_module_object *module, const ccu_bytes *data) {
  const bool wants_note = !module->object.device->context->backend->image_load;
  ccu_bytes noted = {0};
  ccu_status status = wants_note && !ccu_is_bundle(data) ? ccu_cpu_note_read(data, &noted) : CCU_OK;
  if (!status) status = load(module, noted.size ? &noted : data);
  ccu_bytes_free(&noted);
  return status;
}

static ccu_status publish(ccu_module_object *module, ccu_module *handle) {
  ccu_device_object *device = module->object.device;
  ccu_lock();
  ccu_status status =
      module->program ? ccu_variables_add(device, module->variables, module->program) : CCU_OK;
  if (!status) status = ccu_object_add(&module->object, CCU_KIND_MODULE, device);
  handle->id = module->object.id;
  if (!status) return ccu_unlock_with(CCU_OK);
  dispose(module);
  return status;
}

static ccu_status add(ccu_device_object *device, const ccu_bytes *data, ccu_module *handle) {
  ccu_module_object *module = calloc(1, sizeof *module);
  if (!module) return ccu_fail_host_memory();
  module->object.device = device;
  module->variables = calloc(1, sizeof *module->variables + CCU_MAX_VARIABLES * sizeof(ccu_range));
  pthread_mutex_lock(&device->context->loading);
  const ccu_status status =
      module->variables ? load_for_backend(module, data) : ccu_fail_host_memory();
  pthread_mutex_unlock(&device->context->loading);
  module->is_loaded = !status;
  if (!status) return publish(module, handle);
  ccu_module_release(module);
  return status;
}

ccu_status ccu_module_add(ccu_device device, const ccu_bytes *data, ccu_module *handle) {
  if (!handle) return ccu_fail_null("module");
  ccu_object *owner;
  CCU_TRY(ccu_object_acquire(device.id, CCU_KIND_DEVICE, "device", &owner));
  return ccu_object_leave(owner, add(owner->device, data, handle));
}

ccu_status ccu_module_load(ccu_device device, ccu_module *module, const void *data, size_t size) {
  if (module) module->id = 0;
  CCU_TRY(ccu_enter("ccu_module_load"));
  if (!data) return ccu_fail_null("data");
  ccu_bytes copy = {0}; /* aligned, and with a terminator for PTX */
  ccu_bytes_add(&copy, data, size);
  const ccu_status status =
      copy.failed ? ccu_fail_host_memory() : ccu_module_add(device, &copy, module);
  ccu_bytes_free(&copy);
  return status;
}

ccu_status ccu_module_load_file(ccu_device device, ccu_module *module, const char *path) {
  if (module) module->id = 0;
  CCU_TRY(ccu_enter("ccu_module_load_file"));
  if (!path) return ccu_fail_null("path");
  ccu_bytes data = {0};
  ccu_status status = ccu_bytes_read(&data, path);
  if (!status) status = ccu_module_add(device, &data, module);
  ccu_bytes_free(&data);
  return status;
}

ccu_status ccu_module_native(ccu_module handle, void **native) {
  CCU_TRY(ccu_enter("ccu_module_native"));
  ccu_lock();
  const ccu_module_object *module = ccu_object_find(handle.id, CCU_KIND_MODULE, NULL, "module");
  if (!module) return ccu_unlock_with(CCU_ERROR_HANDLE);
  for (size_t i = 0; i < module->function_count; i++) module->functions[i]->is_exposed = true;
  return ccu_unlock_with(
      ccu_context_expose(module->object.device->context, module->native, native));
}

ccu_status ccu_raw_module_info(ccu_module handle, const ccu_module_info **info) {
  CCU_TRY(ccu_enter("ccu_raw_module_info"));
  ccu_lock();
  const ccu_module_object *module = ccu_object_find(handle.id, CCU_KIND_MODULE, NULL, "module");
  *info = module && module->program ? module->program->info : NULL;
  return ccu_unlock_with(module ? CCU_OK : CCU_ERROR_HANDLE);
}
