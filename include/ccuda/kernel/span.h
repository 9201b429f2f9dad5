/* Parameters that bring more of a slice than its address. The host passes an ordinary slice. */
#ifndef CCUDA_KERNEL_SPAN_H
#define CCUDA_KERNEL_SPAN_H

#include <ccuda/fp8.h>
#include <ccuda/kernel/debug.h>

/* Defines three types, which the compiler knows by their names:
 *   ccu_span_NAME        .data and .len
 *   ccu_span_const_NAME  the same, only read
 *   ccu_out_NAME         a pointer to one value; the launch checks that the slice has exactly one
 */
#define CCU_DEFINE_SPAN(name, T)         \
  typedef struct ccu_span_##name {       \
    T *data;                             \
    size_t len;                          \
  } ccu_span_##name;                     \
  typedef struct ccu_span_const_##name { \
    const T *data;                       \
    size_t len;                          \
  } ccu_span_const_##name;               \
  typedef T *ccu_out_##name

CCU_DEFINE_SPAN(i8, int8_t);
CCU_DEFINE_SPAN(u8, uint8_t);
CCU_DEFINE_SPAN(i16, int16_t);
CCU_DEFINE_SPAN(u16, uint16_t);
CCU_DEFINE_SPAN(i32, int32_t);
CCU_DEFINE_SPAN(u32, uint32_t);
CCU_DEFINE_SPAN(i64, int64_t);
CCU_DEFINE_SPAN(u64, uint64_t);
CCU_DEFINE_SPAN(f16, __half);
CCU_DEFINE_SPAN(bf16, __nv_bfloat16);
CCU_DEFINE_SPAN(f32, float);
CCU_DEFINE_SPAN(f64, double);
CCU_DEFINE_SPAN(float2, float2);
CCU_DEFINE_SPAN(float4, float4);

/* The element, to read or to assign, with its index checked. `span` is evaluated twice. */
#define ccu_at(span, index) ((span).data[ccu_assert_in_bounds(index, (span).len)])

#endif
