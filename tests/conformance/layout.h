/* How the host and the kernels of the conformance suite exchange their values. */
#ifndef CONFORMANCE_LAYOUT_H
#define CONFORMANCE_LAYOUT_H

/* Each case runs on one block, with a row of inputs for each thread. */
enum { ROWS = 128, WORDS_PER_ROW = 4 };

/* What a row holds: floats, doubles, halves, bfloat16s or integers. With a 2, the edge values meet
 * each other, for functions of several arguments. */
enum { F, F2, D, D2, H, H2, B, B2, I, DOMAINS };

#endif
