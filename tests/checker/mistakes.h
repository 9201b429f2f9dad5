/* The kernels of mistakes.kernel.c, and how to run them. */
#ifndef MISTAKES_H
#define MISTAKES_H

#include <ccuda/ccuda.h>

/* What the faulty kernel does to a GPU. */
typedef enum harm { HARMLESS, MAY_FAULT, MAY_HANG } harm;

typedef ccu_status mistake_launcher(ccu_stream, ccu_launch, ccu_slice_i32, ccu_slice_i32,
                                    ccu_slice_i32, ccu_slice_i32, ccu_slice_i32, uint64_t, uint64_t,
                                    unsigned);

typedef struct mistake {
  const char *name;
  mistake_launcher *faulty, *correct;
  harm harm;
  size_t blocks, threads;
  const char *kind, *detail; /* that the report has */
} mistake;

extern const mistake mistakes[];
extern const size_t mistake_count;

/* Runs one of the two on new buffers, and waits for it. */
ccu_status run_mistake(ccu_stream stream, const mistake *mistake, bool faulty);

#endif
