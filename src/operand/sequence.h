/* A public call that is made of several operations, with temporary buffers between them. */
#ifndef CCU_OPERAND_SEQUENCE_H
#define CCU_OPERAND_SEQUENCE_H

#include "operand/operand.h"

typedef struct ccu_sequence {
  const char *call;
  ccu_stream stream;
  size_t count;
  ccu_slice_u8 temporaries[16];
} ccu_sequence;

/* Checks the stream and every operand's buffer, so that no step runs unless all can. A sequence
 * that `answers` the host is refused in a capture. */
CCU_MUST_CHECK ccu_status ccu_sequence_begin(ccu_sequence *sequence, ccu_stream stream,
                                             const ccu_operands *operands, bool answers);

/* Uninitialized memory that lasts until the end. The matrix is dense. */
CCU_MUST_CHECK ccu_status ccu_temporary_vector(ccu_sequence *sequence, ccu_dtype dtype, size_t len,
                                               ccu_vector *vector);
CCU_MUST_CHECK ccu_status ccu_temporary_matrix(ccu_sequence *sequence, ccu_dtype dtype, size_t rows,
                                               size_t cols, ccu_order order, ccu_matrix *matrix);

/* Frees the temporaries and gives `status`, with a failure put under the call's own name. */
ccu_status ccu_sequence_end(ccu_sequence *sequence, ccu_status status);

/* That alone, for a call that has made other public calls. */
ccu_status ccu_blame_call(const char *call, ccu_status status);

#endif
