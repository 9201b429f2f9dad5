/* A compilation that the cache serves, against one that it does not. It needs no GPU. */
#include "support/bench.h"

#include <stdio.h>

static double measure(void *context) {
  const ccu_source *source = context;
  ccu_code code;
  const double start = seconds_now();
  must(ccu_code_compile(&code, source));
  const double milliseconds = 1e3 * (seconds_now() - start);
  if (code.from_cache == source->no_cache) die("the cache is not in use; set CCUDA_CACHE_DIR");
  ccu_code_free(&code);
  return milliseconds;
}

static void bench_language(const char *name, ccu_language language) {
  ccu_source cached = {
      .language = language,
      .target = "sm_90",
      .text = "extern \"C\" __global__ void saxpy(int n, float a, const float *x, float *y) {\n"
              "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n  if (i < n) y[i] = a * x[i] + "
              "y[i];\n}\n"};
  ccu_source cold = cached;
  cold.no_cache = true;
  ccu_code code;
  if (ccu_code_compile(&code, &cached)) {
    printf("skipped: %s\n", ccu_last_error()->message);
    return;
  }
  ccu_code_free(&code);
  const comparison result = compare((rival){measure, &cached}, (rival){measure, &cold}, 9);
  printf("compile saxpy as %-27s cached %8.3f, cold %8.3f ms; %.0f times faster\n", name,
         result.ours, result.theirs, 1 / result.ratio);
}

int main(void) {
  bench_language("CUDA C++", CCU_LANGUAGE_CUDA);
  bench_language("C", CCU_LANGUAGE_C);
  return 0;
}
