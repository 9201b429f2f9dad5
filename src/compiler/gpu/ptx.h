/* The last edits, to the PTX that clang has made. Each gives the new text. */
#ifndef CCU_COMPILER_GPU_PTX_H
#define CCU_COMPILER_GPU_PTX_H

#include "compiler/front/interface.h"
#include "compiler/target.h"

/* ptx_version.c: sets the target's version, or the lowest above it that has all the instructions. A
 * driver refuses PTX of a later version than it knows, whatever is in it. */
const char *ccu_ptx_with_lowest_version(ccu_build *build, const char *ptx, const ccu_target *target,
                                        bool has_large_parameters);

/* entries.c */
const char *ccu_ptx_with_faster_entries(ccu_build *build, const char *ptx,
                                        const ccu_interface *interface, const ccu_target *target);

/* ptxas_faults.c */
const char *ccu_ptx_without_ptxas_faults(ccu_build *build, const char *ptx);

#endif
