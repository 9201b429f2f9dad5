/* Allocating, freeing and copying device memory. Copies name the destination first. Each macro
 * evaluates its arguments once. */
#ifndef CCUDA_MEMORY_H
#define CCUDA_MEMORY_H

#include <ccuda/slice.h>
#include <ccuda/type_info.h>

/* Allocates `count` zeroed elements, aligned to 256 bytes, from the device's pool and in the
 * stream's order. Does not block. The device owns the buffer until it is freed. No elements give a
 * zero slice, and so does failure. */
#define ccu_alloc(stream, slice, count) \
  ccu_view_alloc(stream, &(slice)->view, CCU_ELEMENT_SIZE(*(slice)), count, true)

/* The same, without the zeroing. */
#define ccu_alloc_uninit(stream, slice, count) \
  ccu_view_alloc(stream, &(slice)->view, CCU_ELEMENT_SIZE(*(slice)), count, false)

/* Allocates `count` elements and uploads them from `src`. Blocks. Failure leaves nothing behind. */
#define ccu_alloc_from(stream, slice, src, count)                                               \
  ccu_view_alloc_from(stream, &(slice)->view, CCU_HOST_ELEMENT_SIZE(*(slice), src), src, count, \
                      CCU_HOST_BYTES(src))

/* Names the slice's buffer in errors. The first 31 bytes are copied. */
#define ccu_label(slice, text) ccu_view_label((slice).view, CCU_ELEMENT_SIZE(slice), text)

/* Frees the buffer once every stream that uses it is done, and zeroes the slice. Does not block.
 * Accepts a zero slice; refuses a stale one, and a view of only a part of the buffer. */
#define ccu_free(slice) ccu_view_free(&(slice)->view, CCU_ELEMENT_SIZE(*(slice)))

/* Copies `count` elements from the host to the start of `dst`. Blocks; `src` may then be reused. */
#define ccu_upload(stream, dst, src, count)                                        \
  ccu_view_upload(stream, (dst).view, CCU_HOST_ELEMENT_SIZE(dst, src), src, count, \
                  CCU_HOST_BYTES(src))

/* Copies the first `count` elements of `src` to the host. Blocks until they are there. */
#define ccu_download(stream, dst, src, count)                                        \
  ccu_view_download(stream, dst, (src).view, CCU_HOST_ELEMENT_SIZE(src, dst), count, \
                    CCU_HOST_BYTES(dst))

/* Copies `count` elements between two slices of one type, which must not overlap. Does not block.
 */
#define ccu_copy(stream, dst, src, count)       \
  ccu_view_copy(stream, (dst).view, (src).view, \
                CCU_SAME_ELEMENT_SIZE((dst).device_ptr, (src).device_ptr), count)

/* Sets every byte of the slice to zero. Does not block. */
#define ccu_zero(stream, slice) ccu_view_zero(stream, (slice).view, CCU_ELEMENT_SIZE(slice))

/* Sets every element, of at most 256 bytes, to the value. Does not block. */
#define ccu_fill(stream, slice, ...)                                            \
  ccu_view_fill(stream, (slice).view, CCU_CONVERTED_SIZE(slice, (__VA_ARGS__)), \
                CCU_ADDRESS_AS(__typeof__(*(slice).device_ptr), (__VA_ARGS__)))

/* The element's size. This does not compile unless the value converts to an element. */
#define CCU_CONVERTED_SIZE(slice, value) \
  (CCU_ELEMENT_SIZE(slice) + 0 * sizeof(__typeof__(1 ? *(slice).device_ptr : value)))

/* The size of the host's array where the compiler knows it, else SIZE_MAX. */
#define CCU_HOST_BYTES(pointer) __builtin_object_size(pointer, 0)

/* The element's size. The subtraction does not compile unless both point to one type. */
#define CCU_SAME_ELEMENT_SIZE(a, b) (sizeof(__typeof__(*(a))) + 0 * sizeof(__typeof__((a) - (b))))

/* Host memory has the slice's element type, or is void. Scalars match by size and signedness, and
 * char goes with either kind of byte. */
#define CCU_HOST_ELEMENT_SIZE(slice, pointer) \
  CCU_SAME_ELEMENT_SIZE((slice).device_ptr, CCU_AS_ELEMENTS((slice).device_ptr, pointer))

#ifdef __cplusplus
#define CCU_AS_ELEMENTS(like, pointer) ccu_as_elements(like, pointer)
template <class T, class U> struct ccu_host_element {
  typedef U type;
};
template <class T> struct ccu_host_element<T, void> {
  typedef T type;
};
template <> struct ccu_host_element<int8_t, char> {
  typedef int8_t type;
};
template <> struct ccu_host_element<uint8_t, char> {
  typedef uint8_t type;
};
template <> struct ccu_host_element<int64_t, long long> {
  typedef int64_t type;
};
template <> struct ccu_host_element<uint64_t, unsigned long long> {
  typedef uint64_t type;
};
template <class T, class U> typename ccu_host_element<T, U>::type *ccu_as_elements(T *, const U *);
#else
#define CCU_AS_BYTES(like) _Generic(like, int8_t *: (int8_t *)0, default: (uint8_t *)0)
#define CCU_AS_ELEMENTS(like, pointer)           \
  _Generic((pointer),                            \
      void *: (like),                            \
      const void *: (like),                      \
      char *: CCU_AS_BYTES(like),                \
      const char *: CCU_AS_BYTES(like),          \
      long long *: (int64_t *)0,                 \
      const long long *: (int64_t *)0,           \
      unsigned long long *: (uint64_t *)0,       \
      const unsigned long long *: (uint64_t *)0, \
      default: (pointer))
#endif

CCU_BEGIN_DECLS

CCU_API CCU_MUST_CHECK ccu_status ccu_view_alloc(ccu_stream stream, ccu_view *view,
                                                 size_t element_size, size_t count, bool zeroed);
CCU_API CCU_MUST_CHECK ccu_status ccu_view_alloc_from(ccu_stream stream, ccu_view *view,
                                                      size_t element_size, const void *src,
                                                      size_t count, size_t src_bytes);
CCU_API CCU_MUST_CHECK ccu_status ccu_view_label(ccu_view view, size_t element_size,
                                                 const char *text);
CCU_API ccu_status ccu_view_free(ccu_view *view, size_t element_size);
CCU_API CCU_MUST_CHECK ccu_status ccu_view_upload(ccu_stream stream, ccu_view dst,
                                                  size_t element_size, const void *src,
                                                  size_t count, size_t src_bytes);
CCU_API CCU_MUST_CHECK ccu_status ccu_view_download(ccu_stream stream, void *dst, ccu_view src,
                                                    size_t element_size, size_t count,
                                                    size_t dst_bytes);
CCU_API CCU_MUST_CHECK ccu_status ccu_view_copy(ccu_stream stream, ccu_view dst, ccu_view src,
                                                size_t element_size, size_t count);
CCU_API CCU_MUST_CHECK ccu_status ccu_view_zero(ccu_stream stream, ccu_view view,
                                                size_t element_size);
CCU_API CCU_MUST_CHECK ccu_status ccu_view_fill(ccu_stream stream, ccu_view view,
                                                size_t element_size, const void *value);

CCU_END_DECLS

#endif
