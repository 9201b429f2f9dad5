/* One matrix product, done by ccuda and by its peer on the same data. */
#ifndef CONTEST_H
#define CONTEST_H

#include "ops/force.h"
#include "support/bench.h"

#include <ccuda/ops/gemm.h>

/* With a bias or fp8 the peer is cuBLASLt, and otherwise cuBLAS. It adds the residual by its beta,
 * and has no gate: there it only makes the n sums, of which ccuda makes n / 2 results. */
typedef enum epilogue { NO_EPILOGUE, BIAS, BIAS_AND_GELU, RESIDUAL, GATE, TO_F32 } epilogue;

/* Of e4m3 operands, whose c holds bf16. */
typedef enum scaling { NO_FP8, BY_TENSOR, BY_ROW, BY_BLOCK } scaling;

/* c is row-major, and so are a and b unless they are transposed. */
typedef struct contest {
  const char *name;
  size_t m, n, k;
  bool a_transposed, b_transposed, is_f16;
  epilogue epilogue;
  scaling scaling;
  size_t batch; /* 0 for none */
  ccu_ops_route route;
} contest;

static inline bool has_bias(const contest *contest) {
  return contest->epilogue == BIAS || contest->epilogue == BIAS_AND_GELU;
}

static inline size_t count_matrices(const contest *contest) {
  return contest->batch ? contest->batch : 1;
}

typedef struct operands {
  ccu_slice_u8 c, a, b, bias;
  ccu_slice_f32 scales; /* all alike, and enough for either operand */
} operands;

typedef void multiplier(const contest *contest, const operands *operands);

typedef struct pace {
  double turn_ms; /* about */
  size_t rounds;
  bool hides_host; /* a turn is queued before the GPU starts it, as in a graph */
} pace;

/* Prepares both sides and checks their results. Exits if ccuda's is wrong, and tells whether the
 * peer's is right. */
bool enter_contest(const contest *contest);
/* Then gives the milliseconds of one product. */
comparison run_contest(const contest *contest, pace pace);

/* In peer.c. */
void peer_prepare(const contest *contest, const operands *example);
multiplier peer_multiply;

#endif
