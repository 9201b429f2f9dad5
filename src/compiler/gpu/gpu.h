/* From unoptimised IR to PTX. */
#ifndef CCU_COMPILER_GPU_GPU_H
#define CCU_COMPILER_GPU_GPU_H

#include "compiler/front/interface.h"
#include "compiler/target.h"

/* Makes one target's PTX in the background, by two runs of clang. A caller with more work of
 * its own starts the second with ccu_continue_ptx. */
void ccu_start_ptx(ccu_ir *ir, const ccu_interface *interface, const ccu_target *target);
void ccu_continue_ptx(ccu_build *build, const ccu_interface *interface, const ccu_target *target);
const char *ccu_finish_ptx(ccu_build *build, const ccu_interface *interface,
                           const ccu_target *target);

#endif
