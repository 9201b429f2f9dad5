/* Launches from several threads, each on a stream of its own. */
#include "parts.h"

#include <pthread.h>

enum { BATCH = 200, ROUNDS = 201, THREADS = 8 };

static struct worker {
  pthread_t thread;
  ccu_stream stream;
  CUstream native;
  ccu_slice_u32 total;
} workers[THREADS];
static pthread_barrier_t barrier;
static enum { CHECKED, RAW, STOP } order;
static size_t batches;

static void *work(void *argument) {
  const struct worker *worker = argument;
  must_vendor(cuCtxSetCurrent(context));
  while (pthread_barrier_wait(&barrier), order != STOP) {
    for (int i = 0; i < BATCH; i++) {
      if (order == RAW) launch_raw(worker->native, worker->total);
      else launch_checked(worker->stream, worker->total);
    }
    pthread_barrier_wait(&barrier);
  }
  return NULL;
}

static double measure_threads(void *is_raw) {
  must(ccu_device_sync(device));
  order = is_raw ? RAW : CHECKED;
  batches++;
  const double start = seconds_now();
  pthread_barrier_wait(&barrier);
  pthread_barrier_wait(&barrier);
  return 1e6 * (seconds_now() - start) / (double)BATCH / (double)THREADS;
}

void bench_threads(void) {
  pthread_barrier_init(&barrier, NULL, THREADS + 1);
  for (struct worker *worker = workers; worker < workers + THREADS; worker++) {
    must(ccu_stream_create(device, &worker->stream, NULL) ||
         ccu_stream_native(worker->stream, (void **)&worker->native) ||
         ccu_alloc(worker->stream, &worker->total, 1));
    must_vendor(pthread_create(&worker->thread, NULL, work, worker));
  }
  report("launch, 8 threads on 8 streams", "us",
         compare((rival){measure_threads, NULL}, (rival){measure_threads, workers}, ROUNDS));
  order = STOP;
  pthread_barrier_wait(&barrier);
  for (struct worker *worker = workers; worker < workers + THREADS; worker++) {
    pthread_join(worker->thread, NULL);
    expect_total(worker->total, batches * BATCH);
  }
}
