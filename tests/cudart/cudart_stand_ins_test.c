/* The driver API and NVRTC, and then the math libraries. */
#include "stand_ins.h"

#include <detail/driver_api.h>
#include <detail/nvrtc_api.h>
#include <stdio.h>
#include <string.h>

void check_done(int status, const char *file, int line) {
  if (status) print_error("%d; the last message was %s\n", status, ccu_last_error()->message);
  _assert_int_equal((unsigned)status, 0, file, line);
}

static void *copies[32];
static size_t copy_count;

void *managed_copy(const void *data, size_t bytes) {
  assert_true(copy_count < COUNT(copies));
  assert_done(cudaMallocManaged(&copies[copy_count], bytes, cudaMemAttachGlobal));
  return memcpy(copies[copy_count++], data, bytes);
}

int free_managed(void **state) {
  (void)state;
  while (copy_count) cudaFree(copies[--copy_count]);
  return 0;
}

void check_floats(const float *actual, const float *expected, size_t count, const char *file,
                  int line) {
  check_done((int)cudaDeviceSynchronize(), file, line);
  for (size_t i = 0; i < count; i++) check_near(actual[i], expected[i], 1e-5, file, line);
}

static const char source[] =
    "#include \"step.h\"\n"
    "namespace n { __constant__ float start; }\nstatic __constant__ float bias;\n"
    "template <class T> __global__ void fill(char count, T *x) {\n"
    "  if (threadIdx.x < count) x[threadIdx.x] = n::start + bias + STEP * threadIdx.x; }\n"
    "extern \"C\" __global__ void sample(float *x, cudaTextureObject_t t) {\n"
    "  *x = tex2D<float>(t, 0.75f, 0.5f); }\n";
static char *ptx, fill_name[64], start_name[64];

static nvrtcResult compile(nvrtcProgram *program, const char *text, const char *option) {
  assert_done(nvrtcCreateProgram(program, text, "my \"file\".cu", 1,
                                 (const char *[]){"#define STEP (HALF * 2)"},
                                 (const char *[]){"step.h"}));
  if (text == source) {
    assert_done(nvrtcAddNameExpression(*program, "fill<float>"));
    assert_done(nvrtcAddNameExpression(*program, "&n::start"));
  }
  return nvrtcCompileProgram(*program, 3,
                             (const char *[]){"--gpu-architecture=compute_75", "-DHALF=5", option});
}

static CUmodule load_module(void) {
  if (on_gpu()) need_nvrtc();
  if (!ptx) {
    nvrtcProgram program;
    const char *name;
    size_t size;
    assert_done(compile(&program, source, "--std=c++17"));
    assert_done(nvrtcGetPTXSize(program, &size));
    assert_done(nvrtcGetPTX(program, ptx = malloc(size)));
    assert_done(nvrtcGetLoweredName(program, "fill<float>", &name));
    snprintf(fill_name, sizeof fill_name, "%s", name);
    assert_done(nvrtcGetLoweredName(program, "&n::start", &name));
    snprintf(start_name, sizeof start_name, "%s", name);
    assert_done(nvrtcDestroyProgram(&program));
  }
  CUmodule module;
  assert_done(cuModuleLoadData(&module, ptx));
  return module;
}

/* It comes first, while nothing uses the GPU's primary context. */
TEST(a_context_of_the_programs_own_mixes_with_the_runtime) {
  CUcontext context, current;
  assert_done(cuInit(0));
  assert_done(cuCtxCreate(&context, NULL, 0, 0));
  CUmodule module = load_module();
  assert_string_equal(fill_name, "_Z4fillIfEvcPT_");
  CUfunction fill;
  CUdeviceptr start;
  size_t bytes;
  assert_done(cuModuleGetFunction(&fill, module, fill_name));
  assert_done(cuModuleGetGlobal(&start, NULL, module, "bias"));
  assert_done(cuMemcpyHtoD(start, &(float){-2}, sizeof(float)));
  assert_done(cuModuleGetGlobal(&start, &bytes, module, start_name));
  assert_int_equal(bytes, sizeof(float));
  assert_done(cuMemcpyHtoD(start, &(float){3}, bytes));
  cudaStream_t apart;
  assert_done(cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking));
  assert_done(cuCtxSynchronize());
  float *x = MANAGED(float, 0, 0, 0, 0);
  assert_done(
      cuLaunchKernel(fill, 1, 1, 1, 32, 1, 1, 0, apart, (void *[]){&(char){2}, (void *)&x}, NULL));
  assert_floats(x, 1, 11, 0, 0);
  struct {
    char count;
    float *x;
  } packed = {3, x + 1};
  void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE,
                   &(size_t){sizeof packed}, CU_LAUNCH_PARAM_END};
  assert_done(cuLaunchKernel(fill, 1, 1, 1, 32, 1, 1, 0, apart, NULL, extra));
  assert_floats(x, 1, 1, 11, 21);
  assert_int_equal(cuLaunchKernel(fill, 1, 1, 1, 2000, 1, 1, 0, apart, NULL, extra),
                   CUDA_ERROR_INVALID_VALUE);
  assert_int_equal(cuModuleGetFunction(&fill, module, "fill"), CUDA_ERROR_NOT_FOUND);
  assert_done(cudaGetLastError());
  assert_done(cudaStreamDestroy(apart));
  assert_done(cuModuleUnload(module));
  free_managed(NULL);
  assert_done(cuCtxPopCurrent(&current));
  assert_ptr_equal(current, context);
  assert_done(cuCtxDestroy(context));
}

TEST(a_context_takes_its_memory_and_its_modules_with_it) {
  CUcontext context;
  CUdeviceptr freed, kept;
  assert_done(cuCtxCreate(&context, NULL, 0, 0)); /* the last that the runtime shares on a GPU */
  assert_done(cudaDeviceSynchronize());
  assert_done(cuCtxDestroy(context));
  assert_done(cuCtxCreate(&context, NULL, 0, 0));
  CUmodule module = load_module();
  for (int i = 0; i < 100; i++) {
    assert_done(cuMemAlloc(&freed, 64));
    assert_done(cuMemFree(freed));
  }
  assert_done(cuMemAlloc(&kept, 64));
  assert_done(cuCtxDestroy(context));
  struct cudaPointerAttributes attributes;
  assert_done(cudaPointerGetAttributes(&attributes, (void *)kept));
  assert_int_equal(attributes.type, cudaMemoryTypeUnregistered);
  if (on_gpu()) return; /* where a stale handle may crash */
  assert_int_equal(cuModuleUnload(module), CUDA_ERROR_INVALID_HANDLE);
  assert_int_equal(cuCtxPushCurrent(context), CUDA_ERROR_INVALID_CONTEXT);
}

TEST(a_texture_scales_and_filters_an_array) {
  float *x = MANAGED(float, 0);
  CUmodule module = load_module();
  CUarray array;
  CUtexObject texture;
  CUfunction sample;
  assert_done(cuArrayCreate(&array, &(CUDA_ARRAY_DESCRIPTOR){2, 2, CU_AD_FORMAT_UNSIGNED_INT8, 1}));
  assert_done(cuMemcpy2D(&(CUDA_MEMCPY2D){.srcXInBytes = 1,
                                          .srcMemoryType = CU_MEMORYTYPE_HOST,
                                          .srcHost = (unsigned char[]){9, 0, 102, 9, 0, 0},
                                          .srcPitch = 3,
                                          .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                                          .dstArray = array,
                                          .WidthInBytes = 2,
                                          .Height = 2}));
  assert_done(cuTexObjectCreate(&texture, &(CUDA_RESOURCE_DESC){CU_RESOURCE_TYPE_ARRAY, {{array}}},
                                &(CUDA_TEXTURE_DESC){.filterMode = CU_TR_FILTER_MODE_LINEAR,
                                                     .flags = CU_TRSF_NORMALIZED_COORDINATES},
                                NULL));
  assert_done(cuModuleGetFunction(&sample, module, "sample"));
  assert_done(
      cuLaunchKernel(sample, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){(void *)&x, &texture}, NULL));
  assert_floats(x, 0.2f);
  assert_done(cuTexObjectDestroy(texture));
  assert_done(cuArrayDestroy(array));
  assert_done(cuModuleUnload(module));
}

TEST(memory_that_is_mapped_twice_is_the_same) {
  const CUmemAllocationProp kind = {CU_MEM_ALLOCATION_TYPE_PINNED,
                                    .location = {CU_MEM_LOCATION_TYPE_DEVICE}};
  CUmemGenericAllocationHandle handle;
  CUdeviceptr start;
  size_t bytes;
  assert_done(cudaFree(NULL));
  assert_done(cuMemGetAllocationGranularity(&bytes, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  assert_done(cuMemAddressReserve(&start, 2 * bytes, 0, 0, 0));
  assert_done(cuMemCreate(&handle, bytes, &kind, 0));
  for (size_t i = 0; i < 2; i++) assert_done(cuMemMap(start + i * bytes, bytes, 0, handle, 0));
  assert_done(cuMemRelease(handle));
  assert_done(cuMemSetAccess(
      start, 2 * bytes, &(CUmemAccessDesc){kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}, 1));
  assert_done(cuMemsetD16(start + 2, 0xabcd, 2));
  unsigned short read[2];
  assert_done(cuMemcpyDtoH(read, start + bytes + 2, sizeof read));
  assert_memory_equal(read, ((unsigned short[]){0xabcd, 0xabcd}), sizeof read);
  assert_done(cuMemUnmap(start, 2 * bytes));
  assert_done(cuMemAddressFree(start, 2 * bytes));
}

TEST(failures_are_named) {
  if (on_gpu()) need_nvrtc();
  nvrtcProgram program;
  char log[4096];
  size_t size;
  assert_int_equal(compile(&program, "\n__global__ void k() { missing(); }", "-w"),
                   NVRTC_ERROR_COMPILATION);
  assert_done(nvrtcGetProgramLogSize(program, &size));
  assert_true(size <= sizeof log);
  assert_done(nvrtcGetProgramLog(program, log));
  assert_holds(log, "missing", on_gpu() ? ".cu(2)" : "my \"file\".cu:2");
  assert_int_equal(nvrtcCompileProgram(program, 1, (const char *[]){"--no-such"}),
                   NVRTC_ERROR_INVALID_OPTION);
  assert_done(nvrtcDestroyProgram(&program));
  CUmodule module = load_module();
  assert_done(cuModuleUnload(module));
  assert_int_equal(cuModuleLoad(&module, "no such file"), CUDA_ERROR_FILE_NOT_FOUND);
  const char *name;
  assert_done(cuGetErrorName(CUDA_ERROR_NOT_FOUND, &name));
  assert_string_equal(name, "CUDA_ERROR_NOT_FOUND");
  if (on_gpu()) return;
  assert_int_equal(cuModuleLoadData(&module, ".version 8.0\n"), CUDA_ERROR_NO_BINARY_FOR_GPU);
  assert_holds(ccu_last_error()->message, "cuModuleLoadData: ", "unless ccuda-nvcc made them");
  *strstr(ptx, "_Z4fill") = 'x';
  assert_int_equal(cuModuleLoadData(&module, ptx), CUDA_ERROR_NO_BINARY_FOR_GPU);
  assert_holds(ccu_last_error()->message, "changed after ccuda compiled it");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      stand_in_test(a_context_of_the_programs_own_mixes_with_the_runtime),
      stand_in_test(a_context_takes_its_memory_and_its_modules_with_it),
      stand_in_test(a_texture_scales_and_filters_an_array),
      stand_in_test(memory_that_is_mapped_twice_is_the_same),
      stand_in_test(failures_are_named),
  };
  if (ccu_device_describe(NULL, &device_info)) return 1;
  const int failed = cmocka_run_group_tests(tests, NULL, NULL);
  free(ptx);
  return failed + test_math();
}
