/* The passes that only a .cu file needs.
 *
 * clang reads such a file three times as CUDA C++: its device code for a GPU, the same for the
 * host's processor, and its host code. The first two are brought into the form that clang gives C,
 * after which all passes are shared. The third is tied to the module that those become. */
#ifndef CCU_COMPILER_IR_CUDA_CUDA_H
#define CCU_COMPILER_IR_CUDA_CUDA_H

#include "compiler/front/interface.h"

/* device.c. Each gives the IR to go on with. */
ccu_ir *ccu_cuda_adapt_gpu_form(ccu_ir *ir);
ccu_ir *ccu_cuda_adapt_cpu_form(ccu_ir *ir, const ccu_interface *interface);
/* Whether the CPU form's IR, as clang wrote it, has inline PTX that was not translated. */
bool ccu_cuda_has_quoted_ptx(const char *text);

/* calls.c: defines the functions through which the CPU's entries call each kernel. */
void ccu_cuda_define_kernel_calls(ccu_ir *ir, const ccu_interface *interface);

/* host.c. The object is to carry the file at `device_code`, unless that is NULL. */
ccu_ir *ccu_cuda_adapt_host_code(ccu_ir *ir, const ccu_interface *interface,
                                 const char *device_code);

/* linkage.c */
/* Leaves no linkage that only serves to merge the copies that several files have. */
void ccu_cuda_drop_merging(ccu_ir *ir);
/* The symbol that a kernel or a static variable of a relocatable file has. */
const char *ccu_cuda_own_name(ccu_build *build, const char *symbol);
/* Fits a relocatable file's IR for linking. The CPU form goes by the GPU's `interface`. */
ccu_ir *ccu_cuda_prepare_for_linking(ccu_ir *ir, const ccu_interface *interface);
/* The driver API finds a static variable by its plain name, so a module that is loaded makes it
 * public. The CPU form goes by the GPU's `interface`. */
ccu_ir *ccu_cuda_expose_statics(ccu_ir *ir, const ccu_interface *interface);

#endif
