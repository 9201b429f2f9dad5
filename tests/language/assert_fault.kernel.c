#include <ccuda/kernel.h>

__global__ void failing_assertion(int limit) {
#line 100
  assert((int)(blockIdx.y * 1000 + threadIdx.y * 10 + threadIdx.x) != limit && "is it?");
}

__global__ void all_out_of_bounds(ccu_span_f32 values) {
#line 200
  ccu_at(values, -7) = 1;
}

__global__ void odd_tile(unsigned width) {
  ccu_group_sync(ccu_tiled_partition(ccu_this_block(), width));
}
