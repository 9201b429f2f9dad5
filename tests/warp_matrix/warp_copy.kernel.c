#include <ccuda/kernel/cp_async.h>
#include <ccuda/kernel/ldmatrix.h>
#include <ccuda/kernel/mma.h>

/* Each lane names a row other than its own, so that the rows of a matrix lie apart. */
static __device__ unsigned row_of_lane(void) { return ccu_lane() * 5 % 32; }

/* regs holds four words for each lane. */
__global__ void load_matrices(int count, int transposed, const uint4 *rows, uint32_t *regs) {
  __shared__ uint4 tile[32];
  tile[ccu_lane()] = rows[ccu_lane()];
  __syncwarp();
  const uint4 *row = &tile[row_of_lane()];
  regs += 4 * ccu_lane();
  switch (transposed ? -count : count) {
  case 1: ccu_ldmatrix_x1(regs, row); break;
  case 2: ccu_ldmatrix_x2(regs, row); break;
  case 4: ccu_ldmatrix_x4(regs, ccu_shared_address(row)); break;
  case -1: ccu_ldmatrix_x1_trans(regs, row); break;
  case -2: ccu_ldmatrix_x2_trans(regs, row); break;
  default: ccu_ldmatrix_x4_trans(regs, row);
  }
}

__global__ void store_matrices(int count, int transposed, uint4 *rows, const uint32_t *regs) {
  __shared__ uint4 tile[32];
  tile[ccu_lane()] = (uint4){0};
  __syncwarp();
  uint4 *row = &tile[row_of_lane()];
  regs += 4 * ccu_lane();
  switch (transposed ? -count : count) {
  case 1: ccu_stmatrix_x1(row, regs); break;
  case 2: ccu_stmatrix_x2(row, regs); break;
  case 4: ccu_stmatrix_x4(ccu_shared_address(row), regs); break;
  case -1: ccu_stmatrix_x1_trans(row, regs); break;
  case -2: ccu_stmatrix_x2_trans(row, regs); break;
  default: ccu_stmatrix_x4_trans(row, regs);
  }
  __syncwarp();
  rows[ccu_lane()] = tile[ccu_lane()];
}

/* Thread t makes eight copies of in[t] over bytes of 0xff: the four forms whole, and then with
 * src_bytes = t % (size + 1). */
__global__ void copy_async(const uint4 *in, uint4 *out) {
  __shared__ uint4 slots[32][8];
  const unsigned t = threadIdx.x;
  uint4 *mine = slots[t];
  memset(mine, 0xff, sizeof slots[t]);
  ccu_cp_async_ca_4(&mine[0], &in[t]);
  ccu_cp_async_ca_8(&mine[1], &in[t]);
  ccu_cp_async_ca_16(&mine[2], &in[t]);
  ccu_cp_async_cg_16(ccu_shared_address(&mine[3]), &in[t]);
  ccu_cp_async_commit();
  ccu_cp_async_ca_4(&mine[4], &in[t], t % 5);
  ccu_cp_async_ca_8(&mine[5], &in[t], t % 9);
  ccu_cp_async_ca_16(&mine[6], &in[t], t % 17);
  ccu_cp_async_cg_16(ccu_shared_address(&mine[7]), &in[t], t % 17);
  ccu_cp_async_commit();
  ccu_cp_async_wait(1);
  for (int i = 0; i < 4; i++) out[8 * t + i] = mine[i];
  ccu_cp_async_wait_all();
  const uint4 *same = __cvta_shared_to_generic(__cvta_generic_to_shared(mine));
  for (int i = 4; i < 8; i++) out[8 * t + i] = same[i];
}

/* The three together: C (16 x 8) = A (16 x 16) * B (16 x 8), all row-major, from bf16. */
__global__ void multiply_tile(const uint4 *a, const uint4 *b, float *c) {
  __shared__ uint4 a_tile[16][2], b_tile[16];
  const unsigned lane = ccu_lane();
  ccu_cp_async_cg_16(&a_tile[lane / 2][lane % 2], &a[lane]);
  if (lane < 16) ccu_cp_async_cg_16(&b_tile[lane], &b[lane]);
  ccu_cp_async_wait_all();
  __syncwarp();
  ccu_mma_a16x16_bf16 left;
  ccu_mma_b16x8_bf16 right;
  ccu_ldmatrix_x4(left.reg, &a_tile[lane % 16][lane / 16]);
  ccu_ldmatrix_x2_trans(right.reg, &b_tile[lane % 16]);
  const ccu_mma_c16x8_f32 sum = ccu_mma(left, right, (ccu_mma_c16x8_f32){0});
  for (int i = 0; i < 4; i++)
    c[ccu_fragment_row(sum, i) * 8 + ccu_fragment_column(sum, i)] = sum.x[i];
}
