/* A checked call of a row operation, as both back ends get it. */
#ifndef CCU_OPS_ROWS_ROWS_H
#define CCU_OPS_ROWS_ROWS_H

#include "ops/ops.h"
#include "ops/rows/team.h"

typedef struct ccu_rows_args {
  operation op;
  float epsilon;
  ccu_tensor y, x;         /* rows x cols, and not empty */
  ccu_tensor weight, bias; /* of one axis, which is empty for none */
  ccu_tensor residual;     /* of no type for none */
  ccu_destination device;
} ccu_rows_args;

extern const ccu_engine ccu_rows_cpu;

/* Launches the kernels. */
CCU_MUST_CHECK ccu_status ccu_rows_queue(ccu_sequence *sequence, const void *data);

#endif
