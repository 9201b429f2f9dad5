#define SHAPE CCU_PORTABLE_256
#include "ops/attention/portable.h"

KERNEL(ccu_ops_attention_portable_256_bf16, BF16)
KERNEL(ccu_ops_attention_portable_256_f16, F16)
