#include "operand/sequence.h"

#include "core/graph/scratch.h"
#include "core/memory/buffer.h"

ccu_status ccu_sequence_begin(ccu_sequence *sequence, ccu_stream stream,
                              const ccu_operands *operands, bool answers) {
  sequence->call = operands->call;
  sequence->stream = stream;
  sequence->count = 0;
  return ccu_call_submit(
      stream,
      &(ccu_call){.uses = operands->uses, .use_count = operands->count, .answers = answers});
}

ccu_status ccu_temporary_vector(ccu_sequence *sequence, ccu_dtype dtype, size_t len,
                                ccu_vector *vector) {
  if (sequence->count == CCU_COUNT(sequence->temporaries))
    return ccu_fail(CCU_ERROR_STATE, "it needs more than %zu temporary buffers", sequence->count);
  size_t bytes;
  ccu_slice_u8 memory;
  CCU_TRY(ccu_count_bytes(ccu_dtype_size(dtype), len, &bytes));
  CCU_TRY(ccu_scratch_take(sequence->stream, bytes, &memory));
  sequence->temporaries[sequence->count++] = memory;
  memory.view.len = len;
  *vector = ccu_view_vector(memory.view, dtype);
  return CCU_OK;
}

ccu_status ccu_temporary_matrix(ccu_sequence *sequence, ccu_dtype dtype, size_t rows, size_t cols,
                                ccu_order order, ccu_matrix *matrix) {
  ccu_vector memory;
  CCU_TRY(ccu_temporary_vector(sequence, dtype, rows * cols, &memory));
  *matrix = ccu_view_matrix(memory.data, dtype, rows, cols, 0, order);
  return CCU_OK;
}

ccu_status ccu_sequence_end(ccu_sequence *sequence, ccu_status status) {
  while (sequence->count)
    ccu_scratch_give_back(sequence->stream, sequence->temporaries[--sequence->count]);
  return ccu_blame_call(sequence->call, status);
}

ccu_status ccu_blame_call(const char *call, ccu_status status) {
  /* A log is worth more than the name, and recording again would drop it. */
  if (!status || ccu_last_error()->log[0]) return status;
  CCU_TRY(ccu_enter(call));
  return ccu_fail_vendor(status, ccu_last_error()->vendor_code, "%s", ccu_error_cause());
}
