/* Attention on the CPU. The queries of all the heads that share keys are numbered together, token
 * by token, and a step takes a tile of them through the keys, a block at a time, in one of two
 * ways.
 *
 * Many queries lie across the lanes of vectors, in strips. A softmax then never looks from lane to
 * lane, and both products are one small kernel. A few queries go singly, with their columns and
 * scores across the lanes. Those for which float is not enough are done again in double. */
#include "ops/attention/cpu_rows.h"
#include "ops/attention/plan.h"

#include <float.h>

enum {
  KEYS = 64, /* of a block */
  ROWS = 4,
  VECTORS = 3,             /* of the sums that a product keeps in registers */
  STRIP = VECTORS * LANES, /* queries */
  TILE = 4 * STRIP,
  MOST_SINGLES = 11,
};

#define EACH(i, count) _Pragma("GCC unroll 8") for (size_t i = 0; i < count; i++)

typedef struct problem {
  ccu_attention_args args;
  ccu_attention_tables tables;
  size_t sharing;       /* heads to a head of k */
  size_t tokens, tiles; /* the most that a sequence has */
} problem;

typedef struct tile {
  const problem *p;
  ccu_attention_sequence sequence;
  size_t kv_head, first, count;
} tile;

static ccu_attention_sequence find_sequence(const problem *p, size_t index) {
  return ccu_attention_find_sequence(&p->args.layout, p->tables, (unsigned)index);
}

LANES_FUNCTION line query_row(const tile *t, const ccu_tensor *tensor, size_t query) {
  const size_t index = t->first + query, sharing = t->p->sharing;
  return row_of(tensor, t->sequence.q_batch, t->kv_head * sharing + index % sharing,
                (size_t)t->sequence.first_query + index / sharing);
}

static ccu_attention_range keys_seen(const tile *t, size_t query) {
  const size_t token = (t->first + ccu_smaller(query, t->count - 1)) / t->p->sharing;
  return ccu_attention_keys_seen(&t->p->args.layout, &t->sequence, (int)token);
}

LANES_FUNCTION void load_key(floats *k, floats *v, const tile *t, int key) {
  const ccu_attention_args *args = &t->p->args;
  const ccu_attention_slot at =
      ccu_attention_find_key(&args->layout, t->p->tables, &t->sequence, key);
  if (at.exists) {
    load_row(k, row_of(&args->k, at.batch, t->kv_head, at.token));
    load_row(v, row_of(&args->v, at.batch, t->kv_head, at.token));
  } else {
    for (size_t i = 0; i < args->k.dims[COLUMN] / LANES; i++) k[i] = v[i] = (floats){0};
  }
}

/* The scale comes after the subtraction, so that equal scores stay equal. */
LANES_FUNCTION void attend_in_double(const tile *t, size_t query) {
  const ccu_attention_args *args = &t->p->args;
  const line q_row = query_row(t, &args->q, query), out = query_row(t, &args->out, query);
  const double sign = copysign(1, args->scale), scale = fabsf(args->scale);
  const size_t vectors = out.len / LANES;
  const ccu_attention_range seen = keys_seen(t, query);
  wide q[MAX_VECTORS], sums[MAX_VECTORS] = {0}, x;
  floats k[MAX_VECTORS] = {0}, v[MAX_VECTORS] = {0};
  for (size_t i = 0; i < vectors; i++) load_wide(&q[i], &q_row, i * LANES, 0);
  double top = -DBL_MAX, total = seen.first == seen.end;
  for (int key = seen.first; key < seen.end; key++) {
    load_key(k, v, t, key);
    wide dot = {0};
    for (size_t i = 0; i < vectors; i++) {
      widen(&x, &k[i]);
      dot.low += q[i].low * x.low, dot.high += q[i].high * x.high;
    }
    const double score = sign * total_of(&dot);
    if (score > top) {
      const double factor = exp((top - score) * scale);
      for (size_t i = 0; i < vectors; i++) sums[i].low *= factor, sums[i].high *= factor;
      total *= factor, top = score;
    }
    const double weight = exp((score - top) * scale);
    total += weight;
    for (size_t i = 0; i < vectors; i++) {
      widen(&x, &v[i]);
      sums[i].low += weight * x.low, sums[i].high += weight * x.high;
    }
  }
  for (size_t i = 0; i < vectors; i++) {
    sums[i].low /= total, sums[i].high /= total;
    store_wide(&out, i * LANES, &sums[i]);
  }
}

/* Keys and values as floats, in rows of `vectors`. The rows from `count` on are stale. */
typedef struct block {
  int first;
  size_t count, vectors;
  floats k[KEYS * MAX_VECTORS], v[KEYS * MAX_VECTORS];
} block;

/* A query's softmax so far. */
typedef struct single {
  floats q[MAX_VECTORS], out[MAX_VECTORS];
  float top, total;
  float overflow; /* NaN once a score was not finite, and until then 0 */
} single;

LANES_FUNCTION float sum_of(const floats *x) {
  wide lanes;
  widen(&lanes, x);
  return (float)total_of(&lanes);
}

/* Adds each pair of neighboring lanes, of `a` and then of `b`, within each half. */
#define ADD_PAIRS(a, b)                                       \
  (__builtin_shufflevector(a, b, 0, 2, 8, 10, 4, 6, 12, 14) + \
   __builtin_shufflevector(a, b, 1, 3, 9, 11, 5, 7, 13, 15))

/* Those of LANES keys, in a row from `k` on. */
LANES_FUNCTION void find_scores(floats *scores, const floats *q, const floats *k, size_t vectors) {
  floats dots[LANES] = {0};
  for (size_t i = 0; i < vectors; i++) EACH(key, LANES) dots[key] += q[i] * k[key * vectors + i];
  EACH(i, 4) dots[i] = ADD_PAIRS(dots[2 * i], dots[2 * i + 1]);
  EACH(i, 2) dots[i] = ADD_PAIRS(dots[2 * i], dots[2 * i + 1]);
  *scores = __builtin_shufflevector(dots[0], dots[1], 0, 1, 2, 3, 8, 9, 10, 11) +
            __builtin_shufflevector(dots[0], dots[1], 4, 5, 6, 7, 12, 13, 14, 15);
}

LANES_FUNCTION void add_to_single(single *s, ccu_attention_range seen, const block *keys,
                                  float scale) {
  const size_t vectors = keys->vectors, groups = ccu_divide_up(keys->count, LANES);
  floats scores[KEYS / LANES], top = SPLAT(s->top), overflow = {0}, total = {0};
  for (size_t i = 0; i < groups; i++) {
    find_scores(&scores[i], s->q, keys->k + i * LANES * vectors, vectors);
    const ints key = (ints){0, 1, 2, 3, 4, 5, 6, 7} + keys->first + (int)i * LANES;
    overflow += scores[i] * 0;
    scores[i] = (floats)CHOOSE((key >= seen.first) & (key < seen.end), scores[i], SPLAT(-INFINITY));
    raise_to(&top, &scores[i]);
  }
  floats factor = SPLAT(s->top);
  EACH(lane, LANES) s->top = top[lane] > s->top ? top[lane] : s->top;
  factor = (factor - s->top) * scale;
  exponentiate(&factor);
  for (size_t i = 0; i < groups; i++) {
    scores[i] = (scores[i] - s->top) * scale;
    exponentiate(&scores[i]);
    total += scores[i];
  }
  s->overflow += sum_of(&overflow), s->total = s->total * factor[0] + sum_of(&total);
  for (size_t i = 0; i < vectors; i++) s->out[i] *= factor;
  for (size_t group = 0; group < groups; group++) {
    const floats *v = keys->v + group * LANES * vectors, weights = scores[group];
    for (size_t i = 0; i < vectors; i++)
      EACH(key, LANES) s->out[i] += weights[key] * v[key * vectors + i];
  }
}

/* The same for a strip of queries, by column. */
typedef floats per_query[VECTORS];
typedef struct strip {
  per_query top, total, overflow;
  ints first[VECTORS], end[VECTORS]; /* of the keys that each sees */
  per_query q[CCU_MAX_HEAD_SIZE], out[CCU_MAX_HEAD_SIZE];
} strip;

/* Adds a b to ROWS rows of c. The element of `a` in row r and column i is at r * down + i * across.
 */
LANES_FUNCTION void multiply(per_query *c, const float *a, size_t down, size_t across, per_query *b,
                             size_t depth) {
  per_query sums[ROWS];
  EACH(row, ROWS) EACH(j, VECTORS) sums[row][j] = c[row][j];
  for (size_t i = 0; i < depth; i++)
    EACH(row, ROWS) EACH(j, VECTORS) sums[row][j] += a[row * down + i * across] * b[i][j];
  EACH(row, ROWS) EACH(j, VECTORS) c[row][j] = sums[row][j];
}

/* Turns vector j of the scores into weights. */
LANES_FUNCTION void weigh(strip *s, per_query *scores, size_t j, const block *keys, float scale) {
  const ints first = s->first[j] - keys->first, end = s->end[j] - keys->first;
  floats top = s->top[j], overflow = s->overflow[j], total = {0};
  for (size_t key = 0; key < keys->count; key++) {
    floats *score = &scores[key][j];
    overflow += *score * 0;
    *score = (floats)CHOOSE((first <= (int)key) & (end > (int)key), *score, SPLAT(-INFINITY));
    raise_to(&top, score);
  }
  for (size_t key = 0; key < keys->count; key++) {
    scores[key][j] = (scores[key][j] - top) * scale;
    exponentiate(&scores[key][j]);
    total += scores[key][j];
  }
  floats factor = (s->top[j] - top) * scale;
  exponentiate(&factor);
  for (size_t column = 0; column < keys->vectors * LANES; column++) s->out[column][j] *= factor;
  s->top[j] = top, s->overflow[j] = overflow, s->total[j] = s->total[j] * factor + total;
}

LANES_FUNCTION void add_to_strip(strip *s, const block *keys, float scale) {
  if (keys->first >= s->end[VECTORS - 1][LANES - 1] || keys->first + KEYS <= s->first[0][0]) return;
  const size_t columns = keys->vectors * LANES;
  per_query scores[KEYS] = {0};
  for (size_t key = 0; key < keys->count; key += ROWS)
    multiply(scores + key, (const float *)keys->k + key * columns, columns, 1, s->q, columns);
  for (size_t j = 0; j < VECTORS; j++) weigh(s, scores, j, keys, scale);
  for (size_t column = 0; column < columns; column += ROWS)
    multiply(s->out + column, (const float *)keys->v + column, 1, columns, scores, keys->count);
}

LANES_FUNCTION void start_single(single *s, const tile *t, size_t query) {
  *s = (single){.top = -FLT_MAX};
  if (query < t->count) load_row(s->q, query_row(t, &t->p->args.q, query));
}

LANES_FUNCTION void start_strip(strip *s, const tile *t, size_t first_query) {
  for (size_t i = 0; i < STRIP; i++) {
    const size_t j = i / LANES, lane = i % LANES;
    const ccu_attention_range seen = keys_seen(t, first_query + i);
    single one;
    start_single(&one, t, first_query + i);
    s->top[j][lane] = one.top, s->total[j][lane] = s->overflow[j][lane] = 0;
    s->first[j][lane] = seen.first, s->end[j][lane] = seen.end;
    for (size_t column = 0; column < t->p->args.q.dims[COLUMN]; column++)
      s->q[column][j][lane] = one.q[column / LANES][column % LANES], s->out[column][j][lane] = 0;
  }
}

LANES_FUNCTION void take_from_strip(single *to, const strip *s, size_t query, size_t columns) {
  const size_t j = query / LANES, lane = query % LANES;
  to->top = s->top[j][lane], to->total = s->total[j][lane], to->overflow = s->overflow[j][lane];
  for (size_t column = 0; column < columns; column++)
    to->out[column / LANES][column % LANES] = s->out[column][j][lane];
}

LANES_FUNCTION void finish(const tile *t, size_t query, single *s) {
  const line out = query_row(t, &t->p->args.out, query);
  floats overflow = SPLAT(s->overflow);
  for (size_t i = 0; i < out.len / LANES; i++) {
    s->out[i] *= 1 / s->total;
    overflow += s->out[i] * 0;
  }
  const double base = (double)s->top * t->p->args.scale * M_LOG2E;
  if (sum_of(&overflow) == 0 && fabs(base) <= (double)CCU_ATTENTION_MAX_BASE)
    store_row(out, s->out);
  else attend_in_double(t, query);
}

LANES_FUNCTION void attend(const tile *t) {
  const size_t columns = t->p->args.q.dims[COLUMN];
  const size_t single_count = t->count <= MOST_SINGLES ? t->count : 0,
               strip_count = single_count ? 0 : ccu_divide_up(t->count, STRIP);
  const float scale = ccu_attention_float_scale(&t->p->args);
  single singles[MOST_SINGLES];
  strip strips[TILE / STRIP];
  for (size_t i = 0; i < single_count; i++) start_single(&singles[i], t, i);
  for (size_t i = 0; i < strip_count; i++) start_strip(&strips[i], t, i * STRIP);

  block keys;
  keys.vectors = columns / LANES;
  memset(keys.k, 0, KEYS * columns * sizeof(float));
  memset(keys.v, 0, KEYS * columns * sizeof(float));
  const int end = keys_seen(t, t->count - 1).end;
  for (keys.first = keys_seen(t, 0).first; keys.first < end; keys.first += KEYS) {
    keys.count = ccu_smaller(KEYS, (size_t)(end - keys.first));
    for (size_t i = 0; i < keys.count; i++)
      load_key(keys.k + i * keys.vectors, keys.v + i * keys.vectors, t, keys.first + (int)i);
    for (size_t i = 0; i < single_count; i++)
      add_to_single(&singles[i], keys_seen(t, i), &keys, scale);
    for (size_t i = 0; i < strip_count; i++) add_to_strip(&strips[i], &keys, scale);
  }

  for (size_t i = 0; i < single_count; i++) finish(t, i, &singles[i]);
  for (size_t i = 0; i < ccu_smaller(t->count, strip_count * STRIP); i++) {
    take_from_strip(singles, &strips[i / STRIP], i % STRIP, columns);
    finish(t, i, singles);
  }
}

/* A sequence's last tile comes first, since under a causal mask it is the longest. */
LANES_FUNCTION void attend_tile(const problem *p, size_t step) {
  const size_t kv_heads = p->args.k.dims[HEAD], head = step / p->tiles;
  tile t = {p, find_sequence(p, head / kv_heads), head % kv_heads,
            (p->tiles - 1 - step % p->tiles) * TILE};
  const size_t queries = (size_t)t.sequence.queries * p->sharing;
  if (t.first >= queries) return;
  t.count = ccu_smaller(TILE, queries - t.first);
  attend(&t);
}
DEFINE_STEP(attend_step, attend_tile)

/* Turns a token's queries, into `out`, and stores its new keys and values. */
LANES_FUNCTION void prepare_token(const problem *p, size_t step) {
  const ccu_attention_args *args = &p->args;
  const ccu_attention_sequence s = find_sequence(p, step / p->tokens);
  const int query = (int)(step % p->tokens), position = ccu_attention_position(&s, query);
  if (query >= s.queries) return;
  const size_t token = (size_t)s.first_query + (size_t)query;
  static const angles none;
  angles turn;
  find_angles(&turn, args->rotary, position);
  for (size_t head = 0; turn.count && head < args->q.dims[HEAD]; head++)
    turn_row(row_of(&args->out, s.q_batch, head, token), row_of(&args->q, s.q_batch, head, token),
             &turn);
  if (!args->new_k.dtype || position < 0) return;
  const ccu_attention_slot at = ccu_attention_find_key(&args->layout, p->tables, &s, position);
  for (size_t head = 0; at.exists && head < args->k.dims[HEAD]; head++) {
    turn_row(row_of(&args->k, at.batch, head, at.token),
             row_of(&args->new_k, s.q_batch, head, token), &turn);
    turn_row(row_of(&args->v, at.batch, head, at.token),
             row_of(&args->new_v, s.q_batch, head, token), &none);
  }
}
DEFINE_STEP(prepare_step, prepare_token)

static ccu_status run(ccu_session *session, const void *data) {
  (void)session;
  const ccu_attention_args *args = data;
  const size_t heads = args->q.dims[HEAD], kv_heads = args->k.dims[HEAD];
  const size_t sequences = args->layout.sequences, cores = args->device.multiprocessors;
  problem p = {*args,
               {args->lengths.view.address, args->starts.view.address, args->pages.view.address},
               heads / kv_heads};
  size_t scores = 0;
  for (size_t i = 0; i < sequences; i++) {
    const ccu_attention_sequence s = find_sequence(&p, i);
    if ((size_t)s.queries > p.tokens) p.tokens = (size_t)s.queries;
    scores += heads * (size_t)s.queries * ccu_smaller((size_t)s.keys, (size_t)args->layout.window);
  }
  p.tiles = ccu_divide_up(p.tokens * p.sharing, TILE);
  if (args->rotary.len || args->new_k.dtype)
    ccu_system_parallel_for(threads_for(ccu_tensor_count(&args->q), cores), sequences * p.tokens,
                            prepare_step, &p);
  if (args->rotary.len) p.args.q = args->out;
  ccu_system_parallel_for(threads_for(8 * scores, cores), sequences * kv_heads * p.tiles,
                          attend_step, &p);
  return CCU_OK;
}

const ccu_engine ccu_attention_cpu = {.run = run};
