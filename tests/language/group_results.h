#ifndef GROUP_RESULTS_H
#define GROUP_RESULTS_H

typedef struct reductions {
  long long sum, inclusive, exclusive;
  int min;
  float max;
} reductions;

typedef struct tile_facts {
  unsigned rank, size, index, count, ballot, match, first, next, previous, partner;
  int any, all, all_match;
} tile_facts;

#endif
