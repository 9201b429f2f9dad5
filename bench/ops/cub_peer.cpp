#include "cub_peer.h"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

int cub_sum(void *scratch, size_t *scratch_bytes, float *y, const float *x, int count,
            void *stream) {
  return cub::DeviceReduce::Sum(scratch, *scratch_bytes, x, y, count, (cudaStream_t)stream);
}

int cub_prefix_sum(void *scratch, size_t *scratch_bytes, float *y, const float *x, int count,
                   void *stream) {
  return cub::DeviceScan::InclusiveSum(scratch, *scratch_bytes, x, y, count, (cudaStream_t)stream);
}
