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
  REGISTERS = HEAD_SIZE == 64    ? 128
              : HEAD_SIZE == 128 ? 168
                                 : 255, /* for 16, 12 and 8 warps */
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
  ccu_attention_range keys; /* of the split */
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
  const unsigned slices = (unsigned)(end - first + KEYS - 1) / KEYS;
  const int share = (int)ccu_decode_divide(slices + d->plan->splits - 1, d->plan->per_split) * KEYS;
  d->keys.first = first + (int)d->split * share;
  d->keys.end = min(d->keys.first + share, end);
}

/* Asks for the split's first keys and values in L2, which is safe before the earlier kernel ends.
 */
static __forceinline__ void prefetch_keys([[maybe_unused]] const decoder *d) {
#if CCU_HAS_TMA
  enum { RUN = 32 };
  const int offset = (int)threadIdx.x / 2 * RUN, key = d->keys.first + offset;
  if (offset >= d->plan->prefetched_keys || key >= d->keys.end) return;
  const ccu_attention_slot slot = {d->work.sequence.kv_batch, (unsigned)key, true};
  ccu_bulk_prefetch(threadIdx.x % 2 ? d->p.v + key_offset(d->p.plan->v, &d->work, slot)
                                    : d->p.k + key_offset(d->p.plan->k, &d->work, slot),
                    (unsigned)min(d->keys.end - key, RUN) * d->p.plan->head_pieces * 16);
#endif
}

static __forceinline__ void wait_for_all_but(unsigned groups) {
  _Static_assert(CCU_DECODE_MAX_STAGES == 4, "each count needs a case");
  ccu_cp_async_wait(4);
  if (groups < 4) ccu_cp_async_wait(3);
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
  const bool exists = piece < d->p.plan->head_pieces;
  unsigned row = threadIdx.x / ROW_PIECES;
  const uint4 *from = source_of(d, min(row, rows - 1));
  cudaGridDependencySynchronize();
  while (row < rows) {
    ccu_cp_async_cg_16(staged_row(d, row) + piece, from + (exists ? piece : 0), exists ? 16 : 0);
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

/* A warp's next slice. Half of its lanes have the place of a key, and the others that of a value.
 * They look it up a slice ahead, so that nothing waits for a page's number. */
typedef struct cursor {
  int first_key;
  unsigned batch, token; /* with a batch past the last if there is nothing to read */
} cursor;

static __forceinline__ cursor cursor_at(const decoder *d, int first_key) {
  const int key = first_key + (int)ccu_lane() % KEYS;
  if (key >= min(d->keys.end, d->first_new_key)) return (cursor){first_key, UINT32_MAX, 0};
  const ccu_attention_slot slot = find_key(d->p, &d->work, key);
  return (cursor){first_key, slot.batch, slot.token};
}

/* Eight lanes copy each 128 bytes of a row. Rows that are not read become zeros. */
static GPU_INLINE void fetch_slice(const decoder *d, cursor *next, unsigned stage) {
  if (next->first_key < d->keys.end) {
    const ccu_attention_plan *plan = d->p.plan;
    const unsigned lane = ccu_lane();
    const bool exists = next->batch < plan->layout.page_count;
    const unsigned present = __ballot_sync(CCU_FULL_MASK, exists) >> lane / 8;
    const ccu_attention_slot slot = {next->batch, next->token, exists};
    const size_t in_k = key_offset(plan->k, &d->work, slot),
                 in_v = key_offset(plan->v, &d->work, slot);
    const size_t mine = !exists ? 0 : lane < KEYS ? in_k : in_v;
    *next = cursor_at(d, next->first_key + (int)warp_count() * KEYS);
    const uint32_t to = ccu_shared_address(ring_of(d, d->warp)) + stage * STAGE_BYTES;
    FOR_UNROLLED (unsigned row = 0; row < 2 * KEYS; row += 4) {
      const uint4 *from =
          (row < KEYS ? d->p.k : d->p.v) + __shfl_sync(CCU_FULL_MASK, mine, (int)(row + lane / 8));
      FOR_UNROLLED (unsigned panel = 0; panel < PANELS; panel++) {
        const unsigned piece = panel * 8 + lane % 8;
        ccu_cp_async_cg_16(
            to + row / KEYS * BLOCK_BYTES + piece_offset(KEYS, row % KEYS + lane / 8, piece),
            from + piece, (present >> row & 1) && piece < plan->head_pieces ? 16 : 0);
      }
    }
  }
  ccu_cp_async_commit();
}

/* The true length is read alongside. If the guess was wrong, it starts again. */
static __forceinline__ cursor fill_ring(decoder *d, int guess) {
  const int *lengths = d->p.tables.lengths;
  FOR_ROLLED (;;) {
    const int length = lengths ? lengths[d->work.sequence.kv_batch] : guess;
    cursor next = cursor_at(d, d->keys.first + (int)d->warp * KEYS);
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

static GPU_INLINE void add_slice(problem p, queries *q, uint32_t slice, int first_key) {
  const unsigned lane = ccu_lane();
  float scores[KEYS / 2] = {0};
  FOR_UNROLLED (unsigned step = 0; step < HEAD_SIZE / 16; step++) {
    uint32_t k[4];
    ccu_ldmatrix_x4(k,
                    slice + piece_offset(KEYS, lane / 16 * 8 + lane % 8, 2 * step + lane / 8 % 2));
    add_product(p.type, scores, q->pairs + 4 * step, k);
    add_product(p.type, scores + 4, q->pairs + 4 * step, k + 2);
  }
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
    uint32_t v[4];
    ccu_ldmatrix_x4_trans(v, slice + BLOCK_BYTES +
                                 piece_offset(KEYS, lane % 16, 2 * step + lane / 16));
    add_product(p.type, q->sums + 8 * step, weights, v);
    add_product(p.type, q->sums + 8 * step + 4, weights, v + 2);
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
  merge_strided(d->p, &result, record_of(d, row), team * d->plan->stages * STAGE_BYTES / 4,
                warp_count() >> team / 2);
  return result;
}

#if CCU_HAS_CLUSTERS
static __forceinline__ partial merge_cluster(const decoder *d, unsigned row) {
  const float *records[MAX_PARTS];
  FOR_UNROLLED (unsigned i = 0; i < MAX_PARTS; i++)
    records[i] = ccu_cluster_map(record_of(d, row), min(i, d->plan->splits - 1));
  partial result = no_keys();
  merge(d->p, &result, records, d->plan->splits);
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
    if (!d->records) store_record(d->p, record_of(d, row), &part);
    else
      store_record(d->p, d->records + split_offset(d->p, &work, query_of(d, row), splits, d->split),
                   &part);
  }
  if (d->records) return;
  if (splits > 1) IN_CLUSTER(ccu_cluster_sync());
  FOR_ROLLED (unsigned row = d->warp * splits + d->split; row < d->rows;
              row += warp_count() * splits) {
    partial whole;
    if (splits > 1) IN_CLUSTER(whole = merge_cluster(d, row));
    else whole = merge_teams(d, row);
    const job work = job_of(d, row);
    finish(d->p, &work, query_of(d, row), staged_row(d, row), &whole);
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
  prefetch_keys(&d);
  wait_and_stage_rows(&d);
  cudaTriggerProgrammaticLaunchCompletion();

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
  __global__ void __maxnreg__(REGISTERS)                                                         \
      name(void *out, const void *q, const void *k, const void *v, const void *new_k,            \
           const void *new_v, void *stored_k, void *stored_v, const float *frequencies,          \
           const int *lengths, const int *pages, float *records,                                 \
           __grid_constant__ ccu_decode_plan plan) {                                             \
    const problem p = {type, &plan.common, out, q, k, v, {.lengths = lengths, .pages = pages}};  \
    decode(                                                                                      \
        (decoder){p, &plan, new_k, new_v, stored_k, stored_v, frequencies, .records = records}); \
  }
