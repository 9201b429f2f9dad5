/* For the row kernels: a thread's chunks of an array that need not be aligned like x. They are
 * loaded whole, in words, or with 16 bits at each end. The hinted accesses keep the compiler from
 * merging the three ways into the narrowest. */
#ifndef CCU_OPS_ROWS_UNALIGNED_H
#define CCU_OPS_ROWS_UNALIGNED_H

#include "ops/rows/layout.h"

/* A chunk as it was loaded, so that nothing waits for it yet. Where it starts in the middle of a
 * word, `most` is its first element and three words, and `last` is its last element. */
typedef struct unaligned {
  chunk most;
  uint32_t last;
} unaligned;

static __forceinline__ bool splits_words(row r, const char *array) {
  return r.type != F32 && array && (uintptr_t)chunk_at(r, array, 0, 0) % 4;
}

static __forceinline__ void load_unaligned(row r, const char *array, int first, unaligned *to,
                                           int count) {
  if (is_aligned_like_x(r, array)) {
    FOR_UNROLLED (int i = 0; i < count; i++) {
      if (has_chunk(r, first, i)) to[i].most = __ldca(chunk_at(r, array, first, i));
    }
  } else if (!splits_words(r, array)) {
    FOR_UNROLLED (int i = 0; i < 4 * count; i++) {
      const uint32_t *words = (const uint32_t *)chunk_at(r, array, first, i / 4);
      if (has_chunk(r, first, i / 4)) to[i / 4].most.words[i % 4] = __ldca(words + i % 4);
    }
  } else {
    FOR_UNROLLED (int i = 0; i < count; i++) {
      if (!has_chunk(r, first, i)) break;
      const uint16_t *from = (const uint16_t *)chunk_at(r, array, first, i);
      const uint32_t *words = (const uint32_t *)(from + 1);
      to[i] = (unaligned){{{from[0], words[0], words[1], words[2]}}, from[MAX_PER_CHUNK - 1]};
    }
  }
}

static __forceinline__ chunk line_up(row r, const char *array, unaligned loaded) {
  const uint32_t *w = loaded.most.words;
  const bool is_split = splits_words(r, array);
  const unsigned lows = is_split ? 0x5410 : 0x3210, across = is_split ? 0x5432 : 0x3210;
  if (r.type == F32 || !array) return loaded.most;
  return (chunk){{__byte_perm(w[0], w[1], lows), __byte_perm(w[1], w[2], across),
                  __byte_perm(w[2], w[3], across), __byte_perm(w[3], loaded.last, across)}};
}

/* To y, which is seldom unaligned, so that goes an element at a time. */
static __forceinline__ void store_unaligned(row r, int first, const chunk *from, int count) {
  FOR_UNROLLED (int i = 0; i < count; i++) {
    if (!has_chunk(r, first, i)) break;
    chunk *to = chunk_at(r, r.y, first, i);
    if (is_aligned_like_x(r, r.y)) __stwb(to, from[i]);
    else
      FOR_UNROLLED (int j = 0; j < per_chunk(r); j++) {
        const int bit = j * 8 * (int)size_of(r.type);
        write_bits(r, (char *)to, j, from[i].words[bit / 32] >> bit % 32);
      }
  }
}

#endif
