/* CUDA C++ at run time, by NVRTC: source to PTX to a module, a compiler's error, and a template
 * that is made for the values at hand. It needs a GPU. */
#include <string.h>

#include "../example.h"

enum { N = 1024 };

static const char text[] =
    "extern \"C\" __global__ void saxpy(unsigned n, float a, const float *x, float *y) {\n"
    "  const unsigned i = threadIdx.x + blockDim.x * blockIdx.x;\n"
    "  if (i < n) y[i] += a * x[i];\n"
    "}\n"
    "template <class T, int power> __global__ void raise_to(T *x) {\n"
    "  T &value = x[threadIdx.x + blockDim.x * blockIdx.x], product = FACTOR;\n"
    "  for (int i = 0; i < power; i++) product *= value;\n"
    "  value = product;\n"
    "}\n";

static float xs[N], want[N];

/* Compiling needs no device, and the PTX could be saved and loaded elsewhere. */
static void run_saxpy(ccu_device device, ccu_source source, ccu_slice_f32 x) {
  const ccu_stream stream = ccu_device_stream(device);
  char target[16];
  snprintf(target, sizeof target, "sm_%d", info_of(device).sm);
  source.target = target, source.ptx_only = true;
  ccu_code code;
  ccu_module module;
  ccu_kernel saxpy;
  must(ccu_code_compile(&code, &source) ||
       ccu_module_load(device, &module, code.ptx, strlen(code.ptx)) ||
       ccu_module_kernel(module, &saxpy, "saxpy"));
  printf("%zu bytes of PTX%s\n", strlen(code.ptx), code.from_cache ? ", from the cache" : "");
  ccu_code_free(&code);

  /* Arguments are checked and never converted, so these have the parameters' own types. */
  ccu_slice_f32 y;
  must(ccu_alloc(stream, &y, N) || ccu_fill(stream, y, 1.0f) ||
       ccu_kernel_launch(stream, ccu_launch_for(N), saxpy, ccu_value_arg((unsigned)N),
                         ccu_value_arg(3.0f), ccu_const_slice_arg(x), ccu_slice_arg(y)));
  for (int i = 0; i < N; i++) want[i] = 3 * xs[i] + 1;
  expect_slice("saxpy from PTX", stream, y, want, 0);
}

static void run_template(ccu_device device, ccu_source source, ccu_slice_f32 x) {
  const ccu_stream stream = ccu_device_stream(device);
  const char *name = "raise_to<float, 2>";
  source.names = &name, source.name_count = 1;
  ccu_module module;
  ccu_kernel square;
  must(ccu_module_compile(device, &module, &source) || ccu_module_kernel(module, &square, name) ||
       ccu_kernel_launch(stream, ccu_launch_for(N), square, ccu_slice_arg(x)));
  for (int i = 0; i < N; i++) want[i] = 5 * xs[i] * xs[i];
  expect_slice(name, stream, x, want, 0);
}

int main(void) {
  ccu_device device = open_device();
  if (info_of(device).backend != CCU_BACKEND_CUDA) {
    puts("skipped: CUDA C++ needs a GPU");
    return finish(&device);
  }
  for (int i = 0; i < N; i++) xs[i] = (float)i;
  ccu_slice_f32 x;
  must(ccu_alloc_from(ccu_device_stream(device), &x, xs, N));

  const char *option = "-DFACTOR=5";
  ccu_source source = {CCU_LANGUAGE_CUDA, .text = text, .options = &option, .option_count = 1};
  run_saxpy(device, source, x);
  run_template(device, source, x);

  ccu_module module;
  source.text = "__global__ void clear(float *x) { x[threadIndex.x] = 0; }";
  expect("the log names a mistake",
         ccu_module_compile(device, &module, &source) == CCU_ERROR_COMPILE &&
             strstr(ccu_last_error()->log, "threadIndex"));
  fputs(ccu_last_error()->log, stdout);
  return finish(&device);
}
