/* The CPU back end's table: the device and its modules. */
#include "backend/cpu/check/checker.h"
#include "backend/cpu/fiber.h"
#include "backend/cpu/machine.h"
#include "system/system.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_THREADS = 1024 };

/* The limits of an sm_90 GPU, so that what runs here runs there. */
static const ccu_device_info hopper_limits = {
    .backend = CCU_BACKEND_CPU,
    .sm = 90,
    .max_block_threads = 1024,
    .max_block = {1024, 1024, 64},
    .max_grid = {0x7fffffff, 0xffff, 0xffff},
    .max_shared_bytes = (size_t)227 * 1024,
    .max_block_registers = (size_t)64 * 1024,
    .multiprocessor_threads = 2048,
    .multiprocessor_shared_bytes = (size_t)228 * 1024,
    .constant_bytes = (size_t)64 * 1024,
};
enum {
  WARP_THREADS = 32,
  MULTIPROCESSOR_BLOCKS = 32,
  HOPPER_MULTIPROCESSORS = 132,
  RESERVED_SHARED_BYTES = 1024
};

static ccu_status count_devices(int *count) {
  *count = 1;
  return CCU_OK;
}

static ccu_status choose_thread_count(int *threads) {
  const char *text = getenv("CCUDA_CPU_THREADS");
  *threads = ccu_system_processors();
  if (!text || !*text) return CCU_OK;
  char *end;
  const long wanted = strtol(text, &end, 10);
  if (*end || wanted < 1 || wanted > MAX_THREADS)
    return ccu_fail(CCU_ERROR_ARGUMENT, "CCUDA_CPU_THREADS is \"%s\"; it must be 1 to %d", text,
                    MAX_THREADS);
  *threads = (int)wanted;
  return CCU_OK;
}

static ccu_status describe(int index, ccu_device_info *info) {
  *info = hopper_limits;
  info->index = index;
  info->memory_bytes = ccu_system_memory_bytes();
  ccu_system_processor_name(info->name, sizeof info->name);
  return choose_thread_count(&info->multiprocessors);
}

static ccu_status open_machine(const ccu_device_info *info, void **context) {
  ccu_machine *machine = calloc(1, sizeof *machine);
  if (!machine) return ccu_fail_host_memory();
  machine->memory_bytes = info->memory_bytes;
  machine->settings[CCU_SETTING_STACK_BYTES] = (size_t)512 * 1024;
  machine->settings[CCU_SETTING_PRINTF_BYTES] = (size_t)1 << 20;
  machine->settings[CCU_SETTING_HEAP_BYTES] = (size_t)8 << 20;
  ccu_status status = ccu_machine_create_heaps(machine);
  if (!status) status = ccu_pool_create(info->multiprocessors, &machine->pool);
  if (status) {
    ccu_machine_destroy_heaps(machine);
    free(machine);
    return status;
  }
  pthread_mutex_init(&machine->lock, NULL);
  pthread_cond_init(&machine->progress, NULL);
  *context = machine;
  return CCU_OK;
}

static void close_machine(void *context) {
  ccu_machine *machine = context;
  ccu_pool_destroy(machine->pool);
  ccu_fibers_trim();
  ccu_check_trim();
  ccu_machine_destroy_heaps(machine);
  pthread_cond_destroy(&machine->progress);
  pthread_mutex_destroy(&machine->lock);
  free(machine);
}

/* Other libraries have no work on the CPU that outlasts their calls. */
static ccu_status sync_others(void *machine) { return (void)machine, CCU_OK; }

static ccu_status get(void *context, ccu_setting setting, size_t *value) {
  *value = ((ccu_machine *)context)->settings[setting];
  return CCU_OK;
}

static ccu_status set(void *context, ccu_setting setting, size_t value) {
  ccu_machine *machine = context;
  if (setting == CCU_SETTING_HEAP_BYTES && value != machine->settings[setting] &&
      !ccu_heap_set_limit(machine->kernel_heap, value))
    return ccu_fail(CCU_ERROR_ARGUMENT,
                    "the heap cannot get %zu bytes; it has had %zu since a kernel called malloc",
                    value, (size_t)machine->settings[setting]);
  machine->settings[setting] = value;
  return CCU_OK;
}

static ccu_status advise(void *machine, void *address, size_t bytes, ccu_advice advice,
                         ccu_place place) {
  (void)machine, (void)address, (void)bytes, (void)advice, (void)place;
  return CCU_OK;
}

/* The plan itself is the graph, and the core keeps it up to date. */
static ccu_status graph_build(void *machine, const ccu_graph_plan *plan, void **graph) {
  (void)machine;
  *graph = (void *)plan;
  return CCU_OK;
}

static ccu_status graph_update(void *machine, void *graph, size_t step, const ccu_launch_op *op) {
  (void)machine, (void)graph, (void)step, (void)op;
  return CCU_OK;
}

static void *graph_instance(void *graph) { return graph; }

static void release_nothing(void *machine, void *object) { (void)machine, (void)object; }

/* The code is already in the program. Its variables get their initial values back, as they do when
 * a GPU loads the module again. */
static ccu_status program_load(void *context, ccu_program *program) {
  (void)context;
  const ccu_module_info *module = program->info;
  for (size_t i = 0; i < module->kernel_count; i++) {
    program->functions[i].max_threads = hopper_limits.max_block_threads;
    program->functions[i].obstacle = module->kernels[i].cpu_obstacle;
  }
  unsigned char *initial = module->cpu_initial_values;
  for (size_t i = 0; i < module->variable_count; initial += module->variables[i++].bytes) {
    void *variable = program->variables[i] = module->cpu_variables[i];
    if (!variable) continue;
    if (ccu_is_checking && ccu_has_raw_pointers) /* which may lead another file's kernel there */
      ccu_allocation_add(variable, module->variables[i].bytes, CCU_ALLOCATION_ATTACHED, true);
    if (module->state->cpu_saved) memcpy(variable, initial, module->variables[i].bytes);
    else memcpy(initial, variable, module->variables[i].bytes);
  }
  module->state->cpu_saved = true;
  return CCU_OK;
}

static ccu_status attributes(void *machine, const ccu_function *function,
                             ccu_kernel_attributes *attributes) {
  (void)machine;
  const ccu_kernel_info *kernel = function->info;
  *attributes = (ccu_kernel_attributes){.max_threads = kernel->max_threads ? kernel->max_threads
                                                                           : function->max_threads,
                                        .shared_bytes = kernel->shared_bytes};
  return CCU_OK;
}

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

/* As on an H100 whose registers are no limit, but no more than have cheap stacks. */
static ccu_status occupancy(void *machine, const ccu_function *function, size_t threads,
                            size_t shared_bytes, ccu_occupancy *occupancy) {
  (void)machine;
  const size_t warps = (threads + WARP_THREADS - 1) / WARP_THREADS,
               bytes = function->info->shared_bytes + shared_bytes + RESERVED_SHARED_BYTES;
  const size_t blocks = least(hopper_limits.multiprocessor_threads / WARP_THREADS / warps,
                              hopper_limits.multiprocessor_shared_bytes / bytes);
  occupancy->blocks_per_multiprocessor = least(blocks, MULTIPROCESSOR_BLOCKS);
  occupancy->blocks = least(occupancy->blocks_per_multiprocessor * HOPPER_MULTIPROCESSORS,
                            CCU_CHEAP_RESIDENT_THREADS / threads);
  return CCU_OK;
}

static ccu_status set_cache(void *machine, const ccu_function *function, ccu_cache cache) {
  (void)machine, (void)function, (void)cache;
  return CCU_OK;
}

const ccu_backend_table ccu_cpu_backend = {
    .count = count_devices,
    .describe = describe,
    .open = open_machine,
    .close = close_machine,
    .sync = sync_others,
    .sync_all = ccu_queue_sync_all,
    .get = get,
    .set = set,
    .memory_usage = ccu_machine_usage,
    .memory_trim = ccu_machine_trim,
    .memory_attach = ccu_machine_attach,
    .memory_detach = ccu_machine_detach,
    .memory_advise = advise,
    .array_create = ccu_machine_array_create,
    .array_destroy = ccu_machine_array_destroy,
    .sampler_create = ccu_machine_sampler_create,
    .sampler_destroy = ccu_machine_sampler_destroy,
    .box_copier = &ccu_machine_box_copier,
    .stream_create = ccu_queue_create,
    .stream_destroy = ccu_queue_destroy,
    .stream_sync = ccu_queue_sync,
    .stream_query = ccu_queue_query,
    .enqueue = ccu_queue_push,
    .event_create = ccu_marker_event_create,
    .event_destroy = ccu_marker_event_destroy,
    .event_sync = ccu_marker_event_sync,
    .event_query = ccu_marker_event_query,
    .event_elapsed = ccu_marker_event_elapsed,
    .graph_build = graph_build,
    .graph_update = graph_update,
    .graph_destroy = release_nothing,
    .graph_instance = graph_instance,
    .program_load = program_load,
    .program_unload = release_nothing,
    .function_attributes = attributes,
    .function_occupancy = occupancy,
    .function_set_cache = set_cache,
};
