#ifndef CONTENTION_TOTALS_H
#define CONTENTION_TOTALS_H

#include <ccuda/half.h>

typedef struct totals {
  uint64_t sum;
  int64_t difference;
  double wide;
  float narrow;
  int highest;
  unsigned wrapped, bits;
  __half halves[2];
  __nv_bfloat162 pair;
} totals;

#endif
