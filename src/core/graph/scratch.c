#include "core/graph/graph.h"

#include <ccuda/memory.h>

CCU_REQUIRES_LOCK static ccu_idle_scratch *idle_scratch_of(ccu_stream handle) {
  const ccu_stream_object *stream = ccu_object_peek(handle.id);
  return stream && stream->capture ? &stream->capture->idle_scratch : NULL;
}

/* The smallest that is large enough. */
static ccu_slice_u8 take_idle(ccu_idle_scratch *idle, ccu_stream stream, size_t bytes) {
  ccu_slice_u8 none = {0}, *best = &none;
  for (size_t i = 0; i < CCU_COUNT(idle->pieces); i++) {
    ccu_slice_u8 *memory = &idle->pieces[i].memory;
    if (idle->pieces[i].stream.id == stream.id && memory->len >= bytes &&
        (!best->len || memory->len < best->len))
      best = memory;
  }
  const ccu_slice_u8 taken = *best;
  *best = (ccu_slice_u8){0};
  return taken;
}

ccu_status ccu_scratch_take(ccu_stream stream, size_t bytes, ccu_slice_u8 *scratch) {
  ccu_lock();
  ccu_idle_scratch *idle = idle_scratch_of(stream);
  *scratch = idle && bytes ? take_idle(idle, stream, bytes) : (ccu_slice_u8){0};
  ccu_unlock();
  return scratch->len ? CCU_OK : ccu_alloc_uninit(stream, scratch, bytes);
}

/* Where all places are taken, the smallest piece goes. */
void ccu_scratch_give_back(ccu_stream stream, ccu_slice_u8 scratch) {
  if (!scratch.len) return;
  ccu_lock();
  ccu_idle_scratch *idle = idle_scratch_of(stream);
  if (idle) {
    struct ccu_idle_piece *smallest = idle->pieces;
    for (size_t i = 1; i < CCU_COUNT(idle->pieces); i++)
      if (idle->pieces[i].memory.len < smallest->memory.len) smallest = &idle->pieces[i];
    const ccu_slice_u8 evicted = smallest->memory;
    *smallest = (struct ccu_idle_piece){stream, scratch};
    scratch = evicted;
  }
  ccu_unlock();
  CCU_QUIETLY(ccu_free(&scratch));
}

void ccu_idle_scratch_free(ccu_idle_scratch *idle) {
  for (size_t i = 0; i < CCU_COUNT(idle->pieces); i++)
    CCU_QUIETLY(ccu_free(&idle->pieces[i].memory));
}
