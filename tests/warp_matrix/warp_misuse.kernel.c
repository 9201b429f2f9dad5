#include <ccuda/kernel/cp_async.h>
#include <ccuda/kernel/ldmatrix.h>
#include <ccuda/kernel/mma.h>
#include <ccuda/kernel/wmma.h>

/* The cases are in the order of the test's messages. */
__global__ void misuse(int which, __half *global) {
  __shared__ __align__(32) __half tile[1024];
  const unsigned lane = ccu_lane();
  uint32_t regs[4] = {0};
  ccu_wmma_a_16x16x16_f16_row a;
  switch (which) {
  case 0: ccu_cp_async_cg_16(global, global); break;
  case 1: ccu_cp_async_cg_16(1u << 20, global); break;
  case 2: ccu_cp_async_cg_16(tile + 4, global); break;
  case 3: ccu_cp_async_ca_8(tile, global + 2); break;
  case 4: ccu_cp_async_ca_4(tile, global, 5); break;
  case 5: ccu_ldmatrix_x4(regs, tile + 4 * lane); break;
  case 6:
    if (lane < 31) ccu_stmatrix_x1(tile + 8 * lane, regs);
    break;
  case 7:
    if (lane > 0) ccu_mma((ccu_mma_a16x16_f16){0}, (ccu_mma_b16x8_f16){0}, (ccu_mma_c16x8_f32){0});
    break;
  case 8:
    if (lane < 16) ccu_wmma_load(&a, global, 16);
    break;
  case 9: ccu_wmma_load(&a, global + 16 * lane, 16); break;
  case 10: ccu_wmma_load(&a, global, 20); break;
  default: ccu_wmma_load(&a, tile + 4, 16);
  }
}
