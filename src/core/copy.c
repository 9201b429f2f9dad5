/* Copies and fills. */
#include "core/submit.h"

#include <ccuda/memory.h>

/* Resolves the first `count` elements of a view. */
static ccu_status resolve_prefix(const ccu_stream_object *stream, const ccu_view *view,
                                 size_t element_size, size_t count, const char *argument,
                                 ccu_access access, ccu_range *range) {
  CCU_TRY(ccu_view_resolve(view, element_size, stream->object.device, argument, range));
  if (count > view->len)
    return ccu_fail(CCU_ERROR_RANGE, "count is %zu, but %s has only %zu elements", count, argument,
                    view->len);
  range->end = range->begin + count * element_size;
  range->access = access;
  return CCU_OK;
}

/* One copy between host and device, in either direction. */
typedef struct transfer {
  ccu_op op;
  ccu_view view;
  size_t element_size, count;
  size_t host_bytes;
} transfer;

static ccu_status run_transfer(ccu_stream handle, transfer *copy) {
  const bool is_upload = copy->op.kind == CCU_OP_UPLOAD;
  const char *host_name = is_upload ? "src" : "dst";
  ccu_stream_object *stream;
  ccu_range range;
  ccu_lock();
  CCU_TRY_LOCKED(ccu_stream_find(handle, &stream));
  CCU_TRY_LOCKED(resolve_prefix(stream, &copy->view, copy->element_size, copy->count,
                                is_upload ? "dst" : "src",
                                is_upload ? CCU_ACCESS_WRITE : CCU_ACCESS_READ, &range));
  const size_t bytes = copy->op.memory.bytes = range.end - range.begin;
  if (!bytes) return ccu_unlock_with(CCU_OK);
  if (!(is_upload ? copy->op.memory.src : copy->op.memory.dst))
    return ccu_unlock_with(ccu_fail_null(host_name));
  if (bytes > copy->host_bytes)
    return ccu_unlock_with(ccu_fail(CCU_ERROR_RANGE,
                                    "count is %zu, but the host's %s has only %zu elements",
                                    copy->count, host_name, copy->host_bytes / copy->element_size));

  /* The driver may read pageable memory after its call returns, so an upload waits as well. */
  ccu_object_pin(&stream->object);
  ccu_status status = ccu_submit(stream, &copy->op, &range, 1);
  if (!status) status = ccu_stream_finish(stream);
  ccu_object_unpin(&stream->object);
  return status;
}

ccu_status ccu_view_upload(ccu_stream stream, ccu_view dst, size_t element_size, const void *src,
                           size_t count, size_t src_bytes) {
  CCU_TRY(ccu_enter("ccu_upload"));
  const ccu_op op = {CCU_OP_UPLOAD, .memory = {.dst = dst.address, .src = src}};
  return run_transfer(stream, &(transfer){op, dst, element_size, count, src_bytes});
}

ccu_status ccu_view_download(ccu_stream stream, void *dst, ccu_view src, size_t element_size,
                             size_t count, size_t dst_bytes) {
  CCU_TRY(ccu_enter("ccu_download"));
  const ccu_op op = {CCU_OP_DOWNLOAD, .memory = {.dst = dst, .src = src.address}};
  return run_transfer(stream, &(transfer){op, src, element_size, count, dst_bytes});
}

ccu_status ccu_view_copy(ccu_stream stream, ccu_view dst, ccu_view src, size_t element_size,
                         size_t count) {
  CCU_TRY(ccu_enter("ccu_copy"));
  ccu_stream_object *queue;
  ccu_range ranges[2];
  const ccu_range *to = &ranges[0], *from = &ranges[1];
  ccu_lock();
  CCU_TRY_LOCKED(ccu_stream_find(stream, &queue));
  CCU_TRY_LOCKED(
      resolve_prefix(queue, &dst, element_size, count, "dst", CCU_ACCESS_WRITE, &ranges[0]));
  CCU_TRY_LOCKED(
      resolve_prefix(queue, &src, element_size, count, "src", CCU_ACCESS_READ, &ranges[1]));
  if (to->begin == to->end) return ccu_unlock_with(CCU_OK);
  if (to->buffer == from->buffer && to->begin < from->end && from->begin < to->end)
    return ccu_unlock_with(ccu_fail(CCU_ERROR_ARGUMENT,
                                    "dst (bytes %zu to %zu) and src (%zu to %zu) overlap",
                                    to->begin, to->end, from->begin, from->end));
  return ccu_submit(
      queue, &(ccu_op){CCU_OP_COPY, .memory = {dst.address, src.address, to->end - to->begin}},
      ranges, 2);
}

ccu_status ccu_view_zero(ccu_stream stream, ccu_view view, size_t element_size) {
  CCU_TRY(ccu_enter("ccu_zero"));
  ccu_stream_object *queue;
  ccu_range range;
  ccu_lock();
  CCU_TRY_LOCKED(ccu_stream_find(stream, &queue));
  CCU_TRY_LOCKED(
      resolve_prefix(queue, &view, element_size, view.len, "slice", CCU_ACCESS_WRITE, &range));
  if (range.begin == range.end) return ccu_unlock_with(CCU_OK);
  return ccu_submit(
      queue,
      &(ccu_op){CCU_OP_ZERO, .memory = {.dst = view.address, .bytes = range.end - range.begin}},
      &range, 1);
}
