/* suite.cl, on the first CPU device of OpenCL's. */
#define CL_TARGET_OPENCL_VERSION 300
#include "cpu_peers.h"

#include <CL/cl.h>
#include <stdio.h>
#include <string.h>

enum { BYTES = INPUT_COUNT * sizeof(float), MAX_PLATFORMS = 8, MAX_SOURCE = 1 << 16 };

static cl_command_queue queue;
static cl_program program;
static cl_kernel kernel;
static cl_mem their_a, their_b, their_sparse, their_out;

static cl_device_id find_cpu(void) {
  cl_platform_id platforms[MAX_PLATFORMS];
  cl_uint count = 0;
  cl_device_id cpu;
  char version[256];
  clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
  for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++) {
    if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &cpu, NULL)) continue;
    must_vendor(
        clGetPlatformInfo(platforms[i], CL_PLATFORM_VERSION, sizeof version, version, NULL));
    printf("against %s\n", version);
    return cpu;
  }
  die("OpenCL has no CPU device; install pocl-opencl-icd");
}

static void build_program(cl_context context, cl_device_id cpu) {
  static char text[MAX_SOURCE];
  FILE *file = fopen(SUITE_SOURCE, "r");
  if (!file || !fread(text, 1, sizeof text - 1, file)) die("cannot read %s", SUITE_SOURCE);
  fclose(file);
  program = clCreateProgramWithSource(context, 1, (const char *[]){text}, NULL, NULL);
  if (!clBuildProgram(program, 1, &cpu, "", NULL, NULL)) return;
  clGetProgramBuildInfo(program, cpu, CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL);
  die("%s", text);
}

static cl_mem copy_of(cl_context context, void *data) {
  cl_int error;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, data, &error);
  must_vendor(error);
  return buffer;
}

void pocl_open(void) {
  cl_device_id cpu = find_cpu();
  cl_context context = clCreateContext(NULL, 1, &cpu, NULL, NULL, NULL);
  queue = clCreateCommandQueueWithProperties(context, cpu, NULL, NULL);
  build_program(context, cpu);
  their_a = copy_of(context, host.a), their_b = copy_of(context, host.b);
  their_sparse = copy_of(context, host.sparse), their_out = copy_of(context, host.a);
}

static void pass(cl_uint index, const cl_mem *buffer) {
  must_vendor(clSetKernelArg(kernel, index, sizeof(cl_mem), (const void *)buffer));
}

void pocl_prepare(const benchmark *run) {
  if (kernel) clReleaseKernel(kernel);
  /* OpenCL has a function called dot. */
  kernel = clCreateKernel(program, strcmp(run->name, "dot") == 0 ? "dot_" : run->name, NULL);
  cl_uint count = 0;
  pass(count++, &their_a);
  if (run->second_input) pass(count++, run->second_input == &b.view ? &their_b : &their_sparse);
  pass(count++, &their_out);
  must_vendor(clSetKernelArg(kernel, count, sizeof run->n, &run->n));
  must_vendor(
      clEnqueueFillBuffer(queue, their_out, &(float){0}, sizeof(float), 0, BYTES, 0, NULL, NULL));
}

void pocl_run(const benchmark *run) {
  const ccu_dim3 grid = run->shape.grid, block = run->shape.block;
  const size_t all[] = {grid.x * block.x, grid.y * block.y}, group[] = {block.x, block.y};
  must_vendor(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, all, group, 0, NULL, NULL));
  must_vendor(clFinish(queue));
}

float pocl_read(size_t index) {
  float value;
  must_vendor(clEnqueueReadBuffer(queue, their_out, true, index * sizeof value, sizeof value,
                                  &value, 0, NULL, NULL));
  return value;
}
