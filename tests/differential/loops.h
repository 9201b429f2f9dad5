/* Each kind of loop that the GPU form unrolls, for the kernel and for the host's compiler. */
#ifndef LOOPS_H
#define LOOPS_H

#include <stddef.h>
#include <stdint.h>

enum {
  TABLE = 128,
  ROW = 76,
  LONGEST = 70,
  STEPS = 3,
  PLACES = 5,
  RANGES = (LONGEST + 1) * STEPS * PLACES
};

/* The ends stay a few steps inside an int, and on one side of zero. */
typedef struct range {
  int low, high, step;
} range;

#define MIX(i) sum = sum * 31 + table[(size_t)(i) % TABLE] + (uint32_t)(i)
#define LENGTH (r.high - r.low)
/* These loops move along memory, from a place that is aligned for the warps with a step of 1. */
#define ADD(value) sum = sum * 31 + (value)
#define START (r.step - 1)
#define BYTES ((const uint8_t *)table)

typedef struct colour {
  uint8_t red, green, blue;
} colour;

#define EACH_LOOP(X)                                                                              \
  X(up, for (int i = r.low; i < r.high; i++) MIX(i))                                              \
  X(up_to, for (int i = r.low; i <= r.high; i += 3) MIX(i))                                       \
  X(up_unsigned, for (unsigned i = (unsigned)r.low; i < (unsigned)r.high; i += 2) MIX(i))         \
  X(down, for (int i = r.high; i > r.low; i--) MIX(i))                                            \
  X(down_to, for (int i = r.high; i >= r.low; i -= 2) MIX(i))                                     \
  X(down_unsigned, for (unsigned i = (unsigned)LENGTH; i > 1; i -= 2) MIX(i))                     \
  X(round_zero, for (unsigned i = -30u; i != (unsigned)LENGTH - 30; i++) MIX(i))                  \
  X(tested_first, unsigned i = 0; do MIX(i); while (i++ != (unsigned)LENGTH))                     \
  X(down_past_zero, unsigned i = (unsigned)LENGTH; do MIX(i); while (i-- > (unsigned)r.step - 1)) \
  X(strided, for (int i = r.low; i < r.high; i += r.step) MIX(i))                                 \
  X(strided_long, for (int64_t i = r.low; i < r.high; i += r.step) MIX(i))                        \
  X(strided_size, for (size_t i = (size_t)r.low; i < (size_t)r.high; i += (size_t)r.step) MIX(i)) \
  X(widened, for (int i = r.low; i < (int64_t)r.high - table[0] % 2;                              \
                  i = (int)((unsigned)i + (unsigned)r.step)) MIX(i))                              \
  X(widened_unsigned,                                                                             \
    for (unsigned i = (unsigned)r.low; i < (size_t)(unsigned)r.high - table[0] % 2 + 1;           \
         i += (unsigned)r.step) MIX(i))                                                           \
  X(great_strides, for (unsigned i = (unsigned)LENGTH; i < 0x7f000000u + table[0] % 2;            \
                        i += (unsigned)r.step << 29) MIX(i))                                      \
  X(from_above, unsigned i = -(unsigned)r.step; do MIX(i); while ((i += 3) < (unsigned)LENGTH))   \
  X(from_below, unsigned i = (unsigned)r.step - 1; do MIX(i);                                     \
    while ((i -= 3) > ~(unsigned)LENGTH))                                                         \
  X(over_the_top, for (unsigned i = (unsigned)LENGTH << 24; i < 0xfe000000u + table[0] % 2;       \
                       i += 3u << 24) MIX(i))                                                     \
  X(past_the_limit,                                                                               \
    for (unsigned i = (unsigned)LENGTH << 24; i != (unsigned)r.step << 24; i += 3u << 24) MIX(i)) \
  X(once_at_least, int i = r.low + 2; do MIX(i); while (++i < r.high))                            \
  X(up_to_tested_first, int i = r.low; do MIX(i); while (i++ <= r.high))                          \
  X(down_long, for (int64_t i = r.high; i != r.low; i--) MIX(i))                                  \
  X(strided_down, for (int i = r.high; i > r.low; i -= r.step) MIX(i))                            \
  X(strided_up_to, for (int i = r.low; i <= r.high; i += r.step) MIX(i))                          \
  X(negative_stride, for (unsigned i = (unsigned)LENGTH; i < 100 + table[0] % 2;                  \
                          i += (unsigned)(r.step - 4)) MIX(i))                                    \
  X(leaving, for (int i = r.low; i < r.high; i++) if ((MIX(i)) % 32 == 0) break)                  \
  X(resumed, unsigned i = 0; do do MIX(i); while (++i < (unsigned)LENGTH); while (sum % 4))       \
  X(along, for (int i = 0; i < LENGTH; i++) ADD(table[START + i] ^ table[i + 5]))                 \
  X(along_unsigned, for (int i = 0; i < LENGTH; i++) ADD(table[(unsigned)START + (unsigned)i]))   \
  X(backwards, for (int i = 0; i < LENGTH; i++) ADD(table[99 - START - i]))                       \
  X(bytes, for (int i = 0; i < LENGTH; i++) ADD(BYTES[4 * START + i]))                            \
  X(members, const colour *c = (const colour *)table + START;                                     \
    for (int i = 0; i < LENGTH; i++) ADD(c[i].red + 3u * c[i].green - c[i].blue))                 \
  X(from_before,                                                                                  \
    for (int i = 0; i < LENGTH; i++) if ((i ^ 1) > r.step + 1) ADD(table[i - r.step]))            \
  X(from_round_zero, for (unsigned i = 0, j = 5u * (unsigned)START - 9; i < (unsigned)LENGTH;     \
                          i++, j++) if (j < 40) ADD(table[j]))                                    \
  X(copying, for (int i = 0; i < LENGTH; i++) row[START + i] = table[i];                          \
    for (int i = 0; i < LENGTH; i++) ADD(row[START + LENGTH - 1 - i]))                            \
  X(in_place, for (int i = 0; i < LENGTH + 4; i++) row[i] = table[i];                             \
    for (int i = 0; i < LENGTH; i++) ADD(row[i + r.step] += row[i]))                              \
  X(by_warp, for (int i = r.step; i < 16 * LENGTH; i += 32) MIX(i))                               \
  X(by_warp_unsigned,                                                                             \
    for (unsigned i = (unsigned)r.step; i < 32u * (unsigned)LENGTH; i += 32) MIX(i))              \
  X(pointer_down, for (const uint32_t *p = table + LENGTH; p > table; p--) MIX(*p))               \
  X(pointer, for (const uint32_t *p = table; p != table + LENGTH; p++) MIX(*p))                   \
  X(pointer_below, for (const uint32_t *p = table; p < table + LENGTH; p += 3) MIX(*p))           \
  X(branching, for (int i = r.low; i < r.high; i++) if (table[(size_t)i % TABLE] & 1) MIX(sum))   \
  X(                                                                                              \
      swapping, uint32_t other = 1; for (int i = r.low; i < r.high; i++) {                        \
        const uint32_t old = sum;                                                                 \
        sum = other, other = old + table[(size_t)i % TABLE];                                      \
      } sum ^= other << 7)                                                                        \
  X(                                                                                              \
      nested, for (int k = 0; k < r.step; k++) {                                                  \
        int i = r.low + k;                                                                        \
        for (; i < r.high; i += 2) MIX(i);                                                        \
        for (; i > r.low; i -= 3) MIX(i);                                                         \
      })

#define DEFINE_LOOP(name, ...)                                                 \
  static inline uint32_t name(const uint32_t *table, uint32_t *row, range r) { \
    (void)row;                                                                 \
    uint32_t sum = 0;                                                          \
    __VA_ARGS__;                                                               \
    return sum;                                                                \
  }
EACH_LOOP(DEFINE_LOOP)

#define NUMBER_LOOP(name, ...) LOOP_##name,
enum { EACH_LOOP(NUMBER_LOOP) LOOPS };

static inline range range_number(int number) {
  const int length = number % (LONGEST + 1), step = 1 + number / (LONGEST + 1) % STEPS,
            lows[PLACES] = {INT32_MIN + 4, -100, 0, 5, INT32_MAX - 4 - length},
            low = lows[number / (LONGEST + 1) / STEPS];
  return (range){low, low + length, step};
}

#endif
