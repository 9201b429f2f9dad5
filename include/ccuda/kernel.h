/* The kernel language: the C subset of CUDA, under CUDA's names. ccuda includes this in every
 * kernel file; writing the #include as well helps editors. */
#ifndef CCUDA_KERNEL_H
#define CCUDA_KERNEL_H

#include <ccuda/kernel/base.h>

#include <ccuda/fp8.h>
#include <ccuda/kernel/atomic.h>
#include <ccuda/kernel/convert.h>
#include <ccuda/kernel/debug.h>
#include <ccuda/kernel/fast_math.h>
#include <ccuda/kernel/half_math.h>
#include <ccuda/kernel/index.h>
#include <ccuda/kernel/integer.h>
#include <ccuda/kernel/math.h>
#include <ccuda/kernel/memory.h>
#include <ccuda/kernel/shuffle.h>
#include <ccuda/kernel/sync.h>

#endif
