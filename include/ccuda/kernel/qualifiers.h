/* CUDA's qualifiers. Where C has no such thing they leave a mark, and the compiler edits the IR. */
#ifndef CCUDA_KERNEL_QUALIFIERS_H
#define CCUDA_KERNEL_QUALIFIERS_H

#ifdef __NVPTX__
#define CCU_GPU 1
#else
#define CCU_GPU 0
#endif

#ifndef __CCUDA__ /* an editor or a linter, without the compiler's rewrites and macros */
#ifndef __CUDA_ARCH__
#define __CUDA_ARCH__ 900
#endif
#define CCU_TARGET_NAME "sm_90a"
#define __CUDA_ARCH_SPECIFIC__ 900
#define __CUDACC__ 1
#define __shared__
#elif CCU_GPU
#define __shared__ static __attribute__((section("ccuda.shared"), loader_uninitialized))
#define __dshared_ __attribute__((section("ccuda.dynamic"))) /* in `extern __shared__` */
#else
#define __shared__ static _Thread_local __attribute__((section("ccuda.shared")))
#define __dshared_ _Thread_local __attribute__((section("ccuda.dynamic")))
#endif

#if CCU_GPU
#define __global__ __attribute__((nvptx_kernel))
#else
#define __global__ __attribute__((unused))
#endif

#define __host__
#define __device__
#define __managed__ /* the host reaches it by NAME_symbol, like any __device__ variable */
#define __constant__ __attribute__((annotate("ccuda.constant")))
#define __grid_constant__ const /* every const struct parameter is one */
#define __launch_bounds__(...) __attribute__((annotate("ccuda.bounds", __VA_ARGS__)))
#define __maxnreg__(count) __attribute__((annotate("ccuda.registers", count)))
#define __cluster_dims__(...) __attribute__((annotate("ccuda.cluster", __VA_ARGS__)))
#define __forceinline__ inline __attribute__((always_inline))
#define __noinline__ __attribute__((noinline))

#endif
