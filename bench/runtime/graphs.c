/* Replaying a chain of launches, against the driver's own capture of it. */
#include "parts.h"

#include <stdio.h>

enum { REPLAYS = 20, ROUNDS = 301 };

typedef struct side {
  ccu_graph graph;
  CUgraphExec instance; /* instead */
  bool until_done;
  size_t replays;
} side;

static double measure(void *context) {
  side *side = context;
  must(ccu_stream_sync(stream));
  const double start = seconds_now();
  for (int i = 0; i < REPLAYS; i++) {
    if (side->instance) must_vendor(cuGraphLaunch(side->instance, native_stream));
    else must(ccu_graph_launch(stream, side->graph));
  }
  if (side->until_done) must_vendor(cuStreamSynchronize(native_stream));
  side->replays += REPLAYS;
  return 1e6 * (seconds_now() - start) / (double)REPLAYS;
}

static void bench_chain(size_t length) {
  ccu_slice_u32 totals[4];
  side ours = {0}, theirs = {0};
  CUgraph graph;
  for (size_t i = 0; i < COUNT(totals); i++) must(ccu_alloc(stream, &totals[i], 1));
  must(ccu_graph_begin(stream, &ours.graph, NULL));
  for (size_t i = 0; i < length; i++) launch_checked(stream, totals[i % COUNT(totals)]);
  must(ccu_graph_end(ours.graph));
  must_vendor(cuStreamBeginCapture(native_stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  for (size_t i = 0; i < length; i++) launch_raw(native_stream, totals[i % COUNT(totals)]);
  must_vendor(cuStreamEndCapture(native_stream, &graph));
  must_vendor(cuGraphInstantiate(&theirs.instance, graph, 0));

  for (int until_done = 0; until_done < 2; until_done++) {
    char name[64];
    snprintf(name, sizeof name, "replay %zu launches, %s", length,
             until_done ? "until done" : "host time");
    ours.until_done = theirs.until_done = until_done;
    report(name, "us", compare((rival){measure, &ours}, (rival){measure, &theirs}, ROUNDS));
  }
  expect_total(totals[0], (ours.replays + theirs.replays) * length / COUNT(totals));
  must(ccu_graph_destroy(&ours.graph));
  must_vendor(cuGraphExecDestroy(theirs.instance) || cuGraphDestroy(graph));
}

void bench_graphs(void) {
  bench_chain(8);
  bench_chain(64);
}
