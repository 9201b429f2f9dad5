/* Launching a product of few rows. */
#include "few_rows.kernel.h"
#include "ops/copy/copy.h"
#include "ops/few_rows/few_rows.h"

enum { WARP = 32 };

#define KERNEL(bits, type, bands)                                \
  [(bits) / 8][CCU_DTYPE_##type == CCU_DTYPE_F16][(bands) - 1] = \
      ccu_ops_few_rows_##bits##_##type##_##bands##_launch,
static __typeof__(ccu_ops_few_rows_4_F16_1_launch) *const kernels[3][2][2] = {
    CCU_EACH_FEW_ROWS_KERNEL(KERNEL)};

static ccu_status launch(ccu_stream stream, const ccu_product *product, const ccu_weights *b,
                         ccu_few_rows_division d, ccu_slice_f32 parts) {
  const ccu_epilogue_args out = ccu_describe_epilogue(product);
  const ccu_matrix norm_weight =
      product->norm_weight ? ccu_as_column(*product->norm_weight) : CCU_NO_MATRIX;
  d.plan.a_stride = (size_t)ccu_leading(product->a);
  const ccu_launch shape = {.grid = {.x = d.blocks, .y = d.parts},
                            .block = {.x = (size_t)CCU_FEW_ROWS_WARPS * WARP},
                            .shared_bytes = d.shared_bytes,
                            .starts_early = true};
  CCU_TRY(kernels[b->layout.bits / 8][b->layout.is_f16][product->c->rows > CCU_BAND_ROWS](
      stream, shape, out.c, parts, ccu_matrix_bytes(product->a), ccu_matrix_bytes(&norm_weight),
      b->bytes, out.bias, out.residual, d.plan));
  if (d.parts == 1) return CCU_OK;
  ccu_launch each = ccu_launch_for(ccu_count_long_runs(d.plan.epilogue.n));
  each.grid.y = product->c->rows, each.starts_early = true;
  return ccu_ops_few_rows_add_parts_launch(stream, each, out.c, parts, out.bias, out.residual,
                                           d.plan, (unsigned)d.parts);
}

/* The kernel reads a's rows in aligned chunks. */
static ccu_status align_rows(ccu_sequence *sequence, ccu_matrix *a) {
  if (ccu_is_row_major(a) && ccu_has_aligned_lines(a)) return CCU_OK;
  a->is_batch = false;
  ccu_tensor dense = ccu_matrix_tensor(a);
  CCU_TRY(ccu_stand_in(sequence, &dense, CCU_ACCESS_READ));
  *a = ccu_view_matrix(dense.data, a->dtype, a->rows, a->cols, 0, CCU_ROW_MAJOR);
  return CCU_OK;
}

/* A block must have whole rows. */
static bool can_fuse_norm(const ccu_product *product, const ccu_weights *b,
                          const ccu_destination *device) {
  const ccu_vector *weight = product->norm_weight;
  return product->c->rows <= CCU_FEW_ROWS && weight->stride == 1 &&
         (uintptr_t)weight->data.address % CCU_CHUNK_BYTES == 0 &&
         ccu_divide_few_rows(product, b, device).parts == 1;
}

static const ccu_matrix *some_rows(ccu_matrix *rows, const ccu_matrix *matrix, size_t first) {
  if (!matrix) return NULL;
  *rows = ccu_submatrix(*matrix, first, 0, ccu_smaller(matrix->rows - first, CCU_FEW_ROWS),
                        matrix->cols);
  return rows;
}

ccu_status ccu_few_rows_queue(ccu_sequence *sequence, ccu_product product, const ccu_weights *b,
                              const ccu_destination *device) {
  ccu_matrix a = *product.a, rows[3];
  if (product.norm_weight && !can_fuse_norm(&product, b, device))
    CCU_TRY(ccu_normalize_first(sequence, &product, &a));
  CCU_TRY(align_rows(sequence, &a));
  ccu_vector parts = {0};
  for (size_t first = 0; first < a.rows; first += CCU_FEW_ROWS) {
    ccu_product pass = product;
    pass.a = some_rows(&rows[0], &a, first);
    pass.c = some_rows(&rows[1], product.c, first);
    pass.residual = some_rows(&rows[2], product.residual, first);
    const ccu_few_rows_division d = ccu_divide_few_rows(&pass, b, device);
    const size_t sums = d.part_sums;
    if (sums > parts.len) CCU_TRY(ccu_temporary_vector(sequence, CCU_DTYPE_F32, sums, &parts));
    CCU_TRY(launch(sequence->stream, &pass, b, d,
                   sums ? (ccu_slice_f32){parts.data} : (ccu_slice_f32){0}));
  }
  return CCU_OK;
}
