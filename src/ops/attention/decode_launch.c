/* Dividing attention for few queries among blocks and warps, and its launches. */
#include "attention_decode_128.kernel.h"
#include "attention_decode_256.kernel.h"
#include "attention_decode_64.kernel.h"
#include "attention_merge.kernel.h"
#include "ops/attention/attention.h"
#include "ops/copy/copy.h"

enum { WARP = 32, ELEMENT_BYTES = 2, WARP_ROWS = CCU_ATTENTION_WARP_QUERIES };
enum {
  PREFETCH_BYTES = 8 << 20, /* of the whole launch; more would push other data out of L2 */
  BUSY_COLUMNS = 1024,      /* a multiprocessor's warps times the head size, at full speed */
  LONG_ROUNDS = 16,         /* of a block, which repay more splits */
};

typedef struct kernel {
  size_t head_size;
  __typeof__(ccu_ops_attention_decode_64_bf16_launch) *launch[2]; /* for bf16 and f16 */
} kernel;

#define KERNEL(size)                                                                              \
  {                                                                                               \
    size, {                                                                                       \
      ccu_ops_attention_decode_##size##_bf16_launch, ccu_ops_attention_decode_##size##_f16_launch \
    }                                                                                             \
  }
static const kernel kernels[] = {KERNEL(64), KERNEL(128), KERNEL(256)};

bool ccu_decode_suits(const ccu_attention_args *args) {
  enum { MOST_TOKENS = 16, MOST_SHARING = 1 << 12 /* so that ccu_decode_divide is exact */ };
  return !args->starts.len && args->q.dims[TOKEN] <= MOST_TOKENS &&
         args->q.dims[HEAD] / args->k.dims[HEAD] <= MOST_SHARING;
}

typedef struct division {
  const kernel *kernel;
  size_t rows, team, groups; /* of a kv head */
  size_t units;              /* the groups of all kv heads */
  size_t keys;               /* the most that a unit can see */
  size_t warps, stages, splits;
  bool in_clusters;
} division;

static size_t shared_bytes(const division *d, const ccu_attention_args *args) {
  const size_t row_bytes = d->kernel->head_size * ELEMENT_BYTES;
  const size_t staged = ccu_smaller(d->rows, d->team * WARP_ROWS) + 2 * args->new_k.dims[TOKEN];
  return d->warps * d->stages * 2 * CCU_DECODE_KEYS * row_bytes +
         staged * (row_bytes + CCU_DECODE_ROW_PADDING);
}

/* On a multiprocessor. */
static size_t resident_blocks(const division *d, const ccu_attention_args *args) {
  enum { RESERVED_BYTES = 1024, REGISTERS = 1 << 16 };
  return ccu_smaller((args->device.max_shared_bytes + RESERVED_BYTES) /
                         (shared_bytes(d, args) + RESERVED_BYTES),
                     REGISTERS / (d->warps * WARP * CCU_DECODE_REGISTERS(d->kernel->head_size)));
}

/* A team is as large as the rows need, and as shared memory allows. */
static division divide_rows(const ccu_attention_args *args) {
  const size_t *q = args->q.dims, kv_heads = args->k.dims[HEAD];
  division d = {kernels, .rows = q[HEAD] / kv_heads * q[TOKEN], .stages = 2};
  while (d.kernel->head_size < q[COLUMN]) d.kernel++;
  for (d.warps = d.team = CCU_DECODE_MAX_TEAM; d.team > 1; d.warps = d.team /= 2)
    if (d.rows > d.team / 2 * WARP_ROWS && shared_bytes(&d, args) <= args->device.max_shared_bytes)
      break;
  d.groups = ccu_divide_up(d.rows, d.team * WARP_ROWS);
  d.units = q[BATCH] * kv_heads * d.groups;
  d.keys = ccu_smaller((size_t)args->layout.capacity, (size_t)args->layout.window + q[TOKEN] - 1);
  return d;
}

static void shrink_until(size_t resident, division *d, const ccu_attention_args *args) {
  while (d->warps > d->team && resident_blocks(d, args) < resident) d->warps -= d->team;
}

/* Blocks that all run at once keep the memory busy to their end. Where there are too many for that,
 * larger ones leave a shorter tail. */
static void size_blocks(division *d, const ccu_attention_args *args) {
  const size_t processors = args->device.multiprocessors;
  const size_t busy_warps = processors * (BUSY_COLUMNS / d->kernel->head_size);
  const size_t slices = ccu_divide_up(d->keys, CCU_DECODE_KEYS);
  d->warps = CCU_DECODE_MAX_PARTS;
  while (d->warps > 2 && d->warps > d->team &&
         (d->units * d->warps > busy_warps || d->units > processors * resident_blocks(d, args)))
    d->warps -= d->team;
  if (d->units > processors * resident_blocks(d, args) && d->warps < 4) d->warps = 4;
  while (d->warps > d->team && d->warps >= slices + d->team) d->warps -= d->team;
  if (d->kernel->head_size == 64 && d->warps == CCU_DECODE_MAX_PARTS) d->stages++;
  if (!resident_blocks(d, args)) d->stages = 2;
  shrink_until(1, d, args);
}

/* About half of the multiprocessors can take all that the memory gives. Splits beyond a cluster's
 * must save each block more reading than the second kernel costs. Clusters of more than two load
 * the multiprocessors unevenly, which a long call feels more than that. */
static bool suits_clusters(const division *d, const ccu_attention_args *args) {
  enum { MERGE_BYTES = 128 << 10, LONG_BYTES = 64 << 20 };
  const size_t bytes = 2 * d->keys * d->kernel->head_size * ELEMENT_BYTES;
  const size_t useful =
      ccu_smaller(d->splits, ccu_divide_up(args->device.multiprocessors * 6 / 11 + 1, d->units));
  if (!ccu_takes_hopper_kernels(&args->device)) return false;
  if (d->splits > 2 && bytes > LONG_BYTES / d->units) return false;
  return bytes / CCU_DECODE_MAX_PARTS <= bytes / useful + MERGE_BYTES;
}

/* Each multiprocessor gets a block, or two where one would leave many idle or be short of warps. */
static void divide_keys(division *d, const ccu_attention_args *args) {
  const size_t processors = args->device.multiprocessors;
  size_blocks(d, args);
  const size_t rounds = ccu_divide_up(d->keys, d->warps * CCU_DECODE_KEYS);
  d->splits = d->units < processors ? processors / d->units : 1;
  const bool leaves_idle = 4 * d->units * d->splits < 3 * processors;
  if (d->units < processors && rounds >= LONG_ROUNDS * d->splits &&
      (leaves_idle || d->kernel->head_size == 64)) {
    shrink_until(2, d, args);
    if (resident_blocks(d, args) > 1) d->splits = 2 * processors / d->units;
  }
  d->splits = ccu_smaller(d->splits, rounds);
  d->in_clusters = suits_clusters(d, args);
  if (!d->in_clusters) return;
  /* Large clusters do not pack tightly, and the kernels on either side need room too. */
  d->splits = ccu_smaller(d->splits, CCU_DECODE_MAX_PARTS);
  if (d->splits > 2) shrink_until(2, d, args);
  if (d->splits > 2 && 8 * d->units * d->splits > 7 * processors * resident_blocks(d, args))
    d->in_clusters = false;
}

static bool slices_cross_pages(const ccu_attention_args *args) {
  return args->pages.len && args->layout.page_tokens % CCU_DECODE_KEYS;
}

/* By the blocks that start together, if a slice's rows lie side by side. */
static void plan_prefetch(ccu_decode_plan *plan, const division *d,
                          const ccu_attention_args *args) {
  const size_t head_size = args->q.dims[COLUMN];
  if (slices_cross_pages(args) || args->k.strides[TOKEN] != head_size ||
      args->v.strides[TOKEN] != head_size)
    return;
  const size_t blocks =
      ccu_smaller(d->units * d->splits, args->device.multiprocessors * resident_blocks(d, args));
  plan->prefetching_blocks = (unsigned)blocks;
  plan->prefetched_slices =
      (unsigned)(PREFETCH_BYTES / (blocks * 2 * CCU_DECODE_KEYS * head_size * ELEMENT_BYTES));
}

static ccu_decode_plan plan_for(const division *d, const ccu_attention_args *args) {
  ccu_decode_plan plan = {ccu_attention_plan_for(args, WARP_ROWS),
                          .kv_heads = (unsigned)args->k.dims[HEAD],
                          .rows = (unsigned)d->rows,
                          .groups = (unsigned)d->groups,
                          .splits = (unsigned)d->splits,
                          .per_sharing =
                              ccu_decode_reciprocal(args->q.dims[HEAD] / args->k.dims[HEAD]),
                          .per_split = ccu_decode_reciprocal(d->splits),
                          .team = (unsigned)d->team,
                          .stages = (unsigned)d->stages,
                          .frequencies = (unsigned)args->rotary.len,
                          .slices_cross_pages = slices_cross_pages(args),
                          .new_k = ccu_attention_strides_of(&args->new_k),
                          .new_v = ccu_attention_strides_of(&args->new_v)};
  plan.common.scale = ccu_attention_float_scale(args) * (float)M_LOG2E; /* q is not shrunk */
  plan_prefetch(&plan, d, args);
  return plan;
}

static ccu_status launch(ccu_sequence *sequence, const division *d,
                         const ccu_attention_args *args) {
  const size_t head_size = args->q.dims[COLUMN], queries = ccu_tensor_count(&args->q) / head_size;
  const bool is_f16 = args->q.dtype == CCU_DTYPE_F16, appends = args->new_k.dtype;
  ccu_vector scratch = {0};
  if (d->splits > 1 && !d->in_clusters)
    CCU_TRY(ccu_temporary_vector(sequence, CCU_DTYPE_F32,
                                 queries * d->splits * (CCU_DECODE_HEADER_FLOATS + head_size),
                                 &scratch));
  const ccu_slice_f32 records = {scratch.data};
  const ccu_slice_u8 none = {0}, out = ccu_bytes_of(&args->out), q = ccu_bytes_of(&args->q),
                     k = ccu_bytes_of(&args->k), v = ccu_bytes_of(&args->v);
  const ccu_decode_plan plan = plan_for(d, args);
  const ccu_launch splits = {.grid = {.x = d->units * d->splits},
                             .block = {.x = d->warps * WARP},
                             .shared_bytes = shared_bytes(d, args),
                             .cluster = {.x = d->splits > 1 && d->in_clusters ? d->splits : 0},
                             .starts_early = true};
  CCU_TRY(d->kernel->launch[is_f16](
      sequence->stream, splits, out, q, k, v, appends ? ccu_bytes_of(&args->new_k) : none,
      appends ? ccu_bytes_of(&args->new_v) : none, appends ? k : none, appends ? v : none,
      args->rotary, args->lengths, args->pages, records, plan));
  if (!records.len) return CCU_OK;
  const size_t warps =
      ccu_smaller(ccu_divide_up(d->splits, CCU_DECODE_MAX_PARTS), CCU_DECODE_MAX_PARTS);
  const ccu_launch merge = {
      .grid = {.x = queries}, .block = {.x = warps * WARP}, .starts_early = true};
  return ccu_ops_attention_merge_launch(sequence->stream, merge, out, q, k, v, args->lengths,
                                        args->pages, records, plan, is_f16);
}

ccu_status ccu_decode_queue(ccu_sequence *sequence, const ccu_attention_args *given) {
  ccu_attention_args args = *given;
  division d = divide_rows(&args);
  /* Several groups would each store the new keys. */
  if (d.groups > 1) CCU_TRY(ccu_turn_and_append(sequence, &args));
  CCU_TRY(ccu_attention_make_suitable(sequence, &args.out, CCU_ACCESS_WRITE));
  ccu_tensor *inputs[] = {&args.q, &args.k, &args.v, &args.new_k, &args.new_v};
  for (size_t i = 0; i < CCU_COUNT(inputs) && inputs[i]->dtype; i++)
    CCU_TRY(ccu_attention_make_suitable(sequence, inputs[i], CCU_ACCESS_READ));
  divide_keys(&d, &args);
  CCU_TRY(launch(sequence, &d, &args));
  if (args.new_k.dtype) {
    CCU_TRY(ccu_copy_back(sequence, &given->k, &args.k));
    CCU_TRY(ccu_copy_back(sequence, &given->v, &args.v));
  }
  return ccu_copy_back(sequence, &given->out, &args.out);
}
