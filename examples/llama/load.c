/* Allocates a model's memory, and reads its weights by Hugging Face's names. */
#include "../example.h"
#include "model.h"

enum {
  MOST_ROWS = 4096, /* a longer prompt is read in parts */
  ELEMENT_BYTES = 2,
};

typedef struct loader {
  ccu_stream stream;
  llama_source source;
  char prefix[40]; /* of the tensors' names */
} loader;

/* A tensor, as one of those whose rows are stacked into a matrix. */
typedef struct part {
  const char *name;
  size_t rows;
} part;

static ccu_matrix new_matrix(const loader *l, size_t rows, size_t cols) {
  ccu_view data;
  must(ccu_view_alloc(l->stream, &data, ELEMENT_BYTES, rows * cols, false));
  return ccu_view_matrix(data, l->source.dtype, rows, cols, 0, CCU_ROW_MAJOR);
}

/* Products that share their input become one. The list ends at a part with no name. */
static ccu_matrix read_stacked(const loader *l, size_t cols, const part *parts) {
  size_t rows = 0;
  for (const part *p = parts; p->name; p++) rows += p->rows;
  const ccu_matrix matrix = new_matrix(l, rows, cols);
  for (size_t row = 0; parts->name; row += parts++->rows) {
    char name[100];
    snprintf(name, sizeof name, "%s%s.weight", l->prefix, parts->name);
    l->source.read(l->source.context, name, l->stream,
                   ccu_submatrix(matrix, row, 0, parts->rows, cols));
  }
  return matrix;
}

#define read_matrix(l, cols, ...) read_stacked(l, cols, (const part[]){__VA_ARGS__, {0}})

static ccu_vector read_norm(const loader *l, const char *name, size_t width) {
  return ccu_matrix_row(read_matrix(l, width, {name, 1}), 0);
}

static linear quantized(const loader *l, ccu_matrix plain, unsigned bits) {
  const unsigned group = plain.cols % 128 == 0 ? 128 : plain.cols % 64 == 0 ? 64 : 32;
  if (plain.cols % group)
    fail("weights with rows of %zu cannot be quantized: that takes a multiple of 32", plain.cols);
  ccu_quantized q = {
      .dtype = plain.dtype, .rows = plain.cols, .cols = plain.rows, .bits = bits, .group = group};
  must(ccu_alloc_uninit(l->stream, &q.data, ccu_quantized_bytes(q)) ||
       ccu_quantize(l->stream, q, ccu_transposed(plain)));
  return (linear){.quantized = q};
}

/* Takes over the matrix, so that only one at a time is held in both forms. */
static linear linear_of(const loader *l, ccu_matrix plain, unsigned bits) {
  if (!bits) return (linear){plain};
  const linear w = quantized(l, plain, bits);
  must(ccu_view_free(&plain.data, ELEMENT_BYTES));
  return w;
}

static ccu_tensor new_cache(const loader *l, const llama_shape *s, size_t capacity) {
  const ccu_matrix rows = new_matrix(l, s->kv_heads * capacity, s->head_size);
  return ccu_view_tensor(rows.data, rows.dtype, 4, 1, s->kv_heads, capacity, s->head_size, 0);
}

static llama_layer read_layer(const loader *l, const llama_shape *s, llama_options options) {
  const size_t q = s->heads * s->head_size, kv = s->kv_heads * s->head_size;
  llama_layer layer;
  layer.attention_norm = read_norm(l, "input_layernorm", s->width);
  layer.qkv = linear_of(l,
                        read_matrix(l, s->width, {"self_attn.q_proj", q}, {"self_attn.k_proj", kv},
                                    {"self_attn.v_proj", kv}),
                        options.bits);
  layer.out = linear_of(l, read_matrix(l, q, {"self_attn.o_proj", s->width}), options.bits);
  layer.mlp_norm = read_norm(l, "post_attention_layernorm", s->width);
  layer.gate_up = linear_of(
      l, read_matrix(l, s->width, {"mlp.gate_proj", s->hidden}, {"mlp.up_proj", s->hidden}),
      options.bits);
  layer.down = linear_of(l, read_matrix(l, s->hidden, {"mlp.down_proj", s->width}), options.bits);
  layer.keys = new_cache(l, s, options.capacity);
  layer.values = new_cache(l, s, options.capacity);
  return layer;
}

llama llama_load(ccu_device device, const llama_shape *s, llama_source source,
                 llama_options options) {
  const ccu_stream stream = ccu_device_stream(device);
  loader l = {stream, source};
  llama m = {stream, *s, options, .layers = zeroed(s->layers, sizeof *m.layers)};
  m.embedding = read_matrix(&l, s->width, {"model.embed_tokens", s->vocabulary});
  m.norm = read_norm(&l, "model.norm", s->width);
  const unsigned head_bits = options.bits ? 8 : 0; /* its errors go straight into the logits */
  if (!source.tied)
    m.head = linear_of(&l, read_matrix(&l, s->width, {"lm_head", s->vocabulary}), head_bits);
  else m.head = head_bits ? quantized(&l, m.embedding, head_bits) : (linear){m.embedding};
  for (size_t i = 0; i < s->layers; i++) {
    snprintf(l.prefix, sizeof l.prefix, "model.layers.%zu.", i);
    m.layers[i] = read_layer(&l, s, options);
  }

  const size_t rows = options.capacity < MOST_ROWS ? options.capacity : MOST_ROWS;
  m.x = new_matrix(&l, rows, s->width);
  m.qkv = new_matrix(&l, rows, (s->heads + 2 * s->kv_heads) * s->head_size);
  m.attended = new_matrix(&l, rows, s->heads * s->head_size);
  m.hidden = new_matrix(&l, rows, s->hidden);
  must(ccu_alloc_from(stream, &m.frequencies, s->frequencies, s->head_size / 2) ||
       ccu_alloc(stream, &m.input, rows) || ccu_alloc(stream, &m.logits, s->vocabulary) ||
       ccu_alloc(stream, &m.draws, 1) || ccu_alloc(stream, &m.length, 1) ||
       ccu_alloc_pinned(device, &m.chosen, options.capacity + 1));
  return m;
}

void llama_free(llama *m) { free(m->layers); }
