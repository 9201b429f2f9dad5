/* All that Hopper adds to the kernel language. <ccuda/kernel.h> leaves it out, to compile faster.
 */
#ifndef CCUDA_KERNEL_HOPPER_H
#define CCUDA_KERNEL_HOPPER_H

#include <ccuda/kernel/cluster.h>
#include <ccuda/kernel/mbarrier.h>
#include <ccuda/kernel/overlap.h>
#include <ccuda/kernel/tma.h>
#include <ccuda/kernel/warpgroup.h>
#include <ccuda/kernel/wgmma.h>

#endif
