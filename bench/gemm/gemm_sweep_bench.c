/* ccu_gemm against cuBLAS on random shapes. The estimate in src/libs/blas/choice.c comes from this.
 *
 *   gemm_sweep_bench [SEED [COUNT [ROUTE]]]
 *
 * The seed is the time unless given. ROUTE is fastest (the plain call), tuned, portable or library.
 */
#include "contest.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { DEFAULT_COUNT = 420, PACES = 2 };

static const pace paces[PACES] = {{1, 5}, {1, 5, .hides_host = true}};

typedef struct range {
  double least, most;
} range;

static const struct kind {
  const char *name;
  range m, n, k;
  bool is_unaligned, is_batch;
  scaling scaling;
} kinds[] = {
    {"small", {1, 512}, {8, 512}, {8, 1024}},
    {"medium", {256, 4096}, {256, 4096}, {256, 4096}},
    {"large", {1024, 12288}, {1024, 12288}, {1024, 12288}},
    {"few-rows", {1, 512}, {512, 32768}, {512, 8192}},
    {"few-columns", {512, 32768}, {8, 512}, {512, 8192}},
    {"long-k", {16, 2048}, {16, 2048}, {4096, 65536}},
    {"short-k", {512, 16384}, {512, 16384}, {8, 512}},
    {"flat", {1, 512}, {512, 131072}, {8, 512}},
    {"tall", {512, 131072}, {8, 512}, {8, 512}},
    {"unaligned", {16, 6144}, {16, 6144}, {16, 6144}, true},
    {"batches", {16, 1024}, {16, 1024}, {16, 1024}, .is_batch = true},
    {"fp8-tensor", {16, 8192}, {1024, 16384}, {1024, 8192}, .scaling = BY_TENSOR},
    {"fp8-row", {16, 8192}, {1024, 16384}, {1024, 8192}, .scaling = BY_ROW},
    {"fp8-block", {16, 8192}, {1024, 16384}, {1024, 8192}, .scaling = BY_BLOCK},
};

typedef struct tally {
  size_t count;
  double logarithms[PACES], lowest[PACES];
} tally;

/* Evenly over the logarithm. */
static size_t draw_size(range range, size_t unit) {
  const double size = range.least * pow(range.most / range.least, (random_float() + 1) / 2);
  return size < (double)unit ? (size_t)ceil(size / 8) * 8 : (size_t)size / unit * unit;
}

static size_t draw_below(size_t limit) { return (random_bits() >> 32) % limit; }

/* In the layout and the sizes that cuBLASLt takes. */
static contest draw_fp8_contest(const struct kind *kind) {
  contest contest = {kind->name, .b_transposed = true, .scaling = kind->scaling};
  contest.m = draw_size(kind->m, 16);
  contest.n = draw_size(kind->n, 128);
  contest.k = draw_size(kind->k, 512);
  return contest;
}

/* Sizes are multiples of 8, 64 or 256, but there may be any number of rows in a row-major a. */
static contest draw_contest(const struct kind *kind) {
  static const size_t units[] = {8, 64, 256};
  static const epilogue epilogues[] = {BIAS, BIAS_AND_GELU, RESIDUAL, TO_F32};
  if (kind->scaling) return draw_fp8_contest(kind);
  const size_t unit = kind->is_unaligned ? 1 : units[draw_below(COUNT(units))];
  contest contest = {kind->name};
  contest.a_transposed = !draw_below(4);
  contest.b_transposed = draw_below(2);
  contest.is_f16 = draw_below(2);
  contest.epilogue =
      kind->is_batch || draw_below(2) ? NO_EPILOGUE : epilogues[draw_below(COUNT(epilogues))];
  contest.batch = kind->is_batch ? 2 + draw_below(127) : 0;
  contest.m = draw_size(kind->m, contest.a_transposed || draw_below(2) ? unit : 1);
  contest.n = draw_size(kind->n, unit);
  contest.k = draw_size(kind->k, unit);
  return contest;
}

static void add_speeds(tally *tally, const double *speeds) {
  for (size_t i = 0; i < PACES; i++) {
    tally->logarithms[i] += log(speeds[i]);
    tally->lowest[i] = tally->count ? fmin(tally->lowest[i], speeds[i]) : speeds[i];
  }
  tally->count++;
}

static void print_tally(const char *name, const tally *tally) {
  printf("  %-12s %4zu", name, tally->count);
  for (size_t i = 0; i < PACES; i++)
    printf("  | %5.3fx %5.3fx", exp(tally->logarithms[i] / (double)tally->count), tally->lowest[i]);
  printf("\n");
}

static void report(const contest *c, double *speeds) {
  static const char *const epilogues[] = {"-", "bias", "gelu", "add", "gate", "f32"};
  const bool peer_is_right = enter_contest(c);
  printf("  %-12s %5zu %5zu %5zu %-2s %-2s %-4s %-4s", c->name, c->m, c->n, c->k,
         c->a_transposed ? "a'" : "a", c->b_transposed ? "b'" : "b",
         c->scaling  ? "e4m3"
         : c->is_f16 ? "f16"
                     : "bf16",
         epilogues[c->epilogue]);
  for (size_t i = 0; i < PACES; i++) {
    const comparison result = run_contest(c, paces[i]);
    speeds[i] = 1 / result.ratio;
    printf("  | %7.1f %7.1f %5.3fx", 1e3 * result.ours, 1e3 * result.theirs, speeds[i]);
  }
  printf("%s\n", peer_is_right ? "" : "  the peer's result is wrong");
}

static ccu_ops_route parse_route(const char *name) {
  static const char *const names[] = {[CCU_ROUTE_FASTEST] = "fastest",
                                      [CCU_ROUTE_TUNED] = "tuned",
                                      [CCU_ROUTE_PORTABLE] = "portable",
                                      [CCU_ROUTE_LIBRARY] = "library"};
  for (size_t route = 0; route < COUNT(names); route++)
    if (strcmp(name, names[route]) == 0) return (ccu_ops_route)route;
  die("the route is %s; it must be fastest, tuned, portable or library", name);
}

int main(int argc, char **argv) {
  const size_t seed = argc > 1 ? strtoul(argv[1], NULL, 10) : (size_t)time(NULL),
               count = argc > 2 ? strtoul(argv[2], NULL, 10) : DEFAULT_COUNT;
  const ccu_ops_route route = argc > 3 ? parse_route(argv[3]) : CCU_ROUTE_FASTEST;
  if (count < COUNT(kinds)) die("the count is %zu; it must be at least %zu", count, COUNT(kinds));
  open_gpu("Matrix products of random shapes");
  printf("Seed %zu. m, n, k; then call after call, and on the GPU alone: us of ccuda and of the "
         "peer, and the speed\n",
         seed);
  seed_random(seed);
  tally tallies[COUNT(kinds)] = {0}, all = {0};
  for (size_t i = 0; i < count; i++) {
    contest contest = draw_contest(&kinds[i % COUNT(kinds)]);
    contest.route = route;
    double speeds[PACES];
    report(&contest, speeds);
    add_speeds(&tallies[i % COUNT(kinds)], speeds);
    add_speeds(&all, speeds);
  }
  printf("Shapes; then for each way of timing, the geometric mean of the speeds and the lowest\n");
  for (size_t i = 0; i < COUNT(kinds); i++) print_tally(kinds[i].name, &tallies[i]);
  print_tally("all", &all);
  return 0;
}
