#define SHAPE 128, CCU_DECODE_MAX_PARTS, CCU_DECODE_KEYS
#include "ops/attention/decode.h"

KERNEL(ccu_ops_attention_decode_128_bf16, BF16)
KERNEL(ccu_ops_attention_decode_128_f16, F16)
