/* What the CPU back end is timed against. Each `run` returns once its work is done. */
#ifndef CPU_PEERS_H
#define CPU_PEERS_H

#include "cases.h"

/* pocl.c */
void pocl_open(void);
void pocl_prepare(const benchmark *run);
void pocl_run(const benchmark *run);
float pocl_read(size_t index);

/* plain_loops.c: gives false if the kernel has collectives, and so no such loop. */
bool plain_run(const benchmark *run);
float plain_read(size_t index);

#endif
