/* The checks that the tuned kernels' host calls share. */
#ifndef CCU_OPS_CHECKS_H
#define CCU_OPS_CHECKS_H

#include "core/error.h"

#include <ccuda/device.h>
#include <ccuda/slice.h>

enum { CCU_HOPPER_SM = 90 };

/* A slice, of which a call touches the first `rows` times `cols` elements. */
typedef struct ccu_operand {
  const char *name;
  ccu_view *view;
  size_t element_size, rows, cols;
  bool optional;        /* a zero slice stands for none */
  bool may_hold_output; /* the output may start where this starts */
} ccu_operand;

/* Starts a public call. Checks the stream and the operands, of which the first is the output, and
 * cuts their views to the elements that the call touches. Describes the stream's device. */
CCU_MUST_CHECK ccu_status ccu_ops_begin(const char *call, ccu_stream stream,
                                        const ccu_operand *operands, size_t operand_count,
                                        ccu_device_info *device);

/* Passes a status through, and puts the call's name on a failure of the calls that it made. */
CCU_MUST_CHECK ccu_status ccu_ops_end(const char *call, ccu_status status);

static inline size_t ccu_divide_up(size_t count, size_t size) {
  return count / size + (count % size != 0);
}

static inline size_t ccu_smaller(size_t a, size_t b) { return a < b ? a : b; }

#endif
