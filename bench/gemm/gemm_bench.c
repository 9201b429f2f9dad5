/* ccuda's own kernels against cuBLAS, and with a bias or fp8 against cuBLASLt. */
#include "contest.h"

#include <math.h>
#include <stdio.h>

/* In short turns both run at much the same clock. In long ones each meets the power limit alone. */
static const pace brisk = {4, 15}, sustained = {50, 5};

static const contest cubes[] = {
    {"cube", 4096, 4096, 4096},
    {"cube", 8192, 8192, 8192},
    {"cube", 4096, 4096, 4096, .b_transposed = true},
    {"cube", 8192, 8192, 8192, .b_transposed = true},
};

static const contest shapes[] = {
    {"cube", 1024, 1024, 1024},
    {"cube", 2048, 2048, 2048},
    {"cube", 16384, 16384, 16384},
    {"7B attention in", 8192, 12288, 4096, .b_transposed = true},
    {"7B MLP in", 4096, 11008, 4096, .b_transposed = true},
    {"7B MLP out", 4096, 4096, 11008, .b_transposed = true},
    {"GPT-2 MLP in", 8192, 3072, 768, .b_transposed = true},
    {"GPT-2 MLP out", 8192, 768, 3072, .b_transposed = true},
    {"ragged", 5003, 3000, 4104},
    {"ragged", 3001, 7000, 1000, .b_transposed = true},
};

static const contest fused[] = {
    {"cube", 4096, 4096, 4096, .b_transposed = true, .epilogue = BIAS_AND_GELU},
    {"cube", 8192, 8192, 8192, .b_transposed = true, .epilogue = BIAS_AND_GELU},
    {"GPT-3 6.7B MLP in", 8192, 16384, 4096, .b_transposed = true, .epilogue = BIAS_AND_GELU},
    {"GPT-2 MLP in", 8192, 3072, 768, .b_transposed = true, .epilogue = BIAS_AND_GELU},
};

static const contest llama[] = {
    {"8B attention out", 4096, 4096, 4096, .b_transposed = true, .epilogue = RESIDUAL},
    {"8B MLP in", 4096, 28672, 4096, .b_transposed = true, .epilogue = GATE},
    {"8B MLP out", 4096, 4096, 14336, .b_transposed = true, .epilogue = RESIDUAL},
    {"8B MLP in", 64, 28672, 4096, .b_transposed = true, .epilogue = GATE},
    {"8B MLP out", 64, 4096, 14336, .b_transposed = true, .epilogue = RESIDUAL},
};

/* The two types are those of c. */
static const contest fp8[] = {
    {"by tensor", 4096, 4096, 4096, .b_transposed = true, .scaling = BY_TENSOR},
    {"by tensor", 8192, 8192, 8192, .b_transposed = true, .scaling = BY_TENSOR},
    {"by row", 8192, 8192, 8192, .b_transposed = true, .scaling = BY_ROW},
    {"by block", 8192, 8192, 8192, .b_transposed = true, .scaling = BY_BLOCK},
};

static const contest others[] = {
    {"few rows", 64, 8192, 8192, .b_transposed = true},
    {"few tiles", 256, 256, 16384, .b_transposed = true},
    {"misaligned rows", 4097, 4095, 4093},
    {"the sm_80 kernel", 4096, 4096, 4096, .route = CCU_ROUTE_PORTABLE},
};

static double report(contest contest, bool is_f16, pace pace) {
  contest.is_f16 = is_f16;
  if (!contest.route) contest.route = CCU_ROUTE_TUNED;
  if (!enter_contest(&contest)) die("the peer is wrong on %s", contest.name);
  const comparison result = run_contest(&contest, pace);
  const double gigaflop = 2e-9 * (double)(contest.m * contest.n * contest.k);
  printf("  | %4.0f %4.0f %5.3fx", gigaflop / result.ours, gigaflop / result.theirs,
         1 / result.ratio);
  return 1 / result.ratio;
}

static void run_table(const char *title, const contest *contests, size_t count, pace pace) {
  double products[2] = {1, 1}, lowest[2] = {INFINITY, INFINITY};
  printf("%s\n", title);
  for (const contest *c = contests; c < contests + count; c++) {
    printf("  %-18s %5zu %5zu %5zu %s", c->name, c->m, c->n, c->k, c->b_transposed ? "b'" : "b ");
    for (int is_f16 = 0; is_f16 < 2; is_f16++) {
      const double speed = report(*c, is_f16, pace);
      products[is_f16] *= speed, lowest[is_f16] = fmin(lowest[is_f16], speed);
    }
    printf("\n");
  }
  printf("  geometric mean: bf16 %.3fx, f16 %.3fx; lowest: %.3fx, %.3fx\n",
         pow(products[0], 1 / (double)count), pow(products[1], 1 / (double)count), lowest[0],
         lowest[1]);
}

int main(void) {
  open_gpu("Matrix products");
  printf("m, n, k; then for bf16 and for f16: TFLOP/s of ccuda and of the peer, and the ratio\n");
  run_table("Cubes, against cuBLAS", cubes, COUNT(cubes), brisk);
  run_table("The first two in turns of 50 ms", cubes, 2, sustained);
  run_table("Other large shapes", shapes, COUNT(shapes), brisk);
  run_table("With bias and GELU, against cuBLASLt", fused, COUNT(fused), brisk);
  run_table("With a residual or a gate, against cuBLAS", llama, COUNT(llama), brisk);
  run_table("fp8, against cuBLASLt", fp8, COUNT(fp8), brisk);
  run_table("Awkward shapes, against cuBLAS", others, COUNT(others), brisk);
  return 0;
}
