#include "dnn/tensors.h"

#include <ccuda/half.h>
#include <math.h>
#include <string.h>

enum { GUARD = 128, POISON = 0xff }; /* elements on each side; a byte of a NaN in every type */

host_tensor host_make(ccu_dnn_shape shape) {
  const size_t count = shape.rank ? ccu_dnn_count(shape) : 0;
  const host_tensor tensor = {shape, count, calloc(count + 1, sizeof(double))};
  assert_non_null(tensor.values);
  return tensor;
}

host_tensor host_coarse(ccu_dnn_shape shape, double scale) {
  int order[256];
  for (size_t i = 0; i < COUNT(order); i++) {
    const size_t other = random_below(i + 1);
    order[i] = other < i ? order[other] : 0;
    order[other] = 2 * (int)i - 255;
  }
  const host_tensor tensor = host_make(shape);
  for (size_t i = 0; i < tensor.count; i++) tensor.values[i] = order[i % 256] * scale / 128;
  return tensor;
}

host_tensor host_fine(ccu_dnn_shape shape) {
  const host_tensor tensor = host_make(shape);
  for (size_t i = 0; i < tensor.count; i++) tensor.values[i] = random_float();
  return tensor;
}

void five_dims(ccu_dnn_shape shape, size_t dims[5]) {
  for (size_t i = 0; i < 5; i++) dims[i] = 1;
  for (size_t i = 0; i < shape.rank; i++) dims[i < 2 ? i : i + 5 - shape.rank] = shape.dims[i];
}

bool next_position(size_t position[5], const size_t dims[5]) {
  for (size_t i = 5; i--; position[i] = 0)
    if (++position[i] < dims[i]) return true;
  return false;
}

size_t offset_of(const size_t position[5], const size_t dims[5]) {
  size_t offset = 0;
  for (size_t i = 0; i < 5; i++) offset = offset * dims[i] + (dims[i] > 1 ? position[i] : 0);
  return offset;
}

static size_t size_of(ccu_dtype dtype) {
  return dtype == CCU_DTYPE_F64 ? 8 : dtype == CCU_DTYPE_F32 ? 4 : 2;
}

/* Where the element that is `i`th in NCHW order lies. */
static size_t stored_at(ccu_dnn_shape shape, size_t i) {
  if (shape.layout == CCU_NCHW) return i;
  const size_t channels = shape.dims[1], plane = ccu_dnn_count(shape) / shape.dims[0] / channels;
  return (i / plane / channels * plane + i % plane) * channels + i / plane % channels;
}

ccu_dnn_tensor device_blank(ccu_dnn_shape shape, storage storage) {
  const size_t size = size_of(storage.dtype), first = GUARD + storage.misalignment,
               len = ccu_dnn_count(shape) + GUARD;
  const uint64_t poison = UINT64_MAX;
  ccu_view whole;
  assert_ok(ccu_view_alloc(stream, &whole, size, first + len, false));
  assert_ok(ccu_view_fill(stream, whole, size, &poison));
  shape.layout = storage.layout;
  return ccu_dnn_view_tensor(ccu_view_sub(whole, size, first, len), storage.dtype, shape);
}

ccu_dnn_tensor device_copy(const host_tensor *host, storage storage) {
  const ccu_dnn_tensor tensor = device_blank(host->shape, storage);
  void *stored = calloc(host->count + 1, sizeof(double));
  assert_non_null(stored);
  for (size_t i = 0; i < host->count; i++) {
    const size_t at = stored_at(tensor.shape, i);
    const double value = host->values[i];
    if (storage.dtype == CCU_DTYPE_F64) ((double *)stored)[at] = value;
    else if (storage.dtype == CCU_DTYPE_F32) ((float *)stored)[at] = (float)value;
    else if (storage.dtype == CCU_DTYPE_F16) ((ccu_f16 *)stored)[at] = __double2half(value);
    else ((ccu_bf16 *)stored)[at] = __double2bfloat16(value);
  }
  assert_ok(
      ccu_view_upload(stream, tensor.data, size_of(storage.dtype), stored, host->count, SIZE_MAX));
  free(stored);
  return tensor;
}

host_tensor fetch(ccu_dnn_tensor tensor) {
  const host_tensor host = host_make(tensor.shape);
  const size_t size = size_of(tensor.dtype), len = host.count + 2 * GUARD;
  const ccu_view whole = {(char *)tensor.data.address - GUARD * size, len, tensor.data.buffer};
  uint8_t *bytes = malloc(len * size);
  assert_non_null(bytes);
  assert_ok(ccu_view_download(stream, bytes, whole, size, len, SIZE_MAX));
  for (size_t i = 0; i < GUARD * size; i++)
    assert_true(bytes[i] == POISON && bytes[len * size - 1 - i] == POISON);
  const void *stored = bytes + GUARD * size;
  for (size_t i = 0; i < host.count; i++) {
    const size_t at = stored_at(tensor.shape, i);
    host.values[i] = tensor.dtype == CCU_DTYPE_F64   ? ((const double *)stored)[at]
                     : tensor.dtype == CCU_DTYPE_F32 ? ((const float *)stored)[at]
                     : tensor.dtype == CCU_DTYPE_F16
                         ? __half2float(((const ccu_f16 *)stored)[at])
                         : __bfloat162float(((const ccu_bf16 *)stored)[at]);
  }
  free(bytes);
  return host;
}

double tolerance_of(ccu_dtype dtype) {
  return dtype == CCU_DTYPE_F64   ? 1e-12
         : dtype == CCU_DTYPE_F32 ? 4e-6
         : dtype == CCU_DTYPE_F16 ? 2e-3
                                  : 1.6e-2;
}

bool matches(const char *name, ccu_dnn_tensor actual, const host_tensor *expected,
             double tolerance) {
  const host_tensor found = fetch(actual);
  assert_int_equal(found.count, expected->count);
  double largest = 0, worst = 0;
  size_t worst_at = 0;
  for (size_t i = 0; i < found.count; i++) {
    const double wanted = expected->values[i], value = found.values[i];
    const double error =
        value == wanted || (isnan(wanted) && isnan(value)) ? 0 : fabs(value - wanted);
    if (isfinite(wanted)) largest = fmax(largest, fabs(wanted));
    if (!isnan(worst) && !(error <= worst)) worst = error, worst_at = i;
  }
  const bool holds = worst <= tolerance * largest;
  if (!holds)
    print_error("%s[%zu] is %.9g, not %.9g: off by %.3g of the largest, where %.3g is allowed\n",
                name, worst_at, found.values[worst_at], expected->values[worst_at], worst / largest,
                tolerance);
  free(found.values);
  return holds;
}
