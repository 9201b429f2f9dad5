/* Questions about a kernel, which only the back end can answer. */
#include "core/launch/launch.h"

#include "core/module/module.h"

enum { WARP_THREADS = 32 };

/* A kernel that stays loaded without the lock. */
typedef struct query {
  ccu_device_object *device;
  const ccu_context *context;
  const ccu_function *function;
} query;

static ccu_status begin(uint64_t owner, ccu_kind kind, const ccu_kernel *kernel, query *query) {
  ccu_found_kernel found;
  ccu_lock();
  CCU_TRY_LOCKED(ccu_kernel_find(owner, kind, kernel, &found));
  if (found.function->obstacle)
    return ccu_unlock_with(ccu_fail(CCU_ERROR_UNSUPPORTED, "%s", found.function->obstacle));
  *query = (struct query){found.owner->device, found.owner->device->context, found.function};
  ccu_object_pin(&query->device->object);
  if (query->function->module) query->function->module->holders++;
  return ccu_unlock_with(CCU_OK);
}

static ccu_status end(const query *query, ccu_status status) {
  if (query->function->module) ccu_module_let_go((ccu_module_object *)query->function->module);
  return ccu_object_leave(&query->device->object, status);
}

ccu_kernel ccu_kernel_search(void (*function)(void), const ccu_launcher *first,
                             const ccu_launcher *stop) {
  for (const ccu_launcher *launcher = first; launcher != stop; launcher++)
    if (function && launcher->function == function) return *launcher->kernel;
  return (ccu_kernel){0};
}

ccu_status ccu_kernel_get_attributes(ccu_device device, ccu_kernel kernel,
                                     ccu_kernel_attributes *attributes) {
  CCU_TRY(ccu_enter("ccu_kernel_get_attributes"));
  if (!attributes) return ccu_fail_null("attributes");
  query query;
  CCU_TRY(begin(device.id, CCU_KIND_DEVICE, &kernel, &query));
  return end(&query, query.context->backend->function_attributes(query.context->native,
                                                                 query.function, attributes));
}

static ccu_status measure(const query *query, const ccu_launch *launch, ccu_occupancy *occupancy) {
  const ccu_context *context = query->context;
  ccu_launch_op op = {.function = query->function};
  CCU_TRY(ccu_launch_check_shape(launch, &context->info, &op));
  const size_t threads = (size_t)op.block.x * op.block.y * op.block.z;
  CCU_TRY(context->backend->function_occupancy(context->native, query->function, threads,
                                               op.shared_bytes, occupancy));
  const size_t whole_warps = (threads + WARP_THREADS - 1) / WARP_THREADS * WARP_THREADS;
  occupancy->fraction = (double)(occupancy->blocks_per_multiprocessor * whole_warps) /
                        (double)context->info.multiprocessor_threads;
  return CCU_OK;
}

ccu_status ccu_kernel_occupancy(ccu_device device, ccu_kernel kernel, ccu_launch launch,
                                ccu_occupancy *occupancy) {
  CCU_TRY(ccu_enter("ccu_kernel_occupancy"));
  if (!occupancy) return ccu_fail_null("occupancy");
  query query;
  CCU_TRY(begin(device.id, CCU_KIND_DEVICE, &kernel, &query));
  return end(&query, measure(&query, &launch, occupancy));
}

ccu_status ccu_launch_check_cooperative(ccu_stream stream, const ccu_kernel *kernel,
                                        const ccu_launch *launch) {
  query query;
  ccu_occupancy occupancy = {0};
  CCU_TRY(begin(stream.id, CCU_KIND_STREAM, kernel, &query));
  CCU_TRY(end(&query, measure(&query, launch, &occupancy)));
  const ccu_dim3 grid = launch->grid;
  const size_t blocks = grid.x * (grid.y ? grid.y : 1) * (grid.z ? grid.z : 1);
  if (blocks <= occupancy.blocks) return CCU_OK;
  return ccu_fail(
      CCU_ERROR_ARGUMENT,
      "grid has %zu blocks; in a cooperative launch all must be resident, and the limit is %zu",
      blocks, occupancy.blocks);
}

/* Among equals the largest block wins, as it does in the driver's own suggestion. */
static ccu_status suggest(const query *query, size_t shared_bytes, ccu_launch *launch) {
  const size_t bound = query->function->info->max_threads, allowed = query->function->max_threads;
  double best = -1;
  for (size_t threads = bound && bound < allowed ? bound : allowed; threads;
       threads = (threads - 1) / WARP_THREADS * WARP_THREADS) {
    ccu_launch candidate = {.block = {threads, 1, 1}, .shared_bytes = shared_bytes};
    ccu_occupancy occupancy;
    CCU_TRY(measure(query, &candidate, &occupancy));
    if (occupancy.fraction <= best) continue;
    best = occupancy.fraction;
    const size_t wave =
        occupancy.blocks_per_multiprocessor * (size_t)query->context->info.multiprocessors;
    const size_t blocks = wave < occupancy.blocks ? wave : occupancy.blocks;
    const ccu_dim3 cluster = query->function->info->cluster;
    candidate.grid = (ccu_dim3){blocks, 1, 1};
    if (cluster.x)
      candidate.grid =
          (ccu_dim3){(blocks + cluster.x - 1) / cluster.x * cluster.x, cluster.y, cluster.z};
    *launch = candidate;
  }
  return CCU_OK;
}

ccu_status ccu_kernel_suggest(ccu_device device, ccu_kernel kernel, size_t shared_bytes,
                              ccu_launch *launch) {
  CCU_TRY(ccu_enter("ccu_kernel_suggest"));
  if (!launch) return ccu_fail_null("launch");
  query query;
  CCU_TRY(begin(device.id, CCU_KIND_DEVICE, &kernel, &query));
  return end(&query, suggest(&query, shared_bytes, launch));
}

ccu_status ccu_kernel_set_cache(ccu_device device, ccu_kernel kernel, ccu_cache cache) {
  CCU_TRY(ccu_enter("ccu_kernel_set_cache"));
  if ((unsigned)cache > CCU_CACHE_EQUAL)
    return ccu_fail(CCU_ERROR_ARGUMENT, "cache is %d, which is no ccu_cache", (int)cache);
  query query;
  CCU_TRY(begin(device.id, CCU_KIND_DEVICE, &kernel, &query));
  return end(&query, query.context->backend->function_set_cache(query.context->native,
                                                                query.function, cache));
}

ccu_status ccu_kernel_native(ccu_device device, ccu_kernel kernel, void **native) {
  CCU_TRY(ccu_enter("ccu_kernel_native"));
  query query;
  CCU_TRY(begin(device.id, CCU_KIND_DEVICE, &kernel, &query));
  ccu_lock();
  ((ccu_function *)query.function)->is_exposed = true;
  ccu_unlock();
  return end(&query, ccu_context_expose(query.context, query.function->native, native));
}
