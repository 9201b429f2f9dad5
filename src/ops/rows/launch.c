/* Choosing a row kernel, and the launches of those in which a block or a cluster takes a row. */
#include "long_rows.kernel.h"
#include "ops/copy/copy.h"
#include "ops/rows/call.h"
#include "rows.kernel.h"

DEFINE_LAUNCHER_FOR(block_launcher, ccu_ops_)
DEFINE_LAUNCHER_FOR(cluster_launcher, ccu_ops_long_)

enum { SMALL_BLOCK = 128, CLUSTER_BLOCK = 96 };
/* A smaller matrix does not repay the launch that copies its weights. */
enum { SMALL_MATRIX_BYTES = 64 << 10, CACHE_LINE = 128 };
enum { THREAD_BYTES = CCU_ROW_CHUNKS * CCU_ROW_CHUNK_BYTES };

static size_t threads_to_hold_row(const row_call *call) {
  const size_t chunks = row_bytes(call) / CCU_ROW_CHUNK_BYTES;
  return chunks ? ccu_divide_up(chunks, CCU_ROW_CHUNKS) : 1;
}

static size_t largest_block(const row_call *call) {
  return call->op == LAYER_NORM ? CCU_LAYER_NORM_MAX_THREADS : CCU_ROW_MAX_THREADS;
}

/* The smallest team that holds a row, and as many teams as fill a small block. */
static ccu_launch plan_blocks(const row_call *call) {
  size_t threads = CCU_ROW_LANES;
  while (threads < threads_to_hold_row(call))
    threads += threads < SMALL_BLOCK / 2 ? WARP / 4 : threads < SMALL_BLOCK ? WARP / 2 : WARP;
  size_t teams = threads < SMALL_BLOCK ? SMALL_BLOCK / threads : 1;
  while (teams * threads % WARP) teams++;
  return (ccu_launch){.grid = {.x = ccu_divide_up(call->rows, teams)},
                      .block = {.x = threads, .y = teams}};
}

static bool has_odd_weights(const row_call *call) {
  return (call->weight.len || call->bias.len) &&
         (is_ragged(call) || !is_aligned_like_x(call, call->weight) ||
          !is_aligned_like_x(call, call->bias));
}

/* Whether chunks of y can be written whole, by a team that holds its row. */
static bool fits_a_cluster(const row_call *call) {
  return is_aligned_like_x(call, call->y) &&
         (call->x_stride - call->y_stride) * call->element_size % CCU_ROW_CHUNK_BYTES == 0 &&
         threads_to_hold_row(call) <= CCU_LONG_ROW_MAX_BLOCKS * CCU_LONG_ROW_MAX_THREADS;
}

/* Clusters take over where a multiprocessor would hold only one block, or where the copies of the
 * weights would not stay in its cache. */
static bool suits_clusters(const row_call *call, const ccu_destination *device) {
  const size_t most_in_a_block =
      call->op == LAYER_NORM && call->copy_bytes ? SMALL_BLOCK : largest_block(call) / 2;
  return ccu_takes_hopper_kernels(device) && fits_a_cluster(call) && !call->addend.len &&
         (call->copy_bytes || !has_odd_weights(call)) &&
         threads_to_hold_row(call) > most_in_a_block;
}

/* Shared memory and registers both limit a multiprocessor to the threads of the largest block. */
static ccu_launch plan_clusters(const row_call *call, const ccu_destination *device,
                                unsigned *wave_clusters) {
  const size_t needed = threads_to_hold_row(call);
  const size_t blocks = ccu_smaller(ccu_divide_up(needed, CLUSTER_BLOCK), CCU_LONG_ROW_MAX_BLOCKS);
  const size_t threads = ccu_divide_up(needed, blocks * WARP) * WARP;
  const size_t resident = device->multiprocessors * (CCU_LONG_ROW_MAX_THREADS / threads);
  /* A cluster's rows are a wave apart, and must be aligned alike. */
  const size_t period =
      call->op != SOFTMAX && is_ragged(call) ? CCU_ROW_SECTOR_BYTES / call->element_size : 1;
  const size_t wave = resident < blocks * period ? period : resident / blocks / period * period;
  size_t clusters = 0;
  for (size_t left = call->rows; left;) {
    clusters += ccu_smaller(left, wave);
    left -= ccu_smaller(left, wave * ccu_long_row_turns((unsigned)left, (unsigned)wave));
  }
  *wave_clusters = (unsigned)wave;
  return (ccu_launch){.grid = {.x = blocks * clusters},
                      .block = {.x = threads},
                      .cluster = {.x = blocks},
                      .shared_bytes = threads * THREAD_BYTES * CCU_LONG_ROW_STAGES};
}

static ccu_status launch(ccu_stream stream, const row_call *call, const ccu_destination *device) {
  const bool in_clusters = suits_clusters(call, device);
  unsigned wave_clusters = 0;
  ccu_launch shape = in_clusters ? plan_clusters(call, device, &wave_clusters) : plan_blocks(call);
  shape.starts_early = device->sm == CCU_HOPPER_SM;
  if (in_clusters)
    return cluster_launcher(call)(stream, shape, ARGUMENTS(call), (unsigned)call->copy_bytes,
                                  wave_clusters);
  /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): no row is empty */
  const size_t rows_ahead = prefetch_bytes(call) / row_bytes(call);
  const size_t first_wave = device->multiprocessors * (largest_block(call) / shape.block.x);
  return block_launcher(call)(stream, shape, ARGUMENTS(call), (unsigned)call->copy_bytes,
                              (unsigned)rows_ahead, (unsigned)first_wave);
}

/* Each copy of the weights starts an element further into a chunk, so one lines up with any row. */
static ccu_status shift_weights(ccu_sequence *sequence, row_call *call,
                                const ccu_destination *device) {
  call->copy_bytes = ccu_divide_up(row_bytes(call), CACHE_LINE) * CACHE_LINE + call->element_size;
  const size_t copies = CCU_ROW_CHUNK_BYTES / call->element_size,
               length = copies * call->copy_bytes;
  ccu_vector memory;
  CCU_TRY(ccu_temporary_vector(sequence, call->dtype, 2 * length / call->element_size, &memory));
  const ccu_slice_u8 both = {{memory.data.address, 2 * length, memory.data.buffer}},
                     weight = call->weight, bias = call->bias;
  if (weight.len) call->weight = ccu_subslice(both, 0, length);
  if (bias.len) call->bias = ccu_subslice(both, length, length);
  ccu_launch shape = ccu_launch_for(row_bytes(call) / 2);
  shape.grid.y = copies;
  shape.starts_early = device->sm == CCU_HOPPER_SM;
  return ccu_ops_shift_weights_launch(sequence->stream, shape, call->weight, call->bias, weight,
                                      bias, (unsigned)row_bytes(call) / 2,
                                      (unsigned)call->copy_bytes / 2);
}

/* Those that no block or cluster holds. The largest clusters leave many multiprocessors idle, which
 * only a layer norm makes up for, by keeping its weights in registers. */
static bool suits_parts(const row_call *call, const ccu_destination *device) {
  enum { LARGE_CLUSTER = CCU_LONG_ROW_MAX_BLOCKS * CCU_LONG_ROW_MAX_THREADS / 2 };
  const size_t threads = threads_to_hold_row(call);
  if (threads > LARGE_CLUSTER && call->op != LAYER_NORM) return true;
  return threads > largest_block(call) &&
         !(ccu_takes_hopper_kernels(device) && fits_a_cluster(call) && !call->addend.len);
}

static ccu_status queue(ccu_sequence *sequence, row_call *call, const ccu_destination *device) {
  if (ccu_rows_suit_tiles(call)) return ccu_rows_launch_tiles(sequence->stream, call, device);
  if (suits_parts(call, device)) return ccu_rows_launch_parts(sequence, call, device);
  if (has_odd_weights(call) && fits_a_cluster(call) &&
      call->rows * row_bytes(call) >= SMALL_MATRIX_BYTES)
    CCU_TRY(shift_weights(sequence, call, device));
  return launch(sequence->stream, call, device);
}

ccu_status ccu_rows_queue(ccu_sequence *sequence, const void *data) {
  const ccu_rows_args *args = data;
  const bool adds = args->residual.dtype;
  ccu_tensor y = args->y, input = args->x, residual = args->residual;
  ccu_tensor weight = args->weight, bias = args->bias;
  CCU_TRY(ccu_close_gaps(sequence, &y, CCU_ACCESS_WRITE));
  CCU_TRY(ccu_close_gaps(sequence, &input, CCU_ACCESS_READ));
  if (adds) CCU_TRY(ccu_close_gaps(sequence, &residual, CCU_ACCESS_READ));
  CCU_TRY(ccu_close_gaps(sequence, &weight, CCU_ACCESS_READ));
  CCU_TRY(ccu_close_gaps(sequence, &bias, CCU_ACCESS_READ));
  const ccu_tensor *x = adds ? &residual : &input;
  const ccu_slice_u8 addend = adds ? ccu_bytes_of(&input) : (ccu_slice_u8){0};
  row_call call = {args->op,
                   x->dtype,
                   ccu_dtype_size(x->dtype),
                   ccu_bytes_of(&y),
                   ccu_bytes_of(x),
                   addend,
                   ccu_bytes_of(&weight),
                   ccu_bytes_of(&bias),
                   .rows = x->dims[0],
                   .cols = x->dims[1],
                   .y_stride = y.strides[0],
                   .x_stride = x->strides[0],
                   .addend_stride = input.strides[0],
                   .epsilon = args->epsilon};
  CCU_TRY(queue(sequence, &call, &args->device));
  if (adds) CCU_TRY(ccu_copy_back(sequence, &args->residual, &residual));
  return ccu_copy_back(sequence, &args->y, &y);
}
