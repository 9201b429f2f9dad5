/* cuDNN, called directly, with everything prepared beforehand. */
#ifndef PEER_H
#define PEER_H

#include <cudnn.h> /* first, so that ccuda takes its vector types */

#include "support/bench.h"

#include <ccuda/dnn.h>

extern cudnnHandle_t handle;

void peer_open(void);

/* For tensors of rank 4. */
cudnnTensorDescriptor_t peer_tensor(ccu_dnn_tensor tensor);

typedef struct peer_conv {
  cudnnBackendDescriptor_t plan, pack;
} peer_conv;

/* One pass by the graph API, with a padding of 1: the first engine that the heuristic suggests and
 * that keeps the precision. */
peer_conv peer_plan(ccu_dnn_pass pass, ccu_dnn_tensor y, ccu_dnn_tensor x, ccu_dnn_tensor w,
                    void *workspace, size_t workspace_bytes);

#endif
