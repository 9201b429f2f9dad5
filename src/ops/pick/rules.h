/* The arithmetic of argmax and sampling, which the kernels and the CPU's loops share.
 *
 * A sample needs no sort. Top-k is a floor under the logits, found from histograms of their keys.
 * Top-p is done by rejection: a token is drawn from all above the floor, and is accepted if those
 * that rank ahead of it weigh less than the nucleus. If not, the nucleus lies among those, so the
 * floor rises past the token and the draw is repeated. That takes about 1 - ln(p) rounds.
 *
 * Weights are added as integers, so that no sum depends on how a row was divided. */
#ifndef CCU_OPS_PICK_RULES_H
#define CCU_OPS_PICK_RULES_H

#include <ccuda/philox.h>

enum {
  CCU_PICK_MAX_THREADS = 1024,
  CCU_PICK_MAX_BLOCKS = 8,
  /* A row is in groups of 4 x 32 logits. A quad is a column of one, and has one integer weight. */
  CCU_SAMPLE_LANES = 32,
  CCU_SAMPLE_GROUP = 4 * CCU_SAMPLE_LANES,
};

/* Keys are integers in the order of the floats. The two zeros are equal, and NaN is the largest. */
#define CCU_NAN_KEY 0xffffffffu
#define CCU_LOWEST_FINITE_KEY 0x00800000u

CCU_SHARED_FUNCTION uint32_t ccu_key_of(float x) {
  uint32_t bits;
  x += 0.0f;
  __builtin_memcpy(&bits, &x, sizeof bits);
  return x != x ? CCU_NAN_KEY : bits ^ (-(bits >> 31) | 0x80000000u);
}

CCU_SHARED_FUNCTION float ccu_value_of_key(uint32_t key) {
  const uint32_t bits = key >> 31 ? key ^ 0x80000000u : ~key;
  float x;
  __builtin_memcpy(&x, &bits, sizeof x);
  return x;
}

/* Whether a row with this largest key gives a distribution. */
CCU_SHARED_FUNCTION int ccu_can_sample(uint32_t top) {
  return top >= CCU_LOWEST_FINITE_KEY && top != CCU_NAN_KEY;
}

/* The search for the key that is `wanted` places from the top of a range. */
typedef struct ccu_key_search {
  uint32_t low, high, wanted;
  uint32_t is_over; /* and the keys from `low` up are the answer */
} ccu_key_search;

/* A key's bin is (high - key) >> shift, of 2^bin_bits. */
CCU_SHARED_FUNCTION int ccu_bin_shift(ccu_key_search search, int bin_bits) {
  const int bits = 32 - __builtin_clz((search.high - search.low) | 1);
  return bits > bin_bits ? bits - bin_bits : 0;
}

/* Goes on in the first bin that reaches the wanted place, or else in the last. It holds `count`
 * keys, and those above it `before`. The row's type has no two keys within 2^`grain`. */
CCU_SHARED_FUNCTION ccu_key_search ccu_enter_bin(ccu_key_search search, int shift, uint32_t bin,
                                                 uint32_t before, uint32_t count, int grain) {
  const uint32_t depth = ((bin + 1) << shift) - 1, wanted = search.wanted - before;
  const ccu_key_search inner = {depth < search.high - search.low ? search.high - depth : search.low,
                                search.high - (bin << shift), wanted,
                                count <= wanted || shift <= grain};
  return inner;
}

/* A checked call's numbers. */
typedef struct ccu_sample_rules {
  uint64_t seed;
  double top_p;   /* 1 keeps all */
  unsigned top_k; /* 0 keeps all */
  int grain;
  float sharpness; /* 1 / temperature */
  float unit;      /* the largest logit's weight: a power of two, with which no sum overflows */
} ccu_sample_rules;

/* A token is in the nucleus if those ahead of it weigh less than this. */
CCU_SHARED_FUNCTION uint64_t ccu_nucleus_weight(ccu_sample_rules rules, uint64_t total) {
  return (uint64_t)__builtin_ceil(rules.top_p * (double)total);
}

CCU_SHARED_FUNCTION uint64_t ccu_random_bits(ccu_sample_rules rules, uint32_t row, uint64_t draw,
                                             uint32_t round) {
  const uint4 bits = ccu_philox_block(rules.seed, (uint64_t)round << 32 | row, draw);
  return (uint64_t)bits.y << 32 | bits.x;
}

/* Random bits as a uniform integer below `total`. */
CCU_SHARED_FUNCTION uint64_t ccu_scale_down(uint64_t bits, uint64_t total) {
  return (uint64_t)(__extension__(unsigned __int128) bits * total >> 64);
}

#endif
