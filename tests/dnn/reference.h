/* The forward passes by their definitions, in double. Each overwrites `y`, whose shape is given. */
#ifndef REFERENCE_H
#define REFERENCE_H

#include "dnn/tensors.h"

double activated(ccu_dnn_activation activation, double x);

/* `bias` has no elements where there is none. */
void reference_conv(const host_tensor *y, const host_tensor *x, const host_tensor *w,
                    const host_tensor *bias, ccu_dnn_activation activation,
                    const ccu_dnn_conv_desc *desc);
/* `desc` has no defaults. */
void reference_pool(const host_tensor *y, const host_tensor *x, const ccu_dnn_pool_desc *desc);
void reference_softmax(const host_tensor *y, const host_tensor *x, bool is_log);
void reference_elementwise(const host_tensor *y, ccu_dnn_operator op, double alpha,
                           const host_tensor *a, double beta, const host_tensor *b);
void reference_reduce(const host_tensor *y, ccu_dnn_operator op, const host_tensor *x);

/* Of each channel; the variance divides by the number of values. */
void reference_moments(const host_tensor *mean, const host_tensor *variance, const host_tensor *x);
void reference_norm(const host_tensor *y, const host_tensor *x, const host_tensor *scale,
                    const host_tensor *bias, const host_tensor *mean, const host_tensor *variance,
                    double epsilon);

#endif
