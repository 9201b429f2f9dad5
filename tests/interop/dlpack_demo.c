/* The C half of torch_dlpack.py. Each function gives NULL, or an error's message. */
#include <ccuda/ccuda.h>

#include "scale.kernel.h"

const char *scale_in_place(struct DLManagedTensorVersioned *tensor, void *native_stream,
                           float factor);
const char *make_matrix(struct DLManagedTensorVersioned **tensor, size_t rows, size_t columns,
                        float value);

const char *scale_in_place(struct DLManagedTensorVersioned *tensor, void *native_stream,
                           float factor) {
  CCU_AUTO(ccu_device) device = {0};
  ccu_stream stream;
  ccu_slice_f32 x;
  const bool failed = ccu_device_open(&device, NULL) ||
                      ccu_stream_borrow(device, &stream, native_stream) ||
                      ccu_dlpack_import(device, &x, tensor, NULL) ||
                      scale_launch(stream, ccu_launch_for(x.len), x.len, factor, x);
  return failed ? ccu_last_error()->message : NULL;
}

const char *make_matrix(struct DLManagedTensorVersioned **tensor, size_t rows, size_t columns,
                        float value) {
  CCU_AUTO(ccu_device) device = {0};
  ccu_slice_f32 x;
  const bool failed = ccu_device_open(&device, NULL) ||
                      ccu_alloc(ccu_device_stream(device), &x, rows * columns) ||
                      ccu_fill(ccu_device_stream(device), x, value) ||
                      ccu_dlpack_export(tensor, x, &(ccu_tensor_shape){2, {rows, columns}});
  return failed ? ccu_last_error()->message : NULL;
}
