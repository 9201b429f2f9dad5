/* Attention's forward pass: out = softmax(scale * q k^T) v, for each head. The scores are never
 * stored. Also the rotary embedding. */
#ifndef CCUDA_OPS_ATTENTION_H
#define CCUDA_OPS_ATTENTION_H

#include <ccuda/tensor.h>

CCU_BEGIN_DECLS

enum {
  CCU_MAX_TOKENS = 1 << 30, /* of a sequence's keys, and of batch * heads * tokens */
  CCU_MAX_HEAD_SIZE = 256,
};

/* A sequence's queries belong to its last keys: with n keys and t queries, query i is at position
 * n - t + i. A query that sees no key gives zeros, and a key that it does not see has no effect on
 * it, even as NaN. A zero view is absent. The vectors are dense, and the device reads them when the
 * call runs, so that one graph can serve every step. No value in them causes a stray access. */
typedef struct ccu_attention_desc {
  float scale;   /* any finite value; 0 for 1 / sqrt(head_size) */
  bool causal;   /* a query sees no key past its position */
  size_t window; /* needs `causal`: and only this many, its own included; 0 for all */

  /* i32: each sequence's number of keys, the new ones included. One that is negative, or more than
   * the cache has room for, counts as 0. */
  ccu_vector lengths;

  /* i32, row-major, a row for each sequence; needs `lengths`. k and v are then pages x kv_heads x
   * page_tokens x head_size, and key j is token j % page_tokens of the page whose number is in
   * column j / page_tokens. A page that does not exist reads as zeros, and ignores stores. */
  ccu_matrix pages;

  /* i32, one more than there are sequences: these are packed in a batch of 1, and sequence s has
   * the queries from starts[s] up to starts[s + 1]. With `lengths`, k and v have a place for each
   * sequence as usual; without, they are packed like q. Rows of `out` in no sequence are not
   * written. Unless the starts ascend from 0 or more to at most `tokens`, results are undefined. */
  ccu_vector starts;

  /* batch x kv_heads x tokens x head_size, a key and a value for each query. They are first stored
   * in k and v at its position, unless that is negative. The call then writes k and v, and no other
   * sequence may use a place that it writes. */
  ccu_tensor new_k, new_v;

  /* f32: frequencies, with which the queries and new keys are first turned by their positions, as
   * by ccu_rotary. q and new_k do not change. */
  ccu_vector rotary;
} ccu_attention_desc;

/* The tensors hold f16 or bf16, with any strides, and one that is written overlaps no other:
 *
 *   out, q   batch x heads x tokens x head_size
 *   k, v     batch x kv_heads x kv_tokens x head_size
 *
 * head_size is a multiple of 8. kv_heads divides heads, of which neighbors share keys and values.
 * Sums are in float, and a GPU rounds the softmax's weights to the tensors' type. Queries whose
 * scores or sums are too large for that are done again in double. `desc` may be NULL. */
CCU_API CCU_MUST_CHECK ccu_status ccu_attention(ccu_stream stream, ccu_tensor out, ccu_tensor q,
                                                ccu_tensor k, ccu_tensor v,
                                                const ccu_attention_desc *desc);

/* The rotary embedding of x, which is batch x heads x tokens x head_size with the limits of q. With
 * n frequencies of f32, columns i and i + n are turned as a pair, as Hugging Face's models have it:
 *
 *   y[i] = x[i] cos(a) - x[i + n] sin(a)      y[i + n] = x[i + n] cos(a) + x[i] sin(a)
 *
 * The angle a is position * frequencies[i], in float. Results past the type's range become its
 * largest value. Columns from 2n on are copied. `positions` is batch x tokens of i32, or
 * CCU_NO_MATRIX for 0, 1, 2 and so on. y may be x itself. */
CCU_API CCU_MUST_CHECK ccu_status ccu_rotary(ccu_stream stream, ccu_tensor y, ccu_tensor x,
                                             ccu_vector frequencies, ccu_matrix positions);

CCU_END_DECLS

#endif
