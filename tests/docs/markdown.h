/* Reads the fenced blocks of a Markdown page. */
#ifndef MARKDOWN_H
#define MARKDOWN_H

#include <stdbool.h>

typedef struct code_block {
  const char *language, *mark; /* the two words after the fence, or "" */
  char *text;
  int line; /* of the text's start */
} code_block;

typedef struct page_reader {
  char *rest; /* which reading cuts into strings */
  int line;
} page_reader;

bool read_block(page_reader *page, code_block *block);

#endif
