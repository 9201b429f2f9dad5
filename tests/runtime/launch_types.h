#ifndef LAUNCH_TYPES_H
#define LAUNCH_TYPES_H

#include <ccuda/types.h>

typedef struct padded {
  char tag;
  double weight;
  short codes[3];
  float4 aligned;
} padded;

typedef struct {
  const int *values;
  int count;
} indirect;

enum mode { SUM, PRODUCT };

#endif
