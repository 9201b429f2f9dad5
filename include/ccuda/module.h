/* Modules that are loaded at run time, and launching their kernels by name. */
#ifndef CCUDA_MODULE_H
#define CCUDA_MODULE_H

#include <ccuda/kernel_query.h>
#include <ccuda/type_info.h>

/* One argument of a launch by name. */
typedef struct ccu_arg {
  const void *value; /* NULL for a slice */
  ccu_view view;
  ccu_type_info element;
  ccu_access access;
} ccu_arg;

/* A number or a struct, which is passed as the type that it has: write 3.0f for a float. */
#define ccu_value_arg(value)                                                   \
  CCU_LITERAL(ccu_arg, CCU_ADDRESS_AS(__typeof__(value), value), {NULL, 0, 0}, \
              CCU_TYPE_INFO(value), CCU_ACCESS_READ)
/* A slice. PTX does not say which a kernel only reads, so the second form does, for the order. */
#define ccu_slice_arg(slice) CCU_SLICE_ARG(ccu_slice_arg, slice, CCU_ACCESS_WRITE)
#define ccu_const_slice_arg(slice) CCU_SLICE_ARG(ccu_const_slice_arg, slice, CCU_ACCESS_READ)
#define CCU_SLICE_ARG(call, slice, access) \
  CCU_LITERAL(ccu_arg, NULL, CCU_VIEW(call, slice), CCU_TYPE_INFO(CCU_ELEMENT(slice)), access)

/* Checks the arguments against the kernel's parameters, as far as the module tells them, and then
 * acts as a generated launcher does. For a kernel with no parameters, use ccu_kernel_launch_args.
 */
#ifdef __cplusplus
template <class... Args>
CCU_MUST_CHECK ccu_status ccu_kernel_launch(ccu_stream stream, ccu_launch launch, ccu_kernel kernel,
                                            const Args &...args);
#else
#define ccu_kernel_launch(stream, launch, kernel, ...)                           \
  ccu_kernel_launch_args(stream, launch, kernel, (const ccu_arg[]){__VA_ARGS__}, \
                         sizeof(__typeof__((ccu_arg[]){__VA_ARGS__})) / sizeof(ccu_arg))
#endif

/* Gives a __device__ or __constant__ variable as a slice, which lasts as long as the module. */
#define ccu_module_symbol(module, slice, name)                   \
  ccu_view_symbol(module, CCU_VIEW_AT(ccu_module_symbol, slice), \
                  CCU_TYPE_INFO(CCU_ELEMENT_AT(slice)), name)

CCU_BEGIN_DECLS

/* Loads PTX, a cubin, a fatbin or the data of a ccu_code, which it copies. The device owns the
 * module. A failure carries the driver's log. The CPU back end refuses NVIDIA's formats, unless
 * ccuda-nvcc made them. A module is code that will run, so load only what you trust. */
CCU_API CCU_MUST_CHECK ccu_status ccu_module_load(ccu_device device, ccu_module *module,
                                                  const void *data, size_t size);
CCU_API CCU_MUST_CHECK ccu_status ccu_module_load_file(ccu_device device, ccu_module *module,
                                                       const char *path);

/* Waits for the device's work, unloads the module and zeroes the handle. Accepts a zero handle. */
CCU_API ccu_status ccu_module_unload(ccu_module *module);

/* Finds a kernel, which lasts as long as the module. The name is its symbol, or one of the `names`
 * that the module was compiled with. */
CCU_API CCU_MUST_CHECK ccu_status ccu_module_kernel(ccu_module module, ccu_kernel *kernel,
                                                    const char *name);

/* The module's CUmodule, still owned by the module. Fails on the CPU back end. */
CCU_API CCU_MUST_CHECK ccu_status ccu_module_native(ccu_module module, void **native);

/* What ccu_kernel_launch calls, with its arguments as an array, which is read during the call. */
CCU_API CCU_MUST_CHECK ccu_status ccu_kernel_launch_args(ccu_stream stream, ccu_launch launch,
                                                         ccu_kernel kernel, const ccu_arg *args,
                                                         size_t count);
/* What ccu_module_symbol calls, with the slice's view and its element's type. */
CCU_API CCU_MUST_CHECK ccu_status ccu_view_symbol(ccu_module module, ccu_view *view,
                                                  ccu_type_info element, const char *name);

CCU_END_DECLS

#ifdef __cplusplus
template <class... Args>
ccu_status ccu_kernel_launch(ccu_stream stream, ccu_launch launch, ccu_kernel kernel,
                             const Args &...args) {
  const ccu_arg all[] = {args...};
  return ccu_kernel_launch_args(stream, launch, kernel, all, sizeof...(args));
}
#endif

#endif
