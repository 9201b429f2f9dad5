/* Choosing an attention kernel, and its plan and launch. */
#include "attention_128.kernel.h"
#include "attention_64.kernel.h"
#include "ops/attention/attention.h"
#include "ops/copy/copy.h"

#include <ccuda/memory.h>
#include <ccuda/tensor_map.h>

enum { WARP = 32, WARPGROUP = 128, ELEMENT_BYTES = 2, PIECE = 8 /* elements in 16 bytes */ };
enum { SECTION_BYTES = 16 << 20 }; /* of keys and values, which should stay in L2 */

typedef struct kernels {
  __typeof__(ccu_ops_attention_portable_bf16_64_launch) *portable;
  __typeof__(ccu_ops_attention_hopper_bf16_64_launch) *hopper;
  size_t consumers, keys; /* of Hopper's */
} kernels;

static const kernels *kernels_for(const ccu_tensor *q) {
#define KERNELS(type, size)                                                             \
  {                                                                                     \
    ccu_ops_attention_portable_##type##_##size##_launch,                                \
        ccu_ops_attention_hopper_##type##_##size##_launch, CCU_HOPPER_CONSUMERS_##size, \
        CCU_HOPPER_KEYS_##size                                                          \
  }
  static const kernels all[2][2] = {{KERNELS(bf16, 64), KERNELS(bf16, 128)},
                                    {KERNELS(f16, 64), KERNELS(f16, 128)}};
  return &all[q->dtype == CCU_DTYPE_F16][q->dims[COLUMN] == 128];
}

static ccu_attention_strides strides_of(const ccu_tensor *tensor) {
  return (ccu_attention_strides){tensor->strides[BATCH] / PIECE, tensor->strides[HEAD] / PIECE,
                                 (unsigned)(tensor->strides[TOKEN] / PIECE)};
}

static ccu_attention_plan plan_for(const ccu_attention_args *args, size_t tile_queries) {
  const size_t *q = args->q.dims, *k = args->k.dims;
  const size_t heads = q[BATCH] * q[HEAD], sharing = q[HEAD] / k[HEAD];
  const size_t kv_head_bytes = 2 * k[TOKEN] * k[COLUMN] * ELEMENT_BYTES;
  const size_t sections =
      ccu_divide_up(heads / sharing, ccu_divide_up(SECTION_BYTES, kv_head_bytes));
  return (ccu_attention_plan){.heads = (unsigned)heads,
                              .sequence_heads = (unsigned)q[HEAD],
                              .heads_per_kv_head = (unsigned)sharing,
                              .tokens = (int)q[TOKEN],
                              .kv_tokens = (int)k[TOKEN],
                              .horizon = (int)ccu_attention_horizon(args),
                              .scale = ccu_attention_float_scale(args) * (float)M_LOG2E *
                                       (args->q.dtype == CCU_DTYPE_BF16 ? CCU_ATTENTION_SHRINK : 1),
                              .exact_scale = args->scale * M_LOG2E,
                              .tiles = (unsigned)ccu_divide_up(q[TOKEN], tile_queries),
                              .section_heads =
                                  args->causal ? (unsigned)ccu_divide_up(heads, sections) : 1,
                              .out = strides_of(&args->out),
                              .q = strides_of(&args->q),
                              .k = strides_of(&args->k),
                              .v = strides_of(&args->v)};
}

#define ARRAYS(args)                                                              \
  ccu_bytes_of(&(args)->out), ccu_bytes_of(&(args)->q), ccu_bytes_of(&(args)->k), \
      ccu_bytes_of(&(args)->v)

static ccu_status queue_portable(ccu_stream stream, const ccu_attention_args *args) {
  const ccu_attention_plan plan = plan_for(args, CCU_PORTABLE_WARPS * CCU_ATTENTION_WARP_QUERIES);
  const ccu_launch launch = {.grid = {.x = plan.heads * plan.tiles},
                             .block = {.x = CCU_PORTABLE_WARPS * WARP},
                             .shared_bytes = CCU_PORTABLE_BUFFERS * 2 * CCU_PORTABLE_KEYS *
                                             args->q.dims[COLUMN] * ELEMENT_BYTES};
  return kernels_for(&args->q)->portable(stream, launch, ARRAYS(args), plan);
}

static ccu_status map_tensor(ccu_tensor_map *map, const ccu_tensor *tensor, size_t box_rows,
                             bool read_only) {
  ccu_tensor_map_desc desc = {
      .box = {CCU_HOPPER_PANEL, box_rows}, .swizzle = CCU_SWIZZLE_128, .read_only = read_only};
  for (size_t axis = 0; axis < AXES; axis++) {
    desc.size[COLUMN - axis] = tensor->dims[axis];
    /* An axis of one element may have any stride, which a map would refuse. */
    desc.stride[COLUMN - axis] =
        tensor->dims[axis] > 1 ? tensor->strides[axis] : tensor->dims[COLUMN];
  }
  return ccu_view_tensor_map(map, tensor->data, ELEMENT_BYTES, &desc);
}

static ccu_status queue_hopper(ccu_stream stream, const ccu_attention_args *args) {
  const kernels *chosen = kernels_for(&args->q);
  const size_t queries = chosen->consumers * WARPGROUP / WARP * CCU_ATTENTION_WARP_QUERIES;
  ccu_attention_maps maps;
  CCU_TRY(map_tensor(&maps.out, &args->out, CCU_ATTENTION_WARP_QUERIES, false));
  CCU_TRY(map_tensor(&maps.q, &args->q, queries, true));
  CCU_TRY(map_tensor(&maps.k, &args->k, chosen->keys, true));
  CCU_TRY(map_tensor(&maps.v, &args->v, chosen->keys, true));

  const ccu_attention_plan plan = plan_for(args, queries);
  const size_t jobs = plan.heads * plan.tiles, room = args->device.multiprocessors;
  const ccu_launch launch = {.grid = {.x = ccu_smaller(jobs, room)},
                             .block = {.x = (1 + chosen->consumers) * WARPGROUP},
                             .shared_bytes = CCU_HOPPER_SHARED};
  ccu_slice_u32 jobs_taken = {0};
  if (args->causal && jobs > room) CCU_TRY(ccu_alloc(stream, &jobs_taken, 1));
  const ccu_status status = chosen->hopper(stream, launch, ARRAYS(args), plan, maps, jobs_taken);
  ccu_free(&jobs_taken);
  return status;
}

/* The kernels move pieces of 16 bytes, and hold the stride from token to token in 32 bits. */
static ccu_status make_suitable(ccu_sequence *sequence, ccu_tensor *tensor, ccu_access access) {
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
  if (args.lengths.len || args.starts.len || args.layout.window < CCU_MAX_TOKENS ||
      (args.q.dims[COLUMN] != 64 && args.q.dims[COLUMN] != 128))
    return ccu_fail(CCU_ERROR_UNSUPPORTED, "no kernel takes that head size or desc");
  CCU_TRY(make_suitable(sequence, &args.out, CCU_ACCESS_WRITE));
  CCU_TRY(make_suitable(sequence, &args.q, CCU_ACCESS_READ));
  CCU_TRY(make_suitable(sequence, &args.k, CCU_ACCESS_READ));
  CCU_TRY(make_suitable(sequence, &args.v, CCU_ACCESS_READ));
  CCU_TRY(ccu_takes_hopper_kernels(&args.device) ? queue_hopper(sequence->stream, &args)
                                                 : queue_portable(sequence->stream, &args));
  return ccu_copy_back(sequence, &given->out, &args.out);
}
