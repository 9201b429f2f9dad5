/* What the host tells the kernels of argmax and sampling. */
#ifndef CCU_OPS_PICK_PLAN_H
#define CCU_OPS_PICK_PLAN_H

#include "ops/pick/rules.h"

enum { CCU_ARGMAX_CHUNK_BYTES = 16, CCU_ARGMAX_BATCH = 4 /* chunks that a thread loads at once */ };

typedef struct ccu_pick_plan {
  unsigned rows, cols, stride; /* each row's elements lie side by side */
  unsigned result_size, result_stride;
  unsigned parts; /* the blocks that share a row */
  unsigned is_greedy;
} ccu_pick_plan;

#endif
