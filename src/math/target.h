/* What a call may need to know of its stream before it submits anything. */
#ifndef CCU_MATH_TARGET_H
#define CCU_MATH_TARGET_H

#include "core/stream.h"

typedef struct ccu_target {
  bool is_gpu, is_capturing;
  size_t memory_bytes;
} ccu_target;

/* Takes the lock. */
static inline ccu_status ccu_find_target(ccu_stream handle, ccu_target *target) {
  ccu_stream_object *stream;
  ccu_lock();
  const ccu_status status = ccu_stream_find(handle, &stream);
  if (!status) {
    const ccu_device_info *info = &stream->object.device->context->info;
    *target = (ccu_target){info->backend == CCU_BACKEND_CUDA, stream->capture, info->memory_bytes};
  }
  ccu_unlock();
  return status;
}

#endif
