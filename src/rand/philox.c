/* The default generator, which is kernels on both back ends. */
#include "philox.kernel.h"
#include "rand/philox_fill.h"
#include "rand/rand.h"

#include <ccuda/memory.h>

static const ccu_launch one_thread = {.grid = {1}, .block = {1}};

static __typeof__(ccu_rand_fill_bits_launch) *choose_kernel(const ccu_rand_args *args) {
  if (args->distribution == CCU_DISTRIBUTION_BITS) return ccu_rand_fill_bits_launch;
  if (args->distribution == CCU_DISTRIBUTION_UNIFORM)
    return args->is_wide ? ccu_rand_fill_uniform_double_launch : ccu_rand_fill_uniform_launch;
  return args->is_wide ? ccu_rand_fill_normal_double_launch : ccu_rand_fill_normal_launch;
}

static ccu_status fill(ccu_stream stream, const ccu_rand_args *args, ccu_slice_u64 state) {
  ccu_slice_u32 words = {args->view};
  words.len <<= args->is_wide;
  ccu_launch launch = ccu_launch_for(words.len);
  if (args->distribution == CCU_DISTRIBUTION_POISSON) {
    CCU_TRY(ccu_rand_fill_poisson_launch(stream, launch, words, words.len, state, args->mean));
  } else {
    /* The slice may start and end inside a block. */
    launch = ccu_launch_for((words.len + 2) / 4 / CCU_PHILOX_BLOCKS_PER_THREAD + 1);
    CCU_TRY(choose_kernel(args)(stream, launch, words, words.len, state, args->mean,
                                args->deviation,
                                args->distribution == CCU_DISTRIBUTION_LOG_NORMAL));
  }
  return ccu_rand_advance_launch(stream, one_thread, state, words.len,
                                 args->is_wide && args->distribution != CCU_DISTRIBUTION_BITS);
}

ccu_status ccu_philox_run(ccu_stream stream, const ccu_rand_args *args) {
  ccu_generator *generator = args->generator;
  if (!generator->state.len)
    CCU_TRY(ccu_alloc_uninit(stream, &generator->state, CCU_PHILOX_STATE_WORDS));
  pthread_mutex_lock(&generator->lock);
  const ccu_status status =
      args->is_reset
          ? ccu_rand_restart_launch(stream, one_thread, generator->state, args->seed, args->offset)
          : fill(stream, args, generator->state);
  pthread_mutex_unlock(&generator->lock);
  return status;
}
