#define SHAPE CCU_HOPPER_128
#include "ops/attention/hopper.h"

KERNEL(ccu_ops_attention_hopper_128_bf16, BF16)
KERNEL(ccu_ops_attention_hopper_128_f16, F16)
