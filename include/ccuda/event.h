/* Events: points in a stream that can be waited for and timed. */
#ifndef CCUDA_EVENT_H
#define CCUDA_EVENT_H

#include <ccuda/error.h>

CCU_BEGIN_DECLS

typedef struct ccu_event_desc {
  bool untimed;      /* cheaper to record, but ccu_event_elapsed refuses it */
  const char *label; /* for errors */
} ccu_event_desc;

/* Creates an event, owned by the device. `desc` may be NULL. */
CCU_API CCU_MUST_CHECK ccu_status ccu_event_create(ccu_device device, ccu_event *event,
                                                   const ccu_event_desc *desc);

/* Destroys the event without waiting for it, and zeroes the handle. Accepts a zero handle. */
CCU_API ccu_status ccu_event_destroy(ccu_event *event);

/* Moves the event to the present end of the stream. Does not block. */
CCU_API CCU_MUST_CHECK ccu_status ccu_event_record(ccu_stream stream, ccu_event event);

/* Makes the stream's later work wait for the event's present point. Does not block. An event that
 * was never recorded counts as reached, here and in ccu_event_sync. */
CCU_API CCU_MUST_CHECK ccu_status ccu_stream_wait(ccu_stream stream, ccu_event event);

/* Blocks until the event is reached. */
CCU_API CCU_MUST_CHECK ccu_status ccu_event_sync(ccu_event event);

/* Tells whether it is reached, without blocking. */
CCU_API CCU_MUST_CHECK ccu_status ccu_event_query(ccu_event event, bool *reached);

/* Blocks until both events are reached, and gives the milliseconds from `start` to `end`. Fails if
 * either is untimed or was never recorded. */
CCU_API CCU_MUST_CHECK ccu_status ccu_event_elapsed(ccu_event start, ccu_event end,
                                                    double *milliseconds);

/* The event's CUevent, still owned by the event. Fails on the CPU back end. */
CCU_API CCU_MUST_CHECK ccu_status ccu_event_native(ccu_event event, void **native);

CCU_END_DECLS

#endif
