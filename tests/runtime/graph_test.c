#include "support/testing.h"

#include "graph.kernel.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { N = 64 };
static const ccu_launch shape = {.grid = {1}, .block = {N}};

static ccu_slice_u32 new_slice(uint32_t value) {
  ccu_slice_u32 slice;
  assert_ok(ccu_alloc_uninit(stream, &slice, N));
  assert_ok(ccu_fill(stream, slice, value));
  return slice;
}

static uint32_t last_of(ccu_slice_u32 slice) {
  uint32_t back[N];
  download_array(back, slice);
  return back[N - 1];
}

static ccu_stream new_stream(void) {
  ccu_stream made;
  assert_ok(ccu_stream_create(device, &made, NULL));
  return made;
}

static ccu_graph begin(void) {
  ccu_graph graph;
  assert_ok(ccu_graph_begin(stream, &graph, &(ccu_graph_desc){"a \"test\""}));
  return graph;
}

static ccu_node last_node(ccu_stream on) {
  ccu_node node;
  assert_ok(ccu_graph_last_node(on, &node));
  return node;
}

static ccu_launch replacing(const ccu_node *node) {
  return (ccu_launch){.grid = {2}, .block = {N / 2}, .replaces = node};
}

static const char *dot_of(ccu_graph graph) {
  static char text[4096];
  char path[] = "/tmp/ccuda-graph-XXXXXX";
  const int file = mkstemp(path);
  assert_true(file >= 0);
  assert_ok(ccu_graph_write_dot(graph, path));
  memset(text, 0, sizeof text);
  assert_true(read(file, text, sizeof text - 1) > 0);
  close(file);
  unlink(path);
  return text;
}

/* The edges, such as "0>1 0>2 ". */
static const char *edges_of(ccu_graph graph) {
  static char edges[256];
  size_t used = 0;
  edges[0] = '\0';
  for (const char *at = dot_of(graph); (at = strstr(at, " -> n")); at++)
    used +=
        (size_t)snprintf(edges + used, sizeof edges - used, "%c>%c ", at[-1], at[strlen(" -> n")]);
  return edges;
}

static void count(void *calls) { ++*(int *)calls; }

TEST(a_capture_runs_nothing_and_each_replay_runs_all) {
  const ccu_slice_u32 x = new_slice(1), y = new_slice(0), total = new_slice(0);
  ccu_slice_f64 wide;
  int calls = 0;
  assert_ok(ccu_alloc(stream, &wide, 100));
  ccu_graph graph = begin();
  assert_ok(ccu_fill(stream, y, 2u));
  assert_ok(ccu_fill(stream, wide, 0.1));
  assert_ok(step_launch(stream, shape, N, 10, x, y));
  assert_ok(step_launch(stream, shape, N, 0, y, total));
  assert_ok(ccu_copy_2d(stream, x, total, &(ccu_rows){.width = N / 4, .height = 4}));
  assert_ok(ccu_stream_callback(stream, count, &calls, NULL));
  assert_ok(ccu_graph_end(graph));
  assert_true(last_of(total) == 0 && calls == 0);
  for (int i = 0; i < 2; i++) assert_ok(ccu_graph_launch(stream, graph));
  assert_int_equal(last_of(x), 3 * 17 + 33);
  assert_int_equal(calls, 2);
  double back[100];
  download_array(back, wide);
  assert_true(back[0] == 0.1 && back[99] == 0.1);
  assert_ok(ccu_graph_destroy(&graph));
}

TEST(edges_come_from_streams_events_and_conflicts_and_none_is_redundant) {
  const ccu_slice_u32 a = new_slice(1), b = new_slice(2), c = new_slice(3), d = new_slice(4);
  const ccu_stream left = new_stream(), right = new_stream();
  ccu_event fork;
  assert_ok(ccu_label(a, "input"));
  assert_ok(ccu_event_create(device, &fork, NULL));
  const ccu_graph graph = begin();
  assert_ok(set_launch(stream, shape, N, 5, a));
  assert_ok(ccu_event_record(stream, fork));
  assert_ok(ccu_stream_wait(left, fork));
  assert_ok(set_launch(left, shape, N, 6, b));
  assert_ok(ccu_graph_add_stream(graph, right));
  assert_ok(step_launch(right, shape, N, 0, a, c));
  assert_ok(step_launch(stream, shape, N, 0, b, c));
  assert_ok(ccu_zero(right, d));
  assert_ok(ccu_graph_end(graph));
  assert_string_equal(edges_of(graph), "0>1 0>2 2>3 1>3 2>4 ");
  assert_holds(dot_of(graph), "digraph \"a \\\"test\\\"\" {",
               "set\\ngrid (1, 1, 1), block (64, 1, 1)\\nwrites input", "fill 256 bytes");
  assert_ok(ccu_graph_launch(left, graph));
  assert_true(last_of(c) == 3 * 14 + 6 && last_of(d) == 0);
  assert_refused(ccu_graph_write_dot(graph, "/"), CCU_ERROR_DRIVER, "cannot write /");
}

TEST(explicit_dependencies_shape_a_graph_on_one_stream) {
  const ccu_slice_u32 slices[] = {new_slice(0), new_slice(0), new_slice(0), new_slice(0)};
  ccu_node branches[2];
  const ccu_graph graph = begin();
  assert_refused(ccu_graph_last_node(stream, branches), CCU_ERROR_STATE, "no node yet");
  for (uint32_t i = 0; i < 4; i++) {
    assert_ok(ccu_graph_follow(stream, branches, i == 3 ? 2 : 0));
    assert_ok(set_launch(stream, shape, N, i + 1, slices[i]));
    if (i < 2) branches[i] = last_node(stream);
  }
  assert_refused(ccu_graph_follow(stream, &(ccu_node){graph, 4}, 1), CCU_ERROR_HANDLE, "nodes[0]");
  assert_ok(ccu_graph_end(graph));
  assert_string_equal(edges_of(graph), "1>3 0>3 ");
  assert_ok(ccu_graph_launch(stream, graph));
  for (uint32_t i = 0; i < 4; i++) assert_int_equal(last_of(slices[i]), i + 1);
}

TEST(a_replaced_launch_changes_later_replays_only) {
  const ccu_slice_u32 zero = new_slice(0), other = new_slice(100), total = new_slice(0);
  const ccu_graph graph = begin();
  assert_ok(step_launch(stream, shape, N, 1, zero, total));
  const ccu_node node = last_node(stream);
  assert_ok(ccu_zero(stream, zero));
  const ccu_node fill = last_node(stream);
  assert_ok(ccu_graph_end(graph));
  uint32_t expected = 0;
  for (uint32_t round = 1; round < 20; round++) {
    assert_ok(step_launch(stream, replacing(&node), N, round, round % 2 ? other : zero, total));
    assert_ok(ccu_graph_launch(stream, graph));
    expected = 3 * expected + (round % 2 ? 100 : 0) + round;
  }
  assert_int_equal(last_of(total), expected);
  assert_ok(set_launch(stream, replacing(&node), N, 7, total));
  assert_refused(set_launch(stream, replacing(&fill), N, 8, total), CCU_ERROR_ARGUMENT, "node 1",
                 "not a launch");
  assert_int_equal(last_of(total), expected);
  assert_ok(ccu_graph_launch(stream, graph));
  assert_int_equal(last_of(total), 7);
}

TEST(a_replacement_that_brings_a_conflict_brings_an_edge) {
  const ccu_slice_u32 a = new_slice(0), b = new_slice(1), c = new_slice(0);
  const ccu_graph graph = begin();
  assert_ok(set_launch(stream, shape, N, 5, a));
  assert_ok(ccu_graph_follow(stream, NULL, 0));
  assert_ok(step_launch(stream, shape, N, 0, b, c));
  const ccu_node node = last_node(stream);
  assert_ok(ccu_graph_end(graph));
  assert_string_equal(edges_of(graph), "");
  assert_ok(step_launch(stream, replacing(&node), N, 0, a, c));
  assert_string_equal(edges_of(graph), "0>1 ");
  assert_ok(ccu_graph_launch(stream, graph));
  assert_int_equal(last_of(c), 5);
}

TEST(a_graph_keeps_its_buffers_and_memory_stays_flat) {
  const ccu_slice_u32 total = new_slice(0);
  const size_t before = bytes_in_use();
  ccu_slice_u32 input = new_slice(2), scratch;
  ccu_graph graph = begin();
  assert_ok(ccu_alloc(stream, &scratch, N));
  assert_ok(step_launch(stream, shape, N, 0, input, scratch));
  assert_ok(ccu_copy(stream, total, scratch, N));
  assert_ok(ccu_free(&scratch));
  assert_ok(ccu_graph_end(graph));
  assert_ok(ccu_free(&input));
  ccu_slice_u32 reuser = new_slice(9);
  const size_t with_graph = bytes_in_use();
  for (int i = 0; i < 1000; i++) assert_ok(ccu_graph_launch(stream, graph));
  assert_true(last_of(total) == 2 && last_of(reuser) == 9);
  assert_int_equal(bytes_in_use(), with_graph);
  assert_ok(ccu_graph_launch(stream, graph));
  assert_ok(ccu_graph_destroy(&graph));
  assert_ok(ccu_free(&reuser));
  assert_int_equal(bytes_in_use(), before);
}

TEST(what_a_graph_cannot_hold_is_refused_and_the_capture_goes_on) {
  const ccu_slice_u32 x = new_slice(1);
  uint32_t back[N];
  ccu_event outside, inside;
  ccu_graph second;
  assert_ok(ccu_event_create(device, &outside, NULL));
  assert_ok(ccu_event_create(device, &inside, NULL));
  assert_ok(ccu_event_record(stream, outside));
  const ccu_graph graph = begin();
  assert_refused(ccu_download(stream, back, x, N), CCU_ERROR_STATE,
                 "is capturing a graph (\"a \"test\"\")");
  assert_refused(ccu_stream_sync(stream), CCU_ERROR_STATE, "capturing");
  assert_refused(ccu_graph_begin(stream, &second, NULL), CCU_ERROR_STATE, "already capturing");
  assert_refused(ccu_graph_launch(new_stream(), graph), CCU_ERROR_STATE, "ccu_graph_end");
  assert_refused(ccu_stream_wait(stream, outside), CCU_ERROR_STATE, "outside the capture");
  assert_ok(ccu_event_record(stream, inside));
  assert_ok(set_launch(stream, shape, N, 2, x));
  assert_ok(ccu_graph_end(graph));
  assert_refused(ccu_graph_end(graph), CCU_ERROR_STATE, "already ended");
  assert_refused(ccu_stream_wait(stream, inside), CCU_ERROR_STATE, "has ended");
  assert_refused(ccu_event_sync(inside), CCU_ERROR_STATE, "in a capture");
  assert_ok(ccu_event_record(stream, inside));
  assert_ok(ccu_event_sync(inside));
  assert_ok(ccu_graph_launch(stream, graph));
  assert_int_equal(last_of(x), 2);
}

TEST(an_abandoned_capture_leaves_the_stream_usable_and_an_empty_graph_runs) {
  const ccu_slice_u32 x = new_slice(1);
  ccu_graph graph = begin();
  const ccu_graph stale = graph;
  assert_ok(set_launch(stream, shape, N, 2, x));
  assert_ok(ccu_graph_destroy(&graph));
  assert_refused(ccu_graph_launch(stream, stale), CCU_ERROR_HANDLE, "destroyed");
  graph = begin();
  assert_ok(ccu_graph_end(graph));
  assert_ok(ccu_graph_launch(stream, graph));
  assert_int_equal(last_of(x), 1);
}

TEST(a_graph_has_a_limit_on_its_nodes) {
  const ccu_slice_u32 x = new_slice(0);
  begin();
  for (int i = 0; i < 65536; i++) assert_ok(ccu_zero(stream, x));
  assert_refused(ccu_zero(stream, x), CCU_ERROR_ARGUMENT, "65536 nodes");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(a_capture_runs_nothing_and_each_replay_runs_all),
      device_test(edges_come_from_streams_events_and_conflicts_and_none_is_redundant),
      device_test(explicit_dependencies_shape_a_graph_on_one_stream),
      device_test(a_replaced_launch_changes_later_replays_only),
      device_test(a_replacement_that_brings_a_conflict_brings_an_edge),
      device_test(a_graph_keeps_its_buffers_and_memory_stays_flat),
      device_test(what_a_graph_cannot_hold_is_refused_and_the_capture_goes_on),
      device_test(an_abandoned_capture_leaves_the_stream_usable_and_an_empty_graph_runs),
      device_test(a_graph_has_a_limit_on_its_nodes),
  };
  return run_device_tests(tests);
}
