#include "core/buffer.h"

#include "core/submit.h"

#include <ccuda/memory.h>
#include <stdlib.h>

static void discard(ccu_buffer_object *buffer) {
  ccu_history_clear(&buffer->history);
  free(buffer);
}

static ccu_op free_op(const ccu_buffer_object *buffer) {
  return (ccu_op){CCU_OP_FREE, .memory = {.dst = buffer->address, .bytes = buffer->bytes}};
}

void ccu_buffer_release(ccu_buffer_object *buffer) {
  const ccu_device_object *device = buffer->object.device;
  const ccu_op op = free_op(buffer);
  ccu_mute_errors(true);
  if (buffer->address && !buffer->borrowed)
    device->context->backend->enqueue(device->context->native, device->own_stream->native, &op);
  ccu_mute_errors(false);
  discard(buffer);
}

ccu_status ccu_buffer_add(ccu_device_object *device, size_t bytes, ccu_buffer_object **buffer) {
  *buffer = malloc(sizeof **buffer);
  if (!*buffer) return ccu_fail_host_memory();
  **buffer = (ccu_buffer_object){.bytes = bytes};
  ccu_history_init(&(*buffer)->history);
  ccu_status status = ccu_object_add(&(*buffer)->object, CCU_KIND_BUFFER, device);
  if (status) free(*buffer);
  return status;
}

static ccu_status check_size(const ccu_device_object *device, size_t element_size, size_t count,
                             size_t *bytes) {
  if (__builtin_mul_overflow(element_size, count, bytes))
    return ccu_fail(CCU_ERROR_RANGE, "count is %zu elements of %zu bytes, which overflows a size_t",
                    count, element_size);
  if (*bytes > device->context->info.memory_bytes)
    return ccu_fail(
        CCU_ERROR_OUT_OF_MEMORY,
        "out of memory: count is %zu elements, or %zu bytes, and the device has %zu in all", count,
        *bytes, device->context->info.memory_bytes);
  return CCU_OK;
}

ccu_status ccu_view_alloc(ccu_stream stream, ccu_view *view, size_t element_size, size_t count,
                          bool zeroed) {
  if (view) *view = (ccu_view){0};
  CCU_TRY(ccu_enter(zeroed ? "ccu_alloc" : "ccu_alloc_uninit"));
  if (!view) return ccu_fail_null("slice");
  ccu_stream_object *queue;
  ccu_buffer_object *buffer;
  size_t bytes;
  ccu_lock();
  CCU_TRY_LOCKED(ccu_stream_find(stream, &queue));
  CCU_TRY_LOCKED(check_size(queue->object.device, element_size, count, &bytes));
  if (!bytes) return ccu_unlock_with(CCU_OK);
  CCU_TRY_LOCKED(ccu_buffer_add(queue->object.device, bytes, &buffer));

  const uint64_t id = buffer->object.id;
  const ccu_op op = {CCU_OP_ALLOC, .alloc = {&buffer->address, bytes, zeroed}};
  ccu_status status = ccu_submit(queue, &op, &(ccu_range){buffer, 0, bytes, CCU_ACCESS_WRITE}, 1);

  ccu_lock();
  if (!ccu_object_peek(id))
    return ccu_unlock_with(ccu_fail(CCU_ERROR_HANDLE, "the device was closed"));
  if (status) {
    ccu_object_remove(&buffer->object);
    discard(buffer);
  } else {
    *view = (ccu_view){buffer->address, count, id};
  }
  return ccu_unlock_with(status);
}

/* The one stream that may still be using the buffer; with several, the reaper. */
static ccu_stream_object *stream_to_free_on(const ccu_buffer_object *buffer) {
  ccu_device_object *device = buffer->object.device;
  ccu_stream_object *user = NULL;
  for (unsigned i = 0; i < buffer->history.count; i++) {
    const ccu_past_use *use = &buffer->history.uses[i];
    if (use->ticket <= device->finished[use->slot]) continue;
    ccu_stream_object *stream = device->streams[use->slot];
    if ((user && user != stream) || !stream->object.id) return device->reaper;
    user = stream;
  }
  return user ? user : device->own_stream;
}

static ccu_status check_freeable(const ccu_range *range) {
  if (range->buffer->borrowed)
    return ccu_fail(CCU_ERROR_ARGUMENT, "slice is a kernel's variable, not an allocation");
  if (range->begin == 0 && range->end == range->buffer->bytes) return CCU_OK;
  return ccu_fail(CCU_ERROR_ARGUMENT,
                  "slice is a view of bytes %zu to %zu of a buffer of %zu; free the whole slice",
                  range->begin, range->end, range->buffer->bytes);
}

ccu_status ccu_view_free(ccu_view *view, size_t element_size) {
  if (!view || (!view->buffer && !view->len)) return CCU_OK;
  CCU_TRY(ccu_enter("ccu_free"));
  ccu_range range;
  ccu_lock();
  CCU_TRY_LOCKED(ccu_view_resolve(view, element_size, NULL, "slice", &range));
  CCU_TRY_LOCKED(check_freeable(&range));
  ccu_buffer_object *buffer = range.buffer;
  const bool was_lost = buffer->object.device->context->lost;
  const ccu_op op = free_op(buffer);
  range.access = CCU_ACCESS_WRITE;
  ccu_object_remove(&buffer->object);
  *view = (ccu_view){0};

  ccu_mute_errors(was_lost);
  ccu_status status = ccu_submit(stream_to_free_on(buffer), &op, &range, 1);
  ccu_mute_errors(false);
  discard(buffer);
  return was_lost ? CCU_OK : status;
}
