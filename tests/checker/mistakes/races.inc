MISTAKE(read_before_write) {
  __shared__ int tile[256];
  tile[t] = in[t]; /* ! */
  if (!faulty) __syncthreads();
  out[t] = tile[t | 32]; /* ! */
}

/* Here the order in which the CPU runs threads gives the right result. */
MISTAKE(read_after_write) {
  __shared__ int first;
  if (t == 0) first = in[7]; /* ! */
  if (!faulty) __syncthreads();
  out[t] = first; /* ! */
}

MISTAKE(tile_reused) {
  __shared__ int tile[64];
  int sum = 0;
  for (unsigned i = t; i < n; i += 64) {
    tile[t] = in[i]; /* ! */
    __syncthreads();
    sum += tile[63 - t]; /* ! */
    if (!faulty) __syncthreads();
  }
  out[t] = sum;
}

MISTAKE(last_reader_writes) {
  __shared__ int value;
  if (t == 0) value = in[1];
  __syncthreads();
  out[t] = value; /* ! */
  if (faulty) __syncwarp();
  else __syncthreads();
  if (t == 255) value = 0; /* ! */
  __syncthreads();
  out[t] += value;
}

MISTAKE(two_writers) {
  __shared__ int slots[2];
  if (t % 32 == 0) slots[faulty ? 0 : t / 32] = in[t]; /* ! */
  __syncthreads();
  out[t] = slots[0];
}

MISTAKE(same_value) {
  __shared__ int found;
  if (faulty || t == 0) found = 1; /* ! */
  __syncthreads();
  out[t] = found;
}

MISTAKE(shared_counter) {
  __shared__ int total;
  if (t == 0) total = 0;
  __syncthreads();
  if (faulty) total += in[t]; /* ! */
  else atomicAdd(&total, in[t]);
  __syncthreads();
  out[t] = total;
}

MISTAKE(read_during_atomics) {
  __shared__ int bins[16];
  if (t < 16) bins[t] = 0;
  __syncthreads();
  atomicAdd(&bins[in[t] % 16], 1); /* ! */
  if (!faulty) __syncthreads();
  if (t < 16) out[t] = bins[t]; /* ! */
}

MISTAKE(tree_without_barrier) {
  __shared__ int sums[256];
  sums[t] = in[t];
  __syncthreads();
  for (unsigned step = n / 2; step; step /= 2) {
    if (t < step) sums[t] += sums[t + step]; /* ! */
    if (!faulty) __syncthreads();
  }
  if (t == 0) out[0] = sums[0];
}

MISTAKE(scan_in_place) {
  __shared__ int sums[256];
  sums[t] = in[t];
  for (unsigned step = 1; step < n; step *= 2) {
    __syncthreads();
    const int before = t >= step ? sums[t - step] : 0; /* ! */
    if (!faulty) __syncthreads();
    sums[t] += before; /* ! */
  }
  out[t] = sums[t];
}

MISTAKE(lanes_exchange) {
  __shared__ int tile[32];
  tile[t] = in[t]; /* ! */
  if (!faulty) __syncwarp();
  out[t] = tile[t ^ 1]; /* ! */
}

MISTAKE(volatile_warp_sum) {
  __shared__ int sums[64];
  volatile int *v = sums;
  v[t] = in[t], v[t + 32] = 0;
  __syncwarp();
  for (unsigned step = 16; step; step /= 2) {
    const int sum = v[t] + v[t + step]; /* ! */
    if (!faulty) __syncwarp();
    v[t] = sum; /* ! */
    if (!faulty) __syncwarp();
  }
  if (t == 0) out[0] = v[0];
}

MISTAKE(half_warp_synced) {
  __shared__ int tile[32];
  tile[t] = in[t]; /* ! */
  __syncwarp(!faulty ? ~0u : t < 16 ? 0xffffu : ~0xffffu);
  out[t] = tile[31 - t]; /* ! */
}

MISTAKE(syncwarp_across_warps) {
  __shared__ int tile[64];
  tile[t] = in[t]; /* ! */
  if (faulty) __syncwarp();
  else __syncthreads();
  out[t] = tile[63 - t]; /* ! */
}

MISTAKE(byte_within_word) {
  __shared__ unsigned words[16];
  ((unsigned char *)words)[t] = (unsigned char)in[t]; /* ! */
  if (!faulty) __syncthreads();
  out[t] = (int)words[15 - t / 4]; /* ! */
}

MISTAKE(wrong_named_barrier) {
  __shared__ int tile[128];
  tile[t] = in[t]; /* ! */
  ccu_barrier_sync(1 + t / 64, 64);
  out[t] = tile[t ^ (faulty ? 64 : 32)]; /* ! */
}

/* Three warps read, and the writer waits for the outer two. */
MISTAKE(middle_warp_forgotten) {
  __shared__ int value;
  if (t == 0) value = in[1];
  __syncthreads();
  if (t < 96) out[t] = value; /* ! */
  if (!faulty || t / 32 != 1) ccu_barrier_sync(1, faulty ? 96 : 128);
  if (t == 96) value = 0; /* ! */
  __syncthreads();
  out[t] += value;
}

MISTAKE(global_counter) {
  if (faulty) out[0] += in[t]; /* ! */
  else atomicAdd(out, in[t]);
}

MISTAKE(global_shift) {
  const int next = out[(t + 1) % 256]; /* ! */
  if (!faulty) __syncthreads();
  out[t] = next + 1; /* ! */
}

MISTAKE(blocks_overlap) {
  out[blockIdx.x * (faulty ? 31 : 32) + t] = in[t]; /* ! */
}

MISTAKE(barrier_across_blocks) {
  out[blockIdx.x * 32 + t] = in[t]; /* ! */
  __syncthreads();
  left[blockIdx.x * 32 + t] = out[(faulty ? 0 : blockIdx.x * 32) + 31 - t]; /* ! */
}

MISTAKE(last_block_unfenced) {
  out[1 + blockIdx.x] = in[blockIdx.x]; /* ! */
  if (!faulty) __threadfence();
  if (atomicAdd(out, 1) != (int)gridDim.x - 1) return;
  for (unsigned i = 0; i < gridDim.x; i++) left[0] += out[1 + i]; /* ! */
}

MISTAKE(fence_too_narrow) {
  out[1 + blockIdx.x] = in[blockIdx.x]; /* ! */
  if (faulty) __threadfence_block();
  else __threadfence();
  if (atomicAdd(out, 1) != (int)gridDim.x - 1) return;
  for (unsigned i = 0; i < gridDim.x; i++) left[0] += out[1 + i]; /* ! */
}

MISTAKE(lock_unfenced) {
  while (atomicCAS(out, 0, 1)) {
  }
  __threadfence();
  out[1]++; /* ! */
  if (!faulty) __threadfence();
  atomicExch(out, 0);
}

MISTAKE(relaxed_flag) {
  if (blockIdx.x == 0) {
    out[1] = in[1]; /* ! */
    if (faulty) ccu_store_relaxed(out, 1);
    else ccu_store_release(out, 1);
    return;
  }
  while (!ccu_load_acquire(out)) {
  }
  left[0] = out[1]; /* ! */
}

MISTAKE(barriers_by_warp) {
  if (faulty && t < 32) {
    __syncthreads(); /* ! */
    out[t] = 1;
  } else {
    out[t] = in[t];
    __syncthreads(); /* ! */
  }
}

MISTAKE(barriers_by_lane) {
  if (faulty && t % 2) {
    __syncthreads(); /* ! */
    out[t] = 1;
  } else {
    out[t] = in[t];
    __syncthreads(); /* ! */
  }
}

MISTAKE(uneven_loop) {
  for (unsigned i = faulty ? t / 32 : 0; i < n / 64; i++) {
    out[t] += in[i];
    __syncthreads(); /* ! */
  }
  __syncthreads(); /* ! */
  left[t] = 1;
}

MISTAKE(lanes_skip_barrier) {
  if (!faulty || t < 16) __syncthreads(); /* ! */
  out[t] = 1;
}

MISTAKE(lane_not_in_mask) {
  if (t < 17) __syncwarp(faulty ? 0xffff : 0x1ffff); /* ! */
  out[t] = 1;
}

MISTAKE(lanes_go_round) {
  int value = in[t];
  if (t < 16) value += __shfl_xor_sync(faulty ? ~0u : 0xffff, value, 1); /* ! */
  out[t] = value;
}

MISTAKE(shuffle_from_returned) {
  if (faulty && t >= 20) return;
  out[t] = __shfl_down_sync(~0u, in[t], 16); /* ! */
}

MISTAKE(masks_differ) {
  if (t < 16) out[t] = __shfl_sync(faulty ? ~0u : 0xffff, in[t], 0); /* ! */
  __syncthreads();                                                   /* ! */
}
