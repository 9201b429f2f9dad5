/* Stands in for clang, so that a compilation can be repeated thousands of times. A run that has no
 * recording yet is real, and what it writes is kept. */
#ifndef REPLAY_H
#define REPLAY_H

#include <stddef.h>

extern struct replay {
  size_t started, awaited; /* set both to 0 before each compilation */
} replay;

#endif
