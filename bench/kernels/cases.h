/* The kernels of suite.cu, each with its launch and its expected result. */
#ifndef CASES_H
#define CASES_H

#include "reference.h"
#include "support/bench.h"

enum { CASES = 15, PATTERNS = 15 };

typedef struct benchmark {
  const char *name;
  ccu_status (*launch)(ccu_launch shape, unsigned n);
  ccu_launch shape;
  unsigned n;
  ccu_view *second_input; /* or NULL */
  size_t outputs;
  reference *expect;
  double tolerance; /* absolute */
} benchmark;

/* Streaming kernels take `side` squared elements. */
typedef struct sizes {
  unsigned side, matrix_side, bodies;
} sizes;

extern inputs host;
extern ccu_slice_f32 a, b, out;
extern ccu_slice_i32 sparse;

/* Makes the inputs, uploads them, and gives the CASES. */
const benchmark *prepare_cases(sizes size);
/* Those of patterns.cu, which take the same inputs. */
extern const benchmark patterns[PATTERNS];

/* Compares samples of what `read` gives with the reference, and exits if one is wrong. */
void check_outputs(const benchmark *run, const char *who, float (*read)(size_t index));
float read_out(size_t index);

#endif
