#define SHAPE CCU_PORTABLE_128
#include "ops/attention/portable.h"

KERNEL(ccu_ops_attention_portable_128_bf16, BF16)
KERNEL(ccu_ops_attention_portable_128_f16, F16)
