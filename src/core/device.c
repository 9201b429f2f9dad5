#include "core/device.h"

#include "core/buffer.h"
#include "core/event.h"
#include "core/stream.h"
#include "core/variable.h"

#include <stdlib.h>

/* Releases a device's objects once no call and no queued work uses them. */
static ccu_status drain_and_destroy(ccu_device_object *device) {
  ccu_object *const head = &device->object;
  ccu_status status = CCU_OK;
  for (size_t slot = 0; slot < CCU_MAX_STREAMS; slot++) {
    ccu_stream_object *stream = device->streams[slot];
    if (stream && !status) status = ccu_stream_finish(stream);
    else if (stream) ccu_stream_finish_quietly(stream);
  }
  for (ccu_object *object = head->next, *next; object != head; object = next) {
    next = object->next;
    if (object->kind == CCU_KIND_BUFFER) ccu_buffer_release((ccu_buffer_object *)object);
    else if (object->kind == CCU_KIND_EVENT) ccu_event_release((ccu_event_object *)object);
  }
  if (device->own_stream) ccu_stream_finish_quietly(device->own_stream);
  for (size_t slot = 0; slot < CCU_MAX_STREAMS; slot++)
    if (device->streams[slot]) ccu_stream_release(device->streams[slot]);
  ccu_variables_release(device);
  ccu_context_release(device->context);
  free(device);
  return status == CCU_ERROR_DEVICE_LOST ? CCU_OK : status;
}

/* Needs the lock, and releases it. */
static ccu_status close_device(ccu_device_object *device) {
  ccu_object *object = &device->object;
  do ccu_object_revoke(object);
  while ((object = object->next) != &device->object);
  ccu_object_await_unpinned(&device->object);
  ccu_unlock();
  return drain_and_destroy(device);
}

static ccu_status publish(ccu_device_object *device, ccu_device *handle) {
  ccu_lock();
  CCU_TRY_LOCKED(ccu_context_check(device->context));
  CCU_TRY_LOCKED(ccu_object_add(&device->object, CCU_KIND_DEVICE, device));
  ccu_unlock();
  ccu_stream stream;
  ccu_status status = ccu_stream_add(device, &(ccu_stream_desc){0}, &device->own_stream, &stream);
  if (!status) handle->id = device->object.id;
  return status;
}

ccu_status ccu_device_open(ccu_device *device, const ccu_device_desc *desc) {
  if (device) device->id = 0;
  CCU_TRY(ccu_enter("ccu_device_open"));
  if (!device) return ccu_fail_null("device");
  ccu_context *context;
  CCU_TRY(ccu_context_retain(desc, &context));
  ccu_device_object *object = calloc(1, sizeof *object);
  if (object) object->context = context;
  ccu_status status = object ? publish(object, device) : ccu_fail_host_memory();
  if (!status) return CCU_OK;

  ccu_lock();
  if (object && object->object.id) ccu_object_revoke(&object->object);
  ccu_unlock();
  free(object);
  ccu_context_release(context);
  return status;
}

ccu_status ccu_device_close(ccu_device *device) {
  if (!device || !device->id) return CCU_OK;
  CCU_TRY(ccu_enter("ccu_device_close"));
  ccu_lock();
  ccu_device_object *object = ccu_object_find(device->id, CCU_KIND_DEVICE, NULL, "device");
  device->id = 0;
  return object ? close_device(object) : ccu_unlock_with(CCU_ERROR_HANDLE);
}

ccu_stream ccu_device_stream(ccu_device device) {
  ccu_stream stream = {0};
  if (ccu_enter("ccu_device_stream")) return stream;
  ccu_lock();
  const ccu_device_object *object = ccu_object_find(device.id, CCU_KIND_DEVICE, NULL, "device");
  if (object) stream.id = object->own_stream->object.id;
  ccu_unlock();
  return stream;
}

static ccu_status finish_slot(ccu_device_object *device, size_t slot) {
  ccu_lock();
  ccu_stream_object *stream = device->streams[slot];
  if (stream) ccu_object_pin(&stream->object);
  ccu_unlock();
  if (!stream) return CCU_OK;
  ccu_status status = ccu_stream_finish(stream);
  ccu_object_unpin(&stream->object);
  return status;
}

ccu_status ccu_device_sync(ccu_device device) {
  CCU_TRY(ccu_enter("ccu_device_sync"));
  ccu_object *object;
  CCU_TRY(ccu_object_acquire(device.id, CCU_KIND_DEVICE, "device", &object));
  ccu_lock();
  size_t slots = object->device->slots_in_use;
  ccu_unlock();
  ccu_status status = CCU_OK;
  for (size_t slot = 0; slot < slots && !status; slot++) status = finish_slot(object->device, slot);
  ccu_object_unpin(object);
  return status;
}

ccu_status ccu_device_get_info(ccu_device device, ccu_device_info *info) {
  CCU_TRY(ccu_enter("ccu_device_get_info"));
  if (!info) return ccu_fail_null("info");
  ccu_lock();
  const ccu_device_object *object = ccu_object_find(device.id, CCU_KIND_DEVICE, NULL, "device");
  if (object) *info = object->context->info;
  return ccu_unlock_with(object ? CCU_OK : CCU_ERROR_HANDLE);
}

ccu_status ccu_device_native(ccu_device device, void **context) {
  CCU_TRY(ccu_enter("ccu_device_native"));
  ccu_object *object;
  CCU_TRY(ccu_object_acquire(device.id, CCU_KIND_DEVICE, "device", &object));
  const ccu_context *owner = object->device->context;
  ccu_status status = ccu_context_expose(owner, owner->native, context);
  if (!status) *context = owner->backend->native_context(owner->native);
  ccu_object_unpin(object);
  return status;
}
