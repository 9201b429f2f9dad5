/* From a product in any layout to one that a kernel takes: a row-major c and a, and lines that
 * start at multiples of 16 bytes. A matrix that lies otherwise goes through a copy. */
#include "ops/gemm/gemm.h"

#include "gemm_copy.kernel.h"
#include "gemm_portable.kernel.h"
#include "ops/gemm/gemm_hopper.h"

#include <ccuda/memory.h>

enum {
  MAX_GRID_Y = 65535,
  PIECE = CCU_GEMM_PIECE,
  CACHE_LINE = 64 /* elements */
};
enum { C, A, B, BIAS, MATRICES };

typedef struct staging {
  ccu_matrix given[MATRICES];
  ccu_matrix copies[MATRICES]; /* of one matrix of a batch; zero where there is none */
} staging;

static size_t round_up(size_t count, size_t unit) { return ccu_divide_up(count, unit) * unit; }

static bool is_empty(const ccu_matrix *matrix) { return !matrix->rows || !matrix->cols; }

static bool varies_in_batch(const ccu_matrix *matrix) {
  return ccu_batch_count(matrix) > 1 && matrix->batch_stride;
}

static bool needs_copy(const ccu_matrix *matrix, int role) {
  if (is_empty(matrix)) return false;
  const size_t offsets = (uintptr_t)matrix->data.address / sizeof(uint16_t) |
                         (size_t)ccu_leading(matrix) |
                         (varies_in_batch(matrix) ? matrix->batch_stride : 0) |
                         (role == C || role == BIAS ? matrix->cols : 0);
  return offsets % PIECE || (role != B && !ccu_is_row_major(matrix));
}

/* It has no memory yet. Whole cache lines are faster, but would waste too much on short lines. */
static ccu_matrix lay_out_copy(const ccu_matrix *matrix, int role) {
  ccu_matrix copy = ccu_view_matrix((ccu_view){0}, matrix->dtype, matrix->rows, matrix->cols, 0,
                                    role == B ? matrix->order : CCU_ROW_MAJOR);
  copy.stride = round_up(copy.stride, copy.stride > CACHE_LINE ? CACHE_LINE : PIECE);
  return copy;
}

static ccu_matrix bias_as_row(const ccu_product *product) {
  return product->bias ? ccu_transposed(ccu_as_column(*product->bias)) : CCU_NO_MATRIX;
}

/* A column-major c = a b is a row-major c' = b' a', but the kernels add no bias along rows. */
static void stage(staging *s, const ccu_product *product) {
  const bool flip = !ccu_is_row_major(product->c) && !product->bias;
  s->given[C] = flip ? ccu_transposed(*product->c) : *product->c;
  s->given[A] = flip ? ccu_transposed(*product->b) : *product->a;
  s->given[B] = flip ? ccu_transposed(*product->a) : *product->b;
  s->given[BIAS] = bias_as_row(product);
  for (int role = 0; role < MATRICES; role++)
    s->copies[role] =
        needs_copy(&s->given[role], role) ? lay_out_copy(&s->given[role], role) : CCU_NO_MATRIX;
}

static size_t count_elements(const ccu_matrix *copy) { return ccu_line_count(copy) * copy->stride; }

static size_t copied_bytes(const staging *s) {
  size_t elements = 0;
  for (int role = 0; role < MATRICES; role++) elements += count_elements(&s->copies[role]);
  return elements * sizeof(uint16_t);
}

static const ccu_matrix *taken(const staging *s, int role) {
  return s->copies[role].dtype ? &s->copies[role] : &s->given[role];
}

static ccu_gemm_problem describe(const staging *s, ccu_matmul_activation activation) {
  const ccu_matrix *c = taken(s, C), *a = taken(s, A), *b = taken(s, B);
  return (ccu_gemm_problem){.m = (unsigned)c->rows,
                            .n = (unsigned)c->cols,
                            .k = (unsigned)a->cols,
                            .is_f16 = c->dtype == CCU_DTYPE_F16,
                            .b_transposed = !ccu_is_row_major(b),
                            .gelu = activation == CCU_MATMUL_GELU,
                            .relu = activation == CCU_MATMUL_RELU,
                            .a_stride = (size_t)ccu_leading(a),
                            .b_stride = (size_t)ccu_leading(b),
                            .c_stride = (size_t)ccu_leading(c)};
}

/* From the first element to the last of `count` matrices of a batch. */
static ccu_slice_u16 slice_of(const ccu_matrix *matrix, size_t first, size_t count) {
  if (is_empty(matrix)) return (ccu_slice_u16){0};
  const size_t apart = varies_in_batch(matrix) ? matrix->batch_stride : 0,
               span = (ccu_line_count(matrix) - 1) * matrix->stride + ccu_line_length(matrix);
  return (ccu_slice_u16){
      ccu_view_sub(matrix->data, sizeof(uint16_t), first * apart, (count - 1) * apart + span)};
}

static ccu_status copy_matrix(ccu_stream stream, const ccu_matrix *to, const ccu_matrix *from,
                              size_t index) {
  const size_t lines = ccu_line_count(to), length = ccu_line_length(to);
  const bool transposes = to->order != from->order;
  ccu_launch launch = {.block = {.x = CCU_GEMM_COPY_THREADS}};
  if (transposes)
    launch.grid.x = ccu_divide_up(lines, CCU_GEMM_TRANSPOSE_SIDE) *
                    ccu_divide_up(length, CCU_GEMM_TRANSPOSE_SIDE);
  else
    launch.grid = (ccu_dim3){.x = ccu_divide_up(length, (size_t)CCU_GEMM_COPY_THREADS * PIECE),
                             .y = ccu_smaller(lines, MAX_GRID_Y)};
  return (transposes ? ccu_ops_gemm_transpose_launch : ccu_ops_gemm_copy_launch)(
      stream, launch, slice_of(to, index, 1), to->stride, slice_of(from, index, 1), from->stride,
      (unsigned)lines, (unsigned)length);
}

static bool suits_hopper(const ccu_gemm_problem *p, const ccu_destination *device) {
  return device->sm == CCU_HOPPER_SM && p->m && p->n && p->k;
}

static ccu_status multiply(const ccu_gemm_call *call, const ccu_destination *device,
                           ccu_ops_choice choice) {
  const ccu_gemm_problem *p = &call->problem;
  if (suits_hopper(p, device) && choice.route != CCU_ROUTE_PORTABLE)
    return ccu_gemm_on_hopper(call, device->multiprocessors, choice.tile_n);
  const size_t tiles =
      ccu_divide_up(p->m, CCU_GEMM_TILE_M) * ccu_divide_up(p->n, CCU_PORTABLE_GEMM_TILE_N);
  const ccu_launch launch = {.grid = {.x = tiles},
                             .block = {.x = CCU_PORTABLE_GEMM_THREADS},
                             .shared_bytes = CCU_PORTABLE_GEMM_SHARED_BYTES};
  return ccu_ops_gemm_portable_launch(call->stream, launch, call->c, call->a, call->b, call->bias,
                                      *p);
}

static ccu_status allocate_copies(ccu_sequence *sequence, staging *s) {
  for (int role = 0; role < MATRICES; role++) {
    ccu_matrix *copy = &s->copies[role];
    ccu_vector memory;
    if (!copy->dtype) continue;
    CCU_TRY(ccu_temporary_vector(sequence, copy->dtype, count_elements(copy), &memory));
    copy->data = memory.data;
    /* The bias is read in pairs, so with an odd n its padding is too. */
    if (role == BIAS && copy->cols % 2)
      CCU_TRY(ccu_view_zero(sequence->stream, copy->data, sizeof(uint16_t)));
  }
  return CCU_OK;
}

static ccu_status run_batch(ccu_sequence *sequence, const ccu_product *product,
                            const ccu_destination *device, ccu_ops_choice choice) {
  staging s;
  stage(&s, product);
  CCU_TRY(allocate_copies(sequence, &s));
  const ccu_stream stream = sequence->stream;
  for (size_t i = 0; i < ccu_batch_count(product->c); i++) {
    for (int role = A; role < MATRICES; role++)
      if (s.copies[role].dtype && (i == 0 || varies_in_batch(&s.given[role])))
        CCU_TRY(copy_matrix(stream, &s.copies[role], &s.given[role], i));
    /* A copy's slice includes the padding of its last line, which the kernels may touch. */
    ccu_slice_u16 slices[MATRICES];
    for (int role = 0; role < MATRICES; role++)
      slices[role] = s.copies[role].dtype ? (ccu_slice_u16){s.copies[role].data}
                                          : slice_of(&s.given[role], i, 1);
    CCU_TRY(multiply(&(ccu_gemm_call){stream, slices[C], slices[A], slices[B], slices[BIAS],
                                      describe(&s, product->activation)},
                     device, choice));
    if (s.copies[C].dtype) CCU_TRY(copy_matrix(stream, &s.given[C], &s.copies[C], i));
  }
  return CCU_OK;
}

ccu_status ccu_run_gemm_kernel(ccu_stream stream, const ccu_operands *operands,
                               const ccu_product *product, const ccu_destination *device,
                               ccu_ops_choice choice) {
  ccu_sequence sequence;
  CCU_TRY(ccu_sequence_begin(&sequence, stream, operands, false));
  if (is_empty(product->c) || !ccu_batch_count(product->c)) return CCU_OK;
  return ccu_sequence_end(&sequence, run_batch(&sequence, product, device, choice));
}

bool ccu_gemm_kernels_take(const ccu_product *product, const ccu_destination *device) {
  const ccu_matrix *c = product->c, *a = product->a;
  return device->sm >= CCU_FIRST_TUNED_SM && CCU_HALF_TYPES >> c->dtype & 1 &&
         a->dtype == c->dtype && !ccu_is_scaled(product) && !product->residual && !product->gated &&
         product->activation != CCU_MATMUL_SILU && c->rows <= CCU_MAX_GEMM_SIZE &&
         c->cols <= CCU_MAX_GEMM_SIZE && a->cols <= CCU_MAX_GEMM_SIZE;
}

bool ccu_gemm_runs_in_place(const ccu_product *product) {
  staging s;
  stage(&s, product);
  return !copied_bytes(&s);
}

size_t ccu_list_gemm_kernels(const ccu_product *product, const ccu_destination *device,
                             ccu_gemm_kernel kernels[CCU_MAX_GEMM_KERNELS]) {
  static const char *const names[] = {"ccuda sm_90, 128 x 64", "ccuda sm_90, 128 x 128",
                                      "ccuda sm_90, 128 x 192", "ccuda sm_90, 128 x 256"};
  _Static_assert(CCU_COUNT(names) == CCU_HOPPER_GEMM_MAX_TILE_N / CCU_HOPPER_GEMM_SPAN &&
                     CCU_COUNT(names) + 1 == CCU_MAX_GEMM_KERNELS,
                 "there is a kernel for each width, and the portable one");
  staging s;
  stage(&s, product);
  const ccu_gemm_problem problem = describe(&s, product->activation);
  size_t count = 0;
  if (suits_hopper(&problem, device)) {
    const unsigned best = ccu_plan_hopper_gemm(&problem, device->multiprocessors, 0).tile_n;
    for (; count < CCU_COUNT(names); count++) {
      const size_t width = (best / CCU_HOPPER_GEMM_SPAN - 1 + count) % CCU_COUNT(names);
      const ccu_hopper_gemm_needs needs = ccu_plan_hopper_gemm(
          &problem, device->multiprocessors, (unsigned)(width + 1) * CCU_HOPPER_GEMM_SPAN);
      kernels[count] = (ccu_gemm_kernel){
          names[width], {CCU_ROUTE_TUNED, needs.tile_n}, copied_bytes(&s) + needs.scratch_bytes};
    }
  }
  kernels[count++] = (ccu_gemm_kernel){"ccuda sm_80", {CCU_ROUTE_PORTABLE}, copied_bytes(&s)};
  return count;
}
