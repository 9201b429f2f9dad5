/* Atomics, on global and shared memory. Each gives the old value and, as in CUDA, orders nothing
 * else. They are clang's own, because only those learn that a pointer is to shared memory. */
#ifndef CCUDA_KERNEL_ATOMIC_H
#define CCUDA_KERNEL_ATOMIC_H

#include <ccuda/kernel/base.h>

#if CCU_GPU
#define CCU_ATOMIC_ORDER __ATOMIC_RELAXED
#define CCU_POLLED(changed_memory) (void)0
#else
#define CCU_ATOMIC_ORDER __ATOMIC_SEQ_CST
#define CCU_POLLED(changed_memory) ccu_cpu_poll(changed_memory)
#endif

#define CCU_ATOMIC(name, T, builtin, changed_memory)         \
  CCU_INTRINSIC T name(T *address, T value) {                \
    const T old = builtin(address, value, CCU_ATOMIC_ORDER); \
    CCU_POLLED(changed_memory);                              \
    return old;                                              \
  }

#define CCU_INTEGER_ATOMICS(T)                                                            \
  CCU_ATOMIC(atomicAdd, T, __atomic_fetch_add, value != 0)                                \
  CCU_ATOMIC(atomicSub, T, __atomic_fetch_sub, value != 0)                                \
  CCU_ATOMIC(atomicMin, T, __atomic_fetch_min, value < old)                               \
  CCU_ATOMIC(atomicMax, T, __atomic_fetch_max, value > old)                               \
  CCU_ATOMIC(atomicAnd, T, __atomic_fetch_and, (old & value) != old)                      \
  CCU_ATOMIC(atomicOr, T, __atomic_fetch_or, (old | value) != old)                        \
  CCU_ATOMIC(atomicXor, T, __atomic_fetch_xor, value != 0)                                \
  CCU_ATOMIC(atomicExch, T, __atomic_exchange_n, value != old)                            \
  CCU_INTRINSIC T atomicCAS(T *address, T expected, T value) {                            \
    const bool swapped = __atomic_compare_exchange_n(address, &expected, value, false,    \
                                                     CCU_ATOMIC_ORDER, CCU_ATOMIC_ORDER); \
    (void)swapped, CCU_POLLED(swapped && value != expected);                              \
    return expected;                                                                      \
  }
CCU_INTEGER_ATOMICS(int)
CCU_INTEGER_ATOMICS(unsigned)
CCU_INTEGER_ATOMICS(long)
CCU_INTEGER_ATOMICS(unsigned long)
CCU_INTEGER_ATOMICS(long long)
CCU_INTEGER_ATOMICS(unsigned long long)

#if CCU_GPU
CCU_INTRINSIC float atomicAdd(float *address, float value) {
  return __nvvm_atom_add_gen_f(address, value);
}
#else
CCU_ATOMIC(atomicAdd, float, __atomic_fetch_add, value != 0)
#endif
CCU_ATOMIC(atomicAdd, double, __atomic_fetch_add, value != 0)

CCU_INTRINSIC float atomicExch(float *address, float value) {
  return CCU_BITS_AS(float, atomicExch((int *)address, CCU_BITS_AS(int, value)));
}

#endif
