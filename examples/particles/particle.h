/* Both sides compile this, and the launcher asserts that they lay it out alike. */
#ifndef PARTICLE_H
#define PARTICLE_H

#include <ccuda/vec.h>

enum { KINDS = 3 };

struct particle {
  float3 at;
  int kind;
};

struct field {
  float3 force;
  float seconds;
};

#endif
