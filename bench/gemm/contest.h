/* One matrix product, done by ccuda and by its peer on the same data. */
#ifndef CONTEST_H
#define CONTEST_H

#include "support/bench.h"

#include <ccuda/ops/gemm.h>

typedef struct contest {
  const char *name;
  ccu_gemm_desc desc; /* with GELU it has a bias too, and the peer is cuBLASLt */
  bool is_f16;
} contest;

typedef struct operands {
  ccu_slice_u16 c, a, b, bias;
} operands;

typedef void multiplier(const contest *contest, const operands *operands);

/* Checks both, then gives the milliseconds of one product, from turns of about `turn_ms` each. */
comparison run_contest(const contest *contest, multiplier *ours, double turn_ms, size_t rounds);

/* In peer.c. */
void peer_prepare(const contest *contest);
multiplier peer_multiply;

#endif
