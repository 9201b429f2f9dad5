#define SHAPE CCU_PORTABLE_64
#include "ops/attention/portable.h"

KERNEL(ccu_ops_attention_portable_64_bf16, BF16)
KERNEL(ccu_ops_attention_portable_64_f16, F16)
