#include "core/stream.h"

#include "core/submit.h"

#include <stdlib.h>

void ccu_stream_release(ccu_stream_object *stream) {
  const ccu_context *context = stream->object.device->context;
  if (stream->join_event) context->backend->event_destroy(context->native, stream->join_event);
  context->backend->stream_destroy(context->native, stream->native);
  free(stream);
}

static ccu_status publish(ccu_stream_object *stream, ccu_stream_object **role, ccu_stream *handle) {
  ccu_device_object *device = stream->object.device;
  ccu_lock();
  while (stream->slot < CCU_MAX_STREAMS && device->streams[stream->slot]) stream->slot++;
  if (stream->slot == CCU_MAX_STREAMS)
    return ccu_unlock_with(ccu_fail(
        CCU_ERROR_ARGUMENT, "the device already has %d streams, the limit", CCU_MAX_USER_STREAMS));
  CCU_TRY_LOCKED(ccu_object_add(&stream->object, CCU_KIND_STREAM, device));
  device->streams[stream->slot] = stream;
  if (stream->slot == device->slots_in_use) device->slots_in_use++;
  if (role && !*role) *role = stream;
  handle->id = stream->object.id;
  return ccu_unlock_with(CCU_OK);
}

ccu_status ccu_stream_add(ccu_device_object *device, const ccu_stream_desc *desc,
                          ccu_stream_object **role, ccu_stream *handle) {
  ccu_context *context = device->context;
  ccu_stream_object *stream = calloc(1, sizeof *stream);
  if (!stream) return ccu_fail_host_memory();
  stream->object.device = device;
  ccu_status status = context->backend->stream_create(context->native, desc, &stream->native);
  if (status) {
    free(stream);
    return ccu_context_note(context, status);
  }
  status = publish(stream, role, handle);
  if (status) ccu_stream_release(stream);
  return status;
}

static ccu_status ensure_reaper(ccu_device_object *device) {
  static pthread_mutex_t making = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&making);
  ccu_stream unused;
  ccu_status status = CCU_OK;
  if (!device->reaper)
    status = ccu_stream_add(device, &(ccu_stream_desc){0}, &device->reaper, &unused);
  pthread_mutex_unlock(&making);
  return status;
}

ccu_status ccu_stream_create(ccu_device device, ccu_stream *stream, const ccu_stream_desc *desc) {
  if (stream) stream->id = 0;
  CCU_TRY(ccu_enter("ccu_stream_create"));
  if (!stream) return ccu_fail_null("stream");
  ccu_object *owner;
  CCU_TRY(ccu_object_acquire(device.id, CCU_KIND_DEVICE, "device", &owner));
  ccu_status status = ensure_reaper(owner->device);
  if (!status)
    status = ccu_stream_add(owner->device, desc ? desc : &(ccu_stream_desc){0}, NULL, stream);
  ccu_object_unpin(owner);
  return status;
}

/* Waits for the work submitted so far, and gives the back end's status as it is. */
static ccu_status drain(ccu_stream_object *stream) {
  ccu_device_object *device = stream->object.device;
  ccu_lock();
  uint64_t ticket = stream->last_ticket;
  ccu_unlock();
  ccu_await_enqueued(stream, ticket);
  CCU_TRY(device->context->backend->stream_sync(device->context->native, stream->native));
  ccu_lock();
  if (device->finished[stream->slot] < ticket) device->finished[stream->slot] = ticket;
  return ccu_unlock_with(CCU_OK);
}

ccu_status ccu_stream_finish(ccu_stream_object *stream) {
  return ccu_context_note(stream->object.device->context, drain(stream));
}

void ccu_stream_finish_quietly(ccu_stream_object *stream) {
  ccu_mute_errors(true);
  drain(stream);
  ccu_mute_errors(false);
}

ccu_status ccu_stream_sync(ccu_stream stream) {
  CCU_TRY(ccu_enter("ccu_stream_sync"));
  ccu_object *object;
  CCU_TRY(ccu_object_acquire(stream.id, CCU_KIND_STREAM, "stream", &object));
  ccu_status status = ccu_stream_finish((ccu_stream_object *)object);
  ccu_object_unpin(object);
  return status;
}

ccu_status ccu_stream_destroy(ccu_stream *stream) {
  if (!stream || !stream->id) return CCU_OK;
  CCU_TRY(ccu_enter("ccu_stream_destroy"));
  ccu_lock();
  ccu_stream_object *object = ccu_object_find(stream->id, CCU_KIND_STREAM, NULL, "stream");
  if (object && object == object->object.device->own_stream)
    return ccu_unlock_with(
        ccu_fail(CCU_ERROR_ARGUMENT, "stream is the device's own, which closes with it"));
  stream->id = 0;
  if (!object) return ccu_unlock_with(CCU_ERROR_HANDLE);
  ccu_device_object *device = object->object.device;
  ccu_object_remove(&object->object);
  ccu_object_pin(&device->object);
  ccu_unlock();

  ccu_status status = ccu_stream_finish(object);
  ccu_lock();
  if (object->last_ticket) device->finished[object->slot] = object->last_ticket;
  device->streams[object->slot] = NULL;
  ccu_object_await_unpinned(&object->object);
  ccu_unlock();
  ccu_stream_release(object);
  ccu_object_unpin(&device->object);
  return status == CCU_ERROR_DEVICE_LOST ? CCU_OK : status;
}

ccu_status ccu_stream_native(ccu_stream stream, void **native) {
  CCU_TRY(ccu_enter("ccu_stream_native"));
  ccu_lock();
  ccu_stream_object *object;
  CCU_TRY_LOCKED(ccu_stream_find(stream, &object));
  return ccu_unlock_with(
      ccu_context_expose(object->object.device->context, object->native, native));
}
