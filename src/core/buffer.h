/* Allocations, and the check of a view against the one it names. */
#ifndef CCU_CORE_BUFFER_H
#define CCU_CORE_BUFFER_H

#include "core/history.h"
#include "core/object.h"

typedef struct ccu_buffer_object {
  ccu_object object;
  void *address;
  size_t bytes;
  bool borrowed; /* the memory is not ours to free */
  ccu_history history;
} ccu_buffer_object;

/* Bytes of a buffer that an operation touches. */
typedef struct ccu_range {
  ccu_buffer_object *buffer; /* NULL for a zero slice */
  size_t begin, end;
  ccu_access access;
} ccu_range;

/* Checks that a view is live, in range, and of `device` if one is given. Needs the lock. */
CCU_MUST_CHECK ccu_status ccu_view_resolve(const ccu_view *view, size_t element_size,
                                           const ccu_device_object *device, const char *argument,
                                           ccu_range *range);

/* Makes a buffer object with no memory yet. Needs the lock. */
CCU_MUST_CHECK ccu_status ccu_buffer_add(ccu_device_object *device, size_t bytes,
                                         ccu_buffer_object **buffer);

/* Frees a buffer of a closing device, whose streams are idle. */
void ccu_buffer_release(ccu_buffer_object *buffer);

#endif
