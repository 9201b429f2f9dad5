/* Uninitialized memory for the steps of one call. A graph holds all that is allocated in its
 * capture, so there the later calls of a stream reuse what the earlier ones have given back. */
#ifndef CCU_CORE_GRAPH_SCRATCH_H
#define CCU_CORE_GRAPH_SCRATCH_H

#include "core/object.h"

#include <ccuda/slice.h>

/* Gives at least `bytes`. */
CCU_EXCLUDES_LOCK CCU_MUST_CHECK ccu_status ccu_scratch_take(ccu_stream stream, size_t bytes,
                                                             ccu_slice_u8 *scratch);
/* After the last operation that uses it has been submitted. */
CCU_EXCLUDES_LOCK void ccu_scratch_give_back(ccu_stream stream, ccu_slice_u8 scratch);

/* What has been given back in a capture. An empty slice is a free place. */
typedef struct ccu_idle_scratch {
  struct ccu_idle_piece {
    ccu_stream stream;
    ccu_slice_u8 memory;
  } pieces[16];
} ccu_idle_scratch;

CCU_EXCLUDES_LOCK void ccu_idle_scratch_free(ccu_idle_scratch *idle);

#endif
