/* Gathering the ranges that a launch or a callback touches. */
#ifndef CCU_CORE_ORDER_USES_H
#define CCU_CORE_ORDER_USES_H

#include "core/module/variable.h"

enum { CCU_MAX_DECLARED_USES = 256 };

/* What the slices among the arguments have in common. It is gathered with no branch, and usually
 * spares launch/apart.c its search. */
typedef struct ccu_slice_summary {
  uint64_t params;         /* a bit for each that is a slice, modulo 64 */
  uint64_t slots, repeats; /* a bit for each buffer's slot, modulo 64, and those met twice */
  uintptr_t addresses;     /* all, ored */
  unsigned kinds;          /* a bit for each ccu_memory_kind */
} ccu_slice_summary;

typedef struct ccu_range_list {
  ccu_slice_summary slices;
  size_t count;
  size_t declared; /* the first ones, which the caller listed */
  ccu_range ranges[CCU_MAX_DECLARED_USES + CCU_MAX_PARAMS +
                   CCU_SMALL_PARAM_BYTES / sizeof(ccu_use) + CCU_MAX_VARIABLES];
} ccu_range_list;

/* Starts the list. */
CCU_REQUIRES_LOCK CCU_MUST_CHECK ccu_status ccu_ranges_declare(ccu_range_list *list,
                                                               const ccu_use *uses,
                                                               size_t use_count,
                                                               const ccu_device_object *device);
CCU_REQUIRES_LOCK CCU_MUST_CHECK ccu_status
ccu_ranges_add_arguments(ccu_range_list *list, const ccu_param_info *params, size_t count,
                         void *const *args, const ccu_device_object *device);
/* Those that the kernel reaches, or all where that is not known. */
CCU_REQUIRES_LOCK void ccu_ranges_add_variables(ccu_range_list *list, const ccu_kernel_info *kernel,
                                                const ccu_variable_buffers *variables);

#endif
