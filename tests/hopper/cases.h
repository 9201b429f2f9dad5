/* What the tests tell their kernels. */
#ifndef CASES_H
#define CASES_H

#include <ccuda/tensor_types.h>
#include <stdbool.h>

enum { TILE_BYTES = 8192 };

typedef struct box {
  int rank, corner[CCU_MAX_TENSOR_RANK];
  unsigned bytes;
} box;

enum { PRODUCT_ROWS = 64, PRODUCT_K_BYTES = 128 };

typedef enum operand_form { K_MAJOR, MN_MAJOR, IN_REGISTERS } operand_form;

typedef struct product {
  ccu_wgmma_type type;
  ccu_swizzle swizzle;
  operand_form a, b;
  unsigned n;
} product;

typedef enum mistake {
  EXPECTS_TOO_MUCH,
  EXPECTS_TOO_LITTLE,
  MISALIGNED_TILE,
  TILE_PAST_THE_END,
  MISALIGNED_CORNER,
  WRONG_RANK,
  STORES_TO_READ_ONLY,
  ENDS_DURING_A_STORE,
  NO_SUCH_BLOCK,
  BLOCK_HAS_ENDED,
  SKIPS_THE_CLUSTER_BARRIER,
  ODD_BARRIER_COUNT,
  HALF_A_WARPGROUP,
  PRODUCT_PAST_THE_END,
  TRANSPOSES_FP8,
} mistake;

#endif
