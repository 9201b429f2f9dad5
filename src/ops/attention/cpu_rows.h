/* The rows of attention's tensors on the CPU, and the rotary embedding of one. */
#ifndef CCU_OPS_ATTENTION_CPU_ROWS_H
#define CCU_OPS_ATTENTION_CPU_ROWS_H

#include "ops/attention/attention.h"
#include "ops/cpu/lanes.h"

enum { MAX_VECTORS = CCU_MAX_HEAD_SIZE / LANES };

LANES_FUNCTION line row_of(const ccu_tensor *tensor, size_t batch, size_t head, size_t token) {
  const size_t *strides = tensor->strides;
  return line_of(tensor, batch * strides[BATCH] + head * strides[HEAD] + token * strides[TOKEN]);
}

LANES_FUNCTION void load_dense_row(floats *to, line from, ccu_dtype dtype) {
  for (size_t i = 0; i < from.len; i += LANES)
    load_lanes(to++, &(line){from.data + i * 2, dtype, LANES, 1}, 0, 0);
}

/* A few queries spend most of their time here, so the usual rows have loops without choices. */
LANES_FUNCTION void load_row(floats *to, line from) {
  if (from.stride != 1)
    for (size_t i = 0; i < from.len; i += LANES) load_lanes(to++, &from, i, 0);
  else if (from.dtype == CCU_DTYPE_F16) load_dense_row(to, from, CCU_DTYPE_F16);
  else load_dense_row(to, from, CCU_DTYPE_BF16);
}

LANES_FUNCTION void store_row(line to, floats *from) {
  for (size_t i = 0; i < to.len; i += LANES) store_lanes(&to, i, from++);
}

typedef struct angles {
  size_t count;
  float cosines[CCU_MAX_HEAD_SIZE / 2], sines[CCU_MAX_HEAD_SIZE / 2];
} angles;

LANES_FUNCTION void find_angles(angles *to, ccu_slice_f32 frequencies, int position) {
  to->count = frequencies.len;
  for (size_t i = 0; i < to->count; i++) {
    const float angle = (float)position * ((const float *)frequencies.view.address)[i];
    to->cosines[i] = cosf(angle), to->sines[i] = sinf(angle);
  }
}

LANES_FUNCTION float saturate(float x, float most) {
  return x > most ? most : x < -most ? -most : x;
}

/* The rows may be the same. */
LANES_FUNCTION void turn_row(line to, line from, const angles *by) {
  const float most = to.dtype == CCU_DTYPE_F16 ? 0x1.ffcp15f : 0x1.fep127f;
  union {
    floats vectors[MAX_VECTORS];
    float x[CCU_MAX_HEAD_SIZE];
  } row = {0};
  load_row(row.vectors, from);
  for (size_t i = 0; i < by->count; i++) {
    const float low = row.x[i], high = row.x[i + by->count];
    row.x[i] = saturate(low * by->cosines[i] - high * by->sines[i], most);
    row.x[i + by->count] = saturate(high * by->cosines[i] + low * by->sines[i], most);
  }
  store_row(to, row.vectors);
}

#endif
