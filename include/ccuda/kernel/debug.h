/* Stopping a kernel. */
#ifndef CCUDA_KERNEL_DEBUG_H
#define CCUDA_KERNEL_DEBUG_H

#include <ccuda/kernel/base.h>

/* Ends the launch with an error, which loses the device. */
CCU_INTRINSIC __attribute__((noreturn)) void __trap(void) {
  CCU_EITHER(__builtin_trap(), ccu_cpu_fault("it executed a trap"));
}

#endif
