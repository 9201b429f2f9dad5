/* The llama example's model, as llama_bench.py calls it. */
#include "example.h"
#include "llama/model.h"

typedef struct runner {
  ccu_device device;
  llama model;
  ccu_graph step;
} runner;

/* Copies the named tensor to this address on the device, and waits for that. */
typedef void weight_copier(const char *name, void *address);

runner *runner_open(const llama_shape *shape, size_t capacity, unsigned bits, weight_copier *copy);
size_t runner_capture(runner *r);
void runner_read(runner *r, const int32_t *tokens, size_t count);
void runner_rewind(runner *r, int32_t length, int32_t token);
void runner_step(runner *r);
void runner_logits(runner *r, float *logits);
void runner_close(runner *r);

static void read_weight(void *copy, const char *name, ccu_stream stream, ccu_matrix into) {
  must(ccu_stream_sync(stream));
  (**(weight_copier **)copy)(name, into.data.address);
}

runner *runner_open(const llama_shape *shape, size_t capacity, unsigned bits, weight_copier *copy) {
  runner *r = zeroed(1, sizeof *r);
  must(ccu_device_open(&r->device, &(ccu_device_desc){CCU_BACKEND_CUDA}));
  r->model = llama_load(r->device, shape, (llama_source){read_weight, &copy, CCU_DTYPE_BF16},
                        (llama_options){capacity, bits});
  return r;
}

static size_t bytes_in_use(const runner *r) {
  ccu_memory_usage usage;
  must(ccu_device_sync(r->device) || ccu_device_memory(r->device, &usage));
  return usage.used_bytes;
}

/* Gives the bytes that the step holds. */
size_t runner_capture(runner *r) {
  const size_t before = bytes_in_use(r);
  r->step = llama_capture_step(&r->model);
  return bytes_in_use(r) - before;
}

void runner_read(runner *r, const int32_t *tokens, size_t count) {
  llama_read_prompt(&r->model, tokens, count);
}

/* Cuts the text to `length` tokens, of which the next step reads the last. */
void runner_rewind(runner *r, int32_t length, int32_t token) {
  const llama *m = &r->model;
  must(ccu_fill(m->stream, m->length, length) || ccu_upload(m->stream, m->input, &token, 1));
}

void runner_step(runner *r) { must(ccu_graph_launch(r->model.stream, r->step)); }

void runner_logits(runner *r, float *logits) {
  must(ccu_download(r->model.stream, logits, r->model.logits, r->model.logits.len));
}

void runner_close(runner *r) {
  llama_free(&r->model);
  finish(&r->device);
  free(r);
}
