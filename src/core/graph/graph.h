/* Graphs. Capturing is the core's own work, from the ranges that every operation carries, so the
 * back end sees no capture and the stream under it stays as it was. */
#ifndef CCU_CORE_GRAPH_GRAPH_H
#define CCU_CORE_GRAPH_GRAPH_H

#include "core/graph/scratch.h"
#include "core/memory/buffer.h"
#include "core/order/event.h"
#include "core/order/stream.h"

enum { CCU_MAX_NODES = 1 << 16 };

/* An operation with copies of all that it points to. It holds its buffers and its module. */
typedef struct ccu_node_object {
  ccu_op op;
  ccu_node_list after; /* as its stream, events and ccu_graph_follow said */
  ccu_range ranges[];  /* which `op` counts and points to */
} ccu_node_object;

/* What is derived from the nodes, and made again when a replacement changes it. */
typedef struct ccu_graph_form {
  ccu_graph_plan plan;
  void *native;
  void *instance; /* what a replay hands to the back end */
} ccu_graph_form;

typedef enum ccu_graph_state {
  CCU_GRAPH_CAPTURING,
  CCU_GRAPH_BUSY, /* one thread is changing it without the lock */
  CCU_GRAPH_READY,
  CCU_GRAPH_FAILED,
  CCU_GRAPH_RECORDING, /* see abi/raw.h */
} ccu_graph_state;

typedef struct ccu_graph_object {
  ccu_object object;
  ccu_graph_state state;
  ccu_node_object **nodes;
  size_t node_count, node_capacity;
  ccu_graph_form *form;
  bool may_block; /* some node does, or did; see order/checkpoint.h */
  /* Of a replay. The first is a write to `self`, which puts the replays in one order. */
  ccu_range *ranges;
  size_t range_count;
  ccu_buffer_object self;
  ccu_idle_scratch idle_scratch; /* while it is captured */
} ccu_graph_object;

/* capture.c */
CCU_REQUIRES_LOCK CCU_MUST_CHECK ccu_status ccu_stream_find_capturing(ccu_stream handle,
                                                                      ccu_stream_object **stream);
CCU_REQUIRES_LOCK CCU_MUST_CHECK ccu_status ccu_graph_record(ccu_stream_object *stream,
                                                             const ccu_op *op,
                                                             const ccu_range *ranges,
                                                             size_t range_count);
CCU_REQUIRES_LOCK CCU_MUST_CHECK ccu_status ccu_graph_record_event(ccu_stream_object *stream,
                                                                   ccu_event_object *event);
CCU_REQUIRES_LOCK CCU_MUST_CHECK ccu_status ccu_graph_wait_event(ccu_stream_object *stream,
                                                                 const ccu_event_object *event);
CCU_REQUIRES_LOCK void ccu_graph_release_streams(const ccu_graph_object *graph);

/* node.c */
CCU_REQUIRES_LOCK CCU_MUST_CHECK ccu_status ccu_node_create(const ccu_op *op,
                                                            const ccu_range *ranges,
                                                            size_t range_count,
                                                            ccu_node_object **node);
/* Lets go of what the node holds, and frees it. The device is pinned. */
CCU_EXCLUDES_LOCK void ccu_node_destroy(ccu_node_object *node);
/* Only frees it, where the device is closing. */
void ccu_node_free(ccu_node_object *node);

/* plan.c: these only read the graph, and their results are the caller's to free. */
/* The fewest edges that keep the order which was asked for and which conflicts call for. */
CCU_MUST_CHECK ccu_status ccu_graph_make_plan(const ccu_graph_object *graph, ccu_graph_plan *plan);
void ccu_graph_plan_free(ccu_graph_plan *plan);
CCU_MUST_CHECK ccu_status ccu_graph_merge_ranges(ccu_graph_object *graph, ccu_range **ranges,
                                                 size_t *count);

/* graph.c */
/* Finds and pins an ended graph, and makes it busy. It may let the lock go meanwhile.
 */
CCU_REQUIRES_LOCK CCU_MUST_CHECK ccu_status ccu_graph_claim(ccu_graph handle,
                                                            const ccu_device_object *device,
                                                            ccu_graph_object **graph);
/* Undoes that, and gives `status`. */
CCU_EXCLUDES_LOCK ccu_status ccu_graph_unclaim(ccu_graph_object *graph, ccu_status status);
/* Puts a launch in a node's place. */
CCU_RELEASES_LOCK CCU_MUST_CHECK ccu_status ccu_graph_replace(ccu_device_object *device,
                                                              const ccu_node *node,
                                                              const ccu_op *op,
                                                              const ccu_range *ranges,
                                                              size_t range_count);
/* Frees a graph of a closing device. */
CCU_EXCLUDES_LOCK void ccu_graph_release(ccu_graph_object *graph);

#endif
