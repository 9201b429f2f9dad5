/* Every tcgen05 instruction, as X(statement). The statements use the names in TCGEN05_VARIABLES. */
#ifndef TCGEN05_CALLS_H
#define TCGEN05_CALLS_H

#define TCGEN05_VARIABLES       \
  __shared__ ccu_tmem t;        \
  __shared__ ccu_mbarrier done; \
  __shared__ uint4 tile[1024];  \
  uint32_t r[128] = {0};        \
  const ccu_tcgen05_desc s = ccu_tcgen05_describe(tile, 16, 1024, CCU_SWIZZLE_128);

#define MOVE(X, shape) X(ccu_tcgen05_ld_##shape(r, t)) X(ccu_tcgen05_st_##shape(t, r))
#define MOVES_TO_32(X, shape) \
  MOVE(X, shape##_x1)         \
  MOVE(X, shape##_x2)         \
  MOVE(X, shape##_x4)         \
  MOVE(X, shape##_x8)         \
  MOVE(X, shape##_x16)        \
  MOVE(X, shape##_x32)
#define TCGEN05_MOVES(X)             \
  MOVES_TO_32(X, 32x32b)             \
  MOVES_TO_32(X, 16x64b)             \
  MOVES_TO_32(X, 16x128b)            \
  MOVES_TO_32(X, 16x256b)            \
  MOVE(X, 32x32b_x64)                \
  MOVE(X, 16x64b_x64)                \
  MOVE(X, 16x128b_x64)               \
  MOVE(X, 32x32b_x128)               \
  MOVE(X, 16x64b_x128)               \
  X(ccu_tcgen05_wait_ld(r, 128))     \
  X(ccu_tcgen05_wait_st())           \
  X(ccu_tcgen05_fence_before_sync()) \
  X(ccu_tcgen05_fence_after_sync())

#define COPIES(X, name)                                   \
  X(ccu_tcgen05_cp_##name(t, s, CCU_TCGEN05_AS_IS))       \
  X(ccu_tcgen05_cp_##name(t, s, CCU_TCGEN05_FROM_6_BITS)) \
  X(ccu_tcgen05_cp_##name(t, s, CCU_TCGEN05_FROM_4_BITS))

#define PRODUCT(A, B, S)  \
  ((ccu_tcgen05_product){ \
      .m = 128, .n = 64, .a = CCU_TCGEN05_##A, .b = CCU_TCGEN05_##B, .scales = CCU_TCGEN05_##S})
#define PLAIN(X, suffix, A, B)                                        \
  X(ccu_tcgen05_mma##suffix(t, s, s, PRODUCT(A, B, UNSCALED), false)) \
  X(ccu_tcgen05_mma##suffix(t, t, s, PRODUCT(A, B, UNSCALED), true))
#define SCALED(X, suffix, A, B, S)                                          \
  X(ccu_tcgen05_mma_scaled##suffix(t, s, s, PRODUCT(A, B, S), t, t, false)) \
  X(ccu_tcgen05_mma_scaled##suffix(t, t, s, PRODUCT(A, B, S), t, t, true))

/* The suffix is nothing or _pair. */
#define TCGEN05_GROUP(X, suffix)                            \
  X(ccu_tcgen05_alloc##suffix(&t, 512))                     \
  X(ccu_tcgen05_relinquish##suffix())                       \
  COPIES(X, 128x256b##suffix)                               \
  COPIES(X, 128x128b##suffix)                               \
  COPIES(X, 4x256b##suffix)                                 \
  COPIES(X, 64x128b_02_13##suffix)                          \
  COPIES(X, 64x128b_01_23##suffix)                          \
  COPIES(X, 32x128b_0123##suffix)                           \
  PLAIN(X, suffix, F16, F16)                                \
  PLAIN(X, suffix, BF16, BF16)                              \
  PLAIN(X, suffix, TF32, TF32)                              \
  PLAIN(X, suffix, E4M3, E5M2)                              \
  PLAIN(X, suffix, E2M3, E3M2)                              \
  PLAIN(X, suffix, E2M1, E2M1)                              \
  SCALED(X, suffix, E4M3, E2M1, UE8M0_PER_32)               \
  SCALED(X, suffix, E2M1_PACKED, E2M1_PACKED, UE8M0_PER_32) \
  SCALED(X, suffix, E2M1_PACKED, E2M1_PACKED, UE8M0_PER_16) \
  SCALED(X, suffix, E2M1_PACKED, E2M1_PACKED, UE4M3_PER_16) \
  X(ccu_tcgen05_commit##suffix(&done))                      \
  X(ccu_tcgen05_commit##suffix(&done, 3))                   \
  X(ccu_tcgen05_dealloc##suffix(t, 512))

#endif
