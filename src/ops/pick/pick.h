/* A checked argmax or sample, as both back ends get it. */
#ifndef CCU_OPS_PICK_PICK_H
#define CCU_OPS_PICK_PICK_H

#include "ops/ops.h"
#include "ops/pick/rules.h"

typedef enum ccu_picking {
  CCU_PICK_ARGMAX,
  CCU_PICK_GREEDILY, /* an argmax that gives -1 where a sample would */
  CCU_PICK_AT_RANDOM,
} ccu_picking;

typedef struct ccu_pick_args {
  ccu_picking way;
  ccu_tensor results, x; /* neither is empty */
  ccu_slice_u64 draws;
  ccu_sample_rules rules;
  ccu_destination device;
} ccu_pick_args;

extern const ccu_engine ccu_pick_cpu;

/* Launches the kernels. */
CCU_MUST_CHECK ccu_status ccu_pick_queue(ccu_sequence *sequence, const void *data);

#endif
