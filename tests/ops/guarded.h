/* Device arrays between guards. All of one starts as poison, a NaN, so that an element that was not
 * written fails its comparison, and so does a result that used a guard. */
#ifndef GUARDED_H
#define GUARDED_H

#include "support/testing.h"

typedef enum element { F32, BF16, U32 } element;

typedef struct guarded {
  element type;
  size_t count, first; /* of the elements between the guards */
  double *values;      /* as last filled or fetched */
  ccu_slice_u8 whole;
  union { /* the elements and the guard after them, so that a call must go by its own counts */
    ccu_slice_f32 f32;
    ccu_slice_bf16 bf16;
    ccu_slice_u32 u32;
  };
} guarded;

/* The first element lies `misalignment` elements past a multiple of 256 bytes. */
guarded guarded_make(element type, size_t count, size_t misalignment);
void guarded_free(guarded *array);

/* Rounds `values` to the element type, and uploads them. */
void guarded_store(guarded *array);
/* A stored array of random values, within `radius` of `center`. */
guarded guarded_random(element type, size_t count, size_t misalignment, double center,
                       double radius);

/* Downloads `values`, and fails if a guard has changed. */
void guarded_fetch(guarded *array);

/* Fails unless values[index] is within `tolerance` of `expected`. NaN fails. */
void assert_element(const guarded *array, size_t index, double expected, double tolerance);

#endif
