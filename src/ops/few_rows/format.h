/* How weights lie in memory, for the host and for kernels. docs/reference/quantized.md has the
 * quantised format in full.
 *
 * A strip is 8 columns of b, and a piece is 64 bytes of each of them. Quantised weights are stored
 * strip by strip: its pieces, and then for each group its columns' scales and offsets. */
#ifndef CCU_OPS_FEW_ROWS_FORMAT_H
#define CCU_OPS_FEW_ROWS_FORMAT_H

#include <ccuda/types.h>
#include <stdbool.h>
#include <stddef.h>

enum {
  CCU_STRIP = 8,
  CCU_PIECE_WIDTH = 64,
  CCU_PIECE_BYTES = CCU_STRIP * CCU_PIECE_WIDTH,
  CCU_GROUP_BYTES = CCU_STRIP * 4,
  CCU_STRIP_ALIGNMENT = 128,
  CCU_PLAIN_BITS = 16, /* of weights that are not quantised, but a column-major matrix */
};

typedef struct ccu_weights_layout {
  unsigned rows, cols, bits;
  unsigned group_shift; /* a group has 2^group_shift elements */
  bool is_f16;
  size_t strip_bytes;   /* from one strip to the next */
  size_t scales_offset; /* in a strip */
} ccu_weights_layout;

/* The rows of a piece. */
CCU_SHARED_FUNCTION unsigned ccu_piece_depth(unsigned bits) { return CCU_PIECE_WIDTH * 8 / bits; }

/* Where the codes of a column are from `row` on, a multiple of 8, to the end of that piece. */
CCU_SHARED_FUNCTION size_t ccu_codes_at(const ccu_weights_layout *b, unsigned row,
                                        unsigned column) {
  const unsigned byte = row / 8 * b->bits;
  return column / CCU_STRIP * b->strip_bytes + (size_t)(byte / CCU_PIECE_WIDTH) * CCU_PIECE_BYTES +
         (column % CCU_STRIP * CCU_PIECE_WIDTH + byte % CCU_PIECE_WIDTH);
}

/* Where the word is that has an element's scale in its low half, and its offset in the high one. */
CCU_SHARED_FUNCTION size_t ccu_scale_at(const ccu_weights_layout *b, unsigned row,
                                        unsigned column) {
  return column / CCU_STRIP * b->strip_bytes + b->scales_offset +
         (size_t)(row >> b->group_shift) * CCU_GROUP_BYTES + (size_t)(column % CCU_STRIP) * 4;
}

/* Where in its word the 4-bit code of element `i` of eight is. Neighbours lie 16 bits apart, so
 * that one mask gives both. */
CCU_SHARED_FUNCTION unsigned ccu_nibble_shift(unsigned i) { return i % 2 * 16 + i / 2 * 4; }

#endif
