/* The host's side of the sm_90a matrix products. m, n and k are not 0. */
#ifndef CCU_OPS_GEMM_GEMM_HOPPER_H
#define CCU_OPS_GEMM_GEMM_HOPPER_H

#include "ops/gemm/product.h"
#include "ops/gemm/tile.h"

/* A product whose a and b lie as the kernels need them. */
typedef struct ccu_gemm_call {
  ccu_sequence *sequence;
  const ccu_product *product;
  ccu_slice_u8 c, bias, residual;
  ccu_gemm_problem problem;
} ccu_gemm_call;

/* Which kernel runs, and how. */
typedef struct ccu_hopper_plan {
  bool is_split;   /* or else persistent */
  unsigned blocks; /* to a cluster */
  size_t clusters, shared_bytes, part_sums;
  ccu_gemm_tiling tiling;
  ccu_gemm_schedule schedule; /* of the persistent kernel */
  double cost;                /* in nanoseconds */
} ccu_hopper_plan;

/* hopper_plan.c */

/* The cheapest plan with what `choice` asks for, or of all if no kernel can do that. */
ccu_hopper_plan ccu_plan_hopper_gemm(const ccu_gemm_call *call, size_t multiprocessors,
                                     ccu_ops_choice choice);

/* gemm_hopper.c */
CCU_MUST_CHECK ccu_status ccu_gemm_on_hopper(const ccu_gemm_call *call, const ccu_hopper_plan *plan,
                                             size_t multiprocessors);

#endif
