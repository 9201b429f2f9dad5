/* The host's view of the tables, and their inputs. */
#ifndef CONFORMANCE_CASES_H
#define CONFORMANCE_CASES_H

#include "layout.h"

#include <stddef.h>
#include <stdint.h>

/* X(table, the lowest target that has it) */
#define EACH_TABLE(X) \
  X(math, 52) X(float, 52) X(integer, 52) X(half, 52) X(vector, 52) X(warp, 52) X(ampere, 80)

enum { INPUT_WORDS = DOMAINS * ROWS * WORDS_PER_ROW, SCRATCH_WORDS = 2 * ROWS };

/* With no exponent bits the results must be identical. Else they are floats of that format, any NaN
 * matches any other, and they must be within either bound. */
typedef struct tolerance {
  int exponent_bits, mantissa_bits;
  unsigned ulps;
  double absolute;
} tolerance;

typedef struct conformance_case {
  int domain;
  tolerance tolerance;
  const char *expression;
} conformance_case;

typedef struct case_table {
  const char *kernel;
  const conformance_case *cases;
  size_t count;
} case_table;

#define DECLARE_TABLE(name, sm) extern const case_table name##_table;
EACH_TABLE(DECLARE_TABLE)

/* The same on every machine: edge values, then seeded random ones. */
void make_inputs(uint64_t inputs[INPUT_WORDS]);

#endif
