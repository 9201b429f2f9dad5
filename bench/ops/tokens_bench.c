/* Conversions, embedding lookups and argmax of 32 to 512 MiB, as shares of a copy's bandwidth, and
 * the microseconds that each call of a decoding step takes in a graph.
 *
 *   tokens_bench [SEED [-v]] */
#include "streaming.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LEAST_BYTES = 32 << 20, MOST_BYTES = 512 << 20, SHAPES = 24, MOST_TOKENS = 1 << 22 };

typedef struct format {
  ccu_dtype dtype;
  const char *name;
} format;
static const format formats[] = {{CCU_DTYPE_F32, "f32"},   {CCU_DTYPE_BF16, "bf16"},
                                 {CCU_DTYPE_F16, "f16"},   {CCU_DTYPE_F64, "f64"},
                                 {CCU_DTYPE_E4M3, "e4m3"}, {CCU_DTYPE_E5M2, "e5m2"}};

typedef struct task {
  ccu_dtype to, from;
  size_t rows, cols;
  float temperature;
  ccu_sample_desc desc;
} task;

static ccu_slice_i32 tokens;
static ccu_slice_u64 draws;
static ccu_slice_f32 logits;

static void convert(const void *work) {
  const task *t = work;
  must(ccu_convert(stream, next_output(t->to, t->rows, t->cols),
                   next_input(t->from, t->rows, t->cols)));
}

static void look_up(const void *work) {
  const task *t = work;
  must(ccu_embedding(stream, next_output(t->to, t->rows, t->cols),
                     next_input(t->from, t->rows, t->cols), ccu_strided(tokens, t->rows, 1), NULL));
}

static void argmax(const void *work) {
  const task *t = work;
  must(ccu_argmax(stream, ccu_matrix_column(next_output(CCU_DTYPE_I32, t->rows, 1), 0),
                  next_input(t->from, t->rows, t->cols)));
}

static void sample(const void *work) {
  const task *t = work;
  must(ccu_sample(stream, ccu_strided(tokens, t->rows, 1), ccu_subslice(draws, 0, t->rows),
                  ccu_row_major(logits, t->rows, t->cols), t->temperature, &t->desc));
}

static void report_conversions(void) {
  record shares = {0};
  for (const format *from = formats; from < formats + COUNT(formats); from++)
    for (const format *to = formats; to < formats + COUNT(formats); to++) {
      const size_t both = size_of(to->dtype) + size_of(from->dtype);
      task t = {to->dtype, from->dtype, .cols = random_size(4, 1 << 16)};
      t.rows = 2 * random_size(LEAST_BYTES, MOST_BYTES) / both / t.cols;
      add_share(&shares, share_of_copy(convert, &t, t.rows * t.cols * both), "%s to %s, %zu x %zu",
                from->name, to->name, t.rows, t.cols);
    }
  print_record("conversion, each pair of types", &shares);
}

/* Each row of the table is read once, in a random order, so that the cache serves none. */
static void shuffle_tokens(size_t count) {
  int32_t *order = host_alloc(count, sizeof *order);
  for (size_t i = 0; i < count; i++) {
    const size_t other = random_bits() % (i + 1);
    order[i] = order[other];
    order[other] = (int32_t)i;
  }
  must(ccu_upload(stream, tokens, order, count));
  free(order);
}

static void report_lookups(void) {
  record shares = {0};
  for (size_t i = 0; i < SHAPES; i++) {
    const format *f = &formats[i % 3];
    task t = {f->dtype, f->dtype, .cols = 8 * random_size(16, 2048)};
    const size_t row_bytes = t.cols * size_of(t.to);
    t.rows = random_size(LEAST_BYTES, MOST_BYTES) / row_bytes;
    shuffle_tokens(t.rows);
    add_share(&shares, share_of_copy(look_up, &t, t.rows * (2 * row_bytes + 4)), "%s, %zu x %zu",
              f->name, t.rows, t.cols);
  }
  print_record("embedding, 128 to 16,384 columns", &shares);
}

static void report_argmax(const char *name, size_t least_cols, size_t most_cols) {
  record shares = {0};
  for (size_t i = 0; i < SHAPES; i++) {
    const format *f = &formats[i % 3];
    task t = {.from = f->dtype, .cols = random_size(least_cols, most_cols)};
    const size_t row_bytes = t.cols * size_of(t.from);
    t.rows = 1 + random_size(LEAST_BYTES, MOST_BYTES) / row_bytes;
    add_share(&shares, share_of_copy(argmax, &t, t.rows * (row_bytes + 4)), "%s, %zu x %zu",
              f->name, t.rows, t.cols);
  }
  print_record(name, &shares);
}

static void replay(void *graph) { must(ccu_graph_launch(stream, *(ccu_graph *)graph)); }

/* Each call of the graph waits for the one before it. */
static double microseconds_of(void (*call)(const void *work), const task *t) {
  enum { CALLS = 100, ROUNDS = 5 };
  ccu_graph graph;
  double times[ROUNDS];
  must(ccu_graph_begin(stream, &graph, NULL));
  for (int i = 0; i < CALLS; i++) call(t);
  must(ccu_graph_end(graph));
  for (int i = 0; i < ROUNDS; i++) times[i] = time_on_stream(replay, &graph);
  must(ccu_graph_destroy(&graph));
  return 1000 * median(times, ROUNDS) / (double)CALLS;
}

/* The logits are nearly normal, with a deviation of 3. */
static void report_latencies(void) {
  enum { BATCH = 64, VOCABULARY = 128256 };
  static const task settings[] = {{.temperature = 0},
                                  {.temperature = 1},
                                  {.temperature = 0.8f, .desc = {50}},
                                  {.temperature = 0.8f, .desc = {0, 0.9f}},
                                  {.temperature = 0.8f, .desc = {50, 0.9f}},
                                  {.temperature = 1, .desc = {1000, 0.5f}}};
  const size_t count = (size_t)BATCH * VOCABULARY;
  float *values = host_alloc(count, sizeof *values);
  for (size_t i = 0; i < 9 * count; i++) values[i / 9] += sqrtf(3) * random_float();
  must(ccu_alloc_from(stream, &logits, values, count));
  must(ccu_alloc(stream, &draws, BATCH));
  free(values);

  shuffle_tokens(1);
  printf("\nembedding of one token, 4,096 bf16: %.1f us\n",
         microseconds_of(look_up, &(task){CCU_DTYPE_BF16, CCU_DTYPE_BF16, 1, 4096}));
  printf("sampling from %d f32 logits, us: temperature  top-k  top-p  1 row  8 rows  64 rows\n",
         VOCABULARY);
  for (size_t i = 0; i < COUNT(settings); i++) {
    task t = settings[i];
    t.cols = VOCABULARY;
    printf("%48g %6zu %6g", t.temperature, t.desc.top_k, t.desc.top_p);
    for (t.rows = 1; t.rows <= BATCH; t.rows *= 8) printf(" %7.1f", microseconds_of(sample, &t));
    printf("\n");
  }
}

int main(int argc, char **argv) {
  open_pools("Conversions, lookups and argmax as shares of a copy's bandwidth", argc, argv);
  must(ccu_alloc(stream, &tokens, MOST_TOKENS));
  report_conversions();
  report_lookups();
  report_argmax("argmax, 4 to 255 columns", 4, 255);
  report_argmax("argmax, 256 to 8 million columns", 256, 8 << 20);
  report_latencies();
  must(ccu_device_close(&device));
}
