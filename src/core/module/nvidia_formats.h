/* What can be told from NVIDIA's formats without the driver. */
#ifndef CCU_CORE_MODULE_NVIDIA_FORMATS_H
#define CCU_CORE_MODULE_NVIDIA_FORMATS_H

#include "core/bytes.h"

#include <ccuda/abi/module.h>

/* The `type` of a foreign kernel's parameter where it is no float. PTX does not tell signedness,
 * and often not what is a pointer. */
#define CCU_TYPE_INTEGER "integer"
#define CCU_TYPE_POINTER "pointer"
#define CCU_TYPE_BITS "bits"

/* What a cubin or a fatbin says that its size is, or 0 for anything else. */
size_t ccu_binary_image_size(const char *image);

/* The driver is not told an image's size, so one that was cut short must be caught here. */
CCU_MUST_CHECK ccu_status ccu_image_check(const ccu_bytes *image, bool *is_ptx);

/* The calls below need text without comments. */
void ccu_ptx_blank_comments(char *ptx);

/* Reads the sizes and types of a kernel's parameters into room for CCU_MAX_PARAMS. Gives false for
 * a kernel that it cannot find or read. */
bool ccu_ptx_read_params(const char *ptx, const char *kernel, ccu_param_info *params,
                         uint32_t *count);
/* Gives whether just one C++ kernel has that name in its source, and none has it in the PTX. */
bool ccu_ptx_find_mangled(const char *ptx, const char *plain, char *mangled, size_t size);
/* Writes the kernels' names with commas between them. */
void ccu_ptx_list_kernels(const char *ptx, char *list, size_t size);
/* Whether a kernel may start before the one ahead of it ends. That takes a wait for it, which code
 * for a target before sm_90 cannot have, and no non-coherent load, which NVIDIA's assembler may
 * move above the wait. */
bool ccu_ptx_can_start_early(const char *ptx, const char *kernel);
bool ccu_ptx_is_constant(const char *ptx, const char *variable);

#endif
