/* What the tests of the stand-ins share. On a GPU, NVIDIA's libraries answer the same calls, which
 * holds the CPU's answers to theirs. */
#ifndef STAND_INS_H
#define STAND_INS_H

#include "support/testing.h"

#include <cuda_runtime.h>

/* Every library's success is 0. */
#define assert_done(call) check_done((int)(call), __FILE__, __LINE__)
void check_done(int status, const char *file, int line);

/* A copy in managed memory, which lasts as long as the test. */
#define MANAGED(T, ...) ((T *)managed_copy((T[]){__VA_ARGS__}, sizeof((T[]){__VA_ARGS__})))
void *managed_copy(const void *data, size_t bytes);
int free_managed(void **state);
#define stand_in_test(name) cmocka_unit_test_teardown(name, free_managed)

/* Waits for the device, and compares. */
#define assert_floats(actual, ...) \
  check_floats(actual, (float[]){__VA_ARGS__}, COUNT(((float[]){__VA_ARGS__})), __FILE__, __LINE__)
void check_floats(const float *actual, const float *expected, size_t count, const char *file,
                  int line);

/* Gives how many failed. */
int test_math(void);

#endif
