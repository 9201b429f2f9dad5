#include "core/order/uses.h"

#include <string.h>

ccu_status ccu_ranges_declare(ccu_range_list *list, const ccu_use *uses, size_t use_count,
                              const ccu_device_object *device) {
  list->count = list->declared = 0;
  if (use_count > CCU_MAX_DECLARED_USES)
    return ccu_fail(CCU_ERROR_ARGUMENT, "use_count is %zu; the limit is %d", use_count,
                    CCU_MAX_DECLARED_USES);
  if (use_count && !uses) return ccu_fail_null("uses");
  for (size_t i = 0; i < use_count; i++) {
    const ccu_use *use = &uses[i];
    ccu_range *range = &list->ranges[list->count];
    if (use->access < CCU_ACCESS_READ || use->access > CCU_ACCESS_SHARED)
      return ccu_fail(CCU_ERROR_ARGUMENT, "uses[%zu].access is %d, which is no ccu_access", i,
                      (int)use->access);
    ccu_status status = ccu_view_resolve(&use->view, use->element_size, device, "slice", range);
    if (status) return ccu_fail(status, "in uses[%zu], %s", i, ccu_error_cause());
    range->access = use->access;
    list->count += range->begin < range->end;
  }
  list->declared = list->count;
  return CCU_OK;
}

/* Keeps the range just past the list's end, unless a declared use shares it. */
static void keep_unless_shared(ccu_range_list *list) {
  const ccu_range *range = &list->ranges[list->count];
  for (const ccu_range *use = list->ranges; CCU_RARELY(use < list->ranges + list->declared); use++)
    if (use->access == CCU_ACCESS_SHARED && use->buffer == range->buffer &&
        use->begin <= range->begin && range->end <= use->end)
      return;
  list->count += range->begin < range->end;
}

CCU_REQUIRES_LOCK __attribute__((noinline)) static ccu_status
add_remembered_uses(ccu_range_list *list, const ccu_param_info *param, const char *value,
                    const ccu_device_object *device) {
  for (size_t i = 0; i < param->use_count; i++) {
    ccu_use use;
    memcpy(&use, value + param->use_offsets[i], sizeof use);
    CCU_TRY(ccu_view_resolve(&use.view, use.element_size, device, param->name,
                             &list->ranges[list->count]));
    list->ranges[list->count].access = use.access ? use.access : CCU_ACCESS_WRITE;
    keep_unless_shared(list);
  }
  return CCU_OK;
}

static void summarise(ccu_slice_summary *slices, size_t param, const ccu_view *view,
                      const ccu_buffer_object *buffer) {
  const uint64_t slot = (uint64_t)1 << view->buffer % 64;
  slices->params |= (uint64_t)1 << param % 64;
  slices->repeats |= slices->slots & slot;
  slices->slots |= slot;
  slices->addresses |= (uintptr_t)view->address;
  slices->kinds |= 1u << buffer->kind;
}

ccu_status ccu_ranges_add_arguments(ccu_range_list *list, const ccu_param_info *params,
                                    size_t count, void *const *args,
                                    const ccu_device_object *device) {
  ccu_slice_summary slices = {0};
  for (size_t i = 0; i < count; i++) {
    const ccu_param_info *param = &params[i];
    if (CCU_RARELY(param->use_count)) CCU_TRY(add_remembered_uses(list, param, args[i], device));
    if (!param->element_size) continue;
    const ccu_view *view = args[i];
    ccu_range *range = &list->ranges[list->count];
    CCU_TRY(ccu_view_resolve(view, param->element_size, device, param->name, range));
    if ((uintptr_t)view->address & (param->element_align - 1))
      return ccu_fail(CCU_ERROR_ARGUMENT, "%s is at %p, but its elements are aligned to %zu bytes",
                      ccu_named(param->name, range->buffer), view->address, param->element_align);
    if (param->is_single && view->len != 1)
      return ccu_fail(CCU_ERROR_ARGUMENT, "%s has %zu elements, but the kernel %s a single value",
                      ccu_named(param->name, range->buffer), view->len,
                      param->access == CCU_ACCESS_READ ? "reads" : "writes");
    range->access = param->access;
    if (!CCU_RARELY(!range->buffer)) summarise(&slices, i, view, range->buffer);
    keep_unless_shared(list);
  }
  list->slices = slices;
  return CCU_OK;
}

void ccu_ranges_add_variables(ccu_range_list *list, const ccu_kernel_info *kernel,
                              const ccu_variable_buffers *variables) {
  const size_t count = kernel->variables ? kernel->variable_count : variables->count;
  for (size_t i = 0; i < count; i++) {
    list->ranges[list->count] = variables->ranges[kernel->variables ? kernel->variables[i] : i];
    keep_unless_shared(list);
  }
}
