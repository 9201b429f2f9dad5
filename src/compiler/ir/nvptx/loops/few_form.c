/* A kernel's form for *few* blocks. ptxas saves registers so that many warps can take turns to wait
 * for memory. A grid that does not fill the GPU gains nothing by that, and is faster if each thread
 * has more loads in flight.
 *
 * Assumes optimised IR, whose apart forms are settled. Leaves a copy of each kernel that has a loop
 * over global memory, or of its apart form, with more registers and a mark for unroll.c. */
#include "compiler/ir/lower.h"
#include "compiler/ir/nvptx/forms.h"
#include "compiler/ir/nvptx/loops/loops.h"
#include "compiler/ir/nvptx/nvptx.h"
#include "compiler/ir/symbols.h"

#include <ccuda/abi/module.h>
#include <string.h>

#define REGISTERS "i32 128"

static void add_form(ccu_ir *ir, const ccu_symbol *source, const char *name, size_t *records) {
  const ccu_strings parameters = ccu_function_parameters(ir, source);
  const char *header = ccu_form_header(ir, source, name, &parameters),
             *group = strstr(strrchr(header, ')'), " #");
  ccu_form_add_line(ir, ccu_splice(ir->build, header, group, 0, " " CCU_FEW_FORM_MARK));
  for (size_t line = source->line + 1; line <= source->last_line; line++)
    if (!ccu_starts_with(ir->lines[line], "  uselistorder "))
      ccu_form_add_line(ir, ir->lines[line]);
  ccu_form_copy_annotations(ir, source, name, records);
  ccu_add_annotation(ir, records, name, "maxnreg", REGISTERS);
}

ccu_ir *ccu_nvptx_add_few_forms(ccu_ir *optimized, const ccu_interface *interface) {
  ccu_build *build = optimized->build;
  size_t records = optimized->record_count;
  CCU_EACH (kernel, interface->kernels, interface->kernel_count) {
    /* The user has then chosen the number of registers. */
    if (kernel->bounds[0] || kernel->registers[0] || build->options->max_registers ||
        !ccu_may_have_forms(build, kernel))
      continue;
    const char *name = ccu_form_name(build, kernel->symbol, "few");
    const ccu_symbol *apart = ccu_ir_find(optimized, ccu_form_name(build, kernel->symbol, "apart")),
                     *source = apart ? apart : ccu_ir_find(optimized, kernel->symbol);
    if (ccu_ir_find(optimized, name) || (apart && !ccu_is_apart_form(optimized, apart)) ||
        !ccu_unrolls_global_loads(optimized, source))
      continue;
    add_form(optimized, source, name, &records);
    ccu_text_printf(&optimized->appendix, "module asm \"" CCU_SIZED_NOTE "%s %s 1 %d\"\n",
                    kernel->symbol, name, apart != NULL);
  }
  if (records == optimized->record_count) return optimized;
  ccu_drop_stale_use_orders(optimized, optimized->lines);
  return ccu_ir_reread(optimized);
}
