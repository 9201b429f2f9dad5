/* Attention for few queries, from sm_80 on. Its time goes to reading the cache, so each key is read
 * once for all the queries that share it, and the keys are divided among blocks and warps.
 *
 * Read it from the end. A block copies its queries, with any new keys and values, into shared
 * memory and turns them there. Each warp streams slices of the block's keys through a ring of its
 * own. With up to 16 queries the warps never meet; with more, those of a team have 16 each and read
 * each other's slices. The warps' partial results are then merged, and those of the splits too:
 * within a cluster, or else by a second kernel. */
#include "ops/attention/partial.h"
#include "ops/attention/tile.h"
#include "ops/attention/turn.h"

#include <ccuda/kernel/cp_async.h>
#include <ccuda/kernel/ldmatrix.h>
#include <ccuda/kernel/overlap.h>
#if CCU_HAS_CLUSTERS
#include <ccuda/kernel/cluster.h>
#include <ccuda/kernel/tma.h>
#endif

enum {
  WARP_ROWS = CCU_ATTENTION_WARP_QUERIES,
  STAGE_BYTES = 2 * BLOCK_BYTES, /* a slice of keys, and one of values */
  STAGED_BYTES = 2 * HEAD_SIZE + CCU_DECODE_ROW_PADDING,
  LEAD_ROUNDS = 3, /* before its last copy, a block lets the next kernel start */
};
_Static_assert(WARP_ROWS * RECORD_FLOATS * 4 <= 2 * STAGE_BYTES, "a ring holds its warp's records");

typedef struct decoder {
  problem p;
  const ccu_decode_plan *plan;
  const uint4 *new_k, *new_v;
  uint4 *stored_k, *stored_v; /* k and v again, if there are new ones */
  const float *frequencies;
  float *records; /* for the second kernel, if there is one */

  job work; /* without a head */
  unsigned warp, split, first_row, rows;
  ccu_attention_range keys; /* of the split, from a multiple of KEYS */
  ccu_attention_range read; /* those of them that are seen, and not new */
  int first_new_key;        /* or the end of the keys, if none is new */
} decoder;

static __forceinline__ unsigned warp_count(void) { return blockDim.x / warpSize; }

/* Shared memory has the rings, and then the staged rows: queries, new keys and new values. */
static __forceinline__ unsigned char *ring_of(const decoder *d, unsigned warp) {
  extern __shared__ __align__(128) unsigned char shared_bytes[];
  return shared_bytes + warp * d->plan->stages * STAGE_BYTES;
}

static __forceinline__ uint4 *staged_row(const decoder *d, unsigned row) {
  return (uint4 *)(ring_of(d, warp_count()) + row * STAGED_BYTES);
}

static __forceinline__ unsigned new_tokens(const decoder *d) {
  return d->new_k ? (unsigned)d->p.plan->layout.tokens : 0;
}

static __forceinline__ int query_of(const decoder *d, unsigned row) {
  return (int)ccu_decode_divide(d->first_row + row, d->plan->per_sharing);
}

static __forceinline__ job job_of(const decoder *d, unsigned row) {
  const unsigned sharing = d->p.plan->heads_per_kv_head;
  job work = d->work;
  work.head = (work.kv_head - (unsigned)query_of(d, row)) * sharing + d->first_row + row;
  return work;
}

/* The earlier kernel seldom changes the length, so the block prepares for the one that it finds
 * while that still runs. The CPU, whose checker would see a race, guesses 0. */
static __forceinline__ int guess_length(const decoder *d) {
  if (!d->p.tables.lengths) return d->p.plan->layout.capacity;
  return CCU_GPU ? __ldcg(d->p.tables.lengths + d->work.sequence.kv_batch) : 0;
}

static __forceinline__ void set_length(decoder *d, int length) {
  const ccu_attention_tables alone = {.lengths = &length};
  d->work.sequence.keys = ccu_attention_find_sequence(&d->p.plan->layout, alone, 0).keys;
  d->first_new_key = d->work.sequence.keys - (int)new_tokens(d);
  const int first = seen_by(d->p, &d->work, query_of(d, 0)).first,
            end = seen_by(d->p, &d->work, query_of(d, d->rows - 1)).end;
  const unsigned slices = (unsigned)(end - (first & -KEYS) + KEYS - 1) / KEYS;
  const int share = (int)ccu_decode_divide(slices + d->plan->splits - 1, d->plan->per_split) * KEYS;
  d->keys.first = (first & -KEYS) + (int)d->split * share;
  d->keys.end = min(d->keys.first + share, end);
  d->read = (ccu_attention_range){first, max(first, min(d->keys.end, d->first_new_key))};
}

/* Asks for the split's first slices in L2, which is safe before the earlier kernel ends. A page's
 * number is a guess too, and must not stay in L1. */
static __forceinline__ void prefetch_slices([[maybe_unused]] const decoder *d) {
#if CCU_GPU && CCU_HAS_TMA
  const ccu_attention_plan *plan = d->p.plan;
  const int key = d->keys.first + (int)threadIdx.x / 2 * KEYS;
  if (blockIdx.x >= d->plan->prefetching_blocks || threadIdx.x / 2 >= d->plan->prefetched_slices ||
      key >= d->keys.end)
    return;
  ccu_attention_slot slot = {d->work.sequence.kv_batch, (unsigned)key, true};
  if (d->p.tables.pages) {
    const int *numbers = d->p.tables.pages + (size_t)slot.batch * plan->layout.table_stride;
    slot.batch = (unsigned)__ldcg(numbers + slot.token / plan->layout.page_tokens);
    slot.token %= plan->layout.page_tokens;
  }
  if (slot.batch >= plan->layout.page_count) return;
  ccu_bulk_prefetch(threadIdx.x % 2 ? d->p.v + key_offset(plan->v, &d->work, slot)
                                    : d->p.k + key_offset(plan->k, &d->work, slot),
                    (unsigned)min(d->keys.end - key, KEYS) * plan->head_pieces * 16);
#endif
}

static __forceinline__ void wait_for_all_but(unsigned groups) {
  ccu_cp_async_wait(3);
  if (groups < 3) ccu_cp_async_wait(2);
  if (groups < 2) ccu_cp_async_wait(1);
}

static __forceinline__ const uint4 *source_of(const decoder *d, unsigned row) {
  if (row < d->rows) {
    const job work = job_of(d, row);
    return d->p.q + query_offset(d->p.plan->q, &work, query_of(d, row));
  }
  const unsigned batch = d->work.sequence.q_batch, token = row - d->rows;
  if (token < new_tokens(d))
    return d->new_k + row_offset(d->plan->new_k, batch, d->work.kv_head, token);
  return d->new_v + row_offset(d->plan->new_v, batch, d->work.kv_head, token - new_tokens(d));
}

/* Waits for the earlier kernel, once it knows what to copy first. The columns past the head size
 * are zeros, here and in the slices. */
static __forceinline__ void wait_and_stage_rows(const decoder *d) {
  const unsigned piece = threadIdx.x % ROW_PIECES, rows = d->rows + 2 * new_tokens(d);
  const bool in_head = piece < d->p.plan->head_pieces;
  unsigned row = threadIdx.x / ROW_PIECES;
  const uint4 *from = source_of(d, min(row, rows - 1));
  cudaGridDependencySynchronize();
  while (row < rows) {
    ccu_cp_async_cg_16(staged_row(d, row) + piece, from + (in_head ? piece : 0), in_head ? 16 : 0);
    row += blockDim.x / ROW_PIECES;
    if (row < rows) from = source_of(d, row);
  }
  ccu_cp_async_commit();
}

/* A lane has every 32nd frequency. A second kernel may need the turned queries, so the first split
 * leaves them in `out`. */
static GPU_INLINE void turn_rows(const decoder *d, const float *frequencies) {
  const unsigned count = d->plan->frequencies;
  FOR_ROLLED (unsigned row = d->warp; row < d->rows + new_tokens(d); row += warp_count()) {
    const int query = row < d->rows ? query_of(d, row) : (int)(row - d->rows);
    const int position = ccu_attention_position(&d->work.sequence, query);
    uint16_t *x = (uint16_t *)staged_row(d, row);
    FOR_UNROLLED (unsigned i = 0; i < LANE_PAIRS; i++) {
      const unsigned column = i * warpSize + ccu_lane();
      if (column < count)
        turn_elements(d->p.type, angle_at(position, frequencies[i]), x + column,
                      x + column + count);
    }
    __syncwarp();
    if (!d->records || d->split || row >= d->rows || ccu_lane() >= d->p.plan->head_pieces) continue;
    const job work = job_of(d, row);
    d->p.out[query_offset(d->p.plan->out, &work, query) + ccu_lane()] =
        staged_row(d, row)[ccu_lane()];
  }
  __syncthreads();
}

/* A warp's next slice. Its page is looked up ahead, so that nothing waits for the number. */
typedef struct cursor {
  int first_key;
  unsigned batch, token;
  const uint4 *k, *v; /* without pages, the lane's first rows */
} cursor;

static __forceinline__ void look_up(const decoder *d, cursor *at) {
  const ccu_attention_slot slot = find_key(d->p, &d->work, at->first_key);
  at->batch = slot.batch, at->token = slot.token;
}

static __forceinline__ bool exists(const decoder *d, const cursor *at) {
  return at->batch < d->p.plan->layout.page_count;
}

static __forceinline__ void find_rows(const decoder *d, cursor *at) {
  const ccu_attention_slot slot = {exists(d, at) ? at->batch : 0, at->token + ccu_lane() / 8, true};
  at->k = d->p.k + key_offset(d->p.plan->k, &d->work, slot);
  at->v = d->p.v + key_offset(d->p.plan->v, &d->work, slot);
}

static __forceinline__ cursor first_slice(const decoder *d) {
  cursor at = {.first_key = d->keys.first + (int)d->warp * KEYS};
  if (at.first_key < d->keys.end) look_up(d, &at);
  find_rows(d, &at);
  return at;
}

static __forceinline__ void advance(const decoder *d, cursor *at) {
  const unsigned keys = warp_count() * KEYS;
  at->first_key += (int)keys;
  at->k += (size_t)keys * d->p.plan->k.token, at->v += (size_t)keys * d->p.plan->v.token;
  if (d->p.tables.pages && at->first_key < d->keys.end) look_up(d, at);
}

static __forceinline__ bool is_read(const decoder *d, int key) {
  return (unsigned)(key - d->read.first) < (unsigned)(d->read.end - d->read.first);
}

/* Eight lanes copy a key and its value. Unless those `exist`, the rows become zeros. */
static __forceinline__ void copy_row(const decoder *d, uint32_t slice, unsigned row, const uint4 *k,
                                     const uint4 *v, bool exist) {
  FOR_UNROLLED (unsigned panel = 0; panel < PANELS; panel++) {
    const unsigned piece = panel * 8 + ccu_lane() % 8;
    const unsigned bytes = exist && piece < d->p.plan->head_pieces ? 16 : 0;
    const uint32_t to = slice + piece_offset(KEYS, row, piece);
    ccu_cp_async_cg_16(to, k + piece, bytes);
    ccu_cp_async_cg_16(to + BLOCK_BYTES, v + piece, bytes);
  }
}

static __forceinline__ void copy_slice(const decoder *d, uint32_t slice, cursor *at) {
  if (d->p.tables.pages) find_rows(d, at);
  FOR_UNROLLED (unsigned i = 0; i < KEYS; i += 4) {
    const unsigned row = i + ccu_lane() / 8;
    copy_row(d, slice, row, at->k + (size_t)i * d->p.plan->k.token,
             at->v + (size_t)i * d->p.plan->v.token,
             exists(d, at) && is_read(d, at->first_key + (int)row));
  }
}

static __forceinline__ void gather_slice(const decoder *d, uint32_t slice, int first_key) {
  FOR_ROLLED (unsigned row = ccu_lane() / 8; row < KEYS; row += 4) {
    ccu_attention_slot slot = {0};
    if (is_read(d, first_key + (int)row)) slot = find_key(d->p, &d->work, first_key + (int)row);
    if (!slot.exists) slot.batch = 0;
    copy_row(d, slice, row, d->p.k + key_offset(d->p.plan->k, &d->work, slot),
             d->p.v + key_offset(d->p.plan->v, &d->work, slot), slot.exists);
  }
}

/* The next kernel must not start much before the end: what it prefetches would not stay in L2. */
static GPU_INLINE void fetch_slice(const decoder *d, cursor *next, unsigned stage) {
  if (next->first_key < d->keys.end) {
    const uint32_t slice = ccu_shared_address(ring_of(d, d->warp)) + stage * STAGE_BYTES;
    if (__builtin_expect(d->plan->slices_cross_pages, 0)) gather_slice(d, slice, next->first_key);
    else copy_slice(d, slice, next);
    advance(d, next);
  }
  ccu_cp_async_commit();
  if (next->first_key + LEAD_ROUNDS * (int)warp_count() * KEYS >= d->keys.end)
    cudaTriggerProgrammaticLaunchCompletion();
}

/* The true length is read alongside. If the guess was wrong, it starts again. */
static __forceinline__ cursor fill_ring(decoder *d, int guess) {
  const int *lengths = d->p.tables.lengths;
  FOR_ROLLED (;;) {
    const int length = lengths ? lengths[d->work.sequence.kv_batch] : guess;
    cursor next = first_slice(d);
    FOR_ROLLED (unsigned stage = 0; stage < d->plan->stages; stage++) fetch_slice(d, &next, stage);
    if (length == guess) return next;
    ccu_cp_async_wait_all();
    set_length(d, guess = length);
  }
}

/* Puts the slice's new keys and values into it, and into the cache. */
static GPU_INLINE void append(const decoder *d, unsigned char *slice, int first_key) {
  __syncwarp();
  const int end = min(first_key + KEYS, d->keys.end);
  FOR_ROLLED (int key = max(first_key, d->first_new_key); key < end; key++) {
    const ccu_attention_slot slot = find_key(d->p, &d->work, key);
    const unsigned piece = ccu_lane(), row = d->rows + (unsigned)(key - d->first_new_key);
    if (!slot.exists || piece >= d->p.plan->head_pieces) continue;
    const uint4 k = staged_row(d, row)[piece], v = staged_row(d, row + new_tokens(d))[piece];
    unsigned char *place = slice + piece_offset(KEYS, (unsigned)(key - first_key), piece);
    *(uint4 *)place = k, *(uint4 *)(place + BLOCK_BYTES) = v;
    d->stored_k[key_offset(d->p.plan->k, &d->work, slot) + piece] = k;
    d->stored_v[key_offset(d->p.plan->v, &d->work, slot) + piece] = v;
  }
}

/* A warp's 16 rows, and their results so far. Those past the block's last repeat it. */
typedef struct queries {
  uint32_t pairs[HEAD_SIZE / 4];
  ccu_attention_range seen[2];
  softmax state;
  float sums[HEAD_SIZE / 2];
} queries;

static __forceinline__ unsigned first_row_of_warp(const decoder *d) {
  return (d->warp & (d->plan->team - 1)) * WARP_ROWS;
}

static __forceinline__ void load_queries(const decoder *d, queries *q) {
  const unsigned first = first_row_of_warp(d), lane = ccu_lane();
  const uint4 *row = staged_row(d, min(first + lane % 16, d->rows - 1)) + lane / 16;
  FOR_UNROLLED (int step = 0; step < HEAD_SIZE / 16; step++)
    ccu_ldmatrix_x4(q->pairs + 4 * step, row + 2 * step);
  FOR_UNROLLED (unsigned i = 0; i < 2; i++)
    q->seen[i] = seen_by(d->p, &d->work, query_of(d, min(first + 8 * i + lane / 4, d->rows - 1)));
}

static __forceinline__ void hide_unseen(const queries *q, float *scores, int first_key) {
  if (__builtin_expect(first_key >= q->seen[1].first && first_key + KEYS <= q->seen[0].end, 1))
    return;
  FOR_UNROLLED (int i = 0; i < KEYS / 2; i++) {
    const int key = first_key + i / 4 * 8 + (int)ccu_lane() % 4 * 2 + i % 2;
    if (key < q->seen[row_of(i)].first || key >= q->seen[row_of(i)].end) scores[i] = -INFINITY;
  }
}

/* Of the 16 columns from 16 * step on, given a lane's address of the first 16. */
static __forceinline__ uint32_t at_step(uint32_t first, unsigned step) {
  return (first ^ step % 4 * 32) + step / 4 * KEYS * ROW_BYTES;
}

/* Each score has two sums, which halves the chain of products. */
static __forceinline__ void find_scores(element type, float *scores, const queries *q,
                                        uint32_t slice) {
  const unsigned lane = ccu_lane();
  const uint32_t keys = slice + piece_offset(KEYS, lane / 16 * 8 + lane % 8, lane / 8 % 2);
  float sums[2][KEYS / 2] = {0};
  FOR_UNROLLED (unsigned step = 0; step < HEAD_SIZE / 16; step++) {
    uint32_t k[4];
    ccu_ldmatrix_x4(k, at_step(keys, step));
    add_product(type, sums[step % 2], q->pairs + 4 * step, k);
    add_product(type, sums[step % 2] + 4, q->pairs + 4 * step, k + 2);
  }
  FOR_UNROLLED (int i = 0; i < KEYS / 2; i++) scores[i] = sums[0][i] + sums[1][i];
}

static GPU_INLINE void add_slice(problem p, queries *q, uint32_t slice, int first_key) {
  enum { EARLY = 4 }; /* steps of values that are loaded while the softmax runs */
  float scores[KEYS / 2];
  find_scores(p.type, scores, q, slice);
  const uint32_t values =
      slice + BLOCK_BYTES + piece_offset(KEYS, ccu_lane() % 16, ccu_lane() / 16);
  uint32_t v[EARLY][4];
  FOR_UNROLLED (unsigned step = 0; step < EARLY; step++)
    ccu_ldmatrix_x4_trans(v[step], at_step(values, step));
  /* A score that overflowed to minus infinity must not pass for a weight of 0. */
  FOR_UNROLLED (int i = 0; p.type == BF16 && i < KEYS / 2; i++)
    q->state.sum[row_of(i)] += scores[i] * 0;
  hide_unseen(q, scores, first_key);
  if (!__all_sync(CCU_FULL_MASK, base_is_near(p, &q->state, scores, KEYS)))
    scale_rows(q->sums, HEAD_SIZE, raise_base(p, &q->state, scores, KEYS).factor);
  exponentiate(p, &q->state, scores, KEYS);
  uint32_t weights[4];
  pack_columns(p.type, weights, scores, 0);
  FOR_UNROLLED (unsigned step = 0; step < HEAD_SIZE / 16; step++) {
    add_product(p.type, q->sums + 8 * step, weights, v[step % EARLY]);
    add_product(p.type, q->sums + 8 * step + 4, weights, v[step % EARLY] + 2);
    if (step + EARLY < HEAD_SIZE / 16)
      ccu_ldmatrix_x4_trans(v[step % EARLY], at_step(values, step + EARLY));
  }
}

static __forceinline__ void sync_team(const decoder *d) {
  if (d->plan->team == 1) __syncwarp();
  else __syncthreads();
}

/* In each round, the block's warps have neighboring slices. */
static __forceinline__ void add_keys(const decoder *d, queries *q, cursor *next) {
  const unsigned warp = d->warp, team = d->plan->team, leader = warp & -team;
  unsigned stage = 0;
  FOR_ROLLED (int first = d->keys.first; first < d->keys.end; first += (int)warp_count() * KEYS) {
    wait_for_all_but(d->plan->stages - 1);
    const int mine = first + (int)warp * KEYS;
    if (mine + KEYS > d->first_new_key) append(d, ring_of(d, warp) + stage * STAGE_BYTES, mine);
    sync_team(d);
    FOR_ROLLED (unsigned owner = leader; owner < leader + team; owner++) {
      const int first_key = first + (int)owner * KEYS;
      if (first_key < d->keys.end)
        add_slice(d->p, q, ccu_shared_address(ring_of(d, owner)) + stage * STAGE_BYTES, first_key);
    }
    sync_team(d);
    fetch_slice(d, next, stage);
    stage = stage + 1 < d->plan->stages ? stage + 1 : 0;
  }
}

/* A warp's records take the place of its ring. This is the first team's for a row of the block. */
static __forceinline__ float *record_of(const decoder *d, unsigned row) {
  return (float *)ring_of(d, row / WARP_ROWS) + row % WARP_ROWS * RECORD_FLOATS;
}

static __forceinline__ void store_records(const decoder *d, const queries *q) {
  FOR_UNROLLED (unsigned i = 0; i < 2; i++) {
    const unsigned row = 8 * i + ccu_lane() / 4, column = ccu_lane() % 4 * 2;
    float total = q->state.sum[i];
    total += __shfl_xor_sync(CCU_FULL_MASK, total, 1);
    total += __shfl_xor_sync(CCU_FULL_MASK, total, 2);
    if (first_row_of_warp(d) + row >= d->rows) continue;
    float *record = (float *)ring_of(d, d->warp) + row * RECORD_FLOATS;
    if (!column) *(float2 *)record = (float2){q->state.base[i], total};
    FOR_UNROLLED (unsigned j = 0; j < HEAD_SIZE / 8; j++) {
      *(float2 *)(record + HEADER_FLOATS + 8 * j + column) =
          (float2){q->sums[4 * j + 2 * i], q->sums[4 * j + 2 * i + 1]};
    }
  }
}

static __forceinline__ partial merge_teams(const decoder *d, unsigned row) {
  const unsigned team = d->plan->team;
  partial result = no_keys();
  const unsigned stride = team * d->plan->stages * STAGE_BYTES / 4,
                 count = warp_count() >> team / 2;
  if (count > 2) merge_strided(&result, record_of(d, row), stride, count, MAX_PARTS, ccu_lane());
  else merge_strided(&result, record_of(d, row), stride, count, 2, ccu_lane());
  return result;
}

#if CCU_HAS_CLUSTERS
static __forceinline__ partial merge_cluster(const decoder *d, unsigned row) {
  const float *records[MAX_PARTS];
  FOR_UNROLLED (unsigned i = 0; i < MAX_PARTS; i++)
    records[i] = ccu_cluster_map(record_of(d, row), min(i, d->plan->splits - 1));
  partial result = no_keys();
  merge(&result, records, d->plan->splits, MAX_PARTS, ccu_lane());
  return result;
}
#define IN_CLUSTER(statement) statement
#else
#define IN_CLUSTER(statement) __trap()
#endif

/* A warp takes a row at a time. The blocks of a cluster take turns over the rows. */
static __forceinline__ void merge_rows(const decoder *d) {
  const unsigned splits = d->plan->splits;
  FOR_ROLLED (unsigned row = d->warp; splits > 1 && row < d->rows; row += warp_count()) {
    const partial part = merge_teams(d, row);
    const job work = job_of(d, row);
    __syncwarp();
    if (!d->records) store_record(record_of(d, row), &part, true);
    else
      store_record(d->records + split_offset(d->p, &work, query_of(d, row), splits, d->split),
                   &part, lane_has_columns(d->p));
  }
  if (d->records) return;
  if (splits > 1) IN_CLUSTER(ccu_cluster_sync());
  FOR_ROLLED (unsigned row = d->warp * splits + d->split; row < d->rows;
              row += warp_count() * splits) {
    partial whole;
    if (splits > 1) IN_CLUSTER(whole = merge_cluster(d, row));
    else whole = merge_teams(d, row);
    const job work = job_of(d, row);
    uint32_t *out = (uint32_t *)(d->p.out + query_offset(d->p.plan->out, &work, query_of(d, row)));
    if (!store_result(d->p, out, &whole))
      attend_one(d->p, &work, query_of(d, row), staged_row(d, row), out);
  }
  /* The others may still be reading this block's records. */
  if (splits > 1) IN_CLUSTER((__cluster_barrier_arrive_relaxed(), __cluster_barrier_wait()));
}

static GPU_INLINE void decode(decoder d) {
  const ccu_decode_plan *plan = d.plan;
  const unsigned group = blockIdx.x / plan->splits, head = group / plan->groups;
  const unsigned sequence = head / plan->kv_heads, group_rows = plan->team * WARP_ROWS;
  d.work.sequence =
      ccu_attention_find_sequence(&plan->common.layout, (ccu_attention_tables){0}, sequence);
  d.work.kv_head = head % plan->kv_heads;
  d.warp = __shfl_sync(CCU_FULL_MASK, threadIdx.x / warpSize, 0); /* so known to be uniform */
  d.split = blockIdx.x % plan->splits;
  d.first_row = group % plan->groups * group_rows;
  d.rows = min(plan->rows - d.first_row, group_rows);
  const int guess = guess_length(&d);
  set_length(&d, guess);
  prefetch_slices(&d);
  wait_and_stage_rows(&d);

  float frequencies[LANE_PAIRS];
  FOR_UNROLLED (unsigned i = 0; i < LANE_PAIRS; i++) {
    const unsigned column = i * warpSize + ccu_lane();
    frequencies[i] = column < plan->frequencies ? d.frequencies[column] : 0;
  }
  cursor next = fill_ring(&d, guess);
  wait_for_all_but(plan->stages);
  __syncthreads();
  if (plan->frequencies) turn_rows(&d, frequencies);
  queries q = {.state = new_softmax()};
  load_queries(&d, &q);
  add_keys(&d, &q, &next);
  store_records(&d, &q);
  __syncthreads();
  merge_rows(&d);
}

#define KERNEL(name, type)                                                                       \
  __global__ void __maxnreg__(CCU_DECODE_REGISTERS(HEAD_SIZE))                                   \
      name(void *out, const void *q, const void *k, const void *v, const void *new_k,            \
           const void *new_v, void *stored_k, void *stored_v, const float *frequencies,          \
           const int *lengths, const int *pages, float *records,                                 \
           __grid_constant__ ccu_decode_plan plan) {                                             \
    const problem p = {type, &plan.common, out, q, k, v, {.lengths = lengths, .pages = pages}};  \
    decode(                                                                                      \
        (decoder){p, &plan, new_k, new_v, stored_k, stored_v, frequencies, .records = records}); \
  }
