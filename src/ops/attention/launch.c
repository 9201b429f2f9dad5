/* Choosing a kernel for many queries, and its plan and launch. */
#include "attention_hopper_128.kernel.h"
#include "attention_hopper_64.kernel.h"
#include "attention_hopper_small_128.kernel.h"
#include "attention_hopper_small_64.kernel.h"
#include "attention_portable_128.kernel.h"
#include "attention_portable_256.kernel.h"
#include "attention_portable_64.kernel.h"
#include "ops/attention/attention.h"
#include "ops/copy/copy.h"

#include <ccuda/memory.h>
#include <ccuda/tensor_map.h>

enum { WARP = 32, WARPGROUP = 128, ELEMENT_BYTES = 2, PIECE = 8 /* elements in 16 bytes */ };
enum { SECTION_BYTES = 16 << 20 }; /* of keys and values, which should stay in L2 */

/* As plan.h lists it. */
typedef struct shape {
  size_t head_size, warps, keys;
} shape;

/* Each has a launcher for bf16, and then one for f16. */
typedef struct portable_kernel {
  shape shape;
  __typeof__(ccu_ops_attention_portable_64_bf16_launch) *launch[2];
} portable_kernel;

typedef struct hopper_kernel {
  shape shape;
  __typeof__(ccu_ops_attention_hopper_64_bf16_launch) *launch[2];
} hopper_kernel;

#define LAUNCHERS(name) \
  {ccu_ops_attention_##name##_bf16_launch, ccu_ops_attention_##name##_f16_launch}
static const portable_kernel portable_kernels[] = {{{CCU_PORTABLE_64}, LAUNCHERS(portable_64)},
                                                   {{CCU_PORTABLE_128}, LAUNCHERS(portable_128)},
                                                   {{CCU_PORTABLE_256}, LAUNCHERS(portable_256)}};
/* By head size, one with large tiles and one with small. */
static const hopper_kernel hopper_kernels[2][2] = {
    {{{CCU_HOPPER_64}, LAUNCHERS(hopper_64)}, {{CCU_HOPPER_SMALL_64}, LAUNCHERS(hopper_small_64)}},
    {{{CCU_HOPPER_128}, LAUNCHERS(hopper_128)},
     {{CCU_HOPPER_SMALL_128}, LAUNCHERS(hopper_small_128)}}};

ccu_attention_strides ccu_attention_strides_of(const ccu_tensor *tensor) {
  return (ccu_attention_strides){tensor->strides[BATCH] / PIECE, tensor->strides[HEAD] / PIECE,
                                 (unsigned)(tensor->strides[TOKEN] / PIECE)};
}

/* The most keys that a sequence has; for packed ones, the mean. */
static size_t typical_keys(const ccu_attention_args *args) {
  const size_t capacity = (size_t)args->layout.capacity;
  return args->starts.len && !args->lengths.len ? ccu_divide_up(capacity, args->layout.sequences)
                                                : capacity;
}

static bool jobs_differ(const ccu_attention_args *args) {
  return args->layout.causal || args->lengths.len || args->starts.len;
}

ccu_attention_plan ccu_attention_plan_for(const ccu_attention_args *args, size_t tile_queries) {
  const size_t *q = args->q.dims, *k = args->k.dims;
  const size_t heads = q[BATCH] * q[HEAD], sharing = q[HEAD] / k[HEAD];
  const size_t kv_head_bytes = 2 * typical_keys(args) * k[COLUMN] * ELEMENT_BYTES;
  const size_t sections =
      ccu_divide_up(heads / sharing, ccu_divide_up(SECTION_BYTES, kv_head_bytes));
  const size_t tiles = args->starts.len ? q[TOKEN] / tile_queries + args->layout.sequences
                                        : ccu_divide_up(q[TOKEN], tile_queries);
  return (ccu_attention_plan){.layout = args->layout,
                              .heads = (unsigned)heads,
                              .sequence_heads = (unsigned)q[HEAD],
                              .heads_per_kv_head = (unsigned)sharing,
                              .head_pieces = (unsigned)(q[COLUMN] / PIECE),
                              .tiles = (unsigned)tiles,
                              .section_heads =
                                  jobs_differ(args) ? (unsigned)ccu_divide_up(heads, sections) : 1,
                              .scale = ccu_attention_float_scale(args) * (float)M_LOG2E *
                                       (args->q.dtype == CCU_DTYPE_BF16 ? CCU_ATTENTION_SHRINK : 1),
                              .exact_scale = args->scale * M_LOG2E,
                              .out = ccu_attention_strides_of(&args->out),
                              .q = ccu_attention_strides_of(&args->q),
                              .k = ccu_attention_strides_of(&args->k),
                              .v = ccu_attention_strides_of(&args->v)};
}

#define ARRAYS(args)                                                              \
  ccu_bytes_of(&(args)->out), ccu_bytes_of(&(args)->q), ccu_bytes_of(&(args)->k), \
      ccu_bytes_of(&(args)->v), (args)->lengths, (args)->starts, (args)->pages

static ccu_status queue_portable(ccu_stream stream, const ccu_attention_args *args) {
  const portable_kernel *kernel = portable_kernels;
  while (kernel->shape.head_size < args->q.dims[COLUMN]) kernel++;
  const size_t rows = 2 * kernel->shape.keys + CCU_PORTABLE_QUERIES; /* in shared memory */
  const ccu_attention_plan plan = ccu_attention_plan_for(args, CCU_PORTABLE_QUERIES);
  const ccu_launch launch = {.grid = {.x = plan.heads * plan.tiles},
                             .block = {.x = kernel->shape.warps * WARP},
                             .shared_bytes = rows * kernel->shape.head_size * ELEMENT_BYTES +
                                             CCU_PORTABLE_JOB_BYTES,
                             .starts_early = true};
  return kernel->launch[args->q.dtype == CCU_DTYPE_F16](stream, launch, ARRAYS(args), plan);
}

static ccu_status map_tensor(ccu_tensor_map *map, const ccu_tensor *tensor, size_t box_rows,
                             bool read_only) {
  ccu_tensor_map_desc desc = {
      .box = {CCU_ATTENTION_PANEL, box_rows}, .swizzle = CCU_SWIZZLE_128, .read_only = read_only};
  for (size_t axis = 0; axis < AXES; axis++) {
    desc.size[COLUMN - axis] = tensor->dims[axis];
    /* An axis of one element may have any stride, which a map would refuse. */
    desc.stride[COLUMN - axis] =
        tensor->dims[axis] > 1 ? tensor->strides[axis] : tensor->dims[COLUMN];
  }
  return ccu_view_tensor_map(map, tensor->data, ELEMENT_BYTES, &desc);
}

/* Rounded up to whole tiles. That adds half of one to a mean. */
static size_t padded(size_t count, size_t tile, bool is_mean) {
  return is_mean ? count + tile / 2 : ccu_divide_up(count, tile) * tile;
}

static size_t queries_of(const hopper_kernel *kernel) {
  return kernel->shape.warps * CCU_ATTENTION_WARP_QUERIES;
}

/* The scores that the busiest multiprocessor computes, with JOB_KEYS more keys for each job. */
static double effort(const ccu_attention_args *args, const hopper_kernel *kernel) {
  enum { JOB_KEYS = 115 };
  const bool is_packed = args->starts.len;
  const size_t tile = queries_of(kernel), sequences = args->layout.sequences;
  const size_t tokens = args->q.dims[TOKEN] / (is_packed ? sequences : 1);
  size_t keys = typical_keys(args);
  if (args->layout.causal && keys >= tokens && tokens > tile) keys -= (tokens - tile) / 2;
  keys = ccu_smaller(keys, (size_t)args->layout.window + tile);
  const size_t jobs = sequences * args->q.dims[HEAD] * padded(tokens, tile, is_packed) / tile;
  return (double)(ccu_divide_up(jobs, args->device.multiprocessors) * tile) *
         (double)(padded(keys, kernel->shape.keys, is_packed) + JOB_KEYS);
}

/* Small tiles waste less at a sequence's edges, but read the keys more often. */
static const hopper_kernel *hopper_kernel_for(const ccu_attention_args *args) {
  const hopper_kernel *pair = hopper_kernels[args->q.dims[COLUMN] > 64];
  const unsigned forced_keys = ccu_ops_forced().tile_n;
  if (forced_keys) return &pair[forced_keys == pair[1].shape.keys];
  const double small_cost = args->q.dims[COLUMN] > 64 ? 1.25 : 1.15;
  return &pair[small_cost * effort(args, &pair[1]) < effort(args, &pair[0])];
}

static ccu_status map_tensors(ccu_attention_maps *maps, const ccu_attention_args *args,
                              const hopper_kernel *kernel) {
  CCU_TRY(map_tensor(&maps->out, &args->out, CCU_ATTENTION_WARP_QUERIES, false));
  CCU_TRY(map_tensor(&maps->q, &args->q, queries_of(kernel), true));
  CCU_TRY(map_tensor(&maps->k, &args->k, kernel->shape.keys, true));
  return map_tensor(&maps->v, &args->v, kernel->shape.keys, true);
}

/* Clearing a counter of jobs takes as long as a few blocks of keys. So thread blocks that can share
 * the work about evenly without one take turns. With large heads that loses more than it gains. */
static bool can_take_turns(const ccu_attention_args *args, const ccu_attention_plan *plan) {
  const unsigned few_tiles = args->q.dims[COLUMN] > 64 ? 1 : 4;
  if (args->starts.len || (args->lengths.len && args->layout.sequences > 1)) return false;
  return !args->layout.causal || plan->tiles <= few_tiles;
}

static ccu_status queue_hopper(ccu_stream stream, const ccu_attention_args *args) {
  const hopper_kernel *kernel = hopper_kernel_for(args);
  ccu_attention_maps maps;
  CCU_TRY(map_tensors(&maps, args, kernel));
  ccu_attention_plan plan = ccu_attention_plan_for(args, queries_of(kernel));
  const size_t neighbors = CCU_HOPPER_BLOCKS(kernel->shape.head_size, kernel->shape.warps);
  const size_t jobs = plan.heads * plan.tiles, room = neighbors * args->device.multiprocessors;
  size_t blocks = ccu_smaller(jobs, room);
  ccu_slice_u32 jobs_taken = {0};
  if (jobs > room && !can_take_turns(args, &plan)) {
    CCU_TRY(ccu_alloc(stream, &jobs_taken, 1));
  } else if (jobs > room && args->layout.causal && plan.tiles <= room) {
    /* Each round has whole heads, so a block's two jobs in two rounds are as long as any other's.
     */
    plan.section_heads = 1;
    blocks -= blocks % plan.tiles;
  }
  const ccu_launch launch = {.grid = {.x = blocks},
                             .block = {.x = WARPGROUP + kernel->shape.warps * WARP},
                             .shared_bytes = CCU_HOPPER_SHARED(neighbors),
                             .starts_early = true};
  const ccu_status status = kernel->launch[args->q.dtype == CCU_DTYPE_F16](
      stream, launch, ARRAYS(args), plan, maps, jobs_taken);
  ccu_free(&jobs_taken);
  return status;
}

/* The kernels move pieces of 16 bytes, and hold the stride from token to token in 32 bits. */
ccu_status ccu_attention_make_suitable(ccu_sequence *sequence, ccu_tensor *tensor,
                                       ccu_access access) {
  bool suits = (uintptr_t)tensor->data.address % (PIECE * ELEMENT_BYTES) == 0 &&
               tensor->strides[COLUMN] == 1 && tensor->strides[TOKEN] <= UINT32_MAX;
  for (size_t axis = 0; axis < COLUMN; axis++)
    suits &=
        tensor->dims[axis] == 1 || (tensor->strides[axis] && tensor->strides[axis] % PIECE == 0);
  return suits ? CCU_OK : ccu_stand_in(sequence, tensor, access);
}

ccu_status ccu_attention_queue(ccu_sequence *sequence, const void *data) {
  const ccu_attention_args *given = data;
  ccu_attention_args args = *given;
  /* Rows in no packed sequence keep their values, so a stand-in must start with them. */
  CCU_TRY(ccu_attention_make_suitable(sequence, &args.out,
                                      args.starts.len ? CCU_ACCESS_READ : CCU_ACCESS_WRITE));
  CCU_TRY(ccu_attention_make_suitable(sequence, &args.q, CCU_ACCESS_READ));
  CCU_TRY(ccu_attention_make_suitable(sequence, &args.k, CCU_ACCESS_READ));
  CCU_TRY(ccu_attention_make_suitable(sequence, &args.v, CCU_ACCESS_READ));
  const bool suits_hopper =
      !args.pages.len && args.q.dims[COLUMN] <= hopper_kernels[1]->shape.head_size;
  CCU_TRY(suits_hopper && ccu_takes_hopper_kernels(&args.device)
              ? queue_hopper(sequence->stream, &args)
              : queue_portable(sequence->stream, &args));
  return ccu_copy_back(sequence, &given->out, &args.out);
}
