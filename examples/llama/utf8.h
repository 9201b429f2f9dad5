/* UTF-8, for text that arrives in pieces. */
#ifndef UTF8_H
#define UTF8_H

#include <stdbool.h>
#include <stddef.h>

typedef struct text {
  const char *bytes;
  size_t size;
} text;

static inline text text_from(text whole, size_t start) {
  return (text){whole.bytes + start, whole.size - start};
}

/* The size of the first character of a text that is not empty. Where that is not whole, it is the
 * size of the bytes that one U+FFFD replaces. */
static inline size_t first_character(text t, bool *whole) {
  const unsigned char *bytes = (const unsigned char *)t.bytes, lead = bytes[0];
  const size_t size = lead < 0xc2 || lead > 0xf4 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  /* The second byte's range rules out long forms, surrogates, and what is past U+10FFFF. */
  int least = lead == 0xe0   ? 0xa0
              : lead == 0xf0 ? 0x90
                             : 0x80,
      most = lead == 0xed   ? 0x9f
             : lead == 0xf4 ? 0x8f
                            : 0xbf;
  size_t good = 1;
  for (; good < size && good < t.size && bytes[good] >= least && bytes[good] <= most; good++) {
    least = 0x80;
    most = 0xbf;
  }
  *whole = size == 1 ? lead < 0x80 : good == size;
  return good;
}

#endif
