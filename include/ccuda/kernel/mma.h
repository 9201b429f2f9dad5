/* PTX's mma.sync: a whole warp computes `d = ccu_mma(a, b, c)`, which is A * B + C. The types of
 * the fragments choose the instruction. They are named by role, rows, columns and element, such as
 * ccu_mma_a16x16_bf16, ccu_mma_b16x8_bf16 and ccu_mma_c16x8_f32. */
#ifndef CCUDA_KERNEL_MMA_H
#define CCUDA_KERNEL_MMA_H

#include <ccuda/kernel/fragment.h>

#define CCU_MMA_FRAGMENT(role, rows, columns, type)                                  \
  CCU_FRAGMENT(ccu_mma_##role##rows##x##columns##_##type, role, rows, columns, type, \
               rows * columns * CCU_BITS_##type / 8 / warpSize / sizeof(ccu_register_##type))
CCU_MMA_FRAGMENT(a, 16, 8, f16)
CCU_MMA_FRAGMENT(a, 16, 16, f16)
CCU_MMA_FRAGMENT(a, 16, 8, bf16)
CCU_MMA_FRAGMENT(a, 16, 16, bf16)
CCU_MMA_FRAGMENT(a, 16, 4, tf32)
CCU_MMA_FRAGMENT(a, 16, 8, tf32)
CCU_MMA_FRAGMENT(a, 8, 4, f64)
CCU_MMA_FRAGMENT(a, 16, 4, f64)
CCU_MMA_FRAGMENT(a, 16, 8, f64)
CCU_MMA_FRAGMENT(a, 16, 16, f64)
CCU_MMA_FRAGMENT(a, 16, 32, e4m3)
CCU_MMA_FRAGMENT(a, 16, 32, e5m2)
CCU_MMA_FRAGMENT(a, 8, 16, s8)
CCU_MMA_FRAGMENT(a, 8, 16, u8)
CCU_MMA_FRAGMENT(a, 16, 16, s8)
CCU_MMA_FRAGMENT(a, 16, 16, u8)
CCU_MMA_FRAGMENT(a, 16, 32, s8)
CCU_MMA_FRAGMENT(a, 16, 32, u8)
CCU_MMA_FRAGMENT(b, 8, 8, f16)
CCU_MMA_FRAGMENT(b, 16, 8, f16)
CCU_MMA_FRAGMENT(b, 8, 8, bf16)
CCU_MMA_FRAGMENT(b, 16, 8, bf16)
CCU_MMA_FRAGMENT(b, 4, 8, tf32)
CCU_MMA_FRAGMENT(b, 8, 8, tf32)
CCU_MMA_FRAGMENT(b, 4, 8, f64)
CCU_MMA_FRAGMENT(b, 8, 8, f64)
CCU_MMA_FRAGMENT(b, 16, 8, f64)
CCU_MMA_FRAGMENT(b, 32, 8, e4m3)
CCU_MMA_FRAGMENT(b, 32, 8, e5m2)
CCU_MMA_FRAGMENT(b, 16, 8, s8)
CCU_MMA_FRAGMENT(b, 16, 8, u8)
CCU_MMA_FRAGMENT(b, 32, 8, s8)
CCU_MMA_FRAGMENT(b, 32, 8, u8)
CCU_MMA_FRAGMENT(c, 16, 8, f32)
CCU_MMA_FRAGMENT(c, 16, 8, f16)
CCU_MMA_FRAGMENT(c, 8, 8, f64)
CCU_MMA_FRAGMENT(c, 16, 8, f64)
CCU_MMA_FRAGMENT(c, 8, 8, s32)
CCU_MMA_FRAGMENT(c, 16, 8, s32)

/* X(M, K, the types of A, B and C, the registers of each, the first target). N is always 8. */
#define CCU_MMA_SHAPES(X)                 \
  X(16, 8, f16, f16, f32, 2, 1, 4, 75)    \
  X(16, 8, f16, f16, f16, 2, 1, 2, 75)    \
  X(16, 16, f16, f16, f32, 4, 2, 4, 80)   \
  X(16, 16, f16, f16, f16, 4, 2, 2, 80)   \
  X(16, 8, bf16, bf16, f32, 2, 1, 4, 80)  \
  X(16, 16, bf16, bf16, f32, 4, 2, 4, 80) \
  X(16, 4, tf32, tf32, f32, 2, 1, 4, 80)  \
  X(16, 8, tf32, tf32, f32, 4, 2, 4, 80)  \
  X(8, 4, f64, f64, f64, 1, 1, 2, 80)     \
  X(16, 4, f64, f64, f64, 2, 1, 4, 90)    \
  X(16, 8, f64, f64, f64, 4, 2, 4, 90)    \
  X(16, 16, f64, f64, f64, 8, 4, 4, 90)   \
  X(16, 32, e4m3, e4m3, f32, 4, 2, 4, 89) \
  X(16, 32, e4m3, e5m2, f32, 4, 2, 4, 89) \
  X(16, 32, e5m2, e4m3, f32, 4, 2, 4, 89) \
  X(16, 32, e5m2, e5m2, f32, 4, 2, 4, 89) \
  X(8, 16, s8, s8, s32, 1, 1, 2, 75)      \
  X(8, 16, s8, u8, s32, 1, 1, 2, 75)      \
  X(8, 16, u8, s8, s32, 1, 1, 2, 75)      \
  X(8, 16, u8, u8, s32, 1, 1, 2, 75)      \
  X(16, 16, s8, s8, s32, 2, 1, 4, 80)     \
  X(16, 16, s8, u8, s32, 2, 1, 4, 80)     \
  X(16, 16, u8, s8, s32, 2, 1, 4, 80)     \
  X(16, 16, u8, u8, s32, 2, 1, 4, 80)     \
  X(16, 32, s8, s8, s32, 4, 2, 4, 80)     \
  X(16, 32, s8, u8, s32, 4, 2, 4, 80)     \
  X(16, 32, u8, s8, s32, 4, 2, 4, 80)     \
  X(16, 32, u8, u8, s32, 4, 2, 4, 80)

#define CCU_MMA(m, k, A, B, C, a_count, b_count, c_count, sm)                                      \
  CCU_NEEDS_SM_##sm CCU_INTRINSIC ccu_mma_c##m##x8_##C ccu_mma(                                    \
      ccu_mma_a##m##x##k##_##A a, ccu_mma_b##k##x8_##B b, ccu_mma_c##m##x8_##C c) {                \
    CCU_PRODUCT("mma.sync.aligned.m" #m "n8k" #k ".row.col." #C "." #A "." #B "." #C, false, A, B, \
                C, a_count, b_count, c_count);                                                     \
    return c;                                                                                      \
  }
CCU_MMA_SHAPES(CCU_MMA)

#endif
