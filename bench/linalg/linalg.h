/* The data that the duels of linear algebra share. */
#ifndef LINALG_H
#define LINALG_H

#include "support/duel.h"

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
