/* Products of few rows on the CPU. a is widened once, and the weights in registers as they come. A
 * step makes a few columns of c, so that its weights stay in the cache for all rows. */
#include "ops/few_rows/few_rows.h"
#include "ops/gemm/cpu_epilogue.h"

enum { STEP_COLUMNS = 4 * CCU_STRIP, BLOCK_ROWS = 4, BLOCK_SUMS = 8 };
_Static_assert(LANES == (int)CCU_STRIP, "a vector holds the scales of a strip");

typedef struct job {
  ccu_weights b;
  ccu_epilogue_args epilogue;
  ccu_matrix a;
  float *wide_a;
  size_t processors;
} job;

typedef struct group {
  floats scales, offsets; /* of each column of a strip */
} group;

LANES_FUNCTION void widen_halves(floats *to, const words *bits, bool is_f16) {
  if (is_f16) widen_f16(to, bits);
  else *to = (floats)(*bits << 16);
}

LANES_FUNCTION void load_group(group *to, const uint8_t *from, const ccu_weights_layout *b) {
  words pairs;
  memcpy(&pairs, from, sizeof pairs);
  const words low = pairs & 0xffff, high = pairs >> 16;
  widen_halves(&to->scales, &low, b->is_f16);
  widen_halves(&to->offsets, &high, b->is_f16);
}

/* Eight plain weights, or codes. */
LANES_FUNCTION void load_eight(floats *to, const uint8_t *from, unsigned bits, bool is_f16) {
  if (bits == CCU_PLAIN_BITS) {
    halves h;
    memcpy(&h, from, sizeof h);
    widen_halves(to, &(words){h[0], h[1], h[2], h[3], h[4], h[5], h[6], h[7]}, is_f16);
    return;
  }
  words codes, shifts;
  if (bits == 8) {
    uint8_t __attribute__((vector_size(LANES))) c;
    memcpy(&c, from, sizeof c);
    codes = (words){c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7]};
  } else {
    uint32_t word;
    memcpy(&word, from, sizeof word);
#pragma GCC unroll 8
    for (unsigned i = 0; i < LANES; i++) shifts[i] = ccu_nibble_shift(i);
    codes = (word + (words){0}) >> shifts & 15;
  }
  *to = __builtin_convertvector((ints)codes, floats);
}

/* A strip is too short for the processor to see where its reads go. Eight rows of one take 8 * bits
 * bytes, and the next is fetched at that pace. */
LANES_FUNCTION void prefetch_rows(const uint8_t *strip, size_t row, unsigned bits) {
  enum { CACHE_LINE = 64 };
  for (size_t i = 0; i < (size_t)LANES * bits; i += CACHE_LINE)
    __builtin_prefetch(strip + row * bits + i, 0, 2);
}

/* `rows` x (BLOCK_SUMS / rows) sums, which stay in registers. The last three are constants. Past
 * the end, plain weights repeat their last column, and quantised ones have a whole strip. */
LANES_FUNCTION void multiply_block(const job *job, float (*out)[STEP_COLUMNS], size_t place,
                                   const float *a, unsigned column, unsigned rows, unsigned bits,
                                   bool is_f16) {
  const ccu_weights_layout *b = &job->b.layout;
  const uint8_t *bytes = job->b.bytes.view.address, *from[BLOCK_SUMS];
  const bool is_plain = bits == CCU_PLAIN_BITS;
  const unsigned columns = BLOCK_SUMS / rows,
                 run = is_plain
                           ? b->rows
                           : (unsigned)ccu_smaller(1u << b->group_shift, ccu_piece_depth(bits));
  const uint8_t *ahead =
      bytes + (column / CCU_STRIP + (column + 2 * CCU_STRIP <= b->cols)) * b->strip_bytes;
  floats sums[BLOCK_SUMS] = {0}, x, weights;
  group group;
  for (unsigned first = 0; first < b->rows; first += run) {
    if (!is_plain)
      load_group(&group, bytes + ccu_scale_at(b, first, column / CCU_STRIP * CCU_STRIP), b);
    const uint8_t *codes = is_plain ? bytes : bytes + ccu_codes_at(b, first, column);
#pragma GCC unroll 8
    for (size_t j = 0; j < columns; j++)
      from[j] =
          codes + (is_plain ? ccu_smaller(column + j, b->cols - 1) * (b->strip_bytes / CCU_STRIP)
                            : j * CCU_PIECE_WIDTH);
    for (size_t i = 0; i < run / LANES; i++) {
      if (rows == 1) prefetch_rows(ahead, first + i * LANES, bits);
#pragma GCC unroll 8
      for (size_t j = 0; j < columns; j++) {
        load_eight(&weights, from[j] + i * bits, bits, is_f16);
        if (!is_plain)
          weights = weights * group.scales[column % CCU_STRIP + j] +
                    group.offsets[column % CCU_STRIP + j];
#pragma GCC unroll 8
        for (size_t row = 0; row < rows; row++) {
          memcpy(&x, a + row * b->rows + first + i * LANES, sizeof x);
          sums[row * columns + j] += weights * x;
        }
      }
    }
  }
#pragma GCC unroll 8
  for (size_t i = 0; i < BLOCK_SUMS; i++) {
    const floats s = sums[i];
    out[i / columns][place + i % columns] =
        ((s[0] + s[4]) + (s[1] + s[5])) + ((s[2] + s[6]) + (s[3] + s[7]));
  }
}

LANES_FUNCTION void multiply_columns(const job *job, float (*out)[STEP_COLUMNS], size_t row,
                                     size_t first, size_t count, unsigned rows) {
  const ccu_weights_layout *b = &job->b.layout;
  const float *a = job->wide_a + row * b->rows;
  for (size_t i = 0; i < count; i += BLOCK_SUMS / rows) {
    const unsigned column = (unsigned)(first + i);
    if (b->bits == 4) multiply_block(job, out, i, a, column, rows, 4, false);
    else if (b->bits == 8) multiply_block(job, out, i, a, column, rows, 8, false);
    else if (b->is_f16) multiply_block(job, out, i, a, column, rows, CCU_PLAIN_BITS, true);
    else multiply_block(job, out, i, a, column, rows, CCU_PLAIN_BITS, false);
  }
}

LANES_FUNCTION void make_columns(const job *job, size_t step) {
  const ccu_epilogue *e = &job->epilogue.layout;
  const size_t first = step * STEP_COLUMNS, count = ccu_smaller(e->n - first, STEP_COLUMNS);
  float sums[2][BLOCK_ROWS][STEP_COLUMNS];
  for (size_t row = 0, rows; row < e->m; row += rows) {
    rows = e->m - row >= BLOCK_ROWS ? BLOCK_ROWS : 1;
    for (size_t half = 0; half <= e->gated; half++)
      if (rows == 1) multiply_columns(job, sums[half], row, half * e->n + first, count, 1);
      else multiply_columns(job, sums[half], row, half * e->n + first, count, BLOCK_ROWS);
    for (size_t i = 0; i < rows; i++)
      ccu_finish_on_cpu(&job->epilogue,
                        &(ccu_cpu_sums){0, row + i, first, count, sums[0][i], sums[1][i], 1});
  }
}
DEFINE_STEP(take_step, make_columns)

static ccu_status run(ccu_session *session, const void *data) {
  (void)session;
  const job *job = data;
  const ccu_matrix *a = &job->a;
  const ccu_gemm_strides strides = ccu_strides_of(a);
  for (size_t row = 0; row < a->rows; row++) {
    const line from = {(char *)a->data.address + row * strides.row * 2, a->dtype, a->cols,
                       strides.column};
    for (size_t i = 0; i < a->cols; i += LANES) {
      floats x;
      load_lanes(&x, &from, i, 0);
      memcpy(job->wide_a + row * a->cols + i, &x, sizeof x);
    }
  }
  ccu_system_parallel_for(
      threads_for(a->rows * a->cols * job->b.layout.cols / LANES, job->processors),
      ccu_divide_up(job->epilogue.layout.n, STEP_COLUMNS), take_step, job);
  return CCU_OK;
}

ccu_status ccu_few_rows_on_cpu(ccu_sequence *sequence, ccu_product product, const ccu_weights *b,
                               const ccu_destination *device) {
  static const ccu_engine engine = {.run = run};
  ccu_matrix a = *product.a;
  if (product.norm_weight) CCU_TRY(ccu_normalize_first(sequence, &product, &a));
  ccu_vector wide_a;
  CCU_TRY(ccu_temporary_vector(sequence, CCU_DTYPE_F32, a.rows * a.cols, &wide_a));
  const job job = {*b, ccu_describe_epilogue(&product), a, wide_a.data.address,
                   device->multiprocessors};
  const ccu_named_use uses[] = {{"c", {job.epilogue.c.view, 1, CCU_ACCESS_WRITE}},
                                {"a", {ccu_matrix_bytes(&a).view, 1, CCU_ACCESS_READ}},
                                {"b", {b->bytes.view, 1, CCU_ACCESS_READ}},
                                {"bias", {job.epilogue.bias.view, 1, CCU_ACCESS_READ}},
                                {"residual", {job.epilogue.residual.view, 1, CCU_ACCESS_READ}},
                                {"a temporary", {wide_a.data, sizeof(float), CCU_ACCESS_WRITE}}};
  return ccu_call_submit(sequence->stream, &(ccu_call){sequence->call, NULL, &engine, &job,
                                                       sizeof job, uses, CCU_COUNT(uses)});
}
