#include "cases.h"

#include <ccuda/narrow.h>
#include <float.h>
#include <math.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const double float_edges[] = {
    0,
    -0.0,
    1.5,
    INFINITY,
    -INFINITY,
    NAN, /* the first six meet each other */
    -NAN,
    1,
    -1,
    0.5,
    -0.5,
    2,
    2.5,
    -2.5,
    3.5,
    0.49999997,
    1e-5,
    448,
    464,
    480,
    57344,
    61440,
    65504,
    65520,
    32768,
    -32769,
    0x1p-9,
    0x1p-10,
    0x1p-17,
    0x1p-24,
    0x1p-25,
    0x1p-133,
    0x1p-149,
    -0x1.8p-127,
    FLT_MIN,
    FLT_MAX,
    -FLT_MAX,
    0x1p127,
    0x1p31,
    -0x1p31,
    0x1p32,
    0x1p63,
    -0x1p63,
    0x1p64,
    0x1.002p0,
    0x1.01p0,
    0x1.0020000001p0,
    88.5,
    -103,
    709.5,
    DBL_MAX,
    0x1p-1074,
};

static const uint64_t integer_edges[] = {
    0,
    1,
    UINT64_MAX,
    0x7fffffff,
    0x80000000,
    0x8000000000000000, /* the first six meet each other */
    2,
    0xffffffff,
    0x100000000,
    0x7fffffffffffffff,
    0x80808080,
    0x7f7f7f7f,
    0x80007fff,
    0xff00ff01,
    0x800000,
    0x1000001,
    0x20000000000001,
    2049,
    257,
    65519,
    65520,
    0xffffffffffff0010,
};

enum { MEETING = 6 };

/* SplitMix64's mixing of a counter. */
static uint64_t random_at(uint64_t counter) {
  uint64_t bits = (counter + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

/* Which edge value an argument takes in a row, or `count` for a random one. */
static size_t edge_index(int domain, size_t row, size_t argument, size_t count) {
  if (domain == I || domain % 2) {
    if (row < MEETING * MEETING)
      return argument == 0 ? row / MEETING : argument == 1 ? row % MEETING : row % 5;
    row -= MEETING * MEETING - MEETING;
  }
  return row < count ? (row * (2 * argument + 1) + argument) % count : count;
}

static uint64_t encode(double value, int domain) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  if (domain == D || domain == D2) return bits;
  const ccu_float_format format = domain <= F2   ? ccu_float_format_of(8, 23)
                                  : domain <= H2 ? ccu_float_format_of(5, 10)
                                                 : ccu_float_format_of(8, 7);
  const uint64_t sign = bits >> 63 << (format.exponent_bits + format.mantissa_bits);
  /* A quiet NaN that is not the GPU's own, to show whether it passes through. */
  if (isnan(value)) return sign | (format.largest + 1) | 1u << (format.mantissa_bits - 1) | 1;
  return ccu_narrow(value, format, CCU_ROUND_rn, 0);
}

/* A third each of any bits, values within 1, and values within up to 2^11. */
static uint64_t float_input(int domain, size_t row, size_t argument, uint64_t random) {
  const size_t edge = edge_index(domain, row, argument, COUNT(float_edges));
  if (edge < COUNT(float_edges)) return encode(float_edges[edge], domain);
  if (row % 3 == 0) return domain <= F2 ? random >> 32 : domain <= D2 ? random : random >> 48;
  const double unit = (double)(int64_t)random * 0x1p-63;
  return encode(row % 3 == 1 ? unit : unit * (1 << random % 12), domain);
}

static uint64_t input(int domain, size_t row, size_t argument, uint64_t random) {
  if (domain == I) {
    const size_t edge = edge_index(I, row, argument, COUNT(integer_edges));
    return edge < COUNT(integer_edges) ? integer_edges[edge]
                                       : (uint64_t)((int64_t)random >> (row % 2 ? 0 : random % 64));
  }
  const uint64_t first = float_input(domain, row, argument, random);
  return domain < H
             ? first
             : first | float_input(domain, (row + 17) % ROWS, argument, random_at(random)) << 16;
}

void make_inputs(uint64_t inputs[INPUT_WORDS]) {
  for (size_t i = 0; i < INPUT_WORDS; i++)
    inputs[i] = input((int)(i / WORDS_PER_ROW / ROWS), i / WORDS_PER_ROW % ROWS, i % WORDS_PER_ROW,
                      random_at(i));
}
