/* Adds 1 to each number with a kernel that is compiled from a string while the program runs. */
#include "../example.h"

/* This is both C and CUDA C++. */
static const char text[] = "extern \"C\" __global__ void increment(float *values) {\n"
                           "  values[threadIdx.x] += 1;\n"
                           "}\n";

int main(void) {
  ccu_device device = open_device();
  const ccu_stream stream = ccu_device_stream(device);

  /* C goes through clang and runs anywhere. A machine with a GPU is likelier to have NVRTC. */
  ccu_library_info nvrtc;
  const bool by_nvrtc = info_of(device).backend == CCU_BACKEND_CUDA &&
                        ccu_library_get_info(CCU_LIBRARY_NVRTC, &nvrtc) == CCU_OK;
  const ccu_source source = {by_nvrtc ? CCU_LANGUAGE_CUDA : CCU_LANGUAGE_C, .text = text};
  ccu_module module;
  ccu_kernel increment;
  must(ccu_module_compile(device, &module, &source) ||
       ccu_module_kernel(module, &increment, "increment"));

  float values[] = {0.5f, 41, -3};
  const ccu_launch launch = {.grid = {1}, .block = {3}};
  ccu_slice_f32 x;
  must(ccu_alloc_from(stream, &x, values, 3) ||
       ccu_kernel_launch(stream, launch, increment, ccu_slice_arg(x)) ||
       ccu_download(stream, values, x, 3));
  printf("%g %g %g, by way of %s\n", values[0], values[1], values[2], by_nvrtc ? "NVRTC" : "clang");
  expect("each grew by 1", values[0] == 1.5f && values[1] == 42 && values[2] == -2);
  return finish(&device);
}
