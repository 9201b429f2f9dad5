/* Which products of plain weights come here. */
#include "ops/few_rows/few_rows.h"

bool ccu_few_rows_take(const ccu_product *product, const ccu_destination *device) {
  const ccu_matrix *b = product->b;
  const ccu_ops_choice forced = ccu_ops_forced();
  return product->c->rows <= CCU_FEW_ROWS && ccu_batch_count(product->c) == 1 &&
         CCU_HALF_TYPES >> b->dtype & 1 && !ccu_is_row_major(b) && ccu_has_aligned_lines(b) &&
         b->rows && b->rows % 8 == 0 && b->rows <= CCU_FEW_ROWS_MAX_K &&
         device->sm >= CCU_FIRST_TUNED_SM && forced.route != CCU_ROUTE_LIBRARY && !forced.tile_n;
}

ccu_status ccu_multiply_few_rows(ccu_stream stream, const ccu_operands *operands,
                                 const ccu_product *product, const ccu_destination *device) {
  const ccu_matrix *b = product->b;
  const ccu_weights weights = {ccu_matrix_bytes(b),
                               {(unsigned)b->rows, (unsigned)b->cols, CCU_PLAIN_BITS,
                                .is_f16 = b->dtype == CCU_DTYPE_F16,
                                .strip_bytes = (size_t)ccu_leading(b) * 2 * CCU_STRIP}};
  ccu_sequence sequence;
  CCU_TRY(ccu_sequence_begin(&sequence, stream, operands, false));
  return ccu_sequence_end(&sequence,
                          (ccu_takes_kernels(device) ? ccu_few_rows_queue : ccu_few_rows_on_cpu)(
                              &sequence, *product, &weights, device));
}
