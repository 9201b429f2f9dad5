#define SHAPE CCU_HOPPER_SMALL_128
#include "ops/attention/hopper.h"

KERNEL(ccu_ops_attention_hopper_small_128_bf16, BF16)
KERNEL(ccu_ops_attention_hopper_small_128_f16, F16)
