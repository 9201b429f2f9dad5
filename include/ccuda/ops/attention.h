/* Attention's forward pass: out = softmax(scale * q k^T) v, for each head. The scores are never
 * stored, and a call borrows at most 4 bytes from the device's pool. */
#ifndef CCUDA_OPS_ATTENTION_H
#define CCUDA_OPS_ATTENTION_H

#include <ccuda/slice.h>

CCU_BEGIN_DECLS

/* The limit on kv_tokens, and on batch * heads * tokens. */
enum { CCU_MAX_TOKENS = 1 << 30 };

/*   q, out   [batch][heads][tokens][head_size]
 *   k, v     [batch][kv_heads][kv_tokens][head_size] */
typedef struct ccu_attention_desc {
  size_t batch, heads, tokens; /* if one is 0, the call does nothing */
  size_t head_size;            /* 64 or 128 */
  size_t kv_heads;  /* divides heads, of which neighbors share keys and values; 0 for heads */
  size_t kv_tokens; /* 0 for tokens */
  float scale;      /* positive; 0 for 1 / sqrt(head_size) */
  bool causal;      /* query i sees the keys up to i + kv_tokens - tokens, which is at least i */
  bool portable;    /* takes the sm_80 kernel on Hopper too */
} ccu_attention_desc;

/* Each slice starts at a multiple of 16 bytes, and `out` overlaps no other. Sums are in float, and
 * the softmax's weights are rounded to bf16. */
CCU_API CCU_MUST_CHECK ccu_status ccu_attention_bf16(ccu_stream stream, ccu_slice_bf16 out,
                                                     ccu_slice_bf16 q, ccu_slice_bf16 k,
                                                     ccu_slice_bf16 v,
                                                     const ccu_attention_desc *desc);

CCU_END_DECLS

#endif
