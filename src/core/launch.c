/* The checks of a launch. This is the hot path: it takes the lock once and allocates nothing. */
#include "core/module.h"
#include "core/submit.h"
#include "core/variable.h"

#include <string.h>

enum { DEFAULT_BLOCK = 256, MAX_DECLARED_USES = 256, FIRST_CLUSTER_SM = 90 };

typedef struct range_list {
  size_t count;
  ccu_range ranges[MAX_DECLARED_USES + CCU_MAX_PARAMS + CCU_MAX_PARAM_BYTES / sizeof(ccu_use) +
                   CCU_MAX_VARIABLES];
} range_list;

ccu_launch ccu_launch_for(size_t count) {
  return (ccu_launch){.grid = {count / DEFAULT_BLOCK + (count % DEFAULT_BLOCK != 0), 1, 1},
                      .block = {DEFAULT_BLOCK, 1, 1}};
}

static ccu_status narrow(const char *name, const ccu_dim3 *size, const ccu_dim3 *limit,
                         dim3 *narrowed) {
  if (size->x > limit->x)
    return ccu_fail(CCU_ERROR_ARGUMENT, "%s.x is %zu; the limit is %zu", name, size->x, limit->x);
  if (size->y > limit->y)
    return ccu_fail(CCU_ERROR_ARGUMENT, "%s.y is %zu; the limit is %zu", name, size->y, limit->y);
  if (size->z > limit->z)
    return ccu_fail(CCU_ERROR_ARGUMENT, "%s.z is %zu; the limit is %zu", name, size->z, limit->z);
  *narrowed =
      (dim3){(unsigned)size->x, size->y ? (unsigned)size->y : 1, size->z ? (unsigned)size->z : 1};
  return CCU_OK;
}

static ccu_status check_threads(const dim3 *block, const ccu_function *function,
                                const ccu_device_info *device) {
  const size_t threads = (size_t)block->x * block->y * block->z;
  const size_t bound = function->info->max_threads;
  if (!threads)
    return ccu_fail(CCU_ERROR_ARGUMENT, "block.x is 0; a block has 1 to %zu threads",
                    device->max_block_threads);
  if (threads > device->max_block_threads)
    return ccu_fail(CCU_ERROR_ARGUMENT, "block has %zu threads; the limit is %zu", threads,
                    device->max_block_threads);
  if (bound && threads > bound)
    return ccu_fail(CCU_ERROR_ARGUMENT,
                    "block has %zu threads; the kernel's __launch_bounds__ allow %zu", threads,
                    bound);
  if (threads > function->max_threads)
    return ccu_fail(CCU_ERROR_ARGUMENT,
                    "block has %zu threads; the kernel's registers allow %zu on this GPU, unless "
                    "it is given __launch_bounds__(%zu)",
                    threads, function->max_threads, threads);
  return CCU_OK;
}

static ccu_status check_cluster(const ccu_launch *launch, const ccu_device_info *device,
                                ccu_launch_op *op) {
  static const ccu_dim3 limit = {CCU_MAX_CLUSTER_BLOCKS, CCU_MAX_CLUSTER_BLOCKS,
                                 CCU_MAX_CLUSTER_BLOCKS};
  const ccu_dim3 *fixed = &op->function->info->cluster;
  const dim3 *size = &op->cluster;
  CCU_TRY(narrow("cluster", launch->cluster.x || !fixed->x ? &launch->cluster : fixed, &limit,
                 &op->cluster));
  if (!size->x) return ccu_fail(CCU_ERROR_ARGUMENT, "cluster.x is 0, but its y or z is set");
  if (device->sm < FIRST_CLUSTER_SM)
    return ccu_fail(CCU_ERROR_UNSUPPORTED, "clusters need sm_%d, and this GPU is sm_%d",
                    FIRST_CLUSTER_SM, device->sm);
  if (fixed->x && (size->x != fixed->x || size->y != fixed->y || size->z != fixed->z))
    return ccu_fail(
        CCU_ERROR_ARGUMENT,
        "cluster is (%u, %u, %u), but the kernel's __cluster_dims__ are (%zu, %zu, %zu)", size->x,
        size->y, size->z, fixed->x, fixed->y, fixed->z);
  if (size->x * size->y * size->z > CCU_MAX_CLUSTER_BLOCKS)
    return ccu_fail(CCU_ERROR_ARGUMENT, "cluster has %u blocks; the limit is %d",
                    size->x * size->y * size->z, CCU_MAX_CLUSTER_BLOCKS);
  if (op->grid.x % size->x || op->grid.y % size->y || op->grid.z % size->z)
    return ccu_fail(CCU_ERROR_ARGUMENT,
                    "grid is (%u, %u, %u), which is not a multiple of the cluster's (%u, %u, %u)",
                    op->grid.x, op->grid.y, op->grid.z, size->x, size->y, size->z);
  return CCU_OK;
}

static ccu_status check_shape(const ccu_launch *launch, const ccu_device_info *device,
                              ccu_launch_op *op) {
  if (op->function->obstacle) return ccu_fail(CCU_ERROR_UNSUPPORTED, "%s", op->function->obstacle);
  CCU_TRY(narrow("grid", &launch->grid, &device->max_grid, &op->grid));
  CCU_TRY(narrow("block", &launch->block, &device->max_block, &op->block));
  CCU_TRY(check_threads(&op->block, op->function, device));
  if (launch->cluster.x | launch->cluster.y | launch->cluster.z | op->function->info->cluster.x)
    CCU_TRY(check_cluster(launch, device, op));
  const size_t static_bytes = op->function->info->shared_bytes;
  if (launch->shared_bytes > device->max_shared_bytes - static_bytes)
    return ccu_fail(CCU_ERROR_ARGUMENT,
                    "shared_bytes is %zu; with the kernel's %zu static bytes, the limit is %zu",
                    launch->shared_bytes, static_bytes, device->max_shared_bytes - static_bytes);
  op->shared_bytes = (unsigned)launch->shared_bytes;
  return CCU_OK;
}

static ccu_status add_declared_uses(range_list *list, const ccu_launch *launch,
                                    const ccu_device_object *device) {
  if (launch->use_count > MAX_DECLARED_USES)
    return ccu_fail(CCU_ERROR_ARGUMENT, "use_count is %zu; the limit is %d", launch->use_count,
                    MAX_DECLARED_USES);
  if (launch->use_count && !launch->uses) return ccu_fail_null("uses");
  for (size_t i = 0; i < launch->use_count; i++) {
    const ccu_use *use = &launch->uses[i];
    ccu_range *range = &list->ranges[list->count];
    if (use->access < CCU_ACCESS_READ || use->access > CCU_ACCESS_SHARED)
      return ccu_fail(CCU_ERROR_ARGUMENT, "uses[%zu].access is %d, which is no ccu_access", i,
                      (int)use->access);
    ccu_status status = ccu_view_resolve(&use->view, use->element_size, device, "slice", range);
    if (status) return ccu_fail(status, "in uses[%zu], %s", i, ccu_error_cause());
    range->access = use->access;
    list->count += range->begin < range->end;
  }
  return CCU_OK;
}

/* Keeps the range just past the list's end, unless one of the `declared` first ones shares it. */
static void keep_unless_shared(range_list *list, size_t declared) {
  const ccu_range *range = &list->ranges[list->count];
  for (const ccu_range *use = list->ranges; use < list->ranges + declared; use++)
    if (use->access == CCU_ACCESS_SHARED && use->buffer == range->buffer &&
        use->begin <= range->begin && range->end <= use->end)
      return;
  list->count += range->begin < range->end;
}

static ccu_status add_remembered_uses(range_list *list, size_t declared,
                                      const ccu_param_info *param, const char *value,
                                      const ccu_device_object *device) {
  for (size_t i = 0; i < param->use_count; i++) {
    ccu_use use;
    memcpy(&use, value + param->use_offsets[i], sizeof use);
    CCU_TRY(ccu_view_resolve(&use.view, use.element_size, device, param->name,
                             &list->ranges[list->count]));
    list->ranges[list->count].access = use.access ? use.access : CCU_ACCESS_WRITE;
    keep_unless_shared(list, declared);
  }
  return CCU_OK;
}

static ccu_status add_arguments(range_list *list, size_t declared, const ccu_launch_op *op,
                                const ccu_device_object *device) {
  const ccu_kernel_info *kernel = op->function->info;
  for (uint32_t i = 0; i < kernel->param_count; i++) {
    const ccu_param_info *param = &kernel->params[i];
    if (param->use_count) CCU_TRY(add_remembered_uses(list, declared, param, op->args[i], device));
    if (!param->element_size) continue;
    const ccu_view *view = op->args[i];
    ccu_range *range = &list->ranges[list->count];
    CCU_TRY(ccu_view_resolve(view, param->element_size, device, param->name, range));
    if ((uintptr_t)view->address & (param->element_align - 1))
      return ccu_fail(CCU_ERROR_ARGUMENT, "%s is at %p, but its elements are aligned to %zu bytes",
                      param->name, view->address, param->element_align);
    range->access = param->access;
    keep_unless_shared(list, declared);
  }
  return CCU_OK;
}

static ccu_status add_variables(range_list *list, size_t declared, const ccu_kernel_info *kernel,
                                const ccu_program *program, ccu_device_object *device) {
  const ccu_variable_buffers *variables;
  CCU_TRY(ccu_variables_find(device, program, &variables));
  for (uint32_t i = 0; i < kernel->variable_count; i++) {
    ccu_buffer_object *buffer = variables->buffers[kernel->variables[i]];
    list->ranges[list->count] = (ccu_range){
        buffer, 0, buffer->bytes, program->info->variables[kernel->variables[i]].kernel_access};
    keep_unless_shared(list, declared);
  }
  return CCU_OK;
}

/* Finds the stream and the loaded module. Takes the lock, and keeps it on success. */
static ccu_status lock_with_program(ccu_stream handle, const ccu_module_info *module,
                                    ccu_stream_object **stream, const ccu_program **program) {
  for (;;) {
    ccu_lock();
    CCU_TRY_LOCKED(ccu_stream_find(handle, stream));
    ccu_device_object *device = (*stream)->object.device;
    *program = ccu_program_peek(device->context, module);
    if (*program) return CCU_OK;
    ccu_object_pin(&device->object);
    ccu_unlock();
    ccu_status status = ccu_program_load(device->context, module);
    ccu_object_unpin(&device->object);
    if (status) return status;
  }
}

ccu_status ccu_module_launch(ccu_stream stream, const ccu_launch *launch,
                             const ccu_module_info *module, size_t kernel, void **args) {
  CCU_TRY(
      ccu_enter(module->abi_version == CCU_ABI_VERSION ? module->kernels[kernel].call : "ccuda"));
  CCU_TRY(ccu_module_check_version(module));
  ccu_stream_object *queue;
  const ccu_program *program;
  CCU_TRY(lock_with_program(stream, module, &queue, &program));
  ccu_device_object *device = queue->object.device;

  ccu_op op = {CCU_OP_LAUNCH, .launch = {.function = &program->functions[kernel], .args = args}};
  CCU_TRY_LOCKED(check_shape(launch, &device->context->info, &op.launch));
  range_list list;
  list.count = 0;
  CCU_TRY_LOCKED(add_declared_uses(&list, launch, device));
  const size_t declared = list.count;
  CCU_TRY_LOCKED(add_arguments(&list, declared, &op.launch, device));
  if (module->kernels[kernel].variable_count)
    CCU_TRY_LOCKED(add_variables(&list, declared, &module->kernels[kernel], program, device));
  if (!op.launch.grid.x) return ccu_unlock_with(CCU_OK);
  return ccu_submit(queue, &op, list.ranges, list.count);
}
