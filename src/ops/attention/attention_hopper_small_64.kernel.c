#define SHAPE CCU_HOPPER_SMALL_64
#include "ops/attention/hopper.h"

KERNEL(ccu_ops_attention_hopper_small_64_bf16, BF16)
KERNEL(ccu_ops_attention_hopper_small_64_f16, F16)
