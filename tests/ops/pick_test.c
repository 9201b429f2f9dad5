#include "guarded.h"

#include <math.h>
#include <string.h>

static const ccu_dtype types[] = {F32, BF16, F16};

static ccu_matrix as_rows(const guarded *x, size_t rows, size_t cols, size_t stride) {
  return ccu_view_matrix(x->view, x->type, rows, cols, stride, CCU_ROW_MAJOR);
}

static size_t first_largest(const double *x, size_t cols, size_t stride) {
  size_t best = 0;
  for (size_t i = 1; i < cols && !isnan(x[best * stride]); i++)
    if (!(x[i * stride] <= x[best * stride])) best = i;
  return best;
}

/* The rows have ties, at the end too, and some have NaN or infinities. Their padding is larger. */
static void check_argmax(ccu_dtype type, size_t rows, size_t cols, ccu_order order) {
  static const double marks[] = {4, 4, 4, NAN, INFINITY, -INFINITY};
  const bool is_row_major = order == CCU_ROW_MAJOR;
  const size_t stride = (is_row_major ? cols : rows) + random_below(3);
  const size_t down = is_row_major ? stride : 1, across = is_row_major ? 1 : stride;
  guarded x = guarded_random(type, stride * (is_row_major ? rows : cols), random_below(8), 9, 1);
  for (size_t r = 0; r < rows; r++) {
    const double mark = marks[random_below(COUNT(marks))];
    double *row = x.values + r * down;
    for (size_t i = 0; i < cols; i++) row[i * across] = mark < 0 ? mark : 3 * random_float() - 2;
    for (size_t i = random_below(3); i; i--) row[random_below(cols) * across] = mark;
    if (r % 2) row[(cols - 1) * across] = mark;
  }
  guarded_store(&x);
  int64_t *got = calloc(2 * rows, sizeof *got);
  assert_non_null(got);
  FOR_EACH_ROUTE (CCU_ROUTE_PORTABLE) {
    ccu_slice_i64 indices;
    assert_ok(ccu_alloc(stream, &indices, 2 * rows));
    assert_ok(ccu_argmax(stream, ccu_strided(indices, rows, 2),
                         ccu_view_matrix(x.view, type, rows, cols, stride, order)));
    assert_ok(ccu_download(stream, got, indices, indices.len));
    for (size_t i = 0; i < 2 * rows; i++)
      assert_int_equal(got[i], i % 2 ? 0 : first_largest(x.values + i / 2 * down, cols, across));
  }
  guarded_free(&x), free(got);
}

TEST(argmax_of_every_size_of_team) {
  for (size_t i = 0; i < 38; i++) {
    const size_t cols = 1 + ((size_t)1 << i / 2) + random_below((size_t)1 << i / 2);
    check_argmax(types[i % 3], 1 + (on_gpu() ? 1000000 : 20000) / (cols + 60), cols, CCU_ROW_MAJOR);
  }
  check_argmax(F32, 3, 1, CCU_ROW_MAJOR);
  check_argmax(BF16, 9, 70, CCU_COLUMN_MAJOR);
}

typedef struct token {
  double logit;
  size_t column;
} token;

/* The largest first, and among equals the last column. */
static int by_rank(const void *one, const void *other) {
  const token *a = one, *b = other;
  if (a->logit != b->logit) return a->logit > b->logit ? -1 : 1;
  return a->column > b->column ? -1 : 1;
}

/* The probabilities that transformers' warpers leave. `ranked` gets the tokens in their order. */
static void distribution(double *shares, token *ranked, const double *logits, size_t cols,
                         double temperature, ccu_sample_desc desc) {
  for (size_t i = 0; i < cols; i++) ranked[i] = (token){logits[i], i};
  qsort(ranked, cols, sizeof *ranked, by_rank);
  const double least = ranked[(desc.top_k && desc.top_k < cols ? desc.top_k : cols) - 1].logit;
  double total = 0, kept = 0;
  for (size_t i = 0; i < cols; i++)
    total += shares[i] = logits[i] == ranked->logit ? 1
                         : logits[i] < least ? 0
                                             : exp((logits[i] - ranked->logit) / temperature);
  for (size_t i = 0; i < cols; i++)
    if (desc.top_p > 0 && kept >= desc.top_p * total) shares[ranked[i].column] = 0;
    else kept += shares[ranked[i].column];
  for (size_t i = 0; i < cols; i++) shares[i] /= kept;
}

/* Chi-squared, over runs of the ranked tokens that each expect a fair number of draws. */
static void assert_drawn_from(const double *shares, const token *ranked, size_t cols,
                              const int32_t *tokens, size_t draws) {
  double *counts = calloc(cols, sizeof *counts), chi = 0, cells = 0, expected = 0, seen = 0;
  assert_non_null(counts);
  for (size_t i = 0; i < draws; i++) {
    assert_in_range(tokens[i], 0, cols - 1);
    if (!(shares[tokens[i]] > 0)) fail_msg("token %d was cut off, but was drawn", tokens[i]);
    counts[tokens[i]]++;
  }
  for (size_t i = 0; i < cols; i++) {
    expected += shares[ranked[i].column] * (double)draws, seen += counts[ranked[i].column];
    if (expected < 12) continue;
    chi += (seen - expected) * (seen - expected) / expected, cells++;
    expected = seen = 0;
  }
  if (!(chi <= cells + 5 * sqrt(2 * cells) + 5)) fail_msg("chi is %g in %g cells", chi, cells);
  free(counts);
}

/* Draws from the same logits in a batch of rows, by a graph that is replayed. */
static void draw_many(int32_t *tokens, size_t draws, const guarded *logits, float temperature,
                      ccu_sample_desc desc) {
  const size_t rows = draws < 4 ? draws : draws / 2 < 32 ? draws / 2 : 32, cols = logits->count;
  guarded batch = guarded_make(logits->type, rows * (cols + 1), 1);
  for (size_t i = 0; i < batch.count; i++)
    batch.values[i] = i % (cols + 1) < cols ? logits->values[i % (cols + 1)] : NAN;
  guarded_store(&batch);
  ccu_slice_i32 results;
  ccu_slice_u64 counters;
  ccu_graph graph;
  assert_ok(ccu_alloc(stream, &results, rows));
  assert_ok(ccu_alloc(stream, &counters, rows));
  assert_ok(ccu_graph_begin(stream, &graph, NULL));
  assert_ok(ccu_sample(stream, ccu_vector_of(results), counters,
                       as_rows(&batch, rows, cols, cols + 1), temperature, &desc));
  assert_ok(ccu_graph_end(graph));
  for (size_t done = 0; done < draws; done += rows) {
    assert_ok(ccu_graph_launch(stream, graph));
    assert_ok(ccu_download(stream, tokens + done, results, rows));
  }
  assert_int_equal(first_of(counters), draws / rows);
  assert_ok(ccu_graph_destroy(&graph));
  guarded_free(&batch);
}

/* `draws` is a power of two. A GPU has time for more. Every route draws the same tokens, except
 * where an exponential's rounding decides. */
static void check_sample(guarded *logits, size_t draws, float temperature, ccu_sample_desc desc) {
  const size_t cols = logits->count;
  if (on_gpu() && !under_sanitizer()) draws = 1024;
  guarded_store(logits);
  double *shares = calloc(cols, sizeof *shares);
  token *ranked = calloc(cols, sizeof *ranked);
  int32_t *tokens = calloc(2 * draws, sizeof *tokens), *earlier = NULL;
  assert_true(shares && ranked && tokens);
  distribution(shares, ranked, logits->values, cols, temperature, desc);
  desc.seed = random_bits();
  FOR_EACH_ROUTE (on_gpu() || cols > 16384 ? CCU_ROUTE_PORTABLE : CCU_ROUTE_TUNED) {
    draw_many(tokens, draws, logits, temperature, desc);
    assert_drawn_from(shares, ranked, cols, tokens, draws);
    size_t differences = 0;
    for (size_t i = 0; earlier && i < draws; i++) differences += tokens[i] != earlier[i];
    assert_in_range(differences, 0, on_gpu() ? 0 : draws / 64);
    earlier = memcpy(tokens + draws, tokens, draws * sizeof *tokens);
  }
  free(shares), free(ranked), free(tokens), guarded_free(logits);
}

TEST(samples_follow_the_warped_distribution) {
  static const ccu_sample_desc descs[] = {{0},        {5},       {0, 0.9f}, {0, 0.2f},
                                          {20, 0.7f}, {1000, 1}, {1}};
  for (size_t i = 0; i < COUNT(descs); i++) {
    guarded logits = guarded_random(types[i % 3], 30 + random_below(300), 0, (double)i - 3, 4);
    check_sample(&logits, 1024, 0.5f + (float)i / 4, descs[i]);
  }
}

TEST(samples_from_a_large_vocabulary) {
  static const ccu_sample_desc descs[] = {{50, 0.9f}, {0, 0.5f}, {3}, {9000}};
  static const size_t widths[] = {128256, 20001, 470000, 32000};
  for (size_t i = 0; i < COUNT(descs); i++) {
    guarded logits = guarded_random(types[i % 2], widths[i], 0, 0, 8);
    logits.values[widths[i] - 1] = 8.5;
    check_sample(&logits, 2, 0.8f, descs[i]);
  }
}

/* So hot that a token too many would be drawn at once. The logits are a rounding step apart. */
TEST(top_k_is_exact_among_close_logits) {
  for (size_t i = 0; i < 9; i++) {
    guarded logits = guarded_random(types[i % 3], 200 + 700 * (i / 3), 0, -30, 20);
    for (size_t j = 0; j < 12; j++)
      logits.values[random_below(logits.count)] =
          (i % 2 ? -2 : 2) + 4 * rounding_of(logits.type) * (double)random_below(8);
    check_sample(&logits, 128, 1e30f, (ccu_sample_desc){2 + random_below(7)});
  }
}

static void check_row(const double (*values)[6], float temperature, ccu_sample_desc desc) {
  guarded logits = guarded_make(F32, COUNT(*values), 0);
  memcpy(logits.values, values, sizeof *values);
  check_sample(&logits, 256, temperature, desc);
}

TEST(ties_and_infinities) {
  const double none = -INFINITY;
  check_row(&(const double[]){1, 1, 0, 1, 1, 2}, 1, (ccu_sample_desc){2});
  check_row(&(const double[]){0, -0.0, -1, 0, -0.0, -1}, 1, (ccu_sample_desc){1});
  check_row(&(const double[]){3, 3, 3, 3, none, none}, 1, (ccu_sample_desc){0, 0.5f});
  check_row(&(const double[]){none, 1, none, 2, none, none}, 3e38f, (ccu_sample_desc){4});
  check_row(&(const double[]){3e38, INFINITY, none, INFINITY, 0, 1}, 1, (ccu_sample_desc){5});
  check_row(&(const double[]){-3e38, 3e38, 1, 3e38, 0, 2e38}, 1e-44f, (ccu_sample_desc){0});
  check_row(&(const double[]){1, 2, 3, 6, 5, 4}, 100, (ccu_sample_desc){0, 1e-30f});
}

TEST(a_row_with_no_distribution_gives_minus_one) {
  static const float rows[] = {1, NAN, 2, -INFINITY, -INFINITY, -INFINITY, -INFINITY, 7, -INFINITY};
  ccu_slice_f32 logits;
  ccu_slice_i32 tokens;
  ccu_slice_u64 draws;
  upload_array(&logits, rows);
  FOR_EACH_ROUTE (CCU_ROUTE_TUNED) {
    for (int temperature = 0; temperature < 2; temperature++) {
      int32_t got[3];
      assert_ok(ccu_alloc(stream, &tokens, 3));
      assert_ok(ccu_alloc(stream, &draws, 3));
      assert_ok(ccu_sample(stream, ccu_vector_of(tokens), draws, ccu_row_major(logits, 3, 3),
                           (float)temperature, NULL));
      download_array(got, tokens);
      assert_memory_equal(got, ((int32_t[]){-1, -1, 1}), sizeof got);
      assert_int_equal(first_of(draws), temperature);
    }
  }
}

TEST(the_seed_decides_the_tokens) {
  guarded logits = guarded_random(F32, 100, 0, 0, 1);
  int32_t tokens[3][16];
  for (size_t i = 0; i < 3; i++)
    draw_many(tokens[i], 16, &logits, 1, (ccu_sample_desc){.seed = (uint64_t)(i / 2) << 40});
  assert_memory_equal(tokens[0], tokens[1], sizeof *tokens);
  assert_memory_not_equal(tokens[0], tokens[2], sizeof *tokens);
  guarded_free(&logits);
}

TEST(bad_calls_are_refused) {
  ccu_slice_f32 a;
  ccu_slice_i32 b;
  ccu_slice_u64 draws, none = {0};
  assert_ok(ccu_alloc(stream, &a, 12));
  assert_ok(ccu_alloc(stream, &b, 3));
  assert_ok(ccu_alloc(stream, &draws, 3));
  const ccu_matrix x = ccu_row_major(a, 3, 4);
  const ccu_vector tokens = ccu_vector_of(b);
  assert_ok(ccu_sample(stream, tokens, none, x, 0, NULL));
  assert_ok(ccu_argmax(stream, ccu_strided(b, 0, 1), ccu_row_major(a, 0, 4)));
  assert_refused(ccu_argmax(stream, tokens, ccu_transposed(x)), CCU_ERROR_ARGUMENT,
                 "a result for each row", "x is 4 x 3");
  assert_refused(ccu_argmax(stream, tokens, ccu_row_major(a, 3, 0)), CCU_ERROR_ARGUMENT,
                 "0 columns");
  assert_refused(ccu_argmax(stream, ccu_vector_of(a), x), CCU_ERROR_ARGUMENT, "indices holds f32");
  assert_refused(ccu_sample(stream, tokens, none, x, 1, NULL), CCU_ERROR_ARGUMENT, "draws has 0");
  assert_refused(ccu_sample(stream, tokens, draws, x, -1, NULL), CCU_ERROR_ARGUMENT,
                 "temperature is -1");
  assert_refused(ccu_sample(stream, tokens, draws, x, NAN, NULL), CCU_ERROR_ARGUMENT,
                 "temperature is");
  assert_refused(ccu_sample(stream, tokens, draws, x, 1, &(ccu_sample_desc){.top_p = 90}),
                 CCU_ERROR_ARGUMENT, "top_p is 90");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(argmax_of_every_size_of_team),
      device_test(samples_follow_the_warped_distribution),
      device_test(samples_from_a_large_vocabulary),
      device_test(top_k_is_exact_among_close_logits),
      device_test(ties_and_infinities),
      device_test(a_row_with_no_distribution_gives_minus_one),
      device_test(the_seed_decides_the_tokens),
      device_test(bad_calls_are_refused),
  };
  return run_device_tests(tests);
}
