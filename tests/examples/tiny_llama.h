/* A tiny Llama with random weights: its Hugging Face folder, and a plain reference in double, which
 * shares no code with the example. */
#ifndef TINY_LLAMA_H
#define TINY_LLAMA_H

#include <stdbool.h>
#include <stddef.h>

enum { VOCABULARY = 272, MOST_REFERENCE_TOKENS = 64 };

/* Byte b is token b, and the rest are these. */
enum { HE = 256, LL, HELL, SPACE_W, TWO_SPACES, ONE_TWO, WORLD, BEGIN, END, END_OF_TURN };

typedef struct tiny_llama {
  const char *dtype; /* as safetensors spells it */
  bool tied, sharded;
  enum { PLAIN_ROPE, LINEAR_ROPE, LLAMA3_ROPE } rope;
} tiny_llama;

/* Writes the folder "model". */
void write_tiny_llama(tiny_llama model);

/* The logits that follow each token. */
void reference_logits(tiny_llama model, const int *tokens, size_t count,
                      double (*logits)[VOCABULARY]);

#endif
