/* Finding the forms of a module's kernels, by the notes in its PTX that abi/module.h describes. */
#include "backend/cuda/gpu.h"

#include <stdlib.h>
#include <string.h>

enum {
  /* Registers are handed out in eights, from four files of 512 for each lane. */
  REGISTER_UNIT = 8,
  REGISTER_FILES = 4,
  FILE_REGISTERS = 512,
  MOST_FEW_WARPS = 32, /* on one multiprocessor */
  /* Merged blocks with more registers than this for each, and a thread's own, are slower. */
  COPY_REGISTERS = 8,
  THREAD_REGISTERS = 16,
};

typedef struct form {
  void *native;
  size_t max_threads;
  const char *rest; /* of its note */
} form;

typedef ccu_status form_taker(const ccu_gpu *gpu, const form *form, ccu_function *function);

static ccu_status take_apart_form(const ccu_gpu *gpu, const form *form, ccu_function *function) {
  (void)gpu;
  function->apart = (ccu_apart_form){form->native, form->max_threads};
  for (uint32_t i = 0; i < function->info->param_count; i++) {
    function->apart.pointers |= (uint64_t)(form->rest[i] != '-') << i;
    function->apart.written |= (uint64_t)(form->rest[i] == 'w') << i;
  }
  return CCU_OK;
}

static ccu_status take_sized_form(const ccu_gpu *gpu, const form *form, ccu_function *function) {
  int registers;
  CCU_TRY(CCU_DRIVER(cuFuncGetAttribute, &registers, CU_FUNC_ATTRIBUTE_NUM_REGS, form->native));
  char *end;
  const unsigned merged = (unsigned)strtoul(form->rest, &end, 10);
  if (merged > 1 && (unsigned)registers > THREAD_REGISTERS + merged * COPY_REGISTERS) return CCU_OK;
  size_t warps = MOST_FEW_WARPS;
  const size_t taken = ((size_t)registers + REGISTER_UNIT - 1) / REGISTER_UNIT * REGISTER_UNIT;
  while (warps / REGISTER_FILES * taken > FILE_REGISTERS) warps -= REGISTER_FILES;
  function->sized = (ccu_sized_form){form->native,         merged, end[1] == '1', form->max_threads,
                                     gpu->multiprocessors, warps};
  return CCU_OK;
}

/* `note` is at the form's symbol. A form that spills more than its kernel is left unused. */
static ccu_status find_form(const ccu_gpu *gpu, CUmodule module, const char *note,
                            ccu_function *function, form_taker *take) {
  const size_t length = strcspn(note, " ");
  char *name = calloc(length + 1, 1);
  if (!name) return ccu_fail_host_memory();
  memcpy(name, note, length);
  form form = {.rest = note + length + 1};
  const ccu_status status = ccu_gpu_find_entry(gpu, module, name, &form.native, &form.max_threads);
  free(name);
  CCU_TRY(status);
  int bytes, form_bytes;
  CCU_TRY(
      CCU_DRIVER(cuFuncGetAttribute, &bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function->native));
  CCU_TRY(
      CCU_DRIVER(cuFuncGetAttribute, &form_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, form.native));
  return form_bytes <= bytes ? take(gpu, &form, function) : CCU_OK;
}

static ccu_status find_noted(const ccu_gpu *gpu, const char *ptx, ccu_program *program,
                             const char *start, form_taker *take) {
  while ((ptx = strstr(ptx, start))) {
    ptx += strlen(start);
    const size_t length = strcspn(ptx, " ");
    for (size_t i = 0; i < program->info->kernel_count; i++) {
      const char *symbol = program->info->kernels[i].symbol;
      if (strncmp(symbol, ptx, length) == 0 && !symbol[length])
        CCU_TRY(find_form(gpu, program->native, ptx + length + 1, &program->functions[i], take));
    }
  }
  return CCU_OK;
}

ccu_status ccu_gpu_find_forms(const ccu_gpu *gpu, const char *ptx, ccu_program *program) {
  CCU_TRY(find_noted(gpu, ptx, program, "\n" CCU_APART_NOTE, take_apart_form));
  return find_noted(gpu, ptx, program, "\n" CCU_SIZED_NOTE, take_sized_form);
}
