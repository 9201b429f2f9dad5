/* How the kernels for many queries divide their work. A job is a tile of one head's queries, which
 * goes through the keys that they see a block at a time. The last block ends with the last of those
 * keys, so that nothing past a sequence's length is ever read, and only the first is partly used.
 *
 * A kernel file first defines SHAPE as one of plan.h's. Its parts are macros, because the types of
 * a warpgroup's accumulators are named after their sizes. */
#ifndef CCU_OPS_ATTENTION_JOBS_H
#define CCU_OPS_ATTENTION_JOBS_H

#include "ops/attention/plan.h"
#include "ops/element.h"
#include "ops/unrolled.h"

#define FIRST_OF(a, b, c) a
#define SECOND_OF(a, b, c) b
#define THIRD_OF(a, b, c) c
#define PART(which, ...) which(__VA_ARGS__)
#define HEAD_SIZE PART(FIRST_OF, SHAPE)
#define WARPS PART(SECOND_OF, SHAPE)
#define KEYS PART(THIRD_OF, SHAPE)

typedef struct problem {
  element type;
  const ccu_attention_plan *plan;
  uint4 *out;
  const uint4 *q, *k, *v;
  ccu_attention_tables tables;
} problem;

/* What every kernel takes first, and the problem that this makes. */
#define PARAMETERS                                                                               \
  void *out, const void *q, const void *k, const void *v, const int *lengths, const int *starts, \
      const int *pages, __grid_constant__ ccu_attention_plan plan
#define PROBLEM(type) ((problem){type, &plan, out, q, k, v, {lengths, starts, pages}})

/* Queries and keys count from their sequence's first. */
typedef struct job {
  ccu_attention_sequence sequence;
  unsigned head, kv_head;
  int first_query;
  int first_seen; /* key, by any of the queries */
  int first_key;  /* of the first block; it may be negative */
  int blocks;     /* 0 if the tile has no queries */
} job;

static __forceinline__ size_t row_offset(ccu_attention_strides strides, unsigned batch,
                                         unsigned head, unsigned token) {
  return batch * strides.sequence + head * strides.head + (size_t)token * strides.token;
}

/* In q or out. */
static __forceinline__ size_t query_offset(ccu_attention_strides strides, const job *work,
                                           int query) {
  return row_offset(strides, work->sequence.q_batch, work->head,
                    (unsigned)(work->sequence.first_query + query));
}

/* In k or v. */
static __forceinline__ size_t key_offset(ccu_attention_strides strides, const job *work,
                                         ccu_attention_slot slot) {
  return row_offset(strides, slot.batch, work->kv_head, slot.token);
}

static __forceinline__ ccu_attention_slot find_key(problem p, const job *work, int key) {
  return ccu_attention_find_key(&p.plan->layout, p.tables, &work->sequence, key);
}

static __forceinline__ ccu_attention_range seen_by(problem p, const job *work, int query) {
  return ccu_attention_keys_seen(&p.plan->layout, &work->sequence, query);
}

/* The keys that all, or any, of `count` queries from `first` on see. */
static __forceinline__ ccu_attention_range seen_by_all(problem p, const job *work, int first,
                                                       int count) {
  return (ccu_attention_range){seen_by(p, work, first + count - 1).first,
                               seen_by(p, work, first).end};
}
static __forceinline__ ccu_attention_range seen_by_any(problem p, const job *work, int first,
                                                       int count) {
  return (ccu_attention_range){seen_by(p, work, first).first,
                               seen_by(p, work, first + count - 1).end};
}

/* The host does not know the lengths of packed sequences. So their tiles are numbered from here on,
 * which leaves each enough numbers, and at most one too many. */
static __forceinline__ unsigned first_tile(problem p, unsigned sequence, int queries) {
  return (unsigned)p.tables.starts[sequence] / (unsigned)queries + sequence;
}

static __forceinline__ unsigned sequence_with(problem p, unsigned tile, int queries) {
  unsigned low = 0;
  FOR_ROLLED (unsigned high = p.plan->layout.sequences; high - low > 1;) {
    const unsigned middle = (low + high) / 2;
    if (first_tile(p, middle, queries) <= tile) low = middle;
    else high = middle;
  }
  return low;
}

static __forceinline__ unsigned job_count(const ccu_attention_plan *plan) {
  return plan->heads * plan->tiles;
}

/* For tiles of `queries`. One whose queries see no key still has a block. */
static __forceinline__ job find_job(problem p, unsigned index, int queries) {
  const ccu_attention_plan *plan = p.plan;
  const unsigned first_head = index / (plan->section_heads * plan->tiles) * plan->section_heads;
  const unsigned heads = min(plan->section_heads, plan->heads - first_head);
  const unsigned within = index - first_head * plan->tiles, head = first_head + within % heads;
  unsigned tile = plan->tiles - 1 - within / heads, sequence = head / plan->sequence_heads;
  if (p.tables.starts) {
    sequence = sequence_with(p, tile, queries);
    tile -= first_tile(p, sequence, queries);
  }
  job work = {ccu_attention_find_sequence(&plan->layout, p.tables, sequence),
              .head = head % plan->sequence_heads};
  work.kv_head = work.head / plan->heads_per_kv_head;
  if (tile >= (unsigned)(work.sequence.queries + queries - 1) / (unsigned)queries) return work;
  work.first_query = (int)tile * queries;
  const ccu_attention_range seen = seen_by_any(p, &work, work.first_query, queries);
  work.first_seen = seen.first;
  work.blocks = max(1, (seen.end - seen.first + KEYS - 1) / KEYS);
  work.first_key = seen.end - work.blocks * KEYS;
  return work;
}

#endif
