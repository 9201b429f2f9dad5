/* Each generator's distributions, by seeded chi-square tests, and what is refused. */
#include "support/dense.h"

#include <ccuda/rand.h>
#include <string.h>

enum { N = 20001, GUARD = 8, BINS = 32, POISON = 0xff };

typedef struct recipe {
  ccu_distribution distribution;
  size_t size;
  double mean, deviation;
} recipe;

static const recipe recipes[] = {
    {CCU_DISTRIBUTION_BITS, 4},
    {CCU_DISTRIBUTION_BITS, 8},
    {CCU_DISTRIBUTION_UNIFORM, 4},
    {CCU_DISTRIBUTION_UNIFORM, 8},
    {CCU_DISTRIBUTION_NORMAL, 4, 3, 2},
    {CCU_DISTRIBUTION_NORMAL, 8, -1e6, 0.5},
    {CCU_DISTRIBUTION_LOG_NORMAL, 4, 1, 0.5},
    {CCU_DISTRIBUTION_LOG_NORMAL, 8, -2, 3},
    {CCU_DISTRIBUTION_POISSON, 4, 0.3},
    {CCU_DISTRIBUTION_POISSON, 4, 9.9},
    {CCU_DISTRIBUTION_POISSON, 4, 10},
    {CCU_DISTRIBUTION_POISSON, 4, 150},
    {CCU_DISTRIBUTION_POISSON, 4, 400000},
    {CCU_DISTRIBUTION_POISSON, 4, 800001},
    {CCU_DISTRIBUTION_POISSON, 4, 1e9},
};

static bool is_quasirandom(ccu_rand_kind kind) { return kind >= CCU_RAND_SOBOL32; }
static bool is_whole(const recipe *r) {
  return r->distribution == CCU_DISTRIBUTION_BITS || r->distribution == CCU_DISTRIBUTION_POISSON;
}

static bool offers(ccu_rand_kind kind, const recipe *r) {
  if (r->distribution == CCU_DISTRIBUTION_BITS && is_quasirandom(kind))
    return r->size == (kind >= CCU_RAND_SOBOL64 ? 8 : 4);
  return r->mean <= 400000 || kind == CCU_RAND_PHILOX;
}

static double normal_below(double z) { return erfc(-z / M_SQRT2) / 2; }

static double poisson_chance(double k, double mean) {
  return exp(k * log(mean) - mean - lgamma(k + 1));
}

/* A place within the step that the distribution function takes at k, chosen at random. */
static double poisson_place(double k, double mean) {
  const double within = fabsf(random_float());
  if (mean > 1000) return normal_below((k + within - 0.5 - mean) / sqrt(mean));
  double chance = poisson_chance(k, mean), place = within * chance;
  for (size_t i = (size_t)fmin(k, 2000); i; i--) place += chance *= (double)i / mean;
  return place;
}

/* What the distribution function gives for a value, which is uniform if the values are right. */
static double place_of(const recipe *r, const void *values, size_t i) {
  const double x = r->size == 4  ? is_whole(r) ? (double)((const uint32_t *)values)[i]
                                               : ((const float *)values)[i]
                   : is_whole(r) ? (double)((const uint64_t *)values)[i]
                                 : ((const double *)values)[i];
  switch (r->distribution) {
  case CCU_DISTRIBUTION_BITS: return ldexp(x, -8 * (int)r->size);
  case CCU_DISTRIBUTION_UNIFORM: return x > 0 ? x : NAN;
  case CCU_DISTRIBUTION_NORMAL: return normal_below((x - r->mean) / r->deviation);
  case CCU_DISTRIBUTION_LOG_NORMAL: return normal_below((log(x) - r->mean) / r->deviation);
  default: return poisson_place(x, r->mean);
  }
}

/* With 31 degrees of freedom, chi-square passes 84 once in a million times. */
static void check_places(ccu_rand_kind kind, const recipe *r, const void *values) {
  const double share = (double)N / (double)BINS;
  double counts[BINS] = {0}, chi_square = 0, correlation = 0, previous = 0.5;
  for (size_t i = 0; i < N; i++) {
    const double place = place_of(r, values, i);
    if (place >= 0 && place <= 1 + 1e-9) counts[(size_t)fmin(place * (double)BINS, BINS - 1)]++;
    else chi_square = NAN;
    correlation += 12 * (place - 0.5) * (previous - 0.5) / (double)N;
    previous = place;
  }
  for (size_t bin = 0; bin < BINS; bin++) chi_square += pow(counts[bin] - share, 2) / share;
  if (!(chi_square < 84 && (is_quasirandom(kind) || fabs(correlation) < 5 / sqrt(N))))
    complain("kind %d, recipe %td: chi-square is %g, and neighbours correlate by %g", (int)kind,
             r - recipes, chi_square, correlation);
}

/* Gives the values of an odd count, `shift` elements past an aligned address. */
static const void *generate(ccu_rand generator, const recipe *r, size_t shift, size_t count) {
  static uint64_t image[N + 2 * GUARD];
  const size_t first = (GUARD + shift) * r->size, end = first + count * r->size;
  ccu_slice_u8 whole;
  assert_ok(ccu_alloc_uninit(stream, &whole, end + (GUARD - shift) * r->size));
  assert_ok(ccu_fill(stream, whole, POISON));
  const ccu_type_info element = {r->size, r->size,
                                 is_whole(r) ? CCU_NUMBER_UNSIGNED : CCU_NUMBER_FLOAT};
  expect_ok(ccu_view_rand(stream, generator,
                          (ccu_view){whole.device_ptr + first, count, whole.view.buffer}, element,
                          r->distribution, r->mean, r->deviation));
  const unsigned char *bytes = (unsigned char *)image;
  assert_ok(ccu_download(stream, (void *)image, whole, whole.len));
  for (size_t i = 0; i < whole.len; i = i + 1 == first ? end : i + 1) expect(bytes[i] == POISON);
  ccu_free(&whole);
  return bytes + first;
}

static ccu_rand make_generator(ccu_rand_desc desc) {
  if (desc.kind != CCU_RAND_PHILOX) need_library(CCU_LIBRARY_CURAND, CCU_LIBRARY_CURAND);
  ccu_rand generator;
  assert_ok(ccu_rand_create(stream, &generator, &desc));
  return generator;
}

static void check_distributions(ccu_rand_kind kind) {
  ccu_rand generator = make_generator((ccu_rand_desc){kind, .seed = !is_quasirandom(kind)});
  for (const recipe *r = recipes; r < recipes + COUNT(recipes); r++)
    for (size_t shift = 0; shift < 2 && offers(kind, r); shift++) {
      check_places(kind, r, generate(generator, r, shift, N));
      expect(place_of(r, generate(generator, r, shift, 1), 0) >= 0);
      generate(generator, r, shift, 0);
    }
  expect_ok(ccu_rand_destroy(&generator));
}

TEST(the_default_generator_has_its_distributions) { check_distributions(CCU_RAND_PHILOX); }

TEST(curands_generators_have_theirs) {
  for (ccu_rand_kind kind = CCU_RAND_XORWOW; kind <= CCU_RAND_SCRAMBLED_SOBOL64; kind++)
    if (kind != CCU_RAND_MT19937) check_distributions(kind);
}

TEST(mt19937_has_them_too) {
#ifdef SANITIZED
  if (!on_gpu())
    skip_because("cuRAND takes seconds to seed it on the host, so only the plain build does");
#endif
  check_distributions(CCU_RAND_MT19937);
}

/* On the CPU the others take seconds to seed. */
TEST(a_seed_and_an_offset_choose_the_numbers) {
  for (ccu_rand_kind kind = 0; kind <= CCU_RAND_SCRAMBLED_SOBOL64; kind++) {
    if (!on_gpu() && (kind == CCU_RAND_MRG32K3A || kind == CCU_RAND_MT19937)) continue;
    const uint64_t seed = is_quasirandom(kind) ? 0 : 42;
    const recipe *bits = &recipes[kind >= CCU_RAND_SOBOL64];
    const ccu_rand generator = make_generator((ccu_rand_desc){kind, seed});
    unsigned char first[16 * 8];
    const size_t bytes = 8 * bits->size;
    memcpy(first, generate(generator, bits, 0, 16), 2 * bytes);
    expect(memcmp(first, generate(generator, bits, 0, 8), bytes) != 0);
    expect_ok(ccu_rand_reset(stream, generator, seed, 0));
    if (memcmp(first, generate(generator, bits, 1, 16), 2 * bytes) != 0)
      complain("kind %d does not start again", (int)kind);
    if (seed && expect_ok(ccu_rand_reset(stream, generator, seed + 1, 0)))
      expect(memcmp(first, generate(generator, bits, 0, 8), bytes) != 0);
    if (kind == CCU_RAND_MTGP32 || kind == CCU_RAND_MT19937) continue;
    const ccu_rand later = make_generator((ccu_rand_desc){kind, seed, .offset = 5});
    expect(memcmp(first + 5 * bits->size, generate(later, bits, 0, 8), bytes) == 0);
  }
}

TEST(sobol_points_come_a_dimension_at_a_time) {
  const ccu_rand generator = make_generator((ccu_rand_desc){CCU_RAND_SOBOL32, .dimensions = 2});
  const float *points = generate(generator, &recipes[2], 1, 10);
  const float expected[] = {0, 0.5f, 0.75f, 0.25f, 0.375f, 0, 0.5f, 0.25f, 0.75f, 0.375f};
  for (size_t i = 0; i < COUNT(expected); i++) assert_near(points[i], expected[i], 1e-6);
  const ccu_rand widest =
      make_generator((ccu_rand_desc){CCU_RAND_SCRAMBLED_SOBOL64, .dimensions = 20000});
  assert_true(((const double *)generate(widest, &recipes[3], 0, 20000))[19999] > 0);
}

static int compare_doubles(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static size_t count_repeats(double *values, size_t count) {
  size_t repeats = 0;
  qsort(values, count, sizeof *values, compare_doubles);
  for (size_t i = 1; i < count; i++) repeats += !(values[i - 1] < values[i]);
  return repeats;
}

/* Replays take turns with plain calls, and go on after a reset. */
static void check_replays(ccu_rand generator, ccu_slice_f64 x, ccu_distribution distribution) {
  enum { TURNS = 6 };
  static double values[TURNS * N];
  const ccu_type_info element = CCU_TYPE_INFO(*values);
  ccu_graph graph;
  assert_ok(ccu_graph_begin(stream, &graph, NULL));
  assert_ok(ccu_view_rand(stream, generator, x.view, element, distribution, 0, 1));
  assert_ok(ccu_graph_end(graph));
  for (size_t turn = 0; turn < TURNS; turn++) {
    if (turn == 4) assert_ok(ccu_rand_reset(stream, generator, random_bits(), 0));
    assert_ok(turn == 2 ? ccu_view_rand(stream, generator, x.view, element, distribution, 0, 1)
                        : ccu_graph_launch(stream, graph));
    assert_ok(ccu_download(stream, values + turn * x.len, x, x.len));
  }
  const size_t repeats = count_repeats(values, TURNS * x.len);
  if (repeats > x.len / 2000) /* some of cuRAND's doubles have only 32 random bits */
    complain("distribution %d of %zu repeats %zu values", (int)distribution, x.len, repeats);
}

TEST(each_replay_gives_new_numbers) {
  static const size_t lengths[] = {1, 2, 301, 4096, 9001};
  for (ccu_rand_kind kind = 0; kind <= (on_gpu() ? CCU_RAND_MRG32K3A : CCU_RAND_XORWOW); kind++) {
    const ccu_rand generator = make_generator((ccu_rand_desc){kind});
    for (size_t i = 0; i < COUNT(lengths); i++) {
      ccu_slice_f64 x;
      assert_ok(ccu_alloc(stream, &x, lengths[i]));
      check_replays(generator, x, CCU_DISTRIBUTION_UNIFORM);
      check_replays(generator, x, CCU_DISTRIBUTION_NORMAL);
    }
  }
}

TEST(bad_descs_are_refused) {
  static const struct {
    ccu_rand_desc desc;
    const char *words;
  } rows[] = {
      {{10}, "kind is 10"},
      {{CCU_RAND_PHILOX, .dimensions = 2}, "dimensions is 2"},
      {{CCU_RAND_SOBOL64, .dimensions = 20001}, "the limit for Sobol64 is 20000"},
      {{CCU_RAND_SCRAMBLED_SOBOL32, .seed = 3}, "seed is 3"},
      {{CCU_RAND_SOBOL32, .offset = (uint64_t)1 << 32}, "only 2^32 points"},
      {{CCU_RAND_MTGP32, .offset = 1}, "MTGP32 takes none"},
      {{CCU_RAND_MT19937, .offset = 1}, "MT19937 takes none"},
  };
  ccu_rand generator;
  for (size_t i = 0; i < COUNT(rows); i++)
    expect_refused(ccu_rand_create(stream, &generator, &rows[i].desc), CCU_ERROR_ARGUMENT,
                   "ccu_rand_create: ", rows[i].words);
}

TEST(bad_fills_are_refused) {
  ccu_rand philox = make_generator((ccu_rand_desc){0});
  ccu_slice_f32 x;
  ccu_slice_u32 words;
  ccu_slice_u64 longs = {0};
  assert_true(!ccu_alloc(stream, &x, 4) && !ccu_alloc(stream, &words, 4));
  const ccu_status bad = CCU_ERROR_ARGUMENT;
  expect_refused(ccu_rand_bits(stream, philox, x), bad,
                 "ccu_rand_bits: slice must hold u32 or u64");
  expect_refused(ccu_rand_uniform(stream, philox, words), bad, "f32 or f64");
  expect_refused(ccu_rand_poisson(stream, philox, longs, 1), bad, "must hold u32");
  expect_refused(ccu_rand_normal(stream, philox, x, NAN, 1), bad, "mean is nan");
  expect_refused(ccu_rand_normal(stream, philox, x, 0, 1e39), bad, "deviation is 1e+39");
  expect_refused(ccu_rand_log_normal(stream, philox, x, 0, -1), bad, "deviation is -1");
  expect_refused(ccu_rand_poisson(stream, philox, words, 0), bad, "above 0");
  expect_refused(ccu_rand_poisson(stream, philox, words, 2e9), bad, "at most 1000000000");
  expect_refused(ccu_rand_uniform(stream, philox, ccu_subslice(x, 2, 3)), CCU_ERROR_RANGE,
                 "ccu_rand_uniform: slice is out of range");
  const ccu_rand stale = philox;
  assert_ok(ccu_rand_destroy(&philox));
  expect_refused(ccu_rand_uniform(stream, stale, x), CCU_ERROR_HANDLE, "generator is stale");

  const ccu_rand sobol = make_generator((ccu_rand_desc){CCU_RAND_SOBOL64, .dimensions = 2}),
                 xorwow = make_generator((ccu_rand_desc){CCU_RAND_XORWOW});
  expect_refused(ccu_rand_bits(stream, sobol, words), bad, "u32, which Sobol64 does not give");
  expect_refused(ccu_rand_uniform(stream, sobol, ccu_subslice(x, 0, 3)), bad, "3 elements",
                 "2 dimensions");
  expect_refused(ccu_rand_poisson(stream, xorwow, words, 400001), bad, "at most 400000");
  ccu_graph graph;
  assert_ok(ccu_graph_begin(stream, &graph, NULL));
  expect_refused(ccu_rand_uniform(stream, sobol, x), CCU_ERROR_STATE, "numbers of Sobol64");
  expect_refused(ccu_rand_poisson(stream, xorwow, words, 1), CCU_ERROR_STATE, "Poisson");
  expect_refused(ccu_rand_reset(stream, xorwow, 1, 0), CCU_ERROR_STATE, "a reset of XORWOW");
  expect_refused(ccu_rand_create(stream, &philox, NULL), CCU_ERROR_STATE, "capturing");
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      case_test(the_default_generator_has_its_distributions),
      case_test(curands_generators_have_theirs),
      case_test(mt19937_has_them_too),
      case_test(a_seed_and_an_offset_choose_the_numbers),
      case_test(sobol_points_come_a_dimension_at_a_time),
      case_test(each_replay_gives_new_numbers),
      case_test(bad_descs_are_refused),
      case_test(bad_fills_are_refused),
  };
  if (argc > 1) cmocka_set_test_filter(argv[1]);
  return run_device_tests(tests);
}
