/* Timing calls that stream memory, against a device-to-device copy that moves as many bytes. Each
 * call of a burst has its own part of the pools, so that the L2 cache serves none. */
#ifndef STREAMING_H
#define STREAMING_H

#include "support/bench.h"

#include <ccuda/ops.h>

/* Opens the GPU, and seeds the shapes from the first argument or else from the clock. */
void open_pools(const char *title, int argc, char **argv);

size_t size_of(ccu_dtype dtype);
/* From `least` to `most`, with an even spread of logarithms. */
size_t random_size(size_t least, size_t most);

/* The next dense matrix of the pool that is read, whose values of any type of 16 bits or more lie
 * within 4 of zero, or of the pool that is written. */
ccu_matrix next_input(ccu_dtype dtype, size_t rows, size_t cols);
ccu_matrix next_output(ccu_dtype dtype, size_t rows, size_t cols);

/* Gives the written pool the values of the other. */
void fill_outputs(void);

/* The copy's time over the call's, which reads and writes `bytes` in all. */
double share_of_copy(void (*call)(const void *work), const void *work, size_t bytes);

/* Shares of a copy, and the shape with the lowest. */
typedef struct record {
  size_t count;
  double sum, worst;
  char worst_shape[64];
} record;

/* With -v as the program's second argument, it prints each one too. */
__attribute__((format(printf, 3, 4))) void add_share(record *shares, double share,
                                                     const char *shape, ...);
void print_record(const char *name, const record *shares);

#endif
