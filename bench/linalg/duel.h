/* A ccuda call against the library's own, on the same stream and the same random data. The direct
 * side has its handle, descriptors and workspace ready, and its context current. */
#ifndef DUEL_H
#define DUEL_H

#include <cuda.h>

#include "support/bench.h"

/* Makes one call, of the library itself if `direct`. */
typedef void contestant(bool direct);

extern CUstream native_stream;

/* Prints the time from the first of `calls` to the end of their work. `reset` may be NULL, and runs
 * before each measurement. */
void duel_large(const char *name, contestant *call, int calls, void (*reset)(void));
/* Prints the host's time in a call. */
void duel_small(const char *name, contestant *call);

/* Each holds POOL_BYTES of random values from -1 to 1. */
enum { POOL_BYTES = 256 << 20 };
extern ccu_slice_f32 floats[3];
extern ccu_slice_f64 doubles[3];
extern ccu_slice_bf16 halves[3];
extern ccu_slice_u8 workspace;

void blas_duels(void);
void solver_duels(void);
void sparse_duels(void);

#endif
