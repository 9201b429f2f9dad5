#include "streaming.h"

#include <ccuda/half.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define POOL_BYTES ((size_t)2 << 30)
enum { BURST_BYTES = 1 << 29 };

typedef struct pool {
  ccu_slice_u8 memory;
  size_t used;
} pool;

static pool inputs, outputs;
static bool prints_all;

static void fill_inputs(void) {
  enum { BLOCK = 2 * 1000003 };
  ccu_bf16 *values = host_alloc(BLOCK, sizeof *values);
  for (size_t i = 0; i < BLOCK; i++) values[i] = __float2bfloat16(4 * random_float());
  size_t filled = BLOCK * sizeof *values;
  must(ccu_upload(stream, inputs.memory, (const uint8_t *)values, filled));
  free(values);
  for (; filled < POOL_BYTES; filled *= 2) {
    const ccu_slice_u8 rest = ccu_subslice(inputs.memory, filled, POOL_BYTES - filled);
    must(ccu_copy(stream, rest, inputs.memory, filled < rest.len ? filled : rest.len));
  }
}

void open_pools(const char *title, int argc, char **argv) {
  open_gpu(title);
  const unsigned long long seed = argc > 1 ? strtoull(argv[1], NULL, 10) : (size_t)time(NULL);
  prints_all = argc > 2 && !strcmp(argv[2], "-v");
  printf("seed %llu\n", seed);
  seed_random(seed);
  must(ccu_alloc_uninit(stream, &inputs.memory, POOL_BYTES));
  must(ccu_alloc_uninit(stream, &outputs.memory, POOL_BYTES));
  fill_inputs();
}

size_t size_of(ccu_dtype dtype) {
  if (dtype == CCU_DTYPE_E4M3 || dtype == CCU_DTYPE_E5M2) return 1;
  return dtype == CCU_DTYPE_F16 || dtype == CCU_DTYPE_BF16 ? 2 : dtype == CCU_DTYPE_F64 ? 8 : 4;
}

size_t random_size(size_t least, size_t most) {
  return (size_t)((double)least *
                  pow((double)(most + 1) / (double)least, (random_float() + 1) / 2));
}

static ccu_matrix take(pool *from, ccu_dtype dtype, size_t rows, size_t cols) {
  const size_t size = size_of(dtype), bytes = (rows * cols * size + 511) / 512 * 512;
  if (from->used + bytes > POOL_BYTES) from->used = 0;
  ccu_view view;
  must(ccu_view_cast(&view, size, size, ccu_subslice(from->memory, from->used, bytes).view, 1));
  from->used += bytes;
  return ccu_view_matrix(view, dtype, rows, cols, 0, CCU_ROW_MAJOR);
}

ccu_matrix next_input(ccu_dtype dtype, size_t rows, size_t cols) {
  return take(&inputs, dtype, rows, cols);
}

ccu_matrix next_output(ccu_dtype dtype, size_t rows, size_t cols) {
  return take(&outputs, dtype, rows, cols);
}

void fill_outputs(void) { must(ccu_copy(stream, outputs.memory, inputs.memory, POOL_BYTES)); }

typedef struct burst {
  void (*call)(const void *work);
  const void *work;
  size_t calls;
} burst;

static void copy_half(const void *bytes) {
  const size_t count = *(const size_t *)bytes / 2 / sizeof(float);
  must(ccu_view_copy(stream, next_output(CCU_DTYPE_F32, 1, count).data,
                     next_input(CCU_DTYPE_F32, 1, count).data, sizeof(float), count));
}

static void queue_burst(void *context) {
  const burst *calls = context;
  for (size_t i = 0; i < calls->calls; i++) calls->call(calls->work);
}

/* The host gets ahead during a first copy, which is not timed. */
static double time_burst(void *calls) {
  copy_half(&(size_t){BURST_BYTES});
  return time_on_stream(queue_burst, calls);
}

double share_of_copy(void (*call)(const void *work), const void *work, size_t bytes) {
  enum { ROUNDS = 3 };
  const size_t calls = 2 + BURST_BYTES / bytes;
  burst ours = {call, work, calls}, copies = {copy_half, &bytes, calls};
  return 1 / compare((rival){time_burst, &ours}, (rival){time_burst, &copies}, ROUNDS).ratio;
}

void add_share(record *shares, double share, const char *shape, ...) {
  char text[sizeof shares->worst_shape];
  va_list arguments;
  va_start(arguments, shape);
  vsnprintf(text, sizeof text, shape, arguments);
  va_end(arguments);
  if (prints_all) printf("  %.2f %s\n", share, text);
  shares->sum += share;
  if (shares->count++ && share >= shares->worst) return;
  shares->worst = share;
  memcpy(shares->worst_shape, text, sizeof text);
}

void print_record(const char *name, const record *shares) {
  printf("%-44s mean %.2f, worst %.2f (%s)\n", name, shares->sum / (double)shares->count,
         shares->worst, shares->worst_shape);
}
