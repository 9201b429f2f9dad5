/* Attention with the fields of its desc that describe a cache, and the rotary embedding. */
#include "guarded.h"

#include <ccuda/half.h>
#include <math.h>
#include <string.h>

enum { BATCH, HEAD, TOKEN, COLUMN, AXES, MAX_SEQUENCES = 8, PADDING = 3 /* packed tokens */ };
enum { OUT, Q, K, V, NEW_K, NEW_V, TENSORS };

/* Gives an element from a random one, which is from -1 to 1. */
typedef double editor(int tensor, size_t column, double value, double most);

typedef struct trial {
  size_t sequences, heads, kv_heads, tokens, capacity, head_size;
  ccu_dtype type;
  bool causal, appends, has_lengths, is_packed, loses_pages;
  bool is_misaligned, has_tokens_first;
  size_t window, page_tokens, frequencies;
  int lengths[MAX_SEQUENCES], queries[MAX_SEQUENCES]; /* the second if packed */
  float scale;
  editor *edit;
} trial;

typedef struct operand {
  guarded array;
  ccu_tensor tensor;
} operand;

typedef struct setup {
  trial t;
  operand x[TENSORS];
  int starts[MAX_SEQUENCES + 1], *pages;
  size_t page_columns;
  float frequencies[CCU_MAX_HEAD_SIZE / 2];
} setup;

/* Full of NaN. */
static operand make_operand(const trial *t, size_t batch, size_t heads, size_t tokens) {
  const size_t padded = t->head_size + (t->is_misaligned ? 1 : t->has_tokens_first ? 8 : 0);
  operand x = {guarded_make(t->type, batch * heads * tokens * padded, t->is_misaligned)};
  x.tensor = ccu_view_tensor(x.array.view, t->type, AXES, batch, heads, tokens, padded, 0);
  x.tensor.dims[COLUMN] = t->head_size;
  if (t->has_tokens_first)
    x.tensor.strides[HEAD] = padded, x.tensor.strides[TOKEN] = heads * padded;
  for (size_t i = 0; i < x.array.count; i++) x.array.values[i] = NAN;
  return x;
}

static double *row_of(const operand *x, size_t batch, size_t head, size_t token) {
  const size_t *strides = x->tensor.strides;
  assert_non_null(x->array.values);
  return x->array.values + batch * strides[BATCH] + head * strides[HEAD] + token * strides[TOKEN];
}

static int queries_of(const setup *s, size_t sequence) {
  return s->t.is_packed ? s->t.queries[sequence] : (int)s->t.tokens;
}

static int keys_of(const setup *s, size_t sequence) {
  if (!s->t.has_lengths) return s->t.is_packed ? queries_of(s, sequence) : (int)s->t.capacity;
  const int length = s->t.lengths[sequence];
  return length < 0 || length > (int)s->t.capacity ? 0 : length;
}

static double *query_row(const setup *s, int which, size_t sequence, size_t head, int query) {
  if (!s->t.is_packed) return row_of(&s->x[which], sequence, head, (size_t)query);
  return row_of(&s->x[which], 0, head, (size_t)s->starts[sequence] + (size_t)query);
}

/* NULL on a page that does not exist. */
static double *key_row(const setup *s, int which, size_t sequence, size_t head, int key) {
  const operand *x = &s->x[which];
  if (s->t.is_packed && !s->t.has_lengths) return query_row(s, which, sequence, head, key);
  if (!s->pages) return row_of(x, sequence, head, (size_t)key);
  const int page = s->pages[sequence * s->page_columns + (size_t)key / s->t.page_tokens];
  if (page < 0 || (size_t)page >= x->tensor.dims[BATCH]) return NULL;
  return row_of(x, (size_t)page, head, (size_t)key % s->t.page_tokens);
}

static void fill(const trial *t, int which, double *row) {
  for (size_t i = 0; row && i < t->head_size; i++)
    row[i] = t->edit ? t->edit(which, i, random_float(), largest_of(t->type))
                     : (which == V || which == NEW_V ? 1.0 : 2.0) * random_float();
}

static void shuffle_pages(setup *s, size_t count) {
  const int missing[] = {-1, (int)count, INT32_MAX, INT32_MIN};
  s->pages = calloc(count, sizeof *s->pages);
  assert_non_null(s->pages);
  for (size_t i = 0; i < count; i++) {
    const size_t other = random_below(i + 1);
    s->pages[i] = s->pages[other];
    s->pages[other] = (int)i;
  }
  for (size_t i = 0; s->t.loses_pages && i < count; i += 3) s->pages[i] = missing[i % 4];
}

/* Only what the call may read is not NaN. */
static void fill_inputs(setup *s, size_t sequence) {
  const trial *t = &s->t;
  const int keys = keys_of(s, sequence), queries = queries_of(s, sequence);
  const int first = t->window ? keys - queries - (int)t->window + 1 : 0;
  for (size_t head = 0; head < t->heads; head++)
    for (int i = 0; i < queries; i++) fill(t, Q, query_row(s, Q, sequence, head, i));
  for (size_t head = 0; head < t->kv_heads; head++)
    for (int which = K; which <= V; which++) {
      for (int i = first > 0 ? first : 0; i < keys - (t->appends ? queries : 0); i++)
        fill(t, which, key_row(s, which, sequence, head, i));
      for (int i = 0; i < queries; i++)
        fill(t, which + 2, query_row(s, which + 2, sequence, head, i));
    }
}

static void choose_frequencies(float *frequencies, size_t count) {
  for (size_t i = 0; i < count; i++) frequencies[i] = powf(10000, -(float)i / (float)count);
}

static setup make_setup(trial t) {
  setup s = {t, .starts = {1}};
  for (size_t i = 0; i < t.sequences; i++) s.starts[i + 1] = s.starts[i] + t.queries[i];
  const size_t batch = t.is_packed ? 1 : t.sequences,
               tokens = t.is_packed ? (size_t)s.starts[t.sequences] + PADDING : t.tokens;
  size_t kv_batch = t.sequences, kv_tokens = t.capacity;
  if (t.is_packed && !t.has_lengths) kv_batch = 1, kv_tokens = tokens;
  if (t.page_tokens) {
    s.page_columns = (t.capacity + t.page_tokens - 1) / t.page_tokens;
    s.t.capacity = s.page_columns * t.page_tokens;
    kv_batch *= s.page_columns, kv_tokens = t.page_tokens;
    shuffle_pages(&s, kv_batch);
  }
  for (int which = OUT; which < TENSORS; which++)
    s.x[which] = which == K || which == V
                     ? make_operand(&t, kv_batch, t.kv_heads, kv_tokens)
                     : make_operand(&t, batch, which <= Q ? t.heads : t.kv_heads, tokens);
  for (size_t i = 0; i < t.sequences; i++) fill_inputs(&s, i);
  for (int which = Q; which < TENSORS; which++) guarded_store(&s.x[which].array);
  choose_frequencies(s.frequencies, t.frequencies);
  return s;
}

/* Closing the device frees it. */
static ccu_vector on_device(ccu_dtype type, const void *words, size_t count) {
  ccu_slice_u32 slice;
  assert_ok(ccu_alloc_uninit(stream, &slice, count));
  assert_ok(ccu_upload(stream, slice, (const uint32_t *)words, count));
  return ccu_view_vector(slice.view, type);
}

static ccu_attention_desc describe(const setup *s) {
  const trial *t = &s->t;
  ccu_attention_desc desc = {t->scale, t->causal, t->window};
  if (t->has_lengths) desc.lengths = on_device(CCU_DTYPE_I32, t->lengths, t->sequences);
  if (t->is_packed) desc.starts = on_device(CCU_DTYPE_I32, s->starts, t->sequences + 1);
  if (t->frequencies) desc.rotary = on_device(F32, s->frequencies, t->frequencies);
  if (t->appends) desc.new_k = s->x[NEW_K].tensor, desc.new_v = s->x[NEW_V].tensor;
  if (s->pages) {
    const ccu_vector all = on_device(CCU_DTYPE_I32, s->pages, t->sequences * s->page_columns);
    desc.pages =
        ccu_view_matrix(all.data, all.dtype, t->sequences, s->page_columns, 0, CCU_ROW_MAJOR);
  }
  return desc;
}

static double round_to(ccu_dtype type, double x) {
  x = fmax(-largest_of(type), fmin(x, largest_of(type)));
  return type == F16 ? __half2float(__double2half(x)) : __bfloat162float(__double2bfloat16(x));
}

static void turn(const setup *s, double *to, const double *from, int position) {
  const size_t count = s->t.frequencies;
  memcpy(to, from, s->t.head_size * sizeof *to);
  for (size_t i = 0; i < count; i++) {
    const double angle = (float)position * s->frequencies[i], x = from[i], y = from[i + count];
    to[i] = round_to(s->t.type, x * cos(angle) - y * sin(angle));
    to[i + count] = round_to(s->t.type, y * cos(angle) + x * sin(angle));
  }
}

/* It may have been rounded the other way. */
static void assert_turned(const setup *s, const operand *x, const double *row, const double *from,
                          int position) {
  double turned[CCU_MAX_HEAD_SIZE], size = 0;
  turn(s, turned, from, position);
  for (size_t i = 0; i < s->t.head_size; i++) size = fmax(size, fabs(from[i]));
  for (size_t i = 0; i < s->t.head_size; i++)
    assert_element(
        &x->array, (size_t)(row - x->array.values) + i, turned[i],
        i < 2 * s->t.frequencies ? 2 * rounding_of(s->t.type) * fabs(turned[i]) + 1e-5 * size : 0);
}

/* Gives the number of rows that were stored in k. */
static size_t check_new_keys(const setup *s, size_t sequence) {
  const int queries = queries_of(s, sequence), first = keys_of(s, sequence) - queries;
  size_t stored = 0;
  for (size_t head = 0; head < s->t.kv_heads; head++)
    for (int i = first < 0 ? -first : 0; i < queries; i++) {
      const double *k = key_row(s, K, sequence, head, first + i);
      if (!k) continue;
      assert_turned(s, &s->x[K], k, query_row(s, NEW_K, sequence, head, i), first + i);
      assert_memory_equal(key_row(s, V, sequence, head, first + i),
                          query_row(s, NEW_V, sequence, head, i), s->t.head_size * sizeof *k);
      stored++;
    }
  return stored;
}

/* Each weight may be rounded to the type, and so is the result. */
static void check_query(const setup *s, size_t sequence, size_t head, int query) {
  const trial *t = &s->t;
  const size_t kv_head = head / (t->heads / t->kv_heads);
  const int keys = keys_of(s, sequence), position = keys - queries_of(s, sequence) + query;
  const double scale = t->scale != 0 ? t->scale : 1 / sqrt((double)t->head_size);
  double q[CCU_MAX_HEAD_SIZE], sums[CCU_MAX_HEAD_SIZE] = {0}, squares[CCU_MAX_HEAD_SIZE] = {0};
  double top = -INFINITY, total = 0;
  turn(s, q, query_row(s, Q, sequence, head, query), position);
  for (int pass = 0; pass < 2; pass++)
    for (int key = 0; key < keys; key++) {
      if ((t->causal && key > position) || (t->window && position - key >= (int)t->window))
        continue;
      const double *k = key_row(s, K, sequence, kv_head, key),
                   *v = key_row(s, V, sequence, kv_head, key);
      double dot = 0;
      for (size_t i = 0; k && i < t->head_size; i++) dot += q[i] * k[i];
      top = fmax(top, dot * scale);
      if (!pass) continue;
      const double weight = exp(dot * scale - top);
      total += weight;
      for (size_t i = 0; v && i < t->head_size; i++)
        sums[i] += weight * v[i], squares[i] += weight * v[i] * weight * v[i];
    }
  const guarded *out = &s->x[OUT].array;
  const size_t at = (size_t)(query_row(s, OUT, sequence, head, query) - out->values);
  const double share = total > 0 ? 1 / total : 0;
  for (size_t i = 0; i < t->head_size; i++)
    assert_element(out, at + i, sums[i] * share,
                   rounding_of(t->type) * (fabs(sums[i]) + 5 * sqrt(squares[i])) * share +
                       (t->type == F16 ? 0x1p-24 : 0x1p-133));
}

static void check_route(trial t) {
  setup s = make_setup(t);
  const ccu_attention_desc desc = describe(&s);
  operand *x = s.x;
  const size_t filled = guarded_written(&x[K].array);
  assert_ok(ccu_attention(stream, x[OUT].tensor, x[Q].tensor, x[K].tensor, x[V].tensor, &desc));
  for (int which = OUT; which < TENSORS; which++) guarded_fetch(&x[which].array);
  size_t queries = 0, stored = 0;
  for (size_t i = 0; i < t.sequences; i++) {
    const size_t rows = t.heads * (size_t)queries_of(&s, i);
    const size_t stride = 1 + rows * (size_t)keys_of(&s, i) / 20000;
    if (t.appends) stored += check_new_keys(&s, i);
    for (size_t row = 0; row < rows; row += 1 + random_below(2 * stride - 1))
      check_query(&s, i, row % t.heads, (int)(row / t.heads));
    queries += rows;
  }
  assert_int_equal(guarded_written(&x[OUT].array), queries * t.head_size);
  for (int which = K; which <= V; which++)
    assert_int_equal(guarded_written(&x[which].array), filled + stored * t.head_size);
  for (int which = OUT; which < TENSORS; which++) guarded_free(&x[which].array);
  free(s.pages);
}

#define check(...) check_routes((trial){__VA_ARGS__})
static void check_routes(trial t) {
  FOR_EACH_ROUTE (CCU_ROUTE_PORTABLE) check_route(t);
  if (t.tokens && t.tokens <= 16) return;
  ccu_ops_force((ccu_ops_choice){CCU_ROUTE_TUNED, 128}); /* Hopper's large tiles */
  check_route(t);
}

#define LENGTHS(...) .has_lengths = true, .lengths = {__VA_ARGS__}
#define PACKED(...) .is_packed = true, .queries = {__VA_ARGS__}
#define STEP(size) .causal = true, .appends = true, .frequencies = (size) / 2

TEST(every_head_size) {
  for (size_t size = 8; size <= CCU_MAX_HEAD_SIZE; size += on_gpu() ? 8 : 56 - size % 16)
    check(1, 2, 1, 1, 50, size, size % 24 ? BF16 : F16, STEP(size), LENGTHS(41));
  check(1, 3, 1, 2, 40, 256, F16, STEP(256));
}

TEST(keys_are_split) {
  check(1, 4, 1, 1, 900, 64, BF16, STEP(64), LENGTHS(897));
  check(1, 2, 1, 3, 2600, 16, F16, STEP(16), LENGTHS(2562));
  check(2, 2, 2, 1, 700, 128, BF16, LENGTHS(3, 700));
}

/* Teams of 2 and 4 warps, and several groups. */
TEST(many_rows_share_keys) {
  check(1, 6, 1, 3, 300, 64, F16, STEP(64), LENGTHS(289));
  check(1, 7, 1, 8, 150, 72, BF16, STEP(72), .window = 50);
  check(1, 5, 1, 16, 140, 32, BF16, STEP(32), LENGTHS(139));
}

static trial random_trial(size_t most_tokens, size_t most_keys) {
  static const size_t page_sizes[] = {0, 0, 1, 7, 16, 64};
  trial t = {1 + random_below(3), .kv_heads = 1 + random_below(2)};
  t.heads = t.kv_heads * (1 + random_below(on_gpu() ? 9 : 2));
  t.tokens = 1 + random_below(most_tokens);
  t.capacity = t.tokens + random_below(most_keys);
  t.head_size = 8 + 8 * random_below(on_gpu() ? 32 : 10);
  t.type = random_below(2) ? BF16 : F16;
  t.causal = random_below(4), t.appends = random_below(2), t.has_tokens_first = random_below(2);
  t.window = t.causal && random_below(2) ? 1 + random_below(t.capacity) : 0;
  t.page_tokens = page_sizes[random_below(COUNT(page_sizes))];
  t.has_lengths = t.page_tokens || random_below(3);
  t.frequencies = random_below(2) ? t.head_size / 2 : random_below(t.head_size / 2);
  t.is_packed = !random_below(4);
  for (size_t i = 0; i < t.sequences; i++) {
    t.lengths[i] = (int)random_below(t.capacity + 1);
    t.queries[i] = (int)random_below(t.tokens + 1);
  }
  return t;
}

TEST(random_descs) {
  const bool is_fast = on_gpu() && !under_sanitizer();
  for (int i = 0; i < (is_fast ? 100 : 8); i++)
    check_routes(random_trial(8, i % 4 || !is_fast ? 150 : 3000));
  for (int i = 0; i < (is_fast ? 30 : 3); i++) check_routes(random_trial(is_fast ? 300 : 60, 150));
}

TEST(many_queries) {
  check(2, 2, 1, 40, 90, 24, BF16, STEP(16), LENGTHS(90, 45), .page_tokens = 16, .window = 20);
  check(3, 2, 1, 0, 0, 64, F16, STEP(64), PACKED(30, 0, 7));
  check(2, 1, 1, 0, 80, 40, BF16, STEP(36), PACKED(1, 35), LENGTHS(80, 50));
}

TEST(any_layout) {
  check(2, 2, 1, 2, 40, 24, BF16, STEP(24), LENGTHS(40, 17), .is_misaligned = true);
  check(1, 2, 2, 20, 40, 8, F16, STEP(8), .is_misaligned = true);
}

TEST(lengths_and_pages_out_of_range) {
  for (size_t tokens = 3; tokens < 30; tokens += 17) {
    check(6, 1, 1, tokens, 40, 8, BF16, STEP(8), LENGTHS(-1, 41, INT32_MAX, INT32_MIN, 0, 2));
    check(3, 1, 1, tokens, 40, 8, F16, STEP(8), LENGTHS(40, 29, 1), .page_tokens = 4,
          .loses_pages = true);
  }
}

/* The results are undefined, but the guards hold. */
TEST(starts_out_of_range) {
  const int starts[] = {-5, 20, 3, INT32_MAX, 0, 9, INT32_MIN};
  FOR_EACH_ROUTE (CCU_ROUTE_PORTABLE) {
    setup s = make_setup((trial){1, 1, 1, 20, 20, 8, BF16, STEP(8)});
    ccu_attention_desc desc = describe(&s);
    desc.starts = on_device(CCU_DTYPE_I32, starts, COUNT(starts));
    operand *x = s.x;
    assert_ok(ccu_attention(stream, x[OUT].tensor, x[Q].tensor, x[K].tensor, x[V].tensor, &desc));
    for (int which = OUT; which < TENSORS; which++) {
      guarded_fetch(&x[which].array);
      guarded_free(&x[which].array);
    }
  }
}

#define EDIT(name, q, k, v)                                              \
  static double name(int tensor, size_t column, double x, double most) { \
    (void)column, (void)most, (void)x;                                   \
    const double elements[] = {0, (q), (k), (v), (k), (v)};              \
    return elements[tensor];                                             \
  }
EDIT(huge_scores, x *most, x *most, x)
EDIT(common_offset, column == 31 ? 30000 : x, column == 31 ? -30000 : x, x)
EDIT(largest_values, 2 * x, 2 * x, most)
EDIT(tiny_values, x, x, x * 256 / most)
EDIT(scores_overflow_midway, 2, column < 16 ? -most : most, x)
EDIT(tiny_queries_and_huge_keys, x * 64 / most, x *most / 16, x)

/* With splits and without. Where scores are huge, one rounding of a turned query would show. */
TEST(extreme_elements) {
  static editor *const edits[] = {
      common_offset, largest_values,         tiny_values,
      huge_scores,   scores_overflow_midway, tiny_queries_and_huge_keys};
  for (size_t i = 0; i < 2 * COUNT(edits); i++)
    check(1, 1, 1, 2, (i + i / 2) % 2 ? 20 : 200, 32, i % 2 ? F16 : BF16, .causal = true,
          .appends = true, .frequencies = i < 6 ? 4 : 0, .edit = edits[i / 2]);
  check(1, 2, 1, 1, 200, 16, BF16, STEP(16), .scale = -0.3f);
}

/* With equal keys, the result is the mean of the values so far. */
TEST(one_graph_serves_every_step) {
  enum { STEPS = 40, SIZE = 8 };
  FOR_EACH_ROUTE (CCU_ROUTE_PORTABLE) {
    setup s = make_setup((trial){1, 1, 1, 1, 300, SIZE, F16, .appends = true, LENGTHS(0)});
    const ccu_attention_desc desc = describe(&s);
    const ccu_slice_i32 lengths = {desc.lengths.data};
    operand *x = s.x;
    ccu_graph graph;
    assert_ok(ccu_graph_begin(stream, &graph, NULL));
    assert_ok(ccu_attention(stream, x[OUT].tensor, x[Q].tensor, x[K].tensor, x[V].tensor, &desc));
    assert_ok(ccu_graph_end(graph));
    for (int32_t length = 1; length <= STEPS; length++) {
      for (size_t i = 0; i < SIZE; i++) x[NEW_V].array.values[i] = length;
      guarded_store(&x[NEW_V].array);
      assert_ok(ccu_upload(stream, lengths, &length, 1));
      assert_ok(ccu_graph_launch(stream, graph));
      guarded_fetch(&x[OUT].array);
      assert_element(&x[OUT].array, SIZE - 1, (length + 1) / 2.0, 0.02);
    }
    assert_ok(ccu_graph_destroy(&graph));
    for (int which = OUT; which < TENSORS; which++) guarded_free(&x[which].array);
  }
}

TEST(long_caches) {
  if (!on_gpu() || under_sanitizer()) skip_because("it takes a GPU's speed");
  check(1, 4, 1, 1, 70000, 64, BF16, STEP(64), LENGTHS(69999));
  check(1, 32, 8, 1, 4096, 64, BF16, STEP(64), LENGTHS(4000));
  check(1, 32, 8, 1, 4112, 128, BF16, STEP(128), LENGTHS(4097));
  check(2, 8, 2, 1, 2000, 256, F16, STEP(256), LENGTHS(1999, 700), .page_tokens = 16);
  check(8, 40, 40, 1, 130, 64, F16, STEP(64), LENGTHS(1, 130, 64, 65, 100, 9, 128, 129));
}

static void check_rotary(trial t, bool in_place) {
  enum { TOKENS = 5, SEQUENCES = 2 };
  const int positions[SEQUENCES * TOKENS] = {7, 0, -3, 131071, 1 << 20, 1, 2, 3, 99999, 1 << 30};
  setup s = {
      t,
      {make_operand(&t, SEQUENCES, t.heads, TOKENS), make_operand(&t, SEQUENCES, t.heads, TOKENS)}};
  const size_t rows = SEQUENCES * t.heads * TOKENS;
  operand *x = &s.x[Q], *y = &s.x[OUT];
  for (size_t i = 0; i < rows; i++)
    fill(&t, Q, row_of(x, i / TOKENS % SEQUENCES, i / TOKENS / SEQUENCES, i % TOKENS));
  guarded_store(&x->array);
  if (in_place) {
    memcpy(y->array.values, x->array.values, x->array.count * sizeof(double));
    guarded_store(&y->array);
  }
  choose_frequencies(s.frequencies, t.frequencies);
  const ccu_slice_i32 table = {on_device(CCU_DTYPE_I32, positions, COUNT(positions)).data};
  assert_ok(ccu_rotary(stream, y->tensor, (in_place ? y : x)->tensor,
                       on_device(F32, s.frequencies, t.frequencies),
                       in_place ? CCU_NO_MATRIX : ccu_row_major(table, SEQUENCES, TOKENS)));
  guarded_fetch(&y->array);
  assert_int_equal(guarded_written(&y->array), rows * t.head_size);
  for (size_t i = 0; i < rows; i++) {
    const size_t batch = i / TOKENS % SEQUENCES, head = i / TOKENS / SEQUENCES, token = i % TOKENS;
    assert_turned(&s, y, row_of(y, batch, head, token), row_of(x, batch, head, token),
                  in_place ? (int)token : positions[batch * TOKENS + token]);
  }
  guarded_free(&x->array);
  guarded_free(&y->array);
}

TEST(rotary_alone) {
  static const trial trials[] = {
      {.heads = 9, .head_size = 64, BF16, .frequencies = 32},
      {.heads = 2, .head_size = 72, F16, .frequencies = 12, .has_tokens_first = true},
      {.heads = 1, .head_size = 256, BF16, .frequencies = 127},
      {.heads = 3, .head_size = 8, F16, .frequencies = 4, .is_misaligned = true},
      {.heads = 1, .head_size = 16, F16, .frequencies = 8, .edit = huge_scores},
      {.heads = 1, .head_size = 16, BF16, .frequencies = 8, .edit = huge_scores}};
  FOR_EACH_ROUTE (CCU_ROUTE_TUNED)
    for (size_t i = 0; i < 2 * COUNT(trials); i++) check_rotary(trials[i / 2], i % 2);
}

TEST(bad_calls_are_refused) {
  ccu_slice_bf16 memory[TENSORS];
  ccu_slice_i32 numbers;
  ccu_slice_f32 floats;
  ccu_tensor x[TENSORS];
  for (int i = 0; i < TENSORS; i++) {
    assert_ok(ccu_alloc(stream, &memory[i], 1024));
    x[i] = ccu_tensor_of(memory[i], 2, 1, i == K || i == V ? 16 : 3, 8);
  }
  assert_ok(ccu_alloc(stream, &numbers, 16));
  assert_ok(ccu_alloc(stream, &floats, 5));
  const ccu_vector two = ccu_strided(numbers, 2, 1), five = ccu_vector_of(floats);
#define REFUSED(words, ...)                                                                \
  assert_refused(                                                                          \
      ccu_attention(stream, x[OUT], x[Q], x[K], x[V], &(ccu_attention_desc){__VA_ARGS__}), \
      CCU_ERROR_ARGUMENT, words)
  REFUSED("window is 4, which needs causal", .window = 4);
  REFUSED("lengths holds f32", .lengths = five);
  REFUSED("an element for each sequence", .lengths = ccu_vector_of(numbers));
  REFUSED("must be dense", .lengths = ccu_strided(numbers, 2, 2));
  REFUSED("pages needs lengths", .pages = ccu_row_major(numbers, 2, 2));
  REFUSED("a row for each sequence", .lengths = two, .pages = ccu_row_major(numbers, 3, 2));
  REFUSED("row-major", .lengths = two, .pages = ccu_transposed(ccu_row_major(numbers, 2, 2)));
  REFUSED("at least one key", .lengths = two, .pages = ccu_row_major(numbers, 2, 0));
  REFUSED("a batch of 1", .starts = two);
  REFUSED("new_v is a zero view", .new_k = x[NEW_K]);
  REFUSED("k and new_k overlap", .new_k = ccu_subtensor(x[K], TOKEN, 0, 3), .new_v = x[NEW_V]);
  REFUSED("q's shape, but with k's heads", .new_k = x[NEW_K],
          .new_v = ccu_subtensor(x[NEW_V], TOKEN, 0, 2));
  REFUSED("5 frequencies", .rotary = five);
  assert_refused(ccu_rotary(stream, x[OUT], x[Q], five, CCU_NO_MATRIX), CCU_ERROR_ARGUMENT,
                 "ccu_rotary", "5 frequencies");
  assert_refused(ccu_rotary(stream, x[OUT], x[K], five, CCU_NO_MATRIX), CCU_ERROR_ARGUMENT,
                 "x's shape");
  assert_refused(ccu_rotary(stream, x[OUT], x[Q], five, ccu_row_major(numbers, 3, 2)),
                 CCU_ERROR_ARGUMENT, "batch x tokens");
}

int main(void) {
  setenv("CCUDA_CPU_THREADS", "20", 1); /* its multiprocessors, among which keys are split */
  const struct CMUnitTest tests[] = {device_test(every_head_size),
                                     device_test(keys_are_split),
                                     device_test(many_rows_share_keys),
                                     device_test(random_descs),
                                     device_test(many_queries),
                                     device_test(any_layout),
                                     device_test(lengths_and_pages_out_of_range),
                                     device_test(starts_out_of_range),
                                     device_test(extreme_elements),
                                     device_test(one_graph_serves_every_step),
                                     device_test(long_caches),
                                     device_test(rotary_alone),
                                     device_test(bad_calls_are_refused)};
  return run_device_tests(tests);
}
