/* Sends pinned memory through a kernel in chunks. Uploads, kernels and downloads each have a
 * stream, so that they overlap. Events time it. */
#include "../example.h"
#include "cube.kernel.h"

enum { CHUNKS = 8, CHUNK = 1 << 16, N = CHUNKS * CHUNK };

typedef struct stages {
  ccu_stream upload, compute, download;
} stages;

/* Streams that touch the same bytes are ordered as their work was submitted, with no event. */
static void send(stages s, ccu_slice_f32 host, ccu_slice_f32 work) {
  for (size_t first = 0; first < N; first += CHUNK) {
    const ccu_slice_f32 here = ccu_subslice(host, first, CHUNK),
                        there = ccu_subslice(work, first, CHUNK);
    must(ccu_copy(s.upload, there, here, CHUNK) ||
         cube_launch(s.compute, ccu_launch_for(CHUNK), CHUNK, there) ||
         ccu_copy(s.download, here, there, CHUNK));
  }
}

static void run(const char *name, ccu_device device, stages s) {
  ccu_slice_f32 host, work;
  ccu_event start, end;
  float *values;
  must(ccu_alloc_pinned(device, &host, N) || ccu_alloc_uninit(s.upload, &work, N) ||
       ccu_event_create(device, &start, NULL) || ccu_event_create(device, &end, NULL));
  send(s, host, work); /* the first launch loads the kernel, which should not be timed */

  must(ccu_host_pointer(&values, host));
  for (int i = 0; i < N; i++) values[i] = (float)(i % 101);
  must(ccu_event_record(s.upload, start));
  send(s, host, work);
  double milliseconds;
  must(ccu_event_record(s.download, end) || ccu_event_elapsed(start, end, &milliseconds));

  must(ccu_host_pointer(&values, host)); /* waits for the work on these bytes */
  int wrong = 0;
  for (int i = 0; i < N; i++) wrong += values[i] != (float)(i % 101 * (i % 101) * (i % 101));
  expect(name, !wrong);
  printf("       %.3f ms\n", milliseconds);
}

static void ring(void *has_rung) { *(bool *)has_rung = true; }

/* Where streams share no slice, an event orders them. */
static void wait_for_a_callback(ccu_device device, ccu_stream first, ccu_stream second) {
  bool has_rung = false;
  ccu_event rung;
  must(ccu_event_create(device, &rung, &(ccu_event_desc){.untimed = true}) ||
       ccu_stream_callback(first, ring, &has_rung, NULL) || ccu_event_record(first, rung) ||
       ccu_stream_wait(second, rung) || ccu_stream_sync(second));
  expect("one stream waited for another's callback", has_rung);
}

int main(void) {
  ccu_device device = open_device();
  const ccu_stream stream = ccu_device_stream(device);
  stages three = {.compute = stream};
  must(ccu_stream_create(device, &three.upload, NULL) ||
       ccu_stream_create(device, &three.download, &(ccu_stream_desc){.priority = 1}));

  run("one stream", device, (stages){stream, stream, stream});
  run("three streams", device, three);
  wait_for_a_callback(device, three.upload, three.download);
  return finish(&device);
}
