/* From a product in any layout to one that a kernel takes. The lines of a and b must start at
 * multiples of 16 bytes, and a matrix that lies otherwise goes through a copy. So does fp8 that
 * only a wider type can bring to the tensor cores. */
#include "ops/gemm/gemm.h"

#include "gemm_copy.kernel.h"
#include "gemm_portable.kernel.h"
#include "ops/gemm/gemm_hopper.h"

enum {
  MAX_THREADS = 1 << 30,
  PIECE = CCU_GEMM_PIECE,
  PIECE_BYTES = 16,
  CACHE_LINE = 64 /* elements */
};
enum { A, B, OPERANDS };

/* A product with its own views, which may be changed. It points into itself. */
typedef struct staging {
  ccu_product product;
  ccu_matrix c, residual, operands[OPERANDS];
  ccu_matrix originals[OPERANDS]; /* of those that are copies, and otherwise zero */
  bool is_on_hopper;
} staging;

static size_t round_up(size_t count, size_t unit) { return ccu_divide_up(count, unit) * unit; }

static bool is_empty(const ccu_matrix *matrix) { return !matrix->rows || !matrix->cols; }

static size_t count_different(const ccu_matrix *matrix) {
  return ccu_strides_of(matrix).batch ? matrix->batch : 1;
}

static bool has_aligned_lines(const ccu_matrix *matrix) {
  return ccu_lines_start_at(matrix, PIECE_BYTES);
}

static bool has_aligned_rows(const ccu_matrix *matrix) {
  return !matrix || (ccu_is_row_major(matrix) && has_aligned_lines(matrix));
}

static bool takes_hopper(const ccu_product *product, const ccu_destination *device,
                         ccu_ops_choice choice) {
  return device->sm == CCU_HOPPER_SM && choice.route != CCU_ROUTE_PORTABLE &&
         !is_empty(product->a) && !is_empty(product->b);
}

/* The sm_80 kernel needs a row-major a. In a row-major b it needs whole pieces, as a gate does. */
static ccu_order order_needed(const staging *s, int role) {
  if (role == A && !s->is_on_hopper) return CCU_ROW_MAJOR;
  if (role == B && (s->product.gated || !s->is_on_hopper) && s->c.cols % PIECE)
    return CCU_COLUMN_MAJOR;
  return s->operands[role].order;
}

/* It has no memory yet. Whole cache lines are faster, but would waste too much on short lines. */
static ccu_matrix lay_out_copy(const ccu_matrix *matrix, ccu_dtype dtype, ccu_order order) {
  ccu_matrix copy = ccu_view_matrix((ccu_view){0}, dtype, matrix->rows, matrix->cols, 0, order);
  copy.stride = round_up(copy.stride, copy.stride > CACHE_LINE ? CACHE_LINE : PIECE);
  return ccu_batched(copy, count_different(matrix), ccu_line_count(&copy) * copy.stride);
}

/* A column-major c = a b is a row-major c' = b' a', unless its columns have a meaning. */
static void stage(staging *s, const ccu_product *product, const ccu_destination *device,
                  ccu_ops_choice choice) {
  const bool flip =
      !ccu_is_row_major(product->c) && !product->bias && !product->gated && !ccu_is_fp8(product->a);
  s->product = *product;
  s->product.c = &s->c, s->product.a = &s->operands[A], s->product.b = &s->operands[B];
  s->c = flip ? ccu_transposed(*product->c) : *product->c;
  s->operands[A] = flip ? ccu_transposed(*product->b) : *product->a;
  s->operands[B] = flip ? ccu_transposed(*product->a) : *product->b;
  if (flip && product->residual) {
    s->residual = ccu_transposed(*product->residual);
    s->product.residual = &s->residual;
  }
  s->is_on_hopper = takes_hopper(product, device, choice);
  for (int role = A; role < OPERANDS; role++) {
    ccu_matrix *matrix = &s->operands[role];
    const ccu_order order = order_needed(s, role);
    s->originals[role].dtype = CCU_DTYPE_NONE;
    if (is_empty(matrix) || (order == matrix->order && has_aligned_lines(matrix))) continue;
    s->originals[role] = *matrix;
    *matrix = lay_out_copy(matrix, matrix->dtype, order);
  }
}

static size_t count_copied(const staging *s, int role) {
  return s->originals[role].dtype ? s->operands[role].batch * s->operands[role].batch_stride : 0;
}

static size_t copied_bytes(const staging *s) {
  return (count_copied(s, A) + count_copied(s, B)) * sizeof(uint16_t);
}

static ccu_status copy_operands(ccu_sequence *sequence, staging *s) {
  ccu_gemm_copy copies[OPERANDS] = {0};
  ccu_slice_u8 to[OPERANDS] = {0}, from[OPERANDS] = {0};
  ccu_vector memory;
  CCU_TRY(ccu_temporary_vector(sequence, s->operands[A].dtype, copied_bytes(s) / sizeof(uint16_t),
                               &memory));
  for (int role = A; role < OPERANDS; role++) {
    ccu_matrix *copy = &s->operands[role];
    if (!s->originals[role].dtype) continue;
    const size_t count = count_copied(s, role), lines = ccu_line_count(copy),
                 length = ccu_line_length(copy);
    const ccu_matrix by_lines =
        ccu_is_row_major(copy) ? s->originals[role] : ccu_transposed(s->originals[role]);
    copy->data =
        ccu_view_sub(memory.data, sizeof(uint16_t), role == A ? 0 : memory.len - count, count);
    copies[role] =
        (ccu_gemm_copy){copy->batch * lines * ccu_divide_up(length, PIECE), (unsigned)lines,
                        (unsigned)length, copy->stride, ccu_strides_of(&by_lines)};
    to[role] = (ccu_slice_u8){{copy->data.address, count * sizeof(uint16_t), copy->data.buffer}};
    from[role] = ccu_matrix_bytes(&by_lines);
  }
  ccu_launch launch = ccu_launch_for(ccu_smaller(copies[A].pieces + copies[B].pieces, MAX_THREADS));
  launch.starts_early = true;
  return ccu_ops_gemm_copy_launch(sequence->stream, launch, to[A], to[B], from[A], from[B],
                                  copies[A], copies[B]);
}

/* `scales` has a row for each line of the operand or for each block of them, or one row. */
static ccu_gemm_scales describe_scales(const ccu_matrix *scales, size_t lines) {
  const ccu_gemm_strides strides = ccu_strides_of(scales);
  return (ccu_gemm_scales){scales->rows > 1 ? strides.row : 0,
                           scales->cols > 1 ? strides.column : 0,
                           scales->rows == lines ? 0 : __builtin_ctz(CCU_GEMM_SCALE_BLOCK)};
}

static ccu_gemm_scales scales_of(const ccu_product *product, int role) {
  const ccu_matrix *scales = role == A ? product->a_scales : product->b_scales;
  if (!scales) return (ccu_gemm_scales){0};
  if (role == A) return describe_scales(scales, product->a->rows);
  const ccu_matrix by_columns = ccu_transposed(*scales);
  return describe_scales(&by_columns, product->b->cols);
}

static ccu_wgmma_type type_of(const ccu_product *product) {
  switch (product->a->dtype) {
  case CCU_DTYPE_F16: return CCU_WGMMA_F16;
  case CCU_DTYPE_BF16: return CCU_WGMMA_BF16;
  case CCU_DTYPE_E5M2: return CCU_WGMMA_E5M2_E4M3;
  default: return product->b->dtype == CCU_DTYPE_E5M2 ? CCU_WGMMA_E4M3_E5M2 : CCU_WGMMA_E4M3;
  }
}

static ccu_gemm_operand describe_operand(const ccu_matrix *matrix) {
  return (ccu_gemm_operand){(size_t)ccu_leading(matrix), ccu_strides_of(matrix).batch,
                            !ccu_is_row_major(matrix)};
}

static ccu_gemm_call describe(ccu_sequence *sequence, const ccu_product *product) {
  const ccu_epilogue_args epilogue = ccu_describe_epilogue(product);
  return (ccu_gemm_call){
      sequence,
      product,
      epilogue.c,
      epilogue.bias,
      epilogue.residual,
      {.epilogue = epilogue.layout,
       .k = (unsigned)product->a->cols,
       .batch = (unsigned)ccu_batch_count(product->c),
       .type = type_of(product),
       .has_residual = product->residual,
       .has_aligned_rows = has_aligned_rows(product->c) && has_aligned_rows(product->residual),
       .a = describe_operand(product->a),
       .b = describe_operand(product->b),
       .a_scales = scales_of(product, A),
       .b_scales = scales_of(product, B)}};
}

static ccu_status launch_portable(const ccu_gemm_call *call) {
  const ccu_epilogue *e = &call->problem.epilogue;
  const size_t tiles = ccu_divide_up(e->m, CCU_GEMM_TILE_M) * call->problem.batch *
                       ccu_divide_up(e->n, CCU_PORTABLE_GEMM_TILE_N >> e->gated);
  const ccu_launch launch = {.grid = {.x = tiles},
                             .block = {.x = CCU_PORTABLE_GEMM_THREADS},
                             .shared_bytes = CCU_PORTABLE_GEMM_SHARED_BYTES};
  return ccu_ops_gemm_portable_launch(
      call->sequence->stream, launch, call->c, ccu_matrix_bytes(call->product->a),
      ccu_matrix_bytes(call->product->b), call->bias, call->residual, call->problem);
}

/* The kernels scale in steps only by whole halves of a tile. */
static bool needs_widening(const ccu_product *product, const ccu_destination *device,
                           ccu_ops_choice choice) {
  if (!ccu_is_fp8(product->a)) return false;
  const ccu_gemm_scales b = scales_of(product, B);
  const bool takes_scales =
      ccu_gemm_scales_each_line(b)
          ? !b.per_step
          : !b.per_group || !product->gated || product->c->cols % CCU_GEMM_SCALE_BLOCK == 0;
  return !takes_hopper(product, device, choice) || !takes_scales || !has_aligned_rows(product->a) ||
         ccu_is_row_major(product->b) || !has_aligned_lines(product->b);
}

static ccu_status widen(ccu_sequence *sequence, const ccu_product *product, int role,
                        ccu_dtype dtype, ccu_matrix *wide) {
  const ccu_matrix lines = role == A ? *product->a : ccu_transposed(*product->b);
  const size_t batch = count_different(&lines), each = lines.rows * lines.cols;
  ccu_vector memory;
  CCU_TRY(ccu_temporary_vector(sequence, dtype, batch * each, &memory));
  *wide = ccu_batched(ccu_view_matrix(memory.data, dtype, lines.rows, lines.cols, 0, CCU_ROW_MAJOR),
                      ccu_batch_count(product->c), batch > 1 ? each : 0);
  if (role == B) *wide = ccu_transposed(*wide);
  if (!each) return CCU_OK;
  return ccu_ops_gemm_widen_launch(
      sequence->stream, ccu_launch_for(ccu_smaller(memory.len, MAX_THREADS)),
      ccu_matrix_bytes(wide), ccu_matrix_bytes(&lines),
      ccu_scales_slice(role == A ? product->a_scales : product->b_scales),
      (ccu_gemm_widening){memory.len, (unsigned)lines.rows, (unsigned)lines.cols,
                          lines.dtype == CCU_DTYPE_E5M2,
                          dtype == CCU_DTYPE_F32 ? CCU_GEMM_F32 : CCU_GEMM_BF16,
                          ccu_strides_of(&lines), scales_of(product, role)});
}

ccu_status ccu_widen_first(ccu_sequence *sequence, ccu_product *product, ccu_dtype dtype,
                           ccu_matrix wide[2]) {
  CCU_TRY(widen(sequence, product, A, dtype, &wide[A]));
  CCU_TRY(widen(sequence, product, B, dtype, &wide[B]));
  product->a = &wide[A], product->b = &wide[B];
  product->a_scales = product->b_scales = NULL;
  return CCU_OK;
}

static ccu_status multiply(ccu_sequence *sequence, ccu_product product,
                           const ccu_destination *device, ccu_ops_choice choice) {
  ccu_matrix normed, wide[OPERANDS];
  if (product.norm_weight) CCU_TRY(ccu_normalize_first(sequence, &product, &normed));
  if (needs_widening(&product, device, choice))
    CCU_TRY(ccu_widen_first(sequence, &product, CCU_DTYPE_BF16, wide));
  staging s;
  stage(&s, &product, device, choice);
  if (copied_bytes(&s)) CCU_TRY(copy_operands(sequence, &s));
  const ccu_gemm_call call = describe(sequence, &s.product);
  if (!s.is_on_hopper) return launch_portable(&call);
  const ccu_hopper_plan plan = ccu_plan_hopper_gemm(&call, device->multiprocessors, choice);
  return ccu_gemm_on_hopper(&call, &plan, device->multiprocessors);
}

ccu_status ccu_run_gemm_kernel(ccu_stream stream, const ccu_operands *operands,
                               const ccu_product *product, const ccu_destination *device,
                               ccu_ops_choice choice) {
  ccu_sequence sequence;
  CCU_TRY(ccu_sequence_begin(&sequence, stream, operands, false));
  if (is_empty(product->c) || !ccu_batch_count(product->c)) return CCU_OK;
  return ccu_sequence_end(&sequence, multiply(&sequence, *product, device, choice));
}

bool ccu_gemm_kernels_take(const ccu_product *product, const ccu_destination *device) {
  const ccu_matrix *c = product->c, *a = product->a;
  return device->sm >= CCU_FIRST_TUNED_SM && (CCU_HALF_TYPES | CCU_FP8_TYPES) >> a->dtype & 1 &&
         c->rows <= CCU_MAX_GEMM_SIZE && c->cols <= CCU_MAX_GEMM_SIZE &&
         a->cols <= CCU_MAX_GEMM_SIZE;
}

double ccu_estimate_gemm(const ccu_product *product, const ccu_destination *device) {
  const ccu_ops_choice any = {0};
  staging s;
  stage(&s, product, device, any);
  if (!s.is_on_hopper || !ccu_batch_count(product->c)) return 0;
  const ccu_gemm_call call = describe(NULL, &s.product);
  return ccu_plan_hopper_gemm(&call, device->multiprocessors, any).cost +
         (copied_bytes(&s) ? ccu_estimate_pass(2 * (double)copied_bytes(&s)) : 0);
}

static const char *name_of(const ccu_hopper_plan *plan) {
  static const char *const names[] = {
      "ccuda sm_90, persistent, up to 64 columns", "ccuda sm_90, persistent, up to 128 columns",
      "ccuda sm_90, persistent, up to 192 columns", "ccuda sm_90, persistent, up to 256 columns"};
  return plan->is_split ? "ccuda sm_90, split" : names[(plan->tiling.tile_n - 1) / CCU_GEMM_SPAN];
}

static bool is_listed(const char *name, const ccu_gemm_kernel *kernels, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (kernels[i].name == name) return true;
  return false;
}

size_t ccu_list_gemm_kernels(const ccu_product *product, const ccu_destination *device,
                             ccu_gemm_kernel kernels[CCU_MAX_GEMM_KERNELS]) {
  static const ccu_ops_choice choices[] = {
      {CCU_ROUTE_TUNED},      {CCU_ROUTE_TUNED, 256}, {CCU_ROUTE_TUNED, 192},
      {CCU_ROUTE_TUNED, 128}, {CCU_ROUTE_TUNED, 64},  {CCU_ROUTE_TUNED, .tile_m = CCU_GEMM_SPAN}};
  const ccu_ops_choice portable = {CCU_ROUTE_PORTABLE};
  size_t count = 0;
  staging s;
  stage(&s, product, device, choices[0]);
  const ccu_gemm_call call = describe(NULL, &s.product);
  for (size_t i = 0; s.is_on_hopper && call.problem.batch && i < CCU_COUNT(choices); i++) {
    const ccu_hopper_plan plan = ccu_plan_hopper_gemm(&call, device->multiprocessors, choices[i]);
    if (!is_listed(name_of(&plan), kernels, count))
      kernels[count++] = (ccu_gemm_kernel){name_of(&plan), choices[i],
                                           copied_bytes(&s) + plan.part_sums * sizeof(float)};
  }
  stage(&s, product, device, portable);
  kernels[count++] = (ccu_gemm_kernel){"ccuda sm_80", portable, copied_bytes(&s)};
  return count;
}
