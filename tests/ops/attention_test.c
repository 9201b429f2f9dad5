#include "guarded.h"

#include <float.h>
#include <math.h>

enum { BATCH, HEAD, TOKEN, COLUMN, AXES, MAX_HEAD_SIZE = CCU_MAX_HEAD_SIZE };
enum { OUT, Q, K, V, TENSORS };

/* How the tensors lie in their arrays, whose gaps hold NaN. */
typedef enum layout {
  DENSE,
  TOKENS_FIRST, /* tokens x batch x heads x head size */
  WITH_ROOM,    /* for more tokens and heads, and with padded rows */
  MISALIGNED,
  TRANSPOSED, /* the head size before the tokens */
  SHARED,     /* dense, but the whole batch has one set of keys and values */
} layout;

/* Gives an element of q, k or v from a random one, which is from -1 to 1. */
typedef double editor(int tensor, size_t token, size_t column, double value, double most);

typedef struct trial {
  size_t batch, heads, tokens, kv_heads, kv_tokens,
      head_size; /* 0 for kv_* is as for the queries */
  ccu_attention_desc desc;
  ccu_dtype type;
  layout layout;
  editor *edit;
} trial;

typedef struct operand {
  guarded array;
  ccu_tensor tensor;
} operand;

static operand make_operand(const trial *t, int which) {
  const bool is_kv = which >= K;
  const size_t b = t->batch, h = is_kv ? t->kv_heads : t->heads,
               n = is_kv ? t->kv_tokens : t->tokens, d = t->head_size,
               room = t->layout == WITH_ROOM ? 8 : 0;
  const size_t padded = d + (t->layout == MISALIGNED ? 1 : room),
               count = b * (h + room) * (n + room) * padded;
  const guarded array =
      guarded_make(t->type, count, t->layout == MISALIGNED ? 3 : 8 * (size_t)which);
  ccu_tensor x = ccu_view_tensor(array.view, t->type, AXES, b, h + room, n + room, padded, 0);
  x.dims[HEAD] = h, x.dims[TOKEN] = n, x.dims[COLUMN] = d;
  if (t->layout == TOKENS_FIRST)
    x.strides[TOKEN] = b * h * d, x.strides[BATCH] = h * d, x.strides[HEAD] = d;
  if (t->layout == TRANSPOSED) x.strides[TOKEN] = 1, x.strides[COLUMN] = n;
  if (t->layout == SHARED && is_kv) x.strides[BATCH] = 0;
  return (operand){array, x};
}

/* Rows are numbered through the whole tensor. */
static size_t index_of(const operand *x, size_t row, size_t column) {
  const size_t *dims = x->tensor.dims, *strides = x->tensor.strides, head = row / dims[TOKEN];
  return head / dims[HEAD] * strides[BATCH] + head % dims[HEAD] * strides[HEAD] +
         row % dims[TOKEN] * strides[TOKEN] + column * strides[COLUMN];
}

static size_t rows_of(const operand *x) {
  return x->tensor.dims[BATCH] * x->tensor.dims[HEAD] * x->tensor.dims[TOKEN];
}

static operand make_input(const trial *t, int which) {
  operand x = make_operand(t, which);
  for (size_t i = 0; i < x.array.count; i++) x.array.values[i] = NAN;
  for (size_t row = 0; row < rows_of(&x); row++)
    for (size_t column = 0; column < t->head_size; column++)
      x.array.values[index_of(&x, row, column)] =
          t->edit ? t->edit(which, row % x.tensor.dims[TOKEN], column, random_float(),
                            largest_of(t->type))
                  : (which == V ? 1.0 : 2.0) * random_float();
  guarded_store(&x.array);
  return x;
}

typedef struct answer {
  double values[MAX_HEAD_SIZE], tolerances[MAX_HEAD_SIZE];
} answer;

/* Each weight may be rounded to the type, and so is the result. */
static answer solve(const trial *t, const operand *x, size_t query, long double *scores) {
  const size_t first = query / t->tokens / (t->heads / t->kv_heads) * t->kv_tokens;
  const size_t seen = t->kv_tokens - (t->desc.causal ? t->tokens - 1 - query % t->tokens : 0);
  const double scale = t->desc.scale != 0 ? t->desc.scale : 1 / sqrt((double)t->head_size);
  const double *q = x[Q].array.values + index_of(&x[Q], query, 0);
  const size_t q_step = x[Q].tensor.strides[COLUMN], kv_step = x[K].tensor.strides[COLUMN];
  long double top = -INFINITY;
  for (size_t key = 0; key < seen; key++) {
    const double *k = x[K].array.values + index_of(&x[K], first + key, 0);
    long double sum = 0;
    for (size_t i = 0; i < t->head_size; i++) sum += q[i * q_step] * k[i * kv_step];
    scores[key] = sum * scale;
    if (scores[key] > top) top = scores[key];
  }
  double total = 0, squares[MAX_HEAD_SIZE] = {0};
  answer a = {0};
  for (size_t key = 0; key < seen; key++) {
    const double weight = exp((double)(scores[key] - top));
    const double *v = x[V].array.values + index_of(&x[V], first + key, 0);
    total += weight;
    for (size_t i = 0; i < t->head_size; i++) {
      const double term = weight * v[i * kv_step];
      a.values[i] += term, squares[i] += term * term;
    }
  }
  for (size_t i = 0; i < t->head_size; i++) {
    a.tolerances[i] = rounding_of(t->type) * (fabs(a.values[i]) + 4 * sqrt(squares[i])) / total +
                      (t->type == F16 ? 0x1p-24 : 0x1p-133);
    a.values[i] /= total;
  }
  return a;
}

/* Hopper's kernels with small and large tiles, that for sm_80, and what users get. */
static const ccu_ops_choice ways[] = {
    {CCU_ROUTE_TUNED, 64}, {CCU_ROUTE_TUNED, 128}, {CCU_ROUTE_PORTABLE}, {CCU_ROUTE_FASTEST}};

/* Every element must be written. Where the reference would take too long, it checks a sample. */
static void check(trial t) {
  if (!t.kv_heads) t.kv_heads = t.heads;
  if (!t.kv_tokens) t.kv_tokens = t.tokens;
  operand x[TENSORS] = {0}, outs[COUNT(ways)] = {0};
  for (int which = Q; which <= V; which++) x[which] = make_input(&t, which);
  const size_t queries = rows_of(&x[Q]), stride = 1 + queries * t.kv_tokens / 200000;
  for (size_t way = 0; way < COUNT(ways); way++) {
    ccu_ops_force(ways[way]);
    outs[way] = make_operand(&t, OUT);
    assert_ok(
        ccu_attention(stream, outs[way].tensor, x[Q].tensor, x[K].tensor, x[V].tensor, &t.desc));
    guarded_fetch(&outs[way].array);
    assert_int_equal(guarded_written(&outs[way].array), queries * t.head_size);
  }
  for (size_t i = 0; !t.edit && i < queries * t.head_size; i++) {
    const size_t at = index_of(&x[Q], i / t.head_size, i % t.head_size);
    for (size_t way = 0; way < COUNT(ways); way++)
      assert_element(&outs[way].array, at, outs[0].array.values[at], 0x1p-6);
  }
  long double *scores = calloc(t.kv_tokens, sizeof *scores);
  assert_non_null(scores);
  for (size_t query = 0; query < queries; query += 1 + random_below(2 * stride - 1)) {
    const answer a = solve(&t, x, query, scores);
    for (size_t way = 0; way < COUNT(ways); way++) {
      for (size_t i = 0; i < t.head_size; i++)
        assert_element(&outs[way].array, index_of(&outs[way], query, i), a.values[i],
                       a.tolerances[i]);
    }
  }
  free(scores);
  for (int which = Q; which <= V; which++) guarded_free(&x[which].array);
  for (size_t way = 0; way < COUNT(ways); way++) guarded_free(&outs[way].array);
}

/* Both head sizes, causal and not. Unless the trial has a type, each size gets each type. */
#define check_each_form(...) check_forms((trial){__VA_ARGS__})
static void check_forms(trial t) {
  static int turn;
  const ccu_dtype given = t.type;
  turn++;
  for (int form = 0; form < 4; form++) {
    t.head_size = form % 2 ? 64 : 128;
    t.desc.causal = form / 2;
    t.type = given ? given : (turn + form / 2) % 2 ? F16 : BF16;
    if (!t.desc.causal || !t.kv_tokens || t.kv_tokens >= t.tokens) check(t);
  }
}

TEST(lengths_around_the_tiles) {
  static const size_t lengths[] = {1, 17, 128, 129, 255, 385};
  for (size_t i = 0; i < COUNT(lengths); i++) check_each_form(1, 1, lengths[i]);
}

TEST(a_block_goes_from_job_to_job) {
  const size_t heads = (size_t)device_info.multiprocessors + 1;
  check_each_form(7, heads, 20);
  check_each_form(1, heads, 200);
}

TEST(heads_share_keys_of_another_length) {
  check_each_form(2, 4, 3, .kv_heads = 2, .kv_tokens = 300);
  check_each_form(1, 2, 70, .kv_heads = 1, .kv_tokens = 700);
  check_each_form(1, 2, 200, .kv_tokens = 5);
}

TEST(any_head_size) {
  static const size_t sizes[] = {8, 40, 72, 120, 136, 256};
  for (size_t i = 0; i < COUNT(sizes); i++) {
    check((trial){1, 2, 35, 1, 150, sizes[i], {.causal = i % 2}, i % 3 ? BF16 : F16, WITH_ROOM});
    check((trial){1, 1, 17, 1, 40, sizes[i], {.scale = -0.1f}, i % 3 ? F16 : BF16, WITH_ROOM});
  }
}

TEST(any_layout) {
  for (layout way = TOKENS_FIRST; way <= SHARED; way++)
    check_each_form(2, 2, 21, .kv_heads = 1 + way % 2, .kv_tokens = 70, .layout = way);
}

/* All four tensors interleave. With equal keys, a query's result is the mean of its values. */
TEST(one_fused_buffer_in_a_graph) {
  enum { SEQUENCES = 2, TOKENS = 5, HEADS = 3, SIZE = 64, PART = HEADS * SIZE };
  guarded all = guarded_make(F16, SEQUENCES * TOKENS * TENSORS * PART, 0);
  const ccu_tensor fused =
      ccu_tensor_of((ccu_slice_f16){all.view}, SEQUENCES, TOKENS, TENSORS, HEADS, SIZE);
  ccu_tensor x[TENSORS];
  for (size_t i = 0; i < TENSORS; i++) x[i] = ccu_swap_axes(ccu_tensor_at(fused, 2, i), 1, 2);
  FOR_EACH_ROUTE (CCU_ROUTE_PORTABLE) {
    for (size_t i = 0; i < all.count; i++) {
      const size_t value = i % PART + i / PART / TENSORS;
      all.values[i] = i / PART % TENSORS == V ? (double)value : 1;
    }
    guarded_store(&all);
    ccu_graph graph;
    assert_ok(ccu_graph_begin(stream, &graph, NULL));
    assert_ok(ccu_attention(stream, x[OUT], x[Q], x[K], x[V], NULL));
    assert_ok(ccu_graph_end(graph));
    assert_ok(ccu_graph_launch(stream, graph));
    guarded_fetch(&all);
    assert_ok(ccu_graph_destroy(&graph));
    for (size_t token = 0; token < SEQUENCES * TOKENS; token++) {
      const size_t middle = token / TOKENS * TOKENS + TOKENS / 2;
      for (size_t i = 0; i < PART; i++)
        assert_element(&all, token * TENSORS * PART + i, (double)(i + middle), 0);
    }
  }
  guarded_free(&all);
}

/* Defines an editor, by the elements of q, k and v. */
#define EDIT(name, q, k, v)                                                            \
  static double name(int tensor, size_t token, size_t column, double x, double most) { \
    (void)token, (void)column, (void)most, (void)x;                                    \
    const double elements[] = {[Q] = (q), [K] = (k), [V] = (v)};                       \
    return elements[tensor];                                                           \
  }
EDIT(growing, 2 * x, 2 * x * (1 + 0.03 * (double)token), x)
EDIT(opposed, 3 + 2 * x, -3 + 2 * x, x)
EDIT(one_key_stands_out, column ? 0 : 16, token || column ? 0 : 7, token ? 1 : 0)

TEST(scores_that_keep_growing) {
  check_each_form(1, 1, 100, .kv_tokens = 600, .edit = growing);
  check_each_form(1, 1, 100, .kv_tokens = 300, .desc.scale = 3, .type = BF16);
}

TEST(scores_far_below_zero) {
  check_each_form(1, 1, 40, .kv_tokens = 300, .desc.scale = 1, .edit = opposed, .type = BF16);
}

TEST(f16_keeps_many_small_weights) {
  check((trial){1, 1, 4, 1, 1000, 64, .type = F16, .edit = one_key_stands_out});
}

EDIT(all_alike, most / 2, most / 2, most / 2)
EDIT(huge_scores, x *most, x *most, x)
EDIT(all_scores_far_below_zero, most, -fabs(x) * most, x)
EDIT(common_offset, column ? x : 30000, column ? x : 30000, x)
EDIT(negative_offset, column ? x : 30000, column ? x : -30000, x)
EDIT(some_huge_queries, token % 19 == 3 ? x * most : x, x, x)
EDIT(huge_then_usual_keys, 1 + x / 2, token < 130 ? -most : x, x)
EDIT(a_huge_last_key, x, token == 139 ? x * most : x, x)
EDIT(huge_values, x, x, x *most)
EDIT(largest_values, 2 * x, 2 * x, most)
EDIT(tiny_values, x, x, x * 256 / most)
EDIT(tiny_queries_and_huge_keys, x * 64 / most, x *most / 16, x)
EDIT(columns_of_opposite_sizes, column % 2 ? x * 8 / most : x, column % 2 ? x * most / 4 : x, x)
EDIT(a_score_overflows_midway, 2, token != 7 ? x : column < 16 ? -most : most, x)
EDIT(a_huge_score_overflows_midway, most / 64, token != 7 ? 0 : column < 16 ? -most : most, x)

TEST(extreme_elements) {
  static editor *const edits[] = {all_alike,
                                  huge_scores,
                                  all_scores_far_below_zero,
                                  common_offset,
                                  negative_offset,
                                  some_huge_queries,
                                  huge_then_usual_keys,
                                  a_huge_last_key,
                                  huge_values,
                                  largest_values,
                                  tiny_values,
                                  tiny_queries_and_huge_keys,
                                  columns_of_opposite_sizes,
                                  a_score_overflows_midway,
                                  a_huge_score_overflows_midway};
  for (size_t i = 0; i < 2 * COUNT(edits); i++)
    check((trial){1,
                  1,
                  21,
                  1,
                  140,
                  (i + i / 2) % 2 ? 64 : 128,
                  {.causal = i % 3},
                  i % 2 ? F16 : BF16,
                  .edit = edits[i / 2]});
}

TEST(a_block_puts_off_queries_of_many_jobs) {
  const size_t heads = (size_t)device_info.multiprocessors + 1;
  check_each_form(4, heads, 23, .layout = TOKENS_FIRST, .edit = some_huge_queries);
}

EDIT(tiny_scores, x * 0x1p-62, x * 0x1p-66, x)
EDIT(scores_past_float, x * 0x1p68, x * 0x1p68, x)

TEST(any_scale) {
  static const float scales[] = {-0.2f, -FLT_MAX, FLT_MAX, 1e20f, 1e-20f, FLT_TRUE_MIN};
  for (size_t i = 0; i < COUNT(scales); i++)
    check((trial){1, 1, 18, 1, 40, 64, {scales[i], i % 2}, i % 3 ? BF16 : F16});
  check((trial){1, 1, 18, 1, 40, 64, {0x1p127f}, BF16, .edit = tiny_scores});
  check((trial){1, 1, 18, 1, 40, 128, {0x1p-137f}, BF16, .edit = scores_past_float});
}

/* Every query but the last gives 1. */
TEST(what_the_mask_hides_has_no_effect) {
  const trial t = {1, 1, 20, 1, 20, 64, {.causal = true}, BF16};
  const size_t finite = (t.tokens - 1) * t.head_size;
  operand x = make_operand(&t, K);
  for (size_t i = 0; i < x.array.count; i++) x.array.values[i] = i < finite ? 1 : NAN;
  guarded_store(&x.array);
  FOR_EACH_ROUTE (CCU_ROUTE_PORTABLE) {
    operand out = make_operand(&t, OUT);
    assert_ok(ccu_attention(stream, out.tensor, x.tensor, x.tensor, x.tensor, &t.desc));
    guarded_fetch(&out.array);
    for (size_t i = 0; i < finite; i++) assert_element(&out.array, i, 1, 0);
    guarded_free(&out.array);
  }
  guarded_free(&x.array);
}

TEST(long_sequences) {
  if (!on_gpu() || under_sanitizer()) skip_because("it takes a GPU's speed");
  check_each_form(1, 5, 8300);
}

TEST(empty_problems_do_nothing) {
  for (size_t i = 0; i < 3; i++) {
    const ccu_tensor none = ccu_tensor_of((ccu_slice_bf16){0}, i != 0, i != 1, i != 2, 64);
    assert_ok(ccu_attention(stream, none, none, none, none, NULL));
  }
}

TEST(bad_calls_are_refused) {
  ccu_slice_bf16 a, b;
  assert_ok(ccu_alloc(stream, &a, 1024));
  assert_ok(ccu_alloc(stream, &b, 1024));
#define A(...) ccu_tensor_of(a, __VA_ARGS__)
#define B(...) ccu_tensor_of(b, __VA_ARGS__)
#define REFUSED(out, q, k, v, desc, ...) \
  assert_refused(ccu_attention(stream, out, q, k, v, desc), CCU_ERROR_ARGUMENT, __VA_ARGS__)
  const ccu_tensor out = A(1, 3, 2, 64), x = B(1, 3, 2, 64);
  ccu_tensor floats = out, endless = x;
  floats.dtype = F32;
  endless.dims[TOKEN] = (size_t)CCU_MAX_TOKENS + 1, endless.strides[TOKEN] = 0;
  REFUSED(floats, x, x, x, NULL, "ccu_attention: out holds f32", "f16 or bf16");
  REFUSED(out, B(3, 2, 64), x, x, NULL, "q has 3 axes", "4");
  REFUSED(out, B(1, 2, 3, 64), x, x, NULL, "q's shape", "out is 1 x 3 x 2 x 64");
  REFUSED(out, x, x, B(1, 3, 1, 64), NULL, "k's shape");
  REFUSED(out, x, B(2, 3, 2, 64), B(2, 3, 2, 64), NULL, "q's batch");
  REFUSED(A(1, 1, 1, 12), B(1, 1, 1, 12), B(1, 1, 1, 12), B(1, 1, 1, 12), NULL, "multiple of 8",
          "x 12");
  REFUSED(out, x, B(1, 2, 2, 64), B(1, 2, 2, 64), NULL, "must divide");
  REFUSED(out, x, B(1, 0, 2, 64), B(1, 0, 2, 64), NULL, "must divide");
  REFUSED(out, x, B(1, 3, 0, 64), B(1, 3, 0, 64), NULL, "at least one key");
  REFUSED(out, x, endless, endless, NULL, "1073741825 tokens", "1073741824");
  REFUSED(out, x, B(1, 3, 1, 64), B(1, 3, 1, 64), &(ccu_attention_desc){.causal = true}, "causal");
  REFUSED(out, x, x, x, &(ccu_attention_desc){NAN}, "scale is");
  REFUSED(out, x, x, out, NULL, "out and v overlap");
  assert_refused(ccu_attention(stream, A(1, 1, 17, 64), x, x, x, NULL), CCU_ERROR_RANGE,
                 "out is 1 x 1 x 17 x 64", "1088", "1024");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(lengths_around_the_tiles),
      device_test(a_block_goes_from_job_to_job),
      device_test(heads_share_keys_of_another_length),
      device_test(any_head_size),
      device_test(any_layout),
      device_test(one_fused_buffer_in_a_graph),
      device_test(scores_that_keep_growing),
      device_test(scores_far_below_zero),
      device_test(f16_keeps_many_small_weights),
      device_test(extreme_elements),
      device_test(a_block_puts_off_queries_of_many_jobs),
      device_test(any_scale),
      device_test(what_the_mask_hides_has_no_effect),
      device_test(long_sequences),
      device_test(empty_problems_do_nothing),
      device_test(bad_calls_are_refused),
  };
  return run_device_tests(tests);
}
