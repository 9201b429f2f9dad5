/* The CPU back end's table: the device and its modules. */
#include "cpu/fiber.h"
#include "cpu/machine.h"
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
  ccu_status status = ccu_pool_create(info->multiprocessors, &machine->pool);
  if (status) {
    free(machine);
    return status;
  }
  machine->memory_bytes = info->memory_bytes;
  pthread_mutex_init(&machine->lock, NULL);
  pthread_cond_init(&machine->progress, NULL);
  *context = machine;
  return CCU_OK;
}

static void close_machine(void *context) {
  ccu_machine *machine = context;
  ccu_pool_destroy(machine->pool);
  ccu_fibers_trim();
  pthread_cond_destroy(&machine->progress);
  pthread_mutex_destroy(&machine->lock);
  free(machine);
}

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
    if (module->state->cpu_saved) memcpy(variable, initial, module->variables[i].bytes);
    else memcpy(initial, variable, module->variables[i].bytes);
  }
  module->state->cpu_saved = true;
  return CCU_OK;
}

static void program_unload(void *context, ccu_program *program) { (void)context, (void)program; }

const ccu_backend_table ccu_cpu_backend = {
    .count = count_devices,
    .describe = describe,
    .open = open_machine,
    .close = close_machine,
    .stream_create = ccu_queue_create,
    .stream_destroy = ccu_queue_destroy,
    .stream_sync = ccu_queue_sync,
    .enqueue = ccu_queue_push,
    .event_create = ccu_marker_event_create,
    .event_destroy = ccu_marker_event_destroy,
    .event_sync = ccu_marker_event_sync,
    .event_elapsed = ccu_marker_event_elapsed,
    .program_load = program_load,
    .program_unload = program_unload,
};
