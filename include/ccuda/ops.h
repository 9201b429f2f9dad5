/* Tuned kernels, as checked host calls. Each queues its work on a stream and returns without
 * waiting. They need sm_80 or later, or the CPU back end. */
#ifndef CCUDA_OPS_H
#define CCUDA_OPS_H

#include <ccuda/ops/attention.h>
#include <ccuda/ops/convert.h>
#include <ccuda/ops/gemm.h>
#include <ccuda/ops/pick.h>
#include <ccuda/ops/quantized.h>
#include <ccuda/ops/rows.h>
#include <ccuda/ops/sum.h>

#endif
