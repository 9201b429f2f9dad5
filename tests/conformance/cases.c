#include "cases.h"

#define EXACT (0, 0, 0, 0)
#define FLOAT_OR(ulps, absolute) (8, 23, ulps, absolute)
#define DOUBLE_OR(ulps, absolute) (11, 52, ulps, absolute)
#define FLOAT(ulps) FLOAT_OR(ulps, 0)
#define DOUBLE(ulps) DOUBLE_OR(ulps, 0)
#define HALF(ulps) (5, 10, ulps, 0)
#define BFLOAT(ulps) (8, 7, ulps, 0)
#define BRACED(...) {__VA_ARGS__}
#define CASE(domain, tolerance, ...) {domain, BRACED tolerance, #__VA_ARGS__},

static const conformance_case math_cases[] = {
#include "cases/math.inc"
};

static const conformance_case float_cases[] = {
#include "cases/float.inc"
};

static const conformance_case integer_cases[] = {
#include "cases/integer.inc"
};

static const conformance_case half_cases[] = {
#include "cases/half.inc"
};

static const conformance_case vector_cases[] = {
#include "cases/vector.inc"
};

static const conformance_case warp_cases[] = {
#include "cases/warp.inc"
};

static const conformance_case ampere_cases[] = {
#include "cases/ampere.inc"
};

#define DEFINE_TABLE(name, sm)                                   \
  const case_table name##_table = {#name "_cases", name##_cases, \
                                   sizeof name##_cases / sizeof *name##_cases};
EACH_TABLE(DEFINE_TABLE)
