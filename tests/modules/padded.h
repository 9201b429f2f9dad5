#ifndef PADDED_H
#define PADDED_H

typedef struct __attribute__((aligned(16))) padded {
  char small;
  double large;
  short last;
} padded;

#endif
