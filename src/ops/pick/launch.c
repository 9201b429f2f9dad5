/* The launches of argmax and sampling. */
#include "argmax.kernel.h"
#include "ops/copy/copy.h"
#include "ops/pick/pick.h"
#include "ops/pick/plan.h"
#include "sample.kernel.h"

enum { WARP = 32 };

static size_t power_of_two(size_t wanted, size_t least, size_t most) {
  while (least < wanted && least < most) least *= 2;
  return least;
}

/* Whether each block of a cluster for each row would have a multiprocessor to itself. */
static bool has_room(const ccu_destination *device, size_t rows) {
  return rows == 1 || rows * CCU_PICK_MAX_BLOCKS <= device->multiprocessors * 3 / 4;
}

static ccu_launch plan_argmax(const ccu_destination *device, size_t row_bytes,
                              ccu_pick_plan *plan) {
  enum { BLOCK = 256, BATCH_BYTES = CCU_ARGMAX_BATCH * CCU_ARGMAX_CHUNK_BYTES };
  enum { CLUSTER_THREADS = CCU_PICK_MAX_BLOCKS * CCU_PICK_MAX_THREADS };
  /* Many rows have time for several batches in each thread, which then share one reduction. */
  const size_t resident = device->multiprocessors * CCU_PICK_MAX_THREADS;
  const size_t batches = power_of_two(plan->rows * row_bytes / BATCH_BYTES / resident, 1, 4);
  const size_t wanted = ccu_divide_up(row_bytes, batches * BATCH_BYTES);
  if (wanted <= WARP) {
    const size_t least = power_of_two(row_bytes / CCU_ARGMAX_CHUNK_BYTES / 4, 1, 8);
    const size_t lanes = power_of_two(wanted, least, WARP);
    return (ccu_launch){.grid = {.x = ccu_divide_up(plan->rows, BLOCK / lanes)},
                        .block = {.x = lanes, .y = BLOCK / lanes}};
  }
  /* For a few rows, a cluster is quicker than a second launch. */
  const bool in_clusters = ccu_takes_hopper_kernels(device) && has_room(device, plan->rows) &&
                           wanted > 2 * BLOCK && wanted <= 2 * CLUSTER_THREADS;
  plan->parts = (unsigned)(in_clusters           ? CCU_PICK_MAX_BLOCKS
                           : wanted <= 2 * BLOCK ? 1
                                                 : ccu_divide_up(wanted, BLOCK));
  const size_t threads = ccu_divide_up(wanted, plan->parts * WARP) * WARP;
  return (ccu_launch){.grid = {.x = (size_t)plan->rows * plan->parts},
                      .block = {.x = ccu_smaller(threads, CCU_PICK_MAX_THREADS)},
                      .cluster = {.x = in_clusters ? plan->parts : 0}};
}

static ccu_status queue_argmax(ccu_sequence *sequence, const ccu_pick_args *args,
                               const ccu_tensor *x, ccu_pick_plan plan) {
  ccu_launch shape = plan_argmax(&args->device, plan.cols * ccu_dtype_size(x->dtype), &plan);
  shape.starts_early = args->device.sm == CCU_HOPPER_SM;
  ccu_vector memory = {0};
  if (plan.parts > 1 && !shape.cluster.x)
    CCU_TRY(ccu_temporary_vector(sequence, CCU_DTYPE_I64, shape.grid.x, &memory));
  const ccu_slice_u64 candidates = {memory.data};
  CCU_TRY((x->dtype == CCU_DTYPE_F32   ? ccu_ops_argmax_f32_launch
           : x->dtype == CCU_DTYPE_F16 ? ccu_ops_argmax_f16_launch
                                       : ccu_ops_argmax_bf16_launch)(
      sequence->stream, shape, ccu_bytes_of(&args->results), candidates, ccu_bytes_of(x), plan));
  if (!candidates.len) return CCU_OK;
  shape.grid.x = plan.rows;
  shape.block.x = power_of_two(plan.parts, WARP, CCU_PICK_MAX_THREADS);
  return ccu_ops_argmax_of_parts_launch(sequence->stream, shape, ccu_bytes_of(&args->results),
                                        candidates, plan);
}

static ccu_status queue_sample(ccu_stream stream, const ccu_pick_args *args, const ccu_tensor *x,
                               ccu_pick_plan plan) {
  enum { QUADS = 4, BLOCK = 512, STATIC_BYTES = 10 << 10, QUAD_BYTES = 4 * sizeof(float) };
  const size_t all_quads = ccu_divide_up(plan.cols, CCU_SAMPLE_GROUP) * CCU_SAMPLE_LANES;
  const size_t wanted = ccu_divide_up(all_quads, QUADS);
  const bool in_clusters = ccu_takes_hopper_kernels(&args->device) && wanted > CCU_PICK_MAX_THREADS;
  plan.parts = in_clusters ? CCU_PICK_MAX_BLOCKS : 1;
  const size_t threads =
      power_of_two(ccu_divide_up(wanted, plan.parts), WARP,
                   in_clusters ? has_room(&args->device, plan.rows) ? CCU_PICK_MAX_THREADS : BLOCK
                               : CCU_PICK_MAX_THREADS);
  const size_t quads = ccu_divide_up(all_quads, plan.parts * threads);
  const size_t staged =
      ccu_smaller(quads, (args->device.max_shared_bytes - STATIC_BYTES) / (threads * QUAD_BYTES));
  const ccu_launch shape = {.grid = {.x = (size_t)plan.rows * plan.parts},
                            .block = {.x = threads},
                            .cluster = {.x = in_clusters ? plan.parts : 0},
                            .shared_bytes = staged * threads * QUAD_BYTES,
                            .starts_early = args->device.sm == CCU_HOPPER_SM};
  return ccu_ops_sample_launch(stream, shape, ccu_bytes_of(&args->results), args->draws,
                               ccu_bytes_of(x), x->dtype == CCU_DTYPE_F32,
                               x->dtype == CCU_DTYPE_F16, plan, args->rules, (unsigned)quads,
                               (unsigned)staged);
}

ccu_status ccu_pick_queue(ccu_sequence *sequence, const void *data) {
  const ccu_pick_args *args = data;
  ccu_tensor x = args->x;
  CCU_TRY(ccu_close_gaps(sequence, &x, CCU_ACCESS_READ));
  const ccu_pick_plan plan = {.rows = (unsigned)x.dims[0],
                              .cols = (unsigned)x.dims[1],
                              .stride = (unsigned)x.strides[0],
                              .result_size = (unsigned)ccu_dtype_size(args->results.dtype),
                              .result_stride = (unsigned)args->results.strides[0],
                              .parts = 1,
                              .is_greedy = args->way == CCU_PICK_GREEDILY};
  return args->way == CCU_PICK_AT_RANDOM ? queue_sample(sequence->stream, args, &x, plan)
                                         : queue_argmax(sequence, args, &x, plan);
}
