#include <ccuda/kernel/cluster.h>
#include <ccuda/kernel/mbarrier.h>

static unsigned block_number(void) {
  return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}

__global__ void where_am_i(dim3 *out) {
  out += 5 * block_number();
  out[0] = __clusterDim();
  out[1] = __clusterRelativeBlockIdx();
  out[2] = __clusterGridDimInClusters();
  out[3] = __clusterIdx();
  out[4] = (dim3){__clusterRelativeBlockRank(), __clusterSizeInBlocks(), 0};
}

/* Each value moves `rounds` blocks round its cluster, and each block counts at rank 0. Threads from
 * `active` on leave at once. */
__global__ void rotate(unsigned active, unsigned rounds, unsigned *values, unsigned *counts) {
  extern __shared__ unsigned slots[];
  __shared__ unsigned count;
  if (threadIdx.x >= active) return;
  unsigned *value = &values[blockIdx.x * active + threadIdx.x];
  const unsigned next = (__clusterRelativeBlockRank() + 1) % __clusterSizeInBlocks();
  if (threadIdx.x == 0) count = 0;
  ccu_cluster_sync();
  for (unsigned round = 0; round < rounds; round++) {
    ccu_cluster_map(slots, next)[threadIdx.x] = *value;
    atomicAdd(ccu_cluster_map(&count, 0), 1);
    ccu_cluster_sync();
    *value = slots[threadIdx.x];
    __cluster_barrier_arrive();
    __cluster_barrier_wait();
  }
  if (threadIdx.x == 0) counts[blockIdx.x] = count;
}

__global__ void __cluster_dims__(2) swap_by_mbarrier(unsigned *values) {
  __shared__ ccu_mbarrier delivered;
  __shared__ unsigned slots[64];
  const unsigned other = __clusterRelativeBlockRank() ^ 1;
  if (threadIdx.x == 0) {
    ccu_mbarrier_init(&delivered, blockDim.x);
    ccu_fence_mbarrier_init();
  }
  __cluster_barrier_arrive_relaxed();
  __cluster_barrier_wait();
  ccu_cluster_map(slots, other)[threadIdx.x] = values[ccu_global_index()];
  ccu_fence_cluster();
  ccu_mbarrier_arrive_at(&delivered, other);
  ccu_mbarrier_wait(&delivered, 0);
  ccu_fence_cluster();
  values[ccu_global_index()] = slots[threadIdx.x];
}
