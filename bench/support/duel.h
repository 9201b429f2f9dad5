/* A ccuda call against the library's own, on the same stream and the same random data. The direct
 * side has its handle, descriptors and workspace ready, and its context current. */
#ifndef SUPPORT_DUEL_H
#define SUPPORT_DUEL_H

#include <cuda.h>

#include "support/bench.h"

/* Makes one call, of the library itself if `direct`. */
typedef void contestant(bool direct);

extern CUstream native_stream;

/* Opens the GPU, makes its context current, and prints the heading. */
void open_duels(const char *title);

/* Prints the time from the first of `calls` to the end of their work. `reset` may be NULL, and runs
 * before each measurement. */
void duel_large(const char *name, contestant *call, int calls, void (*reset)(void));
/* Prints the host's time in a call. */
void duel_small(const char *name, contestant *call);

#endif
