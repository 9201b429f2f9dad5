/* The host runtime against the raw driver. Both sides use the same streams, memory and kernel. */
#ifndef PARTS_H
#define PARTS_H

#include "support/bench.h"

#include <cuda.h>

/* The main thread has the context current, as the raw driver needs. */
extern CUcontext context;
extern CUstream native_stream;
extern CUfunction native_bump;

void launch_raw(CUstream on, ccu_slice_u32 total);
void launch_checked(ccu_stream on, ccu_slice_u32 total);
void expect_total(ccu_slice_u32 total, size_t expected);
void report(const char *what, const char *unit, comparison result);

void bench_copies(void);
void bench_calls(void);
void bench_graphs(void);
void bench_threads(void);
void bench_buffers(void);

#endif
