/* A CUmodule is the id of ccuda's module. A CUfunction is the address of a kernel's info, by which
 * the runtime knows the kernel too. */
#include "cudart/stand_ins/driver.h"

#include <ccuda/cudart/detail/compiler.h>
#include <ccuda/module.h>
#include <stdio.h>
#include <string.h>

static ccu_module module_of(CUmodule name) { return (ccu_module){(uintptr_t)name}; }

/* From the image, or else from the file. */
static cudaError_t load(CUmodule *name, const void *image, const char *path) {
  CCU_CUDART_NEED(name);
  if (!path) CCU_CUDART_NEED(image);
  ccu_device device;
  ccu_module module;
  const ccu_module_info *info;
  CCU_CUDART_TRY(ccu_cudart_find_device(&device));
  const ccu_status status =
      path ? ccu_module_load_file(device, &module, path)
           : ccu_module_load(device, &module, image, ccu_raw_image_size(image));
  if (path && status == CCU_ERROR_DRIVER)
    return ccu_cudart_check_as(status, status, cudaErrorFileNotFound);
  CCU_CUDART_TRY(
      ccu_cudart_check_as(status, CCU_ERROR_UNSUPPORTED, cudaErrorNoKernelImageForDevice));
  CCU_CUDART_CALL(ccu_raw_module_info(module, &info));
  ccu_cudart_add_loaded(module, info);
  ccu_driver_own(NULL, module);
  *name = (CUmodule)(uintptr_t)module.id;
  return cudaSuccess;
}

cudaError_t ccu_driver_unload(ccu_module module) {
  const ccu_module_info *info;
  CCU_CUDART_CALL(ccu_raw_module_info(module, &info));
  __cudaUnregisterFatBinary((void **)info);
  return ccu_cudart_check(ccu_module_unload(&module));
}

static cudaError_t fail_to_find(const char *kind, const char *name) {
  return ccu_cudart_fail(
      cudaErrorSymbolNotFound,
      "the module has no %s \"%s\"; C++ mangles a name unless it is extern \"C\"", kind, name);
}

static cudaError_t find_kernel(CUfunction *function, CUmodule module, const char *name) {
  const ccu_module_info *info;
  CCU_CUDART_NEED(name);
  CCU_CUDART_CALL(ccu_raw_module_info(module_of(module), &info));
  for (size_t i = 0; i < info->kernel_count; i++)
    if (strcmp(info->kernels[i].symbol, name) == 0)
      return CCU_GIVE(function, (CUfunction)&info->kernels[i]);
  return fail_to_find("kernel", name);
}

static cudaError_t find_variable(CUdeviceptr *address, size_t *bytes, CUmodule module,
                                 const char *name) {
  const ccu_module_info *info;
  CCU_CUDART_NEED(name);
  CCU_CUDART_CALL(ccu_raw_module_info(module_of(module), &info));
  for (size_t i = 0; i < info->variable_count; i++) {
    if (!info->variables[i].name || strcmp(info->variables[i].symbol, name) != 0) continue;
    if (address) *address = (uintptr_t)info->cpu_variables[i];
    if (bytes) *bytes = info->variables[i].bytes;
    return cudaSuccess;
  }
  return fail_to_find("variable", name);
}

/* The CPU's form is compiled already, so its logs are empty and it takes no time. */
static cudaError_t answer_options(unsigned count, const CUjit_option *options, void **values) {
  if (count && (!options || !values)) return ccu_cudart_fail_value("the options are NULL");
  for (unsigned i = 0; i < count; i++) {
    const CUjit_option option = options[i];
    if (option > CU_JIT_CACHE_MODE)
      return ccu_cudart_fail_lacking("the CPU does not take the CUjit_option %d", (int)option);
    if (option == CU_JIT_WALL_TIME) values[i] = NULL;
    if (option != CU_JIT_INFO_LOG_BUFFER && option != CU_JIT_ERROR_LOG_BUFFER) continue;
    for (unsigned size = 0; size < count; size++)
      if (options[size] == option + 1 && values[size] && values[i]) *(char *)values[i] = '\0';
  }
  return cudaSuccess;
}

static cudaError_t load_with(CUmodule *module, const void *image, unsigned count,
                             const CUjit_option *options, void **values) {
  CCU_CUDART_TRY(answer_options(count, options, values));
  return load(module, image, NULL);
}

DRIVER_CALL(cuModuleLoad, (CUmodule * module, const char *path), (module, path),
            load(module, NULL, path))
DRIVER_CALL(cuModuleLoadData, (CUmodule * module, const void *image), (module, image),
            load(module, image, NULL))
DRIVER_CALL(cuModuleLoadFatBinary, (CUmodule * module, const void *image), (module, image),
            load(module, image, NULL))
DRIVER_CALL(cuModuleLoadDataEx,
            (CUmodule * module, const void *image, unsigned count, CUjit_option *options,
             void **values),
            (module, image, count, options, values),
            load_with(module, image, count, options, values))
DRIVER_CALL(cuModuleUnload, (CUmodule module), (module), ccu_driver_unload(module_of(module)))
DRIVER_CALL(cuModuleGetFunction, (CUfunction * function, CUmodule module, const char *name),
            (function, module, name), find_kernel(function, module, name))
DRIVER_CALL(cuModuleGetGlobal_v2,
            (CUdeviceptr * address, size_t *bytes, CUmodule module, const char *name),
            (address, bytes, module, name), find_variable(address, bytes, module, name))

/* The link of one input is that input. */

struct CUlinkState_st {
  char *image;
  size_t size;
};

static cudaError_t begin_link(unsigned count, const CUjit_option *options, void **values,
                              CUlinkState *link) {
  CCU_CUDART_TRY(answer_options(count, options, values));
  return CCU_NEW(link);
}

static cudaError_t add_input(CUlinkState link, const void *data, size_t size) {
  CCU_CUDART_NEED(data);
  if (link->image) return ccu_cudart_fail_lacking("the CPU cannot link more than one input");
  if (size == SIZE_MAX || !(link->image = calloc(size + 1, 1)))
    return ccu_cudart_fail_host_memory();
  memcpy(link->image, data, size);
  link->size = size + 1;
  return cudaSuccess;
}

static cudaError_t complete_link(CUlinkState link, void **image, size_t *size) {
  if (!link->image) return ccu_cudart_fail_value("the link has no input");
  if (size) *size = link->size;
  return CCU_GIVE(image, link->image);
}

DRIVER_CALL(cuLinkCreate_v2,
            (unsigned count, CUjit_option *options, void **values, CUlinkState *link),
            (count, options, values, link), begin_link(count, options, values, link))
DRIVER_CALL(cuLinkAddData_v2,
            (CUlinkState link, CUjitInputType type, void *data, size_t size, const char *name,
             unsigned count, CUjit_option *options, void **values),
            (link, type, data, size, name, count, options, values),
            CCU_WITH(link, add_input(link, data, size)))
DRIVER_CALL(cuLinkComplete, (CUlinkState link, void **image, size_t *size), (link, image, size),
            CCU_WITH(link, complete_link(link, image, size)))
DRIVER_CALL(cuLinkDestroy, (CUlinkState link), (link),
            CCU_WITH(link, (free(link->image), CCU_DELETE(link))))
