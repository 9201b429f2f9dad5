/* Each kind of layer in one form, so that a table can run them all. */
#ifndef LAYERS_H
#define LAYERS_H

#include "dnn/tensors.h"

enum { X, W, BIAS, MEAN, VARIANCE, INPUTS }; /* W is also a norm's scale and a second operand */

#define NORM_EPSILON 0.0625 /* large enough to show in every type */

typedef struct layer {
  const char *name;
  const struct kind *kind;
  ccu_dnn_shape y, shapes[INPUTS]; /* `y` is left out where it is like x */
  unsigned mode;                   /* the activation or operator; for softmax, the logarithm */
  ccu_dnn_conv_desc conv;
  ccu_dnn_pool_desc pool;
  double alpha, beta;
  double scale; /* of x's values; 0 for 1 */
  bool in_place, forward_only;
  size_t misalignment;
} layer;

/* One run on the device. */
typedef struct run {
  const layer *layer;
  ccu_dnn_tensor y, dy, inputs[INPUTS], gradients[INPUTS];
  ccu_dnn_norm norm;
} run;

typedef struct kind {
  void (*reference)(const layer *layer, const host_tensor *y, const host_tensor *inputs);
  void (*forward)(run *run);
  void (*backward)(run *run); /* NULL for none */
  size_t gradients;           /* it gives those of the first inputs */
  bool has_wide_vectors;
} kind;

extern const kind conv, pool, activation, softmax, training, inference, elementwise, add, scale,
    reduce;

#endif
