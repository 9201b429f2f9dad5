/* What launches and questions about kernels share. */
#ifndef CCU_CORE_LAUNCH_LAUNCH_H
#define CCU_CORE_LAUNCH_LAUNCH_H

#include "core/module/variable.h"
#include "core/order/stream.h"
#include "core/order/uses.h"

typedef struct ccu_found_kernel {
  ccu_object *owner; /* the stream or device that was named */
  const ccu_function *function;
  const ccu_variable_buffers *variables; /* NULL if the kernel needs none */
} ccu_found_kernel;

/* Finds a stream or device, and the kernel as loaded there. The lock is let go while a module
 * loads. */
CCU_REQUIRES_LOCK CCU_MUST_CHECK ccu_status ccu_kernel_find(uint64_t owner, ccu_kind kind,
                                                            const ccu_kernel *kernel,
                                                            ccu_found_kernel *found);

/* Fills in the shape of an `op` that has its function. */
CCU_MUST_CHECK ccu_status ccu_launch_check_shape(const ccu_launch *launch,
                                                 const ccu_device_info *device, ccu_launch_op *op);

/* For an `op` that has its shape and its checked arguments. */
CCU_REQUIRES_LOCK void ccu_launch_choose_form(ccu_launch_op *op, const ccu_slice_summary *slices);
/* The same, of a kernel with an apart form. */
CCU_REQUIRES_LOCK bool ccu_launch_is_apart(const ccu_launch_op *op,
                                           const ccu_slice_summary *slices);

/* Fails unless the whole grid can be resident at once. It asks the back end, so it comes before the
 * launch takes the lock. */
CCU_EXCLUDES_LOCK CCU_MUST_CHECK ccu_status ccu_launch_check_cooperative(ccu_stream stream,
                                                                         const ccu_kernel *kernel,
                                                                         const ccu_launch *launch);

/* Checks and queues a launch whose arguments `params` describes. */
CCU_RELEASES_LOCK CCU_MUST_CHECK ccu_status ccu_launch_found(const ccu_found_kernel *found,
                                                             const ccu_launch *launch,
                                                             const ccu_param_info *params,
                                                             void **args);

#endif
