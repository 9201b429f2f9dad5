/* An ended graph: building it, replaying it, changing it and destroying it. */
#include "core/graph/graph.h"

#include "core/order/checkpoint.h"
#include "core/order/deferred.h"
#include "core/order/submit.h"

#include <ccuda/graph.h>
#include <stdlib.h>
#include <string.h>

static void destroy_native(ccu_device_object *device, void *native) {
  device->context->backend->graph_destroy(device->context->native, native);
}

static void destroy_form(ccu_device_object *device, ccu_graph_form *form) {
  if (!form) return;
  if (form->native) ccu_release_or_defer(device, destroy_native, form->native, 0);
  ccu_graph_plan_free(&form->plan);
  free(form);
}

/* Gives the graph a new form, or leaves it the one it has. */
static ccu_status build(ccu_graph_object *graph) {
  const ccu_context *context = graph->object.device->context;
  ccu_graph_form *form = calloc(1, sizeof *form);
  if (!form) return ccu_fail_host_memory();
  ccu_status status = ccu_graph_make_plan(graph, &form->plan);
  if (!status) status = context->backend->graph_build(context->native, &form->plan, &form->native);
  destroy_form(graph->object.device, status ? form : graph->form);
  if (status) return status;
  form->instance = context->backend->graph_instance(form->native);
  graph->form = form;
  return CCU_OK;
}

static ccu_status settle(ccu_graph_object *graph, ccu_graph_state state, ccu_status status) {
  ccu_lock();
  graph->state = state;
  ccu_unlock();
  return ccu_object_leave(&graph->object, status);
}

ccu_status ccu_graph_end(ccu_graph handle) {
  CCU_TRY(ccu_enter("ccu_graph_end"));
  ccu_lock();
  ccu_graph_object *graph = ccu_object_find(handle.id, CCU_KIND_GRAPH, NULL, "graph");
  if (!graph) return ccu_unlock_with(CCU_ERROR_HANDLE);
  if (graph->state != CCU_GRAPH_CAPTURING)
    return ccu_unlock_with(ccu_fail(CCU_ERROR_STATE, "the capture of %s has already ended",
                                    ccu_named("graph", graph)));
  ccu_graph_release_streams(graph);
  graph->state = CCU_GRAPH_BUSY;
  ccu_object_pin(&graph->object);
  ccu_status status = ccu_unlock_with(ccu_context_check(graph->object.device->context));
  if (!status) status = ccu_graph_merge_ranges(graph, &graph->ranges, &graph->range_count);
  if (!status) status = build(graph);
  ccu_idle_scratch_free(&graph->idle_scratch);
  return settle(graph, status ? CCU_GRAPH_FAILED : CCU_GRAPH_READY, status);
}

/* Finds an ended graph, which may be busy. */
CCU_REQUIRES_LOCK static ccu_status find_ended(ccu_graph handle, const ccu_device_object *device,
                                               ccu_graph_object **graph) {
  *graph = ccu_object_find(handle.id, CCU_KIND_GRAPH, device, "graph");
  if (!*graph) return CCU_ERROR_HANDLE;
  if ((*graph)->state == CCU_GRAPH_CAPTURING)
    return ccu_fail(CCU_ERROR_STATE, "%s is still being captured; call ccu_graph_end first",
                    ccu_named("graph", *graph));
  if ((*graph)->state == CCU_GRAPH_FAILED)
    return ccu_fail(CCU_ERROR_STATE, "ccu_graph_end failed for %s; destroy it",
                    ccu_named("graph", *graph));
  if ((*graph)->state == CCU_GRAPH_RECORDING)
    return ccu_fail(CCU_ERROR_STATE, "graph belongs to the CUDA runtime API");
  return CCU_OK;
}

__attribute__((flatten)) ccu_status ccu_graph_launch(ccu_stream stream_handle, ccu_graph handle) {
  CCU_TRY(ccu_enter("ccu_graph_launch"));
  ccu_stream_object *stream;
  ccu_graph_object *graph;
  for (ccu_lock();; ccu_await_change()) {
    CCU_TRY_LOCKED(ccu_stream_find_running(stream_handle, &stream));
    CCU_TRY_LOCKED(find_ended(handle, stream->object.device, &graph));
    if (graph->state == CCU_GRAPH_READY) break;
  }
  for (size_t i = 0; i < graph->range_count; i++)
    if (CCU_RARELY(graph->ranges[i].buffer->attachment.is_spoiled))
      return ccu_unlock_with(ccu_fail(CCU_ERROR_STATE, "%s uses a communicator that was aborted",
                                      ccu_named("graph", graph)));
  const ccu_op op = {CCU_OP_GRAPH, .graph = graph->form->instance, .may_block = graph->may_block};
  return ccu_submit(stream, &op, graph->ranges, graph->range_count);
}

ccu_status ccu_graph_claim(ccu_graph handle, const ccu_device_object *device,
                           ccu_graph_object **graph) {
  for (;; ccu_await_change()) {
    CCU_TRY(find_ended(handle, device, graph));
    if ((*graph)->state == CCU_GRAPH_READY) break;
  }
  (*graph)->state = CCU_GRAPH_BUSY;
  ccu_object_pin(&(*graph)->object);
  return CCU_OK;
}

ccu_status ccu_graph_unclaim(ccu_graph_object *graph, ccu_status status) {
  return settle(graph, CCU_GRAPH_READY, status);
}

/* Waits until the back end has been handed every replay. */
CCU_RELEASES_LOCK static void await_replays_enqueued(const ccu_graph_object *graph) {
  const ccu_device_object *device = graph->object.device;
  const ccu_past_use last =
      graph->self.history.count ? graph->self.history.uses[0] : (ccu_past_use){0};
  ccu_stream_object *stream =
      last.ticket > device->finished[last.slot] ? device->streams[last.slot] : NULL;
  if (stream) ccu_object_pin(&stream->object);
  ccu_unlock();
  if (!stream) return;
  ccu_await_enqueued(stream, last.ticket);
  ccu_object_unpin(&stream->object);
}

static bool same_ranges(const ccu_node_object *one, const ccu_node_object *other) {
  if (one->op.range_count != other->op.range_count) return false;
  for (const ccu_range *a = one->ranges, *b = other->ranges; a < one->ranges + one->op.range_count;
       a++, b++)
    if (a->buffer != b->buffer || a->begin != b->begin || a->end != b->end ||
        a->access != b->access)
      return false;
  return true;
}

static ccu_status check_same_edges(const ccu_graph_object *graph, bool *same) {
  const ccu_graph_plan *old = &graph->form->plan;
  ccu_graph_plan plan;
  CCU_TRY(ccu_graph_make_plan(graph, &plan));
  *same = true;
  for (size_t i = 0; i < plan.count; i++)
    *same &= plan.steps[i].edges_end == old->steps[i].edges_end;
  *same = *same && memcmp(plan.edges, old->edges,
                          ccu_step_edges_begin(old, old->count) * sizeof *plan.edges) == 0;
  ccu_graph_plan_free(&plan);
  return CCU_OK;
}

/* Brings the form up to date with a node that has taken the place of `old`, in place if it can. */
static ccu_status update_form(ccu_graph_object *graph, size_t index, const ccu_node_object *old) {
  const ccu_context *context = graph->object.device->context;
  const ccu_node_object *node = graph->nodes[index];
  const ccu_launch_op *was = &old->op.launch, *is = &node->op.launch;
  bool in_place = is->function == was->function && is->cooperative == was->cooperative &&
                  is->starts_early == was->starts_early &&
                  memcmp(&is->cluster, &was->cluster, sizeof is->cluster) == 0;
  if (in_place && !same_ranges(old, node)) CCU_TRY(check_same_edges(graph, &in_place));
  if (!in_place) return build(graph);
  CCU_TRY(context->backend->graph_update(context->native, graph->form->native, index, is));
  graph->form->plan.steps[index].op = &node->op;
  return CCU_OK;
}

/* Leaves in `*spare` the node that is no longer needed: the old one, or on failure the new. */
static ccu_status exchange_node(ccu_graph_object *graph, size_t index, ccu_node_object **spare) {
  ccu_node_object *node = *spare;
  if (index >= graph->node_count || graph->nodes[index]->op.kind != CCU_OP_LAUNCH)
    return ccu_fail(CCU_ERROR_ARGUMENT, "replaces names node %zu of %s, which is not a launch",
                    index, ccu_named("the graph", graph));
  ccu_node_object *old = graph->nodes[index];
  CCU_TRY(ccu_node_list_merge(&node->after, &old->after));
  graph->nodes[index] = node;
  ccu_range *ranges = NULL;
  size_t range_count = 0;
  ccu_status status =
      same_ranges(old, node) ? CCU_OK : ccu_graph_merge_ranges(graph, &ranges, &range_count);
  if (!status) status = update_form(graph, index, old);
  if (status) {
    graph->nodes[index] = old;
    free(ranges);
    return status;
  }
  *spare = old;
  graph->may_block |= ccu_op_may_block(&node->op, node->ranges, node->op.range_count);
  if (!ranges) return CCU_OK;
  free(graph->ranges);
  graph->ranges = ranges;
  graph->range_count = range_count;
  return CCU_OK;
}

__attribute__((noinline)) ccu_status ccu_graph_replace(ccu_device_object *device,
                                                       const ccu_node *node, const ccu_op *op,
                                                       const ccu_range *ranges,
                                                       size_t range_count) {
  if (!op->launch.grid.x)
    return ccu_unlock_with(
        ccu_fail(CCU_ERROR_ARGUMENT, "grid.x is 0, but a graph's launch needs a block"));
  ccu_node_object *spare;
  ccu_graph_object *graph;
  CCU_TRY_LOCKED(ccu_node_create(op, ranges, range_count, &spare));
  ccu_object_pin(&device->object);
  ccu_status status = ccu_graph_claim(node->graph, device, &graph);
  if (status) {
    ccu_unlock();
  } else {
    await_replays_enqueued(graph);
    status = ccu_graph_unclaim(graph, exchange_node(graph, node->index, &spare));
  }
  ccu_node_destroy(spare);
  ccu_object_unpin(&device->object);
  return status;
}

static void destroy(ccu_graph_object *graph, void (*destroy_node)(ccu_node_object *)) {
  destroy_form(graph->object.device, graph->form);
  for (size_t i = 0; i < graph->node_count; i++) destroy_node(graph->nodes[i]);
  ccu_history_clear(&graph->self.history);
  free((void *)graph->nodes);
  free(graph->ranges);
  free(graph);
}

void ccu_graph_release(ccu_graph_object *graph) { destroy(graph, ccu_node_free); }

ccu_status ccu_graph_destroy(ccu_graph *handle) {
  if (!handle || !handle->id) return CCU_OK;
  CCU_TRY(ccu_enter("ccu_graph_destroy"));
  ccu_lock();
  ccu_graph_object *graph = ccu_object_find(handle->id, CCU_KIND_GRAPH, NULL, "graph");
  handle->id = 0;
  if (!graph) return ccu_unlock_with(CCU_ERROR_HANDLE);
  ccu_device_object *device = graph->object.device;
  ccu_graph_release_streams(graph);
  ccu_object_remove(&graph->object);
  ccu_object_pin(&device->object);
  ccu_object_await_unpinned(&graph->object);
  const ccu_status status =
      ccu_range_await(device, &(ccu_range){&graph->self, 0, 1, CCU_ACCESS_WRITE});
  ccu_idle_scratch_free(&graph->idle_scratch);
  destroy(graph, ccu_node_destroy);
  ccu_object_unpin(&device->object);
  return ccu_forgive(status, CCU_ERROR_DEVICE_LOST);
}

ccu_status ccu_graph_native(ccu_graph handle, void **native) {
  CCU_TRY(ccu_enter("ccu_graph_native"));
  ccu_graph_object *graph;
  ccu_lock();
  CCU_TRY(ccu_unlock_with(ccu_graph_claim(handle, NULL, &graph)));
  const ccu_context *context = graph->object.device->context;
  return ccu_graph_unclaim(graph, ccu_context_expose(context, graph->form->instance, native));
}
