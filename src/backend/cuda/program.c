/* Loading modules, and asking about their kernels. */
#include "backend/cuda/gpu.h"
#include "core/module/nvidia_formats.h"

#include <limits.h>
#include <stdio.h>

enum { DEFAULT_SHARED_LIMIT = 48 * 1024, FIRST_EARLY_START_SM = 90 };

static bool runs_on(const ccu_image_info *image, int sm) {
  return image->variant ? image->sm == sm : image->sm <= sm;
}

static int rank(const ccu_image_info *image) { return 2 * image->sm + (image->variant != 0); }

/* The best image for the GPU that is worse than `refused`, which may be NULL; or NULL. */
static const ccu_image_info *next_image(const ccu_module_info *module, int sm,
                                        const ccu_image_info *refused) {
  const ccu_image_info *best = NULL;
  for (size_t i = 0; i < module->image_count; i++) {
    const ccu_image_info *image = &module->images[i];
    if (runs_on(image, sm) && (!refused || rank(image) < rank(refused)) &&
        (!best || rank(image) > rank(best)))
      best = image;
  }
  return best;
}

static ccu_status fail_for_targets(const ccu_module_info *module, int sm) {
  char targets[256] = "no GPU";
  size_t length = 0;
  for (size_t i = 0; i < module->image_count && length < sizeof targets; i++)
    length += (size_t)snprintf(targets + length, sizeof targets - length, "%ssm_%d%.1s",
                               i ? ", " : "", module->images[i].sm, &module->images[i].variant);
  return ccu_fail(
      CCU_ERROR_UNSUPPORTED,
      "%s was compiled for %s, which this sm_%d GPU cannot run; compile it with --arch sm_%d",
      module->source, targets, sm, sm);
}

static ccu_status compile_image(const char *name, const void *image, CUmodule *native) {
  char log[8192] = "";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, (void *)sizeof log};
  CUresult result =
      ccu_driver.cuModuleLoadDataEx(native, image, CCU_COUNT(options), options, values);
  ccu_status status = ccu_driver_check(result, "cuModuleLoadDataEx");
  if (status != CCU_ERROR_DRIVER) return status;
  ccu_record_error(CCU_ERROR_COMPILE, (int)result, "%s did not load: %s%s", name, ccu_error_cause(),
                   result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION
                       ? "; update the driver, or compile for an older target"
                       : "");
  ccu_attach_log(log);
  return CCU_ERROR_COMPILE;
}

static ccu_status load_image(ccu_gpu *gpu, const char *name, const void *image, CUmodule *native) {
  CCU_TRY(compile_image(name, image, native));
  const ccu_status status = ccu_gpu_connect_faults(gpu, *native);
  if (status) ccu_driver.cuModuleUnload(*native);
  return status;
}

static ccu_status check_found(CUresult result, const char *function, const char *name) {
  if (result == CUDA_ERROR_NOT_FOUND)
    return ccu_fail_vendor(CCU_ERROR_ARGUMENT, (int)result, "the module has no %s", name);
  return ccu_driver_check(result, function);
}

static ccu_status find_variable(CUmodule module, const char *name, void **address, size_t *bytes) {
  CUdeviceptr found;
  CCU_TRY(check_found(ccu_driver.cuModuleGetGlobal(&found, bytes, module, name),
                      "cuModuleGetGlobal", name));
  *address = (void *)found;
  return CCU_OK;
}

ccu_status ccu_gpu_find_entry(const ccu_gpu *gpu, CUmodule module, const char *name, void **entry,
                              size_t *max_threads) {
  CUfunction native;
  int threads, static_bytes;
  CCU_TRY(check_found(ccu_driver.cuModuleGetFunction(&native, module, name), "cuModuleGetFunction",
                      name));
  CCU_TRY(
      CCU_DRIVER(cuFuncGetAttribute, &threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, native));
  *entry = native;
  *max_threads = (size_t)threads;
  if (gpu->max_shared_bytes <= DEFAULT_SHARED_LIMIT) return CCU_OK;
  /* This only raises a limit, so it can be done once here and not at each large launch. */
  CCU_TRY(
      CCU_DRIVER(cuFuncGetAttribute, &static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, native));
  return CCU_DRIVER(cuFuncSetAttribute, native, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                    (int)gpu->max_shared_bytes - static_bytes);
}

static ccu_status find_function(const ccu_gpu *gpu, CUmodule module, ccu_function *function) {
  function->obstacle = function->info->gpu_obstacle;
  if (function->obstacle) return CCU_OK;
  return ccu_gpu_find_entry(gpu, module, function->info->symbol, &function->native,
                            &function->max_threads);
}

static ccu_status find_symbols(const ccu_gpu *gpu, CUmodule native, ccu_program *program) {
  const ccu_module_info *module = program->info;
  for (size_t i = 0; i < module->kernel_count; i++)
    CCU_TRY(find_function(gpu, native, &program->functions[i]));
  for (size_t i = 0; i < module->variable_count; i++)
    if (module->variables[i].name)
      CCU_TRY(find_variable(native, module->variables[i].symbol, &program->variables[i], NULL));
  return CCU_OK;
}

/* Machine code saves the driver's compilation, but a driver refuses that of a later CUDA. */
static ccu_status load_code(ccu_gpu *gpu, const char *name, const ccu_image_info *image,
                            CUmodule *native) {
  if (image->cubin && image->sm == gpu->sm) {
    const ccu_status status = load_image(gpu, name, image->cubin, native);
    if (!status) return CCU_OK;
    CCU_TRY(ccu_forgive(status, CCU_ERROR_COMPILE));
  }
  return load_image(gpu, name, image->ptx, native);
}

/* A driver that is older than an image refuses it. If it refuses all, the last error stands. */
static ccu_status load_best_image(ccu_gpu *gpu, const ccu_module_info *module,
                                  const ccu_image_info **image, CUmodule *native) {
  *image = next_image(module, gpu->sm, NULL);
  if (!*image) return fail_for_targets(module, gpu->sm);
  for (;;) {
    const ccu_status status = load_code(gpu, module->source, *image, native);
    const ccu_image_info *next = next_image(module, gpu->sm, *image);
    if (!status || !next) return status;
    CCU_TRY(ccu_forgive(status, CCU_ERROR_COMPILE));
    *image = next;
  }
}

static ccu_status load_program(ccu_gpu *gpu, ccu_program *program) {
  const ccu_image_info *image;
  CUmodule native;
  CCU_TRY(load_best_image(gpu, program->info, &image, &native));
  program->native = native;
  for (size_t i = 0; i < program->info->kernel_count; i++)
    program->functions[i].can_start_early =
        image->sm >= FIRST_EARLY_START_SM &&
        ccu_ptx_can_start_early(image->ptx, program->info->kernels[i].symbol);
  ccu_status status = find_symbols(gpu, native, program);
  if (!status) status = ccu_gpu_find_forms(gpu, image->ptx, program);
  if (status) ccu_driver.cuModuleUnload(native);
  return status;
}

ccu_status ccu_gpu_load(void *gpu, ccu_program *program) {
  return CCU_ON_GPU(gpu, load_program(gpu, program));
}

void ccu_gpu_unload(void *gpu, void *native) { CCU_RELEASE(gpu, cuModuleUnload, native); }

ccu_status ccu_gpu_load_image(void *gpu, const void *image, void **native) {
  return CCU_ON_GPU(gpu, load_image(gpu, "the module", image, (CUmodule *)native));
}

ccu_status ccu_gpu_find_function(void *gpu, void *native, ccu_function *function) {
  return CCU_ON_GPU(gpu, find_function(gpu, native, function));
}

ccu_status ccu_gpu_find_variable(void *gpu, void *native, const char *name, void **address,
                                 size_t *bytes) {
  return CCU_ON_GPU(gpu, find_variable(native, name, address, bytes));
}

static ccu_status parameter_size(CUfunction function, size_t index, size_t *size) {
  size_t offset;
  const CUresult result = ccu_driver.cuFuncGetParamInfo(function, index, &offset, size);
  if (result != CUDA_ERROR_INVALID_VALUE) return ccu_driver_check(result, "cuFuncGetParamInfo");
  *size = 0;
  return CCU_OK;
}

ccu_status ccu_gpu_parameter(void *gpu, const ccu_function *function, size_t index, size_t *size) {
  if (!ccu_driver.parameters_lack)
    return CCU_ON_GPU(gpu, parameter_size(function->native, index, size));
  return ccu_fail(CCU_ERROR_UNSUPPORTED,
                  "the NVIDIA driver lacks %s, so the arguments of %s cannot be checked; load PTX, "
                  "or update to CUDA 12.4",
                  ccu_driver.parameters_lack, function->info->name);
}

static ccu_status read_attributes(CUfunction function, ccu_kernel_attributes *attributes) {
  const struct {
    CUfunction_attribute attribute;
    size_t *value;
  } queries[] = {
      {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &attributes->max_threads},
      {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, &attributes->shared_bytes},
      {CU_FUNC_ATTRIBUTE_NUM_REGS, &attributes->registers},
      {CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, &attributes->local_bytes},
      {CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES, &attributes->constant_bytes},
  };
  for (size_t i = 0; i < CCU_COUNT(queries); i++) {
    int value;
    CCU_TRY(CCU_DRIVER(cuFuncGetAttribute, &value, queries[i].attribute, function));
    *queries[i].value = (size_t)value;
  }
  return CCU_OK;
}

/* This and the occupancy hold for the apart form too. A sized form runs only where they cannot
 * matter. */
ccu_status ccu_gpu_attributes(void *gpu, const ccu_function *function,
                              ccu_kernel_attributes *attributes) {
  CCU_TRY(CCU_ON_GPU(gpu, read_attributes(function->native, attributes)));
  if (!function->apart.native) return CCU_OK;
  ccu_kernel_attributes form = {0};
  CCU_TRY(CCU_ON_GPU(gpu, read_attributes(function->apart.native, &form)));
  if (form.registers > attributes->registers) attributes->registers = form.registers;
  return CCU_OK;
}

static ccu_status count_resident(void *gpu, CUfunction function, size_t threads,
                                 size_t shared_bytes, int *blocks) {
  return CCU_ON_GPU(gpu, CCU_DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor, blocks, function,
                                    (int)threads, shared_bytes));
}

ccu_status ccu_gpu_occupancy(void *gpu, const ccu_function *function, size_t threads,
                             size_t shared_bytes, ccu_occupancy *occupancy) {
  int blocks = 0, form_blocks = INT_MAX;
  CCU_TRY(count_resident(gpu, function->native, threads, shared_bytes, &blocks));
  if (threads <= function->apart.max_threads)
    CCU_TRY(count_resident(gpu, function->apart.native, threads, shared_bytes, &form_blocks));
  if (form_blocks < blocks) blocks = form_blocks;
  occupancy->blocks_per_multiprocessor = (size_t)blocks;
  occupancy->blocks = (size_t)blocks * ((ccu_gpu *)gpu)->multiprocessors;
  return CCU_OK;
}

ccu_status ccu_gpu_set_cache(void *gpu, const ccu_function *function, ccu_cache cache) {
  if (function->apart.native)
    CCU_TRY(CCU_ON_GPU(gpu, CCU_DRIVER(cuFuncSetCacheConfig, function->apart.native, cache)));
  if (function->sized.native)
    CCU_TRY(CCU_ON_GPU(gpu, CCU_DRIVER(cuFuncSetCacheConfig, function->sized.native, cache)));
  return CCU_ON_GPU(gpu, CCU_DRIVER(cuFuncSetCacheConfig, function->native, cache));
}
