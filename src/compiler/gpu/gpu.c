/* The GPU form: what C has no words for is written into the IR, which clang optimises. The result
 * is edited once more, around the faults of LLVM's NVPTX back end, and clang makes PTX of it. */
#include "compiler/gpu/gpu.h"

#include "compiler/clang.h"
#include "compiler/front/frontend.h"
#include "compiler/gpu/ptx.h"
#include "compiler/ir/lower.h"
#include "compiler/ir/nvptx/nvptx.h"

#include <ccuda/abi/module.h>
#include <string.h>

/* The optimiser can bring in calls of its own, which would otherwise fail only when loaded. */
static void check_no_function_is_missing(ccu_build *build, const char *ptx) {
  for (const char *at = ptx; (at = strstr(at, "\n.extern .func")); at++) {
    const char *end = at + 1 + strcspn(at + 1, "\n"), *name = end;
    while (!strchr(" )\t", name[-1])) name--;
    const char *word = ccu_copy_string(build, name, strcspn(name, "(\n"));
    if (!ccu_is_listed(CCU_DRIVER_FUNCTIONS, word))
      ccu_build_fail(build, CCU_NOWHERE,
                     "a kernel needs the function %s which the device does not have", word);
  }
}

/* bench/kernels measures these against nvcc. */
static void add_tuning(ccu_build *build, ccu_strings *flags) {
  static const char *const options[] = {
      /* A call hides that a pointer is to shared memory, and puts arrays on the stack. */
      "-inline-threshold=10000",
      /* Loops of a known length unroll whole, which keeps their arrays in registers. */
      "-unroll-threshold=1000",
      /* Longer ones unroll in part, and ir/nvptx/unroll.c takes those of unknown length. */
      "-unroll-max-count=16",
      "-unroll-partial-threshold=200",
      "-unroll-runtime=false",
      "-unroll-max-upperbound=1",
      /* A division or a root that a branch skips stays behind it. To LLVM, each costs 4. */
      "-speculate-one-expensive-inst=false",
      "-two-entry-phi-node-folding-threshold=3",
      "-spec-exec-max-speculation-cost=3",
      /* Moving a sum down to its use holds all of its terms in registers until then. */
      "-instcombine-code-sinking=false",
      "-disable-machine-sink",
      /* A pointer of its own for each array costs registers, and saves ptxas no instruction. */
      "-disable-lsr",
  };
  for (size_t i = 0; i < sizeof options / sizeof *options; i++)
    ccu_strings_add_all(build, flags, "-mllvm", options[i], NULL);
}

static void add_precision(ccu_build *build, ccu_strings *flags) {
  const ccu_arithmetic *asked = &build->options->arithmetic;
  if (asked->approximate_division)
    ccu_strings_add_all(build, flags, "-mllvm",
                        asked->fast_functions ? "-nvptx-prec-divf32=0" : "-nvptx-prec-divf32=1",
                        NULL);
  if (asked->approximate_sqrt)
    ccu_strings_add_all(build, flags, "-mllvm", "-nvptx-prec-sqrtf32=0", NULL);
  else if (build->clang_major > 20) /* libdevice asks this, and nvcc says yes */
    ccu_strings_add_all(build, flags, "-mllvm", "-nvvm-reflect-add=__CUDA_PREC_SQRT=1", NULL);
}

/* libdevice has a second form of each, which is the intrinsic. */
static ccu_ir *with_fast_functions(ccu_ir *ir) {
  CCU_EACH (symbol, ir->symbols, ir->symbol_count) {
    if (ccu_is_listed("__nv_sinf __nv_cosf __nv_tanf __nv_sincosf __nv_logf __nv_log2f "
                      "__nv_log10f __nv_expf __nv_exp10f __nv_powf",
                      symbol->name))
      ccu_ir_rename(ir, symbol,
                    ccu_format(ir->build, "__nv_fast_%s", symbol->name + strlen("__nv_")));
  }
  return ccu_ir_reread(ir);
}

static ccu_strings back_end_flags(ccu_build *build, const ccu_target *target) {
  ccu_strings flags = ccu_gpu_flags(build, target);
  add_tuning(build, &flags);
  add_precision(build, &flags);
  /* A warp is the vector already, and LLVM 23 cannot make PTX of a vectorised loop's divisions. */
  ccu_strings_add(build, &flags, "-fno-vectorize");
  /* The device has no library to convert between __int128 and floats. */
  ccu_strings_add_all(build, &flags, "-mllvm", "-expand-fp-convert-bits=64", "-w", "-S",
                      "-fno-verbose-asm", "-o", ccu_build_path(build, "gpu.out"), NULL);
  return flags;
}

void ccu_start_ptx(ccu_ir *ir, const ccu_interface *interface, const ccu_target *target) {
  ccu_build *build = ir->build;
  ccu_strings flags = back_end_flags(build, target);
  if (build->options->arithmetic.fast_functions) ir = with_fast_functions(ir);
  ir = ccu_nvptx_call_for_remainders(ccu_nvptx_lower_atomics(ir, target));
  ir = ccu_nvptx_localize_shared_addresses(ir);
  ccu_nvptx_mark_pure_calls(ir);
  ccu_nvptx_drop_restrict(ir, interface);
  ccu_define_gpu_arithmetic(ir);
  ccu_nvptx_place_variables(ir);
  ccu_nvptx_align_arrays(ir);
  if (ccu_nvptx_export_kernels(ir, interface, target))
    ccu_strings_add_all(build, &flags, "-Xclang", "-mlink-builtin-bitcode", "-Xclang",
                        build->libdevice, NULL);
  ccu_annotations_remove(ir);
  ccu_set_debug_emission(ir, build->options->debug ? "DebugDirectivesOnly" : "NoDebug");
  ir = ccu_nvptx_add_apart_forms(ir, interface);

  /* The order of each value's uses decides ties in the code generator. It is handed on, unless
   * widened copies are likely to spoil it. */
  if (!ccu_may_have_wide_copies(ir))
    ccu_strings_add_all(build, &flags, "-Xclang", "-emit-llvm-uselists", NULL);
  /* Where names are discarded, those in libdevice's functions are printed with duplicates. */
  ccu_strings_add_all(build, &flags, "-emit-llvm", "-fno-discard-value-names",
                      ccu_build_write(build, "gpu.ll", ccu_ir_print(ir)), NULL);
  ccu_clang_start(build, &build->gpu_clang, &flags);
  build->background_makes_ir = true;
}

static char *finish_run(ccu_build *build) {
  ccu_clang_finish(build, &build->gpu_clang);
  return ccu_build_read(build, ccu_build_path(build, "gpu.out")).data;
}

void ccu_continue_ptx(ccu_build *build, const ccu_interface *interface, const ccu_target *target) {
  if (!build->background_makes_ir) return;
  build->background_makes_ir = false;
  ccu_ir *ir = ccu_nvptx_settle_apart_forms(ccu_ir_read(build, finish_run(build)));
  ir = ccu_nvptx_add_few_forms(ccu_nvptx_split_shared_indices(ir), interface);
  ir = ccu_nvptx_unroll_loops(ir);
  const char *const *unedited = ccu_copy_lines(ir);
  ccu_nvptx_index_tables_by_lane(ir);
  ccu_nvptx_mend_parameters(ir);
  ccu_nvptx_mend_instructions(ir, target);
  ccu_nvptx_mend_initializers(ir);
  ccu_widen_copies(ir);
  ccu_drop_stale_use_orders(ir, unedited);
  ccu_strings flags = back_end_flags(build, target);
  ccu_strings_add_all(build, &flags, "-Xclang", "-disable-llvm-passes",
                      ccu_build_write(build, "gpu.ll", ccu_ir_print(ir)), NULL);
  ccu_clang_start(build, &build->gpu_clang, &flags);
}

/* LLVM has no word for it. The driver then puts the variable in managed memory. */
static const char *with_managed_variables(ccu_build *build, const char *ptx,
                                          const ccu_interface *interface) {
  CCU_EACH (variable, interface->variables, interface->variable_count) {
    for (const char *at = ptx; variable->is_managed && (at = strstr(at, "\n.visible .global "));
         at++) {
      const char *end = at + strcspn(at, "[=;"), *name = end -= end[-1] == ' ';
      while (name[-1] != ' ') name--;
      if (!ccu_are_bytes_listed(variable->symbol, name, (size_t)(end - name))) continue;
      ptx = ccu_splice(build, ptx, at + strlen("\n.visible .global "), 0, ".attribute(.managed) ");
      break;
    }
  }
  return ptx;
}

const char *ccu_finish_ptx(ccu_build *build, const ccu_interface *interface,
                           const ccu_target *target) {
  ccu_continue_ptx(build, interface, target);
  const char *ptx = with_managed_variables(build, finish_run(build), interface);
  check_no_function_is_missing(build, ptx);
  ptx = ccu_ptx_with_faster_entries(build, ptx, interface, target);
  bool has_large_parameters = false;
  CCU_EACH (kernel, interface->kernels, interface->kernel_count)
    has_large_parameters |= kernel->parameter_bytes > CCU_SMALL_PARAM_BYTES;
  return ccu_ptx_with_lowest_version(build, ccu_ptx_without_ptxas_faults(build, ptx), target,
                                     has_large_parameters);
}
