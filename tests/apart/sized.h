/* Short kernels that get a form for many blocks, for the device and for the host's compiler. */
#ifndef SIZED_H
#define SIZED_H

#include <stdint.h>

typedef struct place {
  uint32_t thread, block, blocks, number;
} place;

typedef union word {
  float real;
  uint32_t bits;
} word;

#define IN x[p.number]
#define OUT y[p.number]

#define EACH_BODY(X)                                                                            \
  X(naming_places, OUT = p.thread + 3 * p.block + 5 * p.blocks + IN)                            \
  X(in_place, if (p.block + 1 < p.blocks) OUT = OUT * 3 + IN)                                   \
  X(either_way, if (IN & 1) OUT = x[p.number / 2] + 1; else if (IN & 2) OUT ^= x[p.number / 3]) \
  X(meeting_again, uint32_t v = IN; if (v % 3) v = x[v % 64]; if (v & 4) v += OUT; OUT = v)     \
  X(far_when_idle, if (IN < 1u << 12) OUT = x[IN])                                              \
  X(dividing,                                                                                   \
    if (IN & 8) OUT = 0xf0000000u / (IN & 0xff) + IN % p.blocks + (uint32_t)((float)IN / 7))    \
  X(low_bits, if (IN & 1) * (uint8_t *)&OUT = (uint8_t)(word){(float)IN + 3}.bits)              \
  X(reading_own_store, OUT = IN; if (y[p.number + IN / 0xffffffffu] & 1) OUT += 9)

#define DEFINE_BODY(name, ...) \
  static inline void name##_body(const uint32_t *x, uint32_t *y, place p) { __VA_ARGS__; }
EACH_BODY(DEFINE_BODY)

#endif
