/* Byte-pair encoding: the "model" of a tokenizer.json, which turns one word into tokens. */
#ifndef BPE_H
#define BPE_H

#include <stdint.h>

#include "files.h"
#include "utf8.h"

enum { MOST_TOKEN_ID = 1 << 24 };

/* The owner frees `ids`. */
typedef struct token_list {
  int32_t *ids;
  size_t count, room;
} token_list;

void append_token(token_list *list, int32_t id);

typedef struct bpe bpe;

/* `model` must outlive the result. */
bpe *bpe_open(json model);
void bpe_close(bpe *encoding);
/* Appends the tokens of a word in valid UTF-8, which is not empty. */
void bpe_encode(const bpe *encoding, text word, token_list *out);

#endif
