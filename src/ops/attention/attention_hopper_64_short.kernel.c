#define SHAPE CCU_HOPPER_64_SHORT
#include "ops/attention/hopper.h"

KERNEL(ccu_ops_attention_hopper_64_short_bf16, BF16)
KERNEL(ccu_ops_attention_hopper_64_short_f16, F16)
