#include "kernels.h"

#include "work.kernel.h"

#include <ccuda/abi/module.h>
#include <ccuda/cudart/detail/compiler.h>
#include <sched.h>
#include <string.h>

char add, scale, sum_table, fill_shared, bounded, count_blocks, insist, table, total;

void register_kernels(void) {
  const ccu_module_info *module = ccu_kernel_of(add_launch).built_in;
  void **handle = __cudaRegisterFatBinary(&(ccu_fat_binary){.module = module});
#define KERNEL(name) __cudaRegisterFunction(handle, &(name), #name, #name, -1, 0, 0, 0, 0, 0)
  KERNEL(add), KERNEL(scale), KERNEL(sum_table), KERNEL(fill_shared), KERNEL(bounded);
  KERNEL(count_blocks), KERNEL(insist);
  __cudaRegisterVar(handle, &table, "table", "table", 0, 16, 1, 0);
  __cudaRegisterVar(handle, &total, "total", "total", 0, 4, 0, 0);
  __cudaRegisterFatBinaryEnd(handle);
}

void check_error(cudaError_t actual, cudaError_t expected, const char *file, int line) {
  if (actual == expected) return;
  print_error("%s, not %s: %s\n", cudaGetErrorName(actual), cudaGetErrorName(expected),
              ccu_last_error()->message);
  _fail(file, line);
}

int *count_up(int count) {
  int *on_host = malloc((size_t)count * sizeof(int)), *values;
  assert_non_null(on_host);
  for (int i = 0; i < count; i++) on_host[i] = i;
  assert_cuda(cudaMalloc((void **)&values, (size_t)count * sizeof(int)));
  assert_cuda(cudaMemcpy(values, on_host, (size_t)count * sizeof(int), cudaMemcpyHostToDevice));
  free(on_host);
  return values;
}

int read_int(const int *pointer) {
  int value;
  assert_cuda(cudaMemcpy(&value, pointer, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

void add_to(int *value, int amount, cudaStream_t stream) {
  assert_cuda(launch(add, 1, 1, stream, &value, &amount, &(int){1}));
}

void multiply(int *value, int factor, cudaStream_t stream) {
  assert_cuda(launch(scale, 1, 1, stream, &value, &factor));
}

static void await_flag(void *flag) {
  while (!*(atomic_bool *)flag) sched_yield();
}

/* A GPU may not load code while a stream is held up. */
void hold_until(atomic_bool *flag, cudaStream_t stream) {
  if (under_sanitizer()) skip_because("compute-sanitizer runs no stream beside a held one");
  assert_cuda(cudaFuncGetAttributes(&(struct cudaFuncAttributes){0}, &add));
  assert_cuda(cudaLaunchHostFunc(stream, await_flag, flag));
}
