/* The kernel language: the C subset of CUDA, under CUDA's names. ccuda includes this in every
 * kernel file; writing the #include as well helps editors. */
#ifndef CCUDA_KERNEL_H
#define CCUDA_KERNEL_H

#include <ccuda/kernel/fast_math.h>
#include <ccuda/kernel/index.h>
#include <ccuda/kernel/integer.h>
#include <ccuda/kernel/memory.h>
#include <ccuda/kernel/sync.h>

/* The rest takes four times as long to parse, so the compiler first tries a file without it. A
 * header that overloads a name must therefore include every other that does. */
#ifndef CCU_BASICS_ONLY
#include <ccuda/fp8.h>
#include <ccuda/kernel/atomic.h>
#include <ccuda/kernel/bits.h>
#include <ccuda/kernel/block_memory.h>
#include <ccuda/kernel/cache.h>
#include <ccuda/kernel/clock.h>
#include <ccuda/kernel/convert.h>
#include <ccuda/kernel/debug.h>
#include <ccuda/kernel/grid.h>
#include <ccuda/kernel/half_math.h>
#include <ccuda/kernel/reduce.h>
#include <ccuda/kernel/shuffle.h>
#include <ccuda/kernel/simd.h>
#include <ccuda/kernel/span.h>
#include <ccuda/kernel/special_math.h>
#include <ccuda/kernel/vote.h>
#endif

#endif
