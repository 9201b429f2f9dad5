/* Graphs: work that is captured once and replayed many times, each for the host time of one launch.
 *
 * A stream that is capturing records launches, copies, fills and callbacks as nodes and runs none.
 * A node follows the one before it on its stream, the events that the stream waited for, and every
 * earlier node whose use of memory conflicts with its own. Calls that would block are refused.
 * Memory allocated meanwhile is allocated once; ccu_alloc zeroes it again in each replay. A graph
 * keeps alive the buffers and modules that it names, so the caller may release them. */
#ifndef CCUDA_GRAPH_H
#define CCUDA_GRAPH_H

#include <ccuda/error.h>

CCU_BEGIN_DECLS

typedef struct ccu_graph_desc {
  const char *label; /* for errors and for DOT */
} ccu_graph_desc;

/* Creates a graph, owned by the device, and starts capturing the stream. `desc` may be NULL. */
CCU_API CCU_MUST_CHECK ccu_status ccu_graph_begin(ccu_stream stream, ccu_graph *graph,
                                                  const ccu_graph_desc *desc);

/* Captures another stream too. So does making it wait for an event recorded in the capture. */
CCU_API CCU_MUST_CHECK ccu_status ccu_graph_add_stream(ccu_graph graph, ccu_stream stream);

/* Gives the node that a capturing stream recorded last. */
CCU_API CCU_MUST_CHECK ccu_status ccu_graph_last_node(ccu_stream stream, ccu_node *node);

/* Makes the stream's next node follow these and not its last one. With none, it starts a branch. */
CCU_API CCU_MUST_CHECK ccu_status ccu_graph_follow(ccu_stream stream, const ccu_node *nodes,
                                                   size_t count);

/* Ends the capture and readies the graph. Its streams run work again even if this fails. */
CCU_API CCU_MUST_CHECK ccu_status ccu_graph_end(ccu_graph graph);

/* Queues a replay, ordered like one operation that has all of its nodes' uses. Does not block.
 * Replays of one graph never overlap. To change a launch in between, see ccu_launch's `replaces`.
 */
CCU_API CCU_MUST_CHECK ccu_status ccu_graph_launch(ccu_stream stream, ccu_graph graph);

/* Writes an ended graph to a file in Graphviz's DOT language. */
CCU_API CCU_MUST_CHECK ccu_status ccu_graph_write_dot(ccu_graph graph, const char *path);

/* Waits for the graph's replays or abandons its capture, destroys it and zeroes the handle. Accepts
 * a zero handle. */
CCU_API ccu_status ccu_graph_destroy(ccu_graph *graph);

/* The graph's CUgraphExec, valid until a launch is replaced. Fails on the CPU back end. */
CCU_API CCU_MUST_CHECK ccu_status ccu_graph_native(ccu_graph graph, void **native);

CCU_END_DECLS

#endif
