#include <ccuda/kernel.h>

__global__ void greet(float value) {
  if (threadIdx.x == 2)
    printf("thread %u says %.1f, %lld and %s\n", threadIdx.x, value, 1ll << 40, "hello");
}

/* The barriers fix which problem comes first. */
__global__ void inspect(ccu_span_const_f32 in, ccu_error_flag *flag, float *good) {
  for (unsigned turn = 0; turn < blockDim.x; turn++, __syncthreads())
    if (turn == threadIdx.x && ccu_check_bounds(flag, turn, (int64_t)in.len) &&
        ccu_check_finite(flag, in.data[turn]))
      good[turn] = 1;
  ccu_set_error(flag, CCU_FLAG_CUSTOM + 1);
}

/* Each check has a flag of its own. */
__global__ void inspect_one(double value, ccu_error_flag *flags, int *passed) {
  *passed = ccu_check_nan(&flags[0], value) + 2 * ccu_check_infinity(&flags[1], value) +
            4 * ccu_check(&flags[2], value > 0, CCU_FLAG_CUSTOM);
}

__global__ void read_around(ccu_span_const_f32 in, float *out) {
  out[ccu_assert_in_bounds(threadIdx.x, 4)] =
      ccu_read_or(in.data, (int)threadIdx.x - 1, in.len, -1);
}

__global__ void clocks(uint64_t *out) {
  const ccu_timer timer = ccu_timer_start();
  const uint64_t start = ccu_global_timer();
  while (ccu_global_timer() == start) {
  }
  out[0] = ccu_timer_cycles(timer);
  if (!out[0]) __brkpt();
}

__global__ void describe_target(void *out) {
  ccu_require_sm(75, "describe_target");
  ccu_require(CCU_HAS_MATCH, "describe_target", "sm_70");
  memcpy(out,
         CCU_SM_AT_LEAST(80) && CCU_HAS_WARP_REDUCE && !CCU_HAS_WGMMA ? CCU_CODENAME : "unsure",
         sizeof "Ampere");
}
