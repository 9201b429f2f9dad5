#include "ops/checks.h"
#include "ops/rows_team.h"
#include "rows.kernel.h"

#include <ccuda/ops/rows.h>
#include <math.h>

typedef struct row_call {
  const char *name;
  __typeof__(ccu_ops_softmax_f32_launch) *launcher;
  size_t element_size;
  ccu_view y, x, weight, bias;
  size_t rows, cols;
  float epsilon;
} row_call;

enum { WARP = 32, SMALL_BLOCK = 128 };

/* The smallest team that holds a row, and as many teams as fill a small block. */
static ccu_launch plan(const row_call *call) {
  const size_t needed =
      ccu_divide_up(call->cols * call->element_size, CCU_ROW_CHUNKS * CCU_ROW_CHUNK_BYTES);
  size_t members = CCU_ROW_LANES;
  while (members < needed && members < CCU_ROW_MAX_THREADS)
    members += members < WARP ? members : WARP;
  const size_t teams = ccu_divide_up(SMALL_BLOCK, members);
  return (ccu_launch){.grid = {.x = ccu_divide_up(call->rows, teams)},
                      .block = {.x = members, .y = teams}};
}

static ccu_slice_u8 bytes(const row_call *call, ccu_view view) {
  view.len *= call->element_size;
  return (ccu_slice_u8){view};
}

static ccu_status run(ccu_stream stream, row_call call) {
  const size_t size = call.element_size;
  const ccu_operand operands[] = {
      {"y", &call.y, size, .rows = call.rows, .cols = call.cols},
      {"x", &call.x, size, .rows = call.rows, .cols = call.cols, .may_hold_output = true},
      {"weight", &call.weight, size, .rows = 1, .cols = call.cols, .optional = true},
      {"bias", &call.bias, size, .rows = 1, .cols = call.cols, .optional = true}};
  ccu_device_info device;
  CCU_TRY(ccu_ops_begin(call.name, stream, operands, CCU_COUNT(operands), &device));
  if (call.cols > CCU_MAX_COLS)
    return ccu_fail(CCU_ERROR_ARGUMENT, "cols is %zu; the limit is %d", call.cols, CCU_MAX_COLS);
  if (!isfinite(call.epsilon) || call.epsilon < 0)
    return ccu_fail(CCU_ERROR_ARGUMENT, "epsilon is %g; it must be finite and at least 0",
                    call.epsilon);
  if (!call.y.len) return CCU_OK;
  return ccu_ops_end(call.name,
                     call.launcher(stream, plan(&call), bytes(&call, call.y), bytes(&call, call.x),
                                   bytes(&call, call.weight), bytes(&call, call.bias), call.rows,
                                   (int)call.cols, call.epsilon));
}

#define ROW_CALL(kernel, ...)                                                                    \
  run(stream, (row_call){__func__, ccu_ops_##kernel##_launch, CCU_ELEMENT_SIZE(x), .rows = rows, \
                         .cols = cols, .y = y.view, __VA_ARGS__})

#define ROW_CALLS(T)                                                                           \
  ccu_status ccu_softmax_##T(ccu_stream stream, ccu_slice_##T y, ccu_slice_##T x, size_t rows, \
                             size_t cols) {                                                    \
    return ROW_CALL(softmax_##T, .x = x.view);                                                 \
  }                                                                                            \
  ccu_status ccu_layer_norm_##T(ccu_stream stream, ccu_slice_##T y, ccu_slice_##T x,           \
                                ccu_slice_##T weight, ccu_slice_##T bias, size_t rows,         \
                                size_t cols, float epsilon) {                                  \
    return ROW_CALL(layer_norm_##T, .x = x.view, .weight = weight.view, .bias = bias.view,     \
                    .epsilon = epsilon);                                                       \
  }                                                                                            \
  ccu_status ccu_rms_norm_##T(ccu_stream stream, ccu_slice_##T y, ccu_slice_##T x,             \
                              ccu_slice_##T weight, size_t rows, size_t cols, float epsilon) { \
    return ROW_CALL(rms_norm_##T, .x = x.view, .weight = weight.view, .epsilon = epsilon);     \
  }
ROW_CALLS(f32)
ROW_CALLS(bf16)
