/* Sums and prefix sums of the first `count` elements of a slice, at any alignment. Floats are added
 * in a fixed order, so on one device the same input gives the same bits each time. Integers wrap
 * around; ccu_cast turns an i32 slice into a u32 one. A slice that is too short is an error. A call
 * borrows at most a thousandth of its input's size, or 8 bytes, from the device's pool. */
#ifndef CCUDA_OPS_SUM_H
#define CCUDA_OPS_SUM_H

#include <ccuda/slice.h>

CCU_BEGIN_DECLS

/* total[0] = x[0] + ... + x[count - 1], or 0 for no elements. It must lie outside those. */
CCU_API CCU_MUST_CHECK ccu_status ccu_sum_f32(ccu_stream stream, ccu_slice_f32 total,
                                              ccu_slice_f32 x, size_t count);
CCU_API CCU_MUST_CHECK ccu_status ccu_sum_u32(ccu_stream stream, ccu_slice_u32 total,
                                              ccu_slice_u32 x, size_t count);

typedef enum ccu_prefix {
  CCU_PREFIX_INCLUSIVE, /* y[i] = x[0] + ... + x[i] */
  CCU_PREFIX_EXCLUSIVE, /* y[i] = x[0] + ... + x[i - 1], and y[0] = 0 */
} ccu_prefix;

/* `y` may be `x`, but must not overlap it otherwise. */
CCU_API CCU_MUST_CHECK ccu_status ccu_prefix_sum_f32(ccu_stream stream, ccu_slice_f32 y,
                                                     ccu_slice_f32 x, size_t count,
                                                     ccu_prefix prefix);
CCU_API CCU_MUST_CHECK ccu_status ccu_prefix_sum_u32(ccu_stream stream, ccu_slice_u32 y,
                                                     ccu_slice_u32 x, size_t count,
                                                     ccu_prefix prefix);

CCU_END_DECLS

#endif
