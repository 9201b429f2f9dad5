/* The driver's form of a graph. Each step is run on a private stream that the driver captures, with
 * its edges set by hand, so every operation is written once for streams and graphs alike. */
#include "backend/cuda/session.h"

#include <stdlib.h>

typedef struct graph {
  CUgraph source; /* which names the nodes of the instance */
  CUgraphExec instance;
  ccu_session *sessions;
  CUgraphNode nodes[]; /* the last of each step, and then room to list a step's edges */
} graph;

/* A library may queue nothing, or fork. A fill then stands for the end of its call. */
static ccu_status capture_call(ccu_gpu *gpu, CUstream stream, ccu_call_op call, graph *graph,
                               const CUgraphNode *before, size_t before_count) {
  ccu_session *session;
  CCU_TRY(ccu_session_join_graph(gpu, stream, &call, &graph->sessions, &session));
  call.session = &session;
  const ccu_status status = ccu_gpu_call(gpu, stream, &call);
  if (status) return ccu_fail(status, "in %s, %s", call.name, ccu_error_cause());
  CUstreamCaptureStatus state;
  const CUgraphNode *last;
  size_t count;
  CCU_TRY(CCU_DRIVER(cuStreamGetCaptureInfo, stream, &state, NULL, NULL, &last, &count));
  if (count == 1 && (before_count != 1 || *last != *before)) return CCU_OK;
  void *byte;
  CCU_TRY(ccu_session_scratch(session, 1, &byte));
  return CCU_DRIVER(cuMemsetD8Async, (CUdeviceptr)byte, 0, 1, stream);
}

/* The driver makes an early start into a programmatic edge. It has those from CUDA 12.3 on, and
 * only between kernels. */
static bool allows_early_start(const ccu_graph_plan *plan, size_t step) {
  enum { FIRST_VERSION = 12030 };
  const size_t edge = ccu_step_edges_begin(plan, step);
  int version = 0;
  return plan->steps[step].edges_end == edge + 1 &&
         plan->steps[plan->edges[edge]].op->kind == CCU_OP_LAUNCH &&
         !ccu_driver.cuDriverGetVersion(&version) && version >= FIRST_VERSION;
}

static ccu_status capture_step(ccu_gpu *gpu, CUstream stream, const ccu_graph_plan *plan,
                               size_t step, graph *graph) {
  CUgraphNode *before = graph->nodes + plan->count;
  size_t count = 0;
  for (size_t edge = ccu_step_edges_begin(plan, step); edge < plan->steps[step].edges_end; edge++)
    before[count++] = graph->nodes[plan->edges[edge]];
  CCU_TRY(CCU_DRIVER(cuStreamUpdateCaptureDependencies, stream, count ? before : NULL, count,
                     CU_STREAM_SET_CAPTURE_DEPENDENCIES));
  ccu_op op = *plan->steps[step].op;
  if (op.kind == CCU_OP_LAUNCH && op.launch.starts_early)
    op.launch.starts_early = allows_early_start(plan, step);
  CCU_TRY(op.kind == CCU_OP_CALL ? capture_call(gpu, stream, op.call, graph, before, count)
                                 : ccu_gpu_enqueue(gpu, stream, &op));
  CUstreamCaptureStatus state;
  const CUgraphNode *last;
  CCU_TRY(CCU_DRIVER(cuStreamGetCaptureInfo, stream, &state, NULL, NULL, &last, &count));
  if (count != 1)
    return ccu_fail(CCU_ERROR_DRIVER, "the driver made %zu nodes the end of node %zu, not one",
                    count, step);
  graph->nodes[step] = *last;
  return CCU_OK;
}

static ccu_status capture(ccu_gpu *gpu, CUstream stream, const ccu_graph_plan *plan, graph *graph) {
  CCU_TRY(CCU_DRIVER(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_RELAXED));
  ccu_status status = CCU_OK;
  for (size_t step = 0; step < plan->count && !status; step++)
    status = capture_step(gpu, stream, plan, step, graph);
  /* A capture can end only once the stream follows all of its branches. */
  if (!status && plan->count)
    status = CCU_DRIVER(cuStreamUpdateCaptureDependencies, stream, graph->nodes, plan->count,
                        CU_STREAM_SET_CAPTURE_DEPENDENCIES);
  const CUresult result = ccu_driver.cuStreamEndCapture(stream, &graph->source);
  return status ? status : ccu_driver_check(result, "cuStreamEndCapture");
}

static ccu_status open_sessions(ccu_gpu *gpu, CUstream stream, const ccu_graph_plan *plan,
                                graph *graph) {
  ccu_session *session;
  for (const struct ccu_step *step = plan->steps; step < plan->steps + plan->count; step++)
    if (step->op->kind == CCU_OP_CALL)
      CCU_TRY(ccu_session_join_graph(gpu, stream, &step->op->call, &graph->sessions, &session));
  return CCU_OK;
}

static ccu_status build(ccu_gpu *gpu, const ccu_graph_plan *plan, graph *graph) {
  CUstream stream;
  CCU_TRY(CCU_DRIVER(cuStreamCreateWithPriority, &stream, CU_STREAM_NON_BLOCKING, 0));
  ccu_status status = open_sessions(gpu, stream, plan, graph);
  pthread_mutex_lock(&gpu->capturing);
  if (!status) status = capture(gpu, stream, plan, graph);
  pthread_mutex_unlock(&gpu->capturing);
  ccu_driver.cuStreamDestroy(stream);
  return status ? status
                : CCU_DRIVER(cuGraphInstantiateWithFlags, &graph->instance, graph->source, 0);
}

ccu_status ccu_gpu_graph_build(void *gpu, const ccu_graph_plan *plan, void **made) {
  if (ccu_driver.graphs_lack)
    return ccu_fail(CCU_ERROR_UNSUPPORTED, "the NVIDIA driver lacks %s, which graphs need",
                    ccu_driver.graphs_lack);
  graph *graph = calloc(1, sizeof *graph + 2 * plan->count * sizeof(CUgraphNode));
  if (!graph) return ccu_fail_host_memory();
  const ccu_status status = CCU_ON_GPU(gpu, build(gpu, plan, graph));
  if (status) ccu_gpu_graph_destroy(gpu, graph);
  else *made = graph;
  return status;
}

ccu_status ccu_gpu_graph_update(void *gpu, void *native, size_t step, const ccu_launch_op *op) {
  const graph *graph = native;
  ccu_launched_form form;
  ccu_find_launched_form(op, &form);
  const CUDA_KERNEL_NODE_PARAMS_v1 params = {
      form.function, form.grid_x, op->grid.y,       op->grid.z, op->block.x,
      op->block.y,   op->block.z, op->shared_bytes, form.args,  NULL};
  return CCU_ON_GPU(gpu, CCU_DRIVER(cuGraphExecKernelNodeSetParams, graph->instance,
                                    graph->nodes[step], &params));
}

/* The driver lets replays that are in flight finish. */
void ccu_gpu_graph_destroy(void *gpu, void *native) {
  graph *graph = native;
  if (graph->instance) CCU_RELEASE(gpu, cuGraphExecDestroy, graph->instance);
  if (graph->source) CCU_RELEASE(gpu, cuGraphDestroy, graph->source);
  ccu_gpu_close_session(gpu, graph->sessions);
  free(graph);
}

void *ccu_gpu_graph_instance(void *native) { return ((graph *)native)->instance; }
