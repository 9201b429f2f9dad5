/* The passes of the GPU form. Most keep LLVM's NVPTX back end away from the IR that it gets wrong,
 * in versions 20 to 23. A number in their comments is a report in llvm/llvm-project. */
#ifndef CCU_COMPILER_IR_NVPTX_NVPTX_H
#define CCU_COMPILER_IR_NVPTX_NVPTX_H

#include "compiler/front/interface.h"
#include "compiler/target.h"

/* Before optimisation. The first three give the IR to go on with. */
ccu_ir *ccu_nvptx_lower_atomics(ccu_ir *ir, const ccu_target *target);
ccu_ir *ccu_nvptx_call_for_remainders(ccu_ir *ir);
ccu_ir *ccu_nvptx_localize_shared_addresses(ccu_ir *ir);
void ccu_nvptx_mark_pure_calls(ccu_ir *ir);
void ccu_nvptx_align_arrays(ccu_ir *ir);
void ccu_nvptx_drop_restrict(ccu_ir *ir, const ccu_interface *interface);
void ccu_nvptx_place_variables(ccu_ir *ir);
/* Gives whether they need libdevice. */
bool ccu_nvptx_export_kernels(ccu_ir *ir, const ccu_interface *interface, const ccu_target *target);

/* After it, when inlining and full unrolling have shown which loops are innermost. */
ccu_ir *ccu_nvptx_split_shared_indices(ccu_ir *optimized);
ccu_ir *ccu_nvptx_add_few_forms(ccu_ir *optimized, const ccu_interface *interface);
ccu_ir *ccu_nvptx_unroll_loops(ccu_ir *optimized);
void ccu_nvptx_index_tables_by_lane(ccu_ir *optimized);

/* After it, since the optimiser both makes these patterns and would undo the mends. */
void ccu_nvptx_mend_parameters(ccu_ir *optimized);
void ccu_nvptx_mend_instructions(ccu_ir *optimized, const ccu_target *target);
void ccu_nvptx_mend_initializers(ccu_ir *optimized);

/* apart/: the last pass before optimisation, and the first after it. Each gives the IR to go on
 * with. */
ccu_ir *ccu_nvptx_add_apart_forms(ccu_ir *ir, const ccu_interface *interface);
ccu_ir *ccu_nvptx_settle_apart_forms(ccu_ir *optimized);

/* wide_copies.c: the first asks before optimisation whether the second may find any. */
bool ccu_may_have_wide_copies(const ccu_ir *ir);
void ccu_widen_copies(ccu_ir *optimized);

#endif
