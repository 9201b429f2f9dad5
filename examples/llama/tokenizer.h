/* Text to tokens and back, as a Hugging Face tokenizer.json says: byte-level BPE (GPT-2, Llama 3,
 * SmolLM), or BPE on characters with bytes to fall back on (Llama 2). Every call ends the program
 * at bad input, and at any part of the file that it does not support. */
#ifndef TOKENIZER_H
#define TOKENIZER_H

#include <stdio.h>

#include "bpe.h"

typedef struct tokenizer tokenizer;

tokenizer *tokenizer_open(const char *folder);
void tokenizer_close(tokenizer *t);

/* With the tokens that the file puts around every text, such as one for its beginning. */
token_list tokenize(const tokenizer *t, text input);

/* Prints a token's text, in whole characters: the start of one waits for the token that ends it.
 * Special tokens print nothing, and bytes that are no character print U+FFFD. */
void print_token(tokenizer *t, int32_t id, FILE *out);
/* Ends the text, with U+FFFD if it stops inside a character. */
void finish_text(tokenizer *t, FILE *out);

#endif
