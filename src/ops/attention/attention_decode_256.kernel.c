#define SHAPE 256, CCU_DECODE_MAX_PARTS, CCU_DECODE_KEYS
#include "ops/attention/decode.h"

KERNEL(ccu_ops_attention_decode_256_bf16, BF16)
KERNEL(ccu_ops_attention_decode_256_f16, F16)
