#include "core/variable.h"

#include "core/module.h"

#include <stdlib.h>

ccu_status ccu_variables_find(ccu_device_object *device, const ccu_program *program,
                              const ccu_variable_buffers **variables) {
  const ccu_module_info *module = program->info;
  CCU_TRY(ccu_table_reserve((void *)&device->variables, &device->variable_capacity,
                            module->state->number));
  ccu_variable_buffers **entry = &device->variables[module->state->number];
  if (!*entry)
    *entry = calloc(1, sizeof **entry + module->variable_count * sizeof(ccu_buffer_object *));
  if (!*entry) return ccu_fail_host_memory();

  for (ccu_variable_buffers *made = *entry; made->count < module->variable_count; made->count++) {
    ccu_buffer_object **buffer = &made->buffers[made->count];
    CCU_TRY(ccu_buffer_add(device, module->variables[made->count].bytes, buffer));
    (*buffer)->address = program->variables[made->count];
    (*buffer)->borrowed = true;
  }
  *variables = *entry;
  return CCU_OK;
}

void ccu_variables_release(ccu_device_object *device) {
  for (size_t i = 0; i < device->variable_capacity; i++) free(device->variables[i]);
  free((void *)device->variables);
}

static ccu_status view_variable(ccu_device_object *device, const ccu_module_info *module,
                                size_t variable, ccu_view *view, size_t element_size) {
  CCU_TRY(ccu_program_load(device->context, module));
  const ccu_variable_buffers *variables;
  ccu_lock();
  CCU_TRY_LOCKED(ccu_variables_find(device, ccu_program_peek(device->context, module), &variables));
  const ccu_buffer_object *buffer = variables->buffers[variable];
  *view = (ccu_view){buffer->address, buffer->bytes / element_size, buffer->object.id};
  return ccu_unlock_with(CCU_OK);
}

ccu_status ccu_module_variable(ccu_device device, const ccu_module_info *module, size_t variable,
                               ccu_view *view, size_t element_size) {
  if (view) *view = (ccu_view){0};
  CCU_TRY(ccu_enter("ccuda"));
  CCU_TRY(ccu_module_check_version(module));
  CCU_TRY(ccu_enter(module->variables[variable].call));
  if (!view) return ccu_fail_null("slice");
  ccu_object *object;
  CCU_TRY(ccu_object_acquire(device.id, CCU_KIND_DEVICE, "device", &object));
  ccu_status status = view_variable(object->device, module, variable, view, element_size);
  ccu_object_unpin(object);
  return status;
}
