/* Loading a module's PTX. */
#include "cuda/gpu.h"

#include <stdio.h>

enum { DEFAULT_SHARED_LIMIT = 48 * 1024 };

static bool runs_on(const ccu_image_info *image, int sm) {
  if (image->variant == 'a') return image->sm == sm;
  if (image->variant == 'f') return image->sm / 10 == sm / 10 && image->sm <= sm;
  return image->sm <= sm;
}

static int rank(const ccu_image_info *image) {
  return 4 * image->sm + (image->variant == 'a' ? 2 : image->variant == 'f');
}

static ccu_status choose_image(const ccu_module_info *module, int sm, const ccu_image_info **best) {
  char targets[256] = "no GPU";
  size_t length = 0;
  *best = NULL;
  for (size_t i = 0; i < module->image_count; i++) {
    const ccu_image_info *image = &module->images[i];
    if (runs_on(image, sm) && (!*best || rank(image) > rank(*best))) *best = image;
  }
  if (*best) return CCU_OK;
  for (size_t i = 0; i < module->image_count && length < sizeof targets; i++)
    length += (size_t)snprintf(targets + length, sizeof targets - length, "%ssm_%d%.1s",
                               i ? ", " : "", module->images[i].sm, &module->images[i].variant);
  return ccu_fail(
      CCU_ERROR_UNSUPPORTED,
      "%s was compiled for %s, which this sm_%d GPU cannot run; compile it with --arch sm_%d",
      module->source, targets, sm, sm);
}

static ccu_status compile_image(const ccu_module_info *module, const ccu_image_info *image,
                                CUmodule *native) {
  char log[8192] = "";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, (void *)sizeof log};
  CUresult result =
      ccu_driver.cuModuleLoadDataEx(native, image->ptx, CCU_COUNT(options), options, values);
  ccu_status status = ccu_driver_check(result, "cuModuleLoadDataEx");
  if (status != CCU_ERROR_DRIVER) return status;
  ccu_record_error(CCU_ERROR_COMPILE, (int)result, "%s did not load for sm_%d: %s%s",
                   module->source, image->sm, ccu_error_cause(),
                   result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION
                       ? "; update the driver, or compile for an older target"
                       : "");
  ccu_attach_log(log);
  return CCU_ERROR_COMPILE;
}

static ccu_status find_function(const ccu_gpu *gpu, CUmodule module, ccu_function *function) {
  function->obstacle = function->info->gpu_obstacle;
  if (function->obstacle) return CCU_OK;
  CUfunction native;
  int threads, static_bytes;
  CCU_TRY(CCU_DRIVER(cuModuleGetFunction, &native, module, function->info->name));
  CCU_TRY(
      CCU_DRIVER(cuFuncGetAttribute, &threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, native));
  function->native = native;
  function->max_threads = (size_t)threads;
  if (gpu->max_shared_bytes <= DEFAULT_SHARED_LIMIT) return CCU_OK;
  /* This only raises a limit, so it can be done once here and not at each large launch. */
  CCU_TRY(
      CCU_DRIVER(cuFuncGetAttribute, &static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, native));
  return CCU_DRIVER(cuFuncSetAttribute, native, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                    (int)gpu->max_shared_bytes - static_bytes);
}

static ccu_status find_symbols(const ccu_gpu *gpu, CUmodule native, ccu_program *program) {
  const ccu_module_info *module = program->info;
  for (size_t i = 0; i < module->kernel_count; i++)
    CCU_TRY(find_function(gpu, native, &program->functions[i]));
  for (size_t i = 0; i < module->variable_count; i++) {
    if (!module->variables[i].name) continue;
    CUdeviceptr address;
    CCU_TRY(CCU_DRIVER(cuModuleGetGlobal, &address, NULL, native, module->variables[i].name));
    program->variables[i] = (void *)address;
  }
  return CCU_OK;
}

ccu_status ccu_gpu_load(const ccu_gpu *gpu, ccu_program *program) {
  const ccu_image_info *image;
  CUmodule native;
  CCU_TRY(choose_image(program->info, gpu->sm, &image));
  CCU_TRY(compile_image(program->info, image, &native));
  program->native = native;
  ccu_status status = find_symbols(gpu, native, program);
  if (status) ccu_driver.cuModuleUnload(native);
  return status;
}
