/* Streams: queues of work. Work on one stream runs in order, and conflicting use of the same bytes
 * from two streams runs in the order it was submitted. */
#ifndef CCUDA_STREAM_H
#define CCUDA_STREAM_H

#include <ccuda/error.h>
#include <ccuda/use.h>

CCU_BEGIN_DECLS

typedef struct ccu_stream_desc {
  int priority;      /* higher runs first; clamped to the GPU's range; the CPU ignores it */
  const char *label; /* for errors */
} ccu_stream_desc;

typedef struct ccu_callback_desc {
  const ccu_use
      *uses; /* host memory that the callback touches, so that it is ordered; at most 256 */
  size_t use_count;
} ccu_callback_desc;

/* Creates a stream, owned by the device. `desc` may be NULL. A device has at most 1,000. */
CCU_API CCU_MUST_CHECK ccu_status ccu_stream_create(ccu_device device, ccu_stream *stream,
                                                    const ccu_stream_desc *desc);

/* Waits for the stream's work, destroys it and zeroes the handle. Accepts a zero handle. Buffers
 * allocated on it live on. The device's own stream is refused. */
CCU_API ccu_status ccu_stream_destroy(ccu_stream *stream);

/* Blocks until the work submitted so far is done. A kernel's fault shows up here. */
CCU_API CCU_MUST_CHECK ccu_status ccu_stream_sync(ccu_stream stream);

/* Tells whether that work is done, without blocking. */
CCU_API CCU_MUST_CHECK ccu_status ccu_stream_query(ccu_stream stream, bool *done);

/* Queues a call of `function(data)` on a thread of the back end's. Later work waits for it to
 * return. It is skipped after a fault, and ccuda calls from it fail. `desc` may be NULL. */
CCU_API CCU_MUST_CHECK ccu_status ccu_stream_callback(ccu_stream stream, void (*function)(void *),
                                                      void *data, const ccu_callback_desc *desc);

/* The stream's CUstream, still owned by the stream. Fails on the CPU back end, and in a capture. */
CCU_API CCU_MUST_CHECK ccu_status ccu_stream_native(ccu_stream stream, void **native);

CCU_END_DECLS

#endif
