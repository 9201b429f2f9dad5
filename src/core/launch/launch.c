/* A launch. This is the hot path: it takes the lock once and allocates nothing. */
#include "core/launch/launch.h"

#include "core/graph/graph.h"
#include "core/module/module.h"
#include "core/module/program.h"
#include "core/order/submit.h"
#include "core/order/uses.h"

#include <ccuda/abi/raw.h>

CCU_REQUIRES_LOCK static ccu_status find_in_module(const ccu_kernel *kernel,
                                                   ccu_found_kernel *found) {
  if (!kernel->module.id)
    return ccu_fail(
        CCU_ERROR_HANDLE,
        "kernel is a zero handle; ccu_kernel_of gives one for a launcher of another library");
  const ccu_module_object *module =
      ccu_object_find(kernel->module.id, CCU_KIND_MODULE, found->owner->device, "kernel");
  if (!module) return CCU_ERROR_HANDLE;
  if (kernel->index >= module->function_count)
    return ccu_fail(CCU_ERROR_HANDLE, "kernel is not one of its module's");
  found->function = module->functions[kernel->index];
  found->variables = module->variables;
  return CCU_OK;
}

CCU_REQUIRES_LOCK static ccu_status find_in_program(const ccu_program *program, size_t index,
                                                    ccu_found_kernel *found) {
  found->function = &program->functions[index];
  found->variables = NULL;
  if (!CCU_RARELY(found->function->info->variable_count)) return CCU_OK;
  return ccu_variables_find(found->owner->device, program, &found->variables);
}

CCU_REQUIRES_LOCK __attribute__((cold, noinline)) static ccu_status
load(ccu_device_object *device, const ccu_module_info *module) {
  ccu_object_pin(&device->object);
  ccu_unlock();
  ccu_status status = ccu_module_check_version(module);
  if (!status) status = ccu_program_load(device->context, module);
  ccu_object_unpin(&device->object);
  ccu_lock();
  return status;
}

ccu_status ccu_kernel_find(uint64_t owner, ccu_kind kind, const ccu_kernel *kernel,
                           ccu_found_kernel *found) {
  for (;;) {
    found->owner =
        ccu_object_find(owner, kind, NULL, kind == CCU_KIND_STREAM ? "stream" : "device");
    if (!found->owner) return CCU_ERROR_HANDLE;
    ccu_device_object *device = found->owner->device;
    CCU_TRY(ccu_context_check(device->context));
    if (!kernel->built_in) return find_in_module(kernel, found);
    const ccu_program *program = ccu_program_peek(device->context, kernel->built_in);
    if (program) return find_in_program(program, kernel->index, found);
    CCU_TRY(load(device, kernel->built_in));
  }
}

static bool has_forms(const ccu_function *function) {
  return function->apart.native || function->sized.native;
}

ccu_status ccu_launch_found(const ccu_found_kernel *found, const ccu_launch *launch,
                            const ccu_param_info *params, void **args) {
  ccu_device_object *device = found->owner->device;
  const ccu_kernel_info *kernel = found->function->info;
  ccu_op op = {CCU_OP_LAUNCH, .launch = {.function = found->function, .args = args}};
  ccu_range_list list;
  CCU_TRY_LOCKED(ccu_launch_check_shape(launch, &device->context->info, &op.launch));
  CCU_TRY_LOCKED(ccu_ranges_declare(&list, launch->uses, launch->use_count, device));
  CCU_TRY_LOCKED(ccu_ranges_add_arguments(&list, params, kernel->param_count, args, device));
  if (CCU_RARELY(found->variables)) ccu_ranges_add_variables(&list, kernel, found->variables);
  if (has_forms(found->function)) ccu_launch_choose_form(&op.launch, &list.slices);
  if (CCU_RARELY(launch->replaces))
    return ccu_graph_replace(device, launch->replaces, &op, list.ranges, list.count);
  if (CCU_RARELY(!op.launch.grid.x)) return ccu_unlock_with(CCU_OK);
  return ccu_submit((ccu_stream_object *)found->owner, &op, list.ranges, list.count);
}

/* The driver's calls nest so deeply that the processor mispredicts every return above them. */
__attribute__((flatten)) ccu_status ccu_module_launch(ccu_stream stream, const ccu_launch *launch,
                                                      const ccu_module_info *module, size_t index,
                                                      void **args) {
  CCU_TRY(
      ccu_enter(module->abi_version == CCU_ABI_VERSION ? module->kernels[index].call : "ccuda"));
  CCU_TRY(ccu_module_check_version(module));
  const ccu_kernel kernel = {.built_in = module, .index = index};
  if (CCU_RARELY(launch->cooperative))
    CCU_TRY(ccu_launch_check_cooperative(stream, &kernel, launch));
  ccu_found_kernel found;
  ccu_lock();
  CCU_TRY_LOCKED(ccu_kernel_find(stream.id, CCU_KIND_STREAM, &kernel, &found));
  return ccu_launch_found(&found, launch, found.function->info->params, args);
}

__attribute__((flatten)) ccu_status ccu_raw_launch(ccu_stream stream, const ccu_launch *launch,
                                                   const ccu_kernel *kernel, void **args) {
  CCU_TRY(ccu_enter("ccu_raw_launch"));
  if (CCU_RARELY(launch->cooperative))
    CCU_TRY(ccu_launch_check_cooperative(stream, kernel, launch));
  ccu_found_kernel found;
  ccu_lock();
  CCU_TRY_LOCKED(ccu_kernel_find(stream.id, CCU_KIND_STREAM, kernel, &found));
  ccu_op op = {CCU_OP_LAUNCH, .launch = {.function = found.function, .is_raw = true, .args = args}};
  CCU_TRY_LOCKED(ccu_launch_check_shape(launch, &found.owner->device->context->info, &op.launch));
  if (has_forms(found.function)) ccu_launch_choose_form(&op.launch, &(ccu_slice_summary){0});
  return ccu_submit((ccu_stream_object *)found.owner, &op, NULL, 0);
}
