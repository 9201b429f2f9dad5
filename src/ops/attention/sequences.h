/* Where a sequence's queries and keys are, and which keys a query sees. This is the one reading of
 * a desc's lengths, starts and pages, for the kernels and the CPU alike. */
#ifndef CCU_OPS_ATTENTION_SEQUENCES_H
#define CCU_OPS_ATTENTION_SEQUENCES_H

#include <stdbool.h>
#include <stddef.h>

/* What the host knows. */
typedef struct ccu_attention_layout {
  unsigned sequences;
  int tokens;   /* along q's axis */
  int capacity; /* the most keys that a sequence can have */
  int window;   /* CCU_MAX_TOKENS for none */
  bool causal;
  unsigned page_count, page_tokens; /* k's extents along its first and third axes */
  unsigned table_stride;            /* from one sequence's page numbers to the next's */
} ccu_attention_layout;

/* What the device knows. Each may be NULL. */
typedef struct ccu_attention_tables {
  const int *lengths, *starts, *pages;
} ccu_attention_tables;

/* All of it lies within the tensors, whatever the tables hold. */
typedef struct ccu_attention_sequence {
  unsigned q_batch, kv_batch; /* indices along the first axis; with pages, the table's row */
  int first_query, queries;   /* along the axis of tokens */
  int first_key, keys;
} ccu_attention_sequence;

static inline ccu_attention_sequence ccu_attention_find_sequence(const ccu_attention_layout *layout,
                                                                 ccu_attention_tables tables,
                                                                 unsigned index) {
  ccu_attention_sequence s = {index, index, 0, layout->tokens, 0, layout->capacity};
  if (tables.starts) {
    const int start = tables.starts[index], end = tables.starts[index + 1];
    const bool is_valid = 0 <= start && start <= end && end <= layout->tokens;
    s.q_batch = 0;
    s.first_query = is_valid ? start : 0;
    s.queries = is_valid ? end - start : 0;
    if (!tables.lengths) s.kv_batch = 0, s.first_key = s.first_query, s.keys = s.queries;
  }
  if (tables.lengths) {
    const int length = tables.lengths[index];
    s.keys = 0 <= length && length <= layout->capacity ? length : 0;
  }
  return s;
}

/* From here on, queries and keys count from their sequence's first. */
static inline int ccu_attention_position(const ccu_attention_sequence *s, int query) {
  return s->keys - s->queries + query;
}

/* 0 <= first <= end <= keys, and both grow with the query. */
typedef struct ccu_attention_range {
  int first, end;
} ccu_attention_range;

static inline ccu_attention_range ccu_attention_keys_seen(const ccu_attention_layout *layout,
                                                          const ccu_attention_sequence *s,
                                                          int query) {
  const int after = ccu_attention_position(s, query) + 1;
  const int end = !layout->causal || after > s->keys ? s->keys : after > 0 ? after : 0;
  return (ccu_attention_range){end > layout->window ? end - layout->window : 0, end};
}

/* A key's indices along the first and third axes of k and v. */
typedef struct ccu_attention_slot {
  unsigned batch, token;
  bool exists;
} ccu_attention_slot;

/* `key` is below the sequence's number of keys. */
static inline ccu_attention_slot ccu_attention_find_key(const ccu_attention_layout *layout,
                                                        ccu_attention_tables tables,
                                                        const ccu_attention_sequence *s, int key) {
  if (!tables.pages) return (ccu_attention_slot){s->kv_batch, (unsigned)(s->first_key + key), true};
  const int *row = tables.pages + (size_t)s->kv_batch * layout->table_stride;
  const unsigned page = (unsigned)row[(unsigned)key / layout->page_tokens];
  return (ccu_attention_slot){page, (unsigned)key % layout->page_tokens, page < layout->page_count};
}

#endif
