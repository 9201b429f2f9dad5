/* Llama's forward pass. Each layer is five calls, since the products take the norm before them and
 * the gate or the residual after them, and attention takes the rotary embedding and keeps the
 * cache.
 *
 * A prompt and a single token go through the same code. For a single token the time goes to reading
 * the weights, so all that matters is that the memory never idles: the calls are one graph, and the
 * token and the length stay on the device, so that the same graph serves every step. */
#include "model.h"

#include "../example.h"
#include "advance.kernel.h"

static ccu_matrix first_rows(ccu_matrix matrix, size_t count) {
  return ccu_submatrix(matrix, 0, 0, count, matrix.cols);
}

/* y = x w^T, with what `desc` adds. */
static void apply(const llama *m, ccu_matrix y, ccu_matrix x, linear w, ccu_gemm_desc desc) {
  desc.norm_epsilon = m->shape.epsilon;
  must(w.plain.dtype ? ccu_gemm(m->stream, y, x, ccu_transposed(w.plain), CCU_NO_VECTOR, &desc)
                     : ccu_gemm_quantized(m->stream, y, x, w.quantized, CCU_NO_VECTOR, &desc));
}

/* Some of the heads that lie side by side in each row, as 1 x heads x tokens x head_size. */
static ccu_tensor heads_of(ccu_matrix rows, size_t head_size, size_t first, size_t count) {
  const ccu_tensor all =
      ccu_view_tensor(rows.data, rows.dtype, 4, 1, rows.rows, rows.cols / head_size, head_size, 0);
  return ccu_subtensor(ccu_swap_axes(all, 1, 2), 1, first, count);
}

/* Takes the first `count` tokens of the input through all layers, into the rows of x. */
static void forward(const llama *m, size_t count) {
  const size_t heads = m->shape.heads, kv_heads = m->shape.kv_heads, size = m->shape.head_size;
  const ccu_matrix x = first_rows(m->x, count), qkv = first_rows(m->qkv, count),
                   attended = first_rows(m->attended, count), hidden = first_rows(m->hidden, count);
  const ccu_attention_desc attention = {.causal = true,
                                        .lengths = ccu_vector_of(m->length),
                                        .new_k = heads_of(qkv, size, heads, kv_heads),
                                        .new_v = heads_of(qkv, size, heads + kv_heads, kv_heads),
                                        .rotary = ccu_vector_of(m->frequencies)};

  must(ccu_embedding(m->stream, x, m->embedding, ccu_strided(m->input, count, 1), NULL));
  for (const llama_layer *l = m->layers; l < m->layers + m->shape.layers; l++) {
    /* x += out(attention(qkv(norm(x)))) */
    apply(m, qkv, x, l->qkv, (ccu_gemm_desc){.norm_weight = l->attention_norm});
    must(ccu_attention(m->stream, heads_of(attended, size, 0, heads), heads_of(qkv, size, 0, heads),
                       l->keys, l->values, &attention));
    apply(m, x, attended, l->out, (ccu_gemm_desc){.residual = x});

    /* x += down(silu(gate(norm(x))) * up(norm(x))) */
    apply(
        m, hidden, x, l->gate_up,
        (ccu_gemm_desc){.norm_weight = l->mlp_norm, .activation = CCU_MATMUL_SILU, .gated = true});
    apply(m, x, hidden, l->down, (ccu_gemm_desc){.residual = x});
  }
}

/* Chooses the token that follows this row of x, and makes it the next input. */
static void choose(const llama *m, size_t row) {
  const ccu_matrix logits = ccu_row_major(m->logits, 1, m->shape.vocabulary);
  apply(m, logits, ccu_submatrix(m->x, row, 0, 1, m->x.cols), m->head,
        (ccu_gemm_desc){.norm_weight = m->norm});
  const ccu_launch one_thread = {.grid = {1}, .block = {1}, .starts_early = true};
  must(ccu_sample(m->stream, ccu_strided(m->input, 1, 1), m->draws, logits, m->options.temperature,
                  &m->options.sampling) ||
       advance_launch(m->stream, one_thread, m->chosen, m->length, m->input));
}

void llama_read_prompt(const llama *m, const int32_t *tokens, size_t count) {
  size_t part = 0;
  for (size_t done = 0; done < count; done += part) {
    part = count - done < m->input.len ? count - done : m->input.len;
    must(ccu_upload(m->stream, m->input, tokens + done, part) ||
         ccu_fill(m->stream, m->length, (int32_t)(done + part)));
    forward(m, part);
  }
  choose(m, part - 1);
}

ccu_graph llama_capture_step(const llama *m) {
  ccu_graph step;
  must(ccu_graph_begin(m->stream, &step, NULL));
  forward(m, 1);
  choose(m, 0);
  must(ccu_graph_end(step));
  return step;
}
