/* A Llama model on a device, for one text. The device owns its memory. */
#ifndef MODEL_H
#define MODEL_H

#include <ccuda/ccuda.h>
#include <ccuda/ops.h>

typedef struct llama_shape {
  size_t layers, width, hidden, heads, kv_heads, head_size, vocabulary;
  float epsilon;                            /* of the norms */
  float frequencies[CCU_MAX_HEAD_SIZE / 2]; /* of the rotary embedding */
} llama_shape;

/* Where the weights come from. */
typedef struct llama_source {
  /* Fills a dense matrix with the tensor that Hugging Face gives this name. */
  void (*read)(void *context, const char *name, ccu_stream stream, ccu_matrix into);
  void *context;
  ccu_dtype dtype; /* f16 or bf16, for the weights and the activations */
  bool tied;       /* the embedding is also the output's weights */
} llama_source;

typedef struct llama_options {
  size_t capacity;   /* the most tokens that the model will read */
  unsigned bits;     /* 8 or 4 to quantize the weights; 0 to keep them */
  float temperature; /* 0 takes the likeliest token */
  ccu_sample_desc sampling;
} llama_options;

/* A weight matrix, with a row for each output. */
typedef struct linear {
  ccu_matrix plain; /* zero if it is quantized */
  ccu_quantized quantized;
} linear;

typedef struct llama_layer {
  ccu_vector attention_norm, mlp_norm;
  linear qkv, out, gate_up, down;
  ccu_tensor keys, values; /* 1 x kv_heads x capacity x head_size */
} llama_layer;

typedef struct llama {
  ccu_stream stream;
  llama_shape shape;
  llama_options options;

  ccu_matrix embedding;
  llama_layer *layers;
  ccu_vector norm;
  linear head;
  ccu_slice_f32 frequencies;

  ccu_slice_i32 input;                 /* the tokens to read next */
  ccu_matrix x, qkv, attended, hidden; /* a row for each of them */
  ccu_slice_f32 logits;                /* of the latest choice */
  ccu_slice_u64 draws;                 /* the random state */
  ccu_slice_i32 length;                /* of the text, with the input */
  ccu_slice_i32 chosen;                /* pinned: each chosen token, at its place in the text */
} llama;

/* These are in load.c. */
llama llama_load(ccu_device device, const llama_shape *shape, llama_source source,
                 llama_options options);
/* Frees what the host holds. Closing the device frees the rest. */
void llama_free(llama *m);

/* Starts a new text with these tokens, and queues the choice of the next. */
void llama_read_prompt(const llama *m, const int32_t *tokens, size_t count);
/* A graph that reads the latest choice and makes the next, with no help from the host. */
ccu_graph llama_capture_step(const llama *m);

#endif
