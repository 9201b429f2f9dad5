#ifndef SUMMARY_H
#define SUMMARY_H

enum { BINS = 10, BIN_WIDTH = 100 };

struct summary {
  int least, most, any_bits;
  unsigned product; /* of the odd values, wrapping round */
  unsigned bins[BINS];
};

#endif
