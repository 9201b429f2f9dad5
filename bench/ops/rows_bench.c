/* Softmax, layer norm and RMS norm of a 512 MiB matrix, against a device-to-device copy of it. The
 * norms have their weight and bias. */
#include "support/bench.h"

#include <ccuda/half.h>
#include <ccuda/ops.h>
#include <stdio.h>
#include <stdlib.h>

enum { BYTES = 1 << 29, MAX_COLS = 65536, CALLS = 4, ROUNDS = 7 };
#define EPSILON 1e-5f

typedef enum operation { SOFTMAX, LAYER_NORM, RMS_NORM } operation;
typedef struct task {
  operation op;
  size_t element_size, rows, cols;
} task;

static struct {
  union {
    ccu_slice_f32 f32;
    ccu_slice_bf16 bf16;
  };
} x, y, weight, bias;

static ccu_status call_f32(task t) {
  if (t.op == SOFTMAX) return ccu_softmax_f32(stream, y.f32, x.f32, t.rows, t.cols);
  if (t.op == RMS_NORM)
    return ccu_rms_norm_f32(stream, y.f32, x.f32, weight.f32, t.rows, t.cols, EPSILON);
  return ccu_layer_norm_f32(stream, y.f32, x.f32, weight.f32, bias.f32, t.rows, t.cols, EPSILON);
}

static ccu_status call_bf16(task t) {
  if (t.op == SOFTMAX) return ccu_softmax_bf16(stream, y.bf16, x.bf16, t.rows, t.cols);
  if (t.op == RMS_NORM)
    return ccu_rms_norm_bf16(stream, y.bf16, x.bf16, weight.bf16, t.rows, t.cols, EPSILON);
  return ccu_layer_norm_bf16(stream, y.bf16, x.bf16, weight.bf16, bias.bf16, t.rows, t.cols,
                             EPSILON);
}

static void queue_ours(void *context) {
  const task *work = context;
  for (int i = 0; i < CALLS; i++)
    must(work->element_size == sizeof(float) ? call_f32(*work) : call_bf16(*work));
}

static void queue_copy(void *context) {
  const task *work = context;
  for (int i = 0; i < CALLS; i++)
    must(
        ccu_view_copy(stream, y.f32.view, x.f32.view, work->element_size, work->rows * work->cols));
}

static double time_ours(void *work) { return time_on_stream(queue_ours, work) / (double)CALLS; }
static double time_copy(void *work) { return time_on_stream(queue_copy, work) / (double)CALLS; }

static void make_random(ccu_view *view, size_t element_size, size_t count) {
  void *values = host_alloc(count, element_size);
  for (size_t i = 0; i < count; i++)
    if (element_size == sizeof(float)) ((float *)values)[i] = 4 * random_float();
    else ((ccu_bf16 *)values)[i] = __float2bfloat16(4 * random_float());
  must(ccu_view_alloc(stream, view, element_size, count, false));
  must(ccu_view_upload(stream, *view, element_size, values, count, SIZE_MAX));
  free(values);
}

static const size_t widths[] = {1024, 1025,  2048,  2101,  2560,  3072,  4096,  4099,    5120,
                                8192, 12001, 16384, 24576, 32768, 49152, 50257, MAX_COLS};

static void report(const char *type, size_t element_size) {
  static const char *const names[] = {"softmax", "layer norm", "RMS norm"};
  make_random(&x.f32.view, element_size, BYTES / element_size);
  make_random(&weight.f32.view, element_size, MAX_COLS);
  make_random(&bias.f32.view, element_size, MAX_COLS);
  must(ccu_view_alloc(stream, &y.f32.view, element_size, BYTES / element_size, true));
  for (operation op = SOFTMAX; op <= RMS_NORM; op++) {
    printf("%-10s %-5s", names[op], type);
    comparison times;
    for (size_t i = 0; i < COUNT(widths); i++) {
      task work = {op, element_size, BYTES / element_size / widths[i], widths[i]};
      times = compare((rival){time_ours, &work}, (rival){time_copy, &work}, ROUNDS);
      printf(" %6.3f", 1 / times.ratio);
    }
    printf(" %10.2f\n", 2e-9 * (double)BYTES / times.theirs);
  }
}

int main(void) {
  open_gpu("Row operations' speed as a share of a copy's, by row length");
  printf("%16s", "");
  for (size_t i = 0; i < COUNT(widths); i++) printf(" %6zu", widths[i]);
  printf("  copy TB/s\n");
  report("f32", sizeof(float));
  report("bf16", sizeof(ccu_bf16));
  must(ccu_device_close(&device));
}
