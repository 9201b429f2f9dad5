/* Fits a linear model to samples that are spread over the ranks, by averaging their gradients. With
 * four ranks, none has enough samples to find the weights alone.
 *
 *   mpirun -n 4 data_parallel */
#include <ccuda/ccuda.h>
#include <ccuda/comm.h>
#include <ccuda/rand.h>
#include <math.h>
#include <stdio.h>

#include "regression.kernel.h"

enum { FEATURES = 32, SAMPLES = 96, STEPS = 120 };

typedef struct shard {
  size_t samples;
  ccu_slice_f32 x, targets, errors, truth, weights, gradient;
} shard;

/* The ranks draw their rows from one sequence, so the data is the same however many they are. */
static int make_shard(ccu_stream stream, ccu_comm comm, ccu_comm_info place, shard *s) {
  const size_t n = s->samples = SAMPLES / (size_t)place.size;
  const ccu_rand_desc rows = {.seed = 1, .offset = (size_t)place.rank * n * FEATURES};
  ccu_rand generator;
  return ccu_alloc(stream, &s->x, n * FEATURES) || ccu_alloc(stream, &s->targets, n) ||
         ccu_alloc(stream, &s->errors, n) || ccu_alloc(stream, &s->truth, FEATURES) ||
         ccu_alloc(stream, &s->weights, FEATURES) || ccu_alloc(stream, &s->gradient, FEATURES) ||
         ccu_rand_create(stream, &generator, &rows) ||
         ccu_rand_normal(stream, generator, s->x, 0, 1) ||
         ccu_rand_reset(stream, generator, 2, 0) ||
         (!place.rank && ccu_rand_uniform(stream, generator, s->truth)) ||
         ccu_comm_broadcast(stream, comm, s->truth, 0) ||
         predict_launch(stream, ccu_launch_for(n), n, FEATURES, s->x, s->truth, (ccu_slice_f32){0},
                        s->targets);
}

static int take_step(ccu_stream stream, ccu_comm comm, const shard *s) {
  const size_t n = s->samples;
  return predict_launch(stream, ccu_launch_for(n), n, FEATURES, s->x, s->weights, s->targets,
                        s->errors) ||
         find_gradient_launch(stream, ccu_launch_for(FEATURES), n, FEATURES, s->x, s->errors,
                              s->gradient) ||
         ccu_comm_all_reduce(stream, comm, s->gradient, s->gradient, CCU_COMM_MEAN) ||
         descend_launch(stream, ccu_launch_for(FEATURES), FEATURES, 0.6f, s->gradient, s->weights);
}

static int train(ccu_stream stream, ccu_comm_info *place, double *distance) {
  ccu_comm comm;
  ccu_graph step;
  shard s;
  if (ccu_comm_create(stream, &comm, NULL) || ccu_comm_get_info(comm, place) ||
      make_shard(stream, comm, *place, &s) || ccu_graph_begin(stream, &step, NULL) ||
      take_step(stream, comm, &s) || ccu_graph_end(step))
    return 1;
  for (int i = 0; i < STEPS; i++)
    if (ccu_graph_launch(stream, step)) return 1;

  float truth[FEATURES], weights[FEATURES];
  if (ccu_download(stream, truth, s.truth, FEATURES) ||
      ccu_download(stream, weights, s.weights, FEATURES) || ccu_comm_check(comm))
    return 1;
  for (int j = 0; j < FEATURES; j++) *distance = hypot(*distance, weights[j] - truth[j]);
  return 0;
}

int main(void) {
  ccu_device device;
  ccu_device_info info;
  ccu_comm_info place;
  double distance = 0;
  if (ccu_device_describe(NULL, &info) ||
      ccu_device_open(&device, &(ccu_device_desc){.index = info.backend == CCU_BACKEND_CUDA
                                                               ? ccu_comm_local_rank()
                                                               : 0}) ||
      train(ccu_device_stream(device), &place, &distance))
    return fprintf(stderr, "%s\n", ccu_last_error()->message), 1;
  printf("rank %d of %d: the weights are %.1e from the truth\n", place.rank, place.size, distance);
  ccu_device_close(&device);
  return !(distance < 1e-3);
}
