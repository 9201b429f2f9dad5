#ifndef LAUNCH_TYPES_H
#define LAUNCH_TYPES_H

#include <ccuda/types.h>
#include <ccuda/use.h>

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

typedef struct remembering {
  int count;
  struct {
    int *values;
    ccu_use use;
  } lists[2];
} remembering;

enum mode { SUM, PRODUCT };

#endif
