/* Tensors on the host, in double and in NCHW order, and their copies on the device, between guards.
 * Those last until the device is closed. */
#ifndef TENSORS_H
#define TENSORS_H

#include "support/testing.h"

#include <ccuda/dnn.h>

/* How a host tensor is stored on the device. */
typedef struct storage {
  ccu_dtype dtype;
  ccu_dnn_layout layout;
  size_t misalignment; /* in elements */
} storage;

typedef struct host_tensor {
  ccu_dnn_shape shape; /* of rank 0 for none */
  size_t count;
  double *values;
} host_tensor;

/* Of zeros. The caller frees `values`. */
host_tensor host_make(ccu_dnn_shape shape);
/* Odd multiples of scale / 128, which are exact in every type, from -2 to 2 times `scale`. Any 256
 * in a row differ. */
host_tensor host_coarse(ccu_dnn_shape shape, double scale);
/* Floats from -1 to 1 that use all their bits. */
host_tensor host_fine(ccu_dnn_shape shape);

/* A shape's extents, with 1s after the channels so that there are five. */
void five_dims(ccu_dnn_shape shape, size_t dims[5]);
/* Steps through all positions, and gives false after the last. */
bool next_position(size_t position[5], const size_t dims[5]);
/* An extent of 1 is broadcast. */
size_t offset_of(const size_t position[5], const size_t dims[5]);

/* A tensor of NaNs, so that an element that was not written fails its comparison. */
ccu_dnn_tensor device_blank(ccu_dnn_shape shape, storage storage);
ccu_dnn_tensor device_copy(const host_tensor *host, storage storage);
/* Fails if a guard has changed. The caller frees `values`. */
host_tensor fetch(ccu_dnn_tensor tensor);

static inline ccu_vector as_vector(ccu_dnn_tensor tensor) {
  return ccu_view_strided(tensor.data, tensor.dtype, ccu_dnn_count(tensor.shape), 1);
}

/* What rounding may cost in a type, as a share of a tensor's largest element. */
double tolerance_of(ccu_dtype dtype);

/* Prints the worst element and gives false unless all are within the tolerance. NaN is right only
 * where it is expected. */
bool matches(const char *name, ccu_dnn_tensor actual, const host_tensor *expected,
             double tolerance);

#endif
