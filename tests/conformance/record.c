/* Prints expected.txt: the results of nvcc's build of conformance.cu on this GPU. Run it in the
 * build folder after changing a table:  record/conformance_record >
 * ../tests/conformance/expected.txt */
#include "cases.h"

#include <ccuda/ccuda.h>
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

static void must(int status, const char *what) {
  if (!status) return;
  fprintf(stderr, "%s failed with %d (%s)\n", what, status, ccu_last_error()->message);
  exit(EXIT_FAILURE);
}
#define MUST(call) must((int)(call), #call)

static void record(const case_table *table, ccu_stream stream, CUmodule module,
                   ccu_slice_u64 inputs) {
  ccu_slice_u64 scratch, results;
  CUfunction function;
  void *native, *args[] = {&inputs, &scratch, &results};
  MUST(ccu_alloc(stream, &scratch, SCRATCH_WORDS) ||
       ccu_alloc(stream, &results, table->count * ROWS) || ccu_stream_native(stream, &native));
  MUST(cuModuleGetFunction(&function, module, table->kernel));
  MUST(cuLaunchKernel(function, 1, 1, 1, ROWS, 1, 1, 0, native, args, NULL));
  for (size_t i = 0; i < table->count; i++) {
    unsigned long long row[ROWS];
    MUST(ccu_download(stream, row, ccu_subslice(results, i * ROWS, ROWS), ROWS));
    printf("%s\t", table->cases[i].expression);
    for (size_t k = 0; k < ROWS; k++) printf("%llx%c", row[k], k + 1 < ROWS ? ' ' : '\n');
  }
}

int main(void) {
  static uint64_t host[INPUT_WORDS];
  ccu_device device;
  ccu_device_info info;
  ccu_slice_u64 inputs;
  CUmodule module;
  void *context;
  make_inputs(host);
  MUST(ccu_device_open(&device, &(ccu_device_desc){.backend = CCU_BACKEND_CUDA}) ||
       ccu_device_get_info(device, &info) || ccu_device_native(device, &context));
  const ccu_stream stream = ccu_device_stream(device);
  MUST(ccu_alloc(stream, &inputs, INPUT_WORDS) || ccu_upload(stream, inputs, host, INPUT_WORDS));
  MUST(cuCtxSetCurrent(context) || cuModuleLoad(&module, "data/conformance.cubin"));
  printf("Recorded by record.c on %s with CUDA %d.%d: an expression, then its bits for each row.\n",
         info.name, CUDA_VERSION / 1000, CUDA_VERSION / 10 % 100);
#define RECORD(name, sm) record(&name##_table, stream, module, inputs);
  EACH_TABLE(RECORD)
  return ccu_device_close(&device) != CCU_OK;
}
