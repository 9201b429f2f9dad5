/* A checked conversion or embedding lookup, as both back ends get it. */
#ifndef CCU_OPS_CONVERT_CONVERT_H
#define CCU_OPS_CONVERT_CONVERT_H

#include "ops/ops.h"

#include <ccuda/error_flag.h>

typedef struct ccu_convert_args {
  ccu_tensor y, x;   /* rows x cols; y is not empty */
  ccu_tensor tokens; /* the row of x for each row of y; of no type where they go in step */
  ccu_slice_error_flag error;
  ccu_destination device;
} ccu_convert_args;

extern const ccu_engine ccu_convert_cpu;

/* Launches the kernels. */
CCU_MUST_CHECK ccu_status ccu_convert_queue(ccu_sequence *sequence, const void *data);

#endif
