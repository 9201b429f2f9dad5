#include "guarded.h"

#include <ccuda/ops.h>
#include <math.h>

enum { MAX_HEAD_SIZE = 128 };

typedef struct problem {
  ccu_attention_desc desc; /* with no defaults left */
  guarded q, k, v, out[2]; /* of the two kernels */
} problem;

static double score(const problem *p, size_t query, size_t key) {
  const size_t size = p->desc.head_size;
  double sum = 0;
  for (size_t i = 0; i < size; i++)
    sum += p->q.values[query * size + i] * p->k.values[key * size + i];
  return sum * p->desc.scale;
}

/* Each weight is rounded to bf16, and so is the result. */
static void check_query(const problem *p, size_t query, double *scores) {
  const ccu_attention_desc *d = &p->desc;
  const size_t first = query / d->tokens / (d->heads / d->kv_heads) * d->kv_tokens;
  const size_t seen = d->kv_tokens - (d->causal ? d->tokens - 1 - query % d->tokens : 0);
  double top = -INFINITY, total = 0, sums[MAX_HEAD_SIZE] = {0}, squares[MAX_HEAD_SIZE] = {0};
  for (size_t key = 0; key < seen; key++)
    top = fmax(top, scores[key] = score(p, query, first + key));
  for (size_t key = 0; key < seen; key++) {
    const double weight = exp(scores[key] - top), *v = p->v.values + (first + key) * d->head_size;
    total += weight;
    for (size_t i = 0; i < d->head_size; i++) {
      sums[i] += weight * v[i];
      squares[i] += weight * v[i] * weight * v[i];
    }
  }
  for (size_t i = 0; i < 2 * d->head_size; i++) {
    const size_t column = i / 2;
    assert_element(&p->out[i % 2], query * d->head_size + column, sums[column] / total,
                   0x1p-8 * (fabs(sums[column]) + 4 * sqrt(squares[column])) / total + 1e-6);
  }
}

/* Every element must be written. Where the reference would take too long, it checks a sample. */
static void check_results(problem *p) {
  const size_t queries = p->q.count / p->desc.head_size;
  const size_t stride = 1 + queries * p->desc.kv_tokens / 400000;
  double *scores = calloc(p->desc.kv_tokens, sizeof *scores);
  assert_non_null(scores);
  for (int kernel = 0; kernel < 2; kernel++) {
    guarded_fetch(&p->out[kernel]);
    for (size_t i = 0; i < p->q.count; i++) assert_element(&p->out[kernel], i, 0, 1);
  }
  for (size_t i = 0; i < p->q.count; i++)
    assert_element(&p->out[0], i, p->out[1].values[i], 0x1p-6);
  for (size_t query = 0; query < queries; query += 1 + random_below(2 * stride - 1))
    check_query(p, query, scores);
  free(scores);
}

typedef struct trial {
  ccu_attention_desc desc;
  double growth; /* key i is scaled by 1 + i * growth */
  double center; /* of the queries' elements, and the opposite of the keys' */
} trial;

static void check(trial t) {
  ccu_attention_desc desc = t.desc;
  problem p = {.desc = desc};
  if (!desc.kv_heads) p.desc.kv_heads = desc.heads;
  if (!desc.kv_tokens) p.desc.kv_tokens = desc.tokens;
  if (desc.scale == 0) p.desc.scale = (float)(1 / sqrt((double)desc.head_size));
  const size_t count = desc.batch * desc.heads * desc.tokens * desc.head_size;
  const size_t kv_count = desc.batch * p.desc.kv_heads * p.desc.kv_tokens * desc.head_size;
  p.q = guarded_random(BF16, count, 8, t.center, 2);
  p.k = guarded_random(BF16, kv_count, 24, -t.center, 2);
  p.v = guarded_random(BF16, kv_count, 0, 0, 0.99);
  for (size_t i = 0; i < kv_count && t.growth > 0; i++) {
    const size_t key = i / desc.head_size % p.desc.kv_tokens;
    p.k.values[i] *= 1 + (double)key * t.growth;
  }
  if (t.growth > 0) guarded_store(&p.k);
  for (int kernel = 0; kernel < 2; kernel++) {
    p.out[kernel] = guarded_make(BF16, count, 8);
    desc.portable = kernel;
    assert_ok(ccu_attention_bf16(stream, p.out[kernel].bf16, p.q.bf16, p.k.bf16, p.v.bf16, &desc));
  }
  check_results(&p);
  guarded_free(&p.q), guarded_free(&p.k), guarded_free(&p.v);
  guarded_free(&p.out[0]), guarded_free(&p.out[1]);
}

#define check_each_form(...) check_forms((trial){__VA_ARGS__})
static void check_forms(trial t) {
  for (int form = 0; form < 4; form++) {
    t.desc.head_size = form % 2 ? 64 : 128;
    t.desc.causal = form / 2;
    if (!t.desc.causal || !t.desc.kv_tokens || t.desc.kv_tokens >= t.desc.tokens) check(t);
  }
}

TEST(lengths_around_the_tiles) {
  static const size_t lengths[] = {1, 17, 128, 129, 255, 385};
  for (size_t i = 0; i < COUNT(lengths); i++)
    check_each_form({.batch = 1, .heads = 1, .tokens = lengths[i]});
}

TEST(a_block_goes_from_job_to_job) {
  const size_t heads = (size_t)device_info.multiprocessors + 1;
  check_each_form({.batch = 2, .heads = heads, .tokens = 20});
  check_each_form({.batch = 1, .heads = heads, .tokens = 200});
}

TEST(heads_share_keys_of_another_length) {
  check_each_form({2, 4, 3, .kv_heads = 2, .kv_tokens = 300});
  check_each_form({1, 2, 70, .kv_heads = 1, .kv_tokens = 700});
  check_each_form({1, 2, 200, .kv_tokens = 5});
}

TEST(scores_that_keep_growing) {
  check_each_form({1, 1, 100, .kv_tokens = 600}, .growth = 0.03);
  check_each_form({1, 1, 100, .kv_tokens = 300, .scale = 3});
}

TEST(scores_far_below_zero) {
  check_each_form({1, 1, 40, .kv_tokens = 300, .scale = 1}, .center = 3);
}

TEST(long_sequences) {
  if (!on_gpu() || under_sanitizer()) skip_because("it takes a GPU's speed");
  check_each_form({.batch = 1, .heads = 5, .tokens = 8300});
}

TEST(empty_problems_do_nothing) {
  const ccu_slice_bf16 none = {0};
  for (size_t i = 0; i < 3; i++)
    assert_ok(ccu_attention_bf16(stream, none, none, none, none,
                                 &(ccu_attention_desc){i != 0, i != 1, i != 2, .head_size = 64}));
}

TEST(bad_calls_are_refused) {
  ccu_slice_bf16 out, x;
  assert_ok(ccu_alloc(stream, &out, 1024));
  assert_ok(ccu_alloc(stream, &x, 1024));
#define ATTEND(out, v, ...) \
  ccu_attention_bf16(stream, out, x, x, v, &(ccu_attention_desc){.batch = 1, __VA_ARGS__})
#define ATTEND_64(...) ATTEND(out, x, .head_size = 64, __VA_ARGS__)
  assert_refused(ccu_attention_bf16(stream, out, x, x, x, NULL), CCU_ERROR_ARGUMENT,
                 "ccu_attention_bf16: desc is NULL");
  assert_refused(ATTEND(out, x, .head_size = 96), CCU_ERROR_ARGUMENT, "head_size is 96");
  assert_refused(ATTEND_64(.heads = 3, .kv_heads = 2), CCU_ERROR_ARGUMENT, "kv_heads is 2", "3");
  assert_refused(ATTEND_64(.heads = SIZE_MAX, .tokens = 2), CCU_ERROR_ARGUMENT, "1073741824");
  assert_refused(ATTEND_64(.kv_tokens = SIZE_MAX), CCU_ERROR_ARGUMENT, "kv_tokens", "1073741824");
  assert_refused(ATTEND_64(.tokens = 2, .kv_tokens = 1, .causal = true), CCU_ERROR_ARGUMENT,
                 "causal");
  assert_refused(ATTEND_64(.scale = -1), CCU_ERROR_ARGUMENT, "scale is -1");
  assert_refused(ATTEND_64(.scale = NAN), CCU_ERROR_ARGUMENT, "scale is");
  assert_refused(ATTEND_64(.heads = 1, .tokens = 17), CCU_ERROR_RANGE, "out has 1024", "1088");
  assert_refused(ATTEND_64(.heads = 1, .tokens = 1, .kv_tokens = 17), CCU_ERROR_RANGE, "k has");
  assert_refused(ATTEND(x, x, .heads = 1, .tokens = 1, .head_size = 64), CCU_ERROR_ARGUMENT,
                 "out overlaps q");
  assert_refused(ATTEND(out, ccu_subslice(x, 4, 64), .heads = 1, .tokens = 1, .head_size = 64),
                 CCU_ERROR_ARGUMENT, "v is at", "16 bytes");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(lengths_around_the_tiles),
      device_test(a_block_goes_from_job_to_job),
      device_test(heads_share_keys_of_another_length),
      device_test(scores_that_keep_growing),
      device_test(scores_far_below_zero),
      device_test(long_sequences),
      device_test(empty_problems_do_nothing),
      device_test(bad_calls_are_refused),
  };
  return run_device_tests(tests);
}
