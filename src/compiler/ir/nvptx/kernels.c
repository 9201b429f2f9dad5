/* Makes the kernels the module's only way in.
 *
 * Assumes clang's own IR. Leaves public only the kernels that can run, each annotated with its
 * launch bounds and grid constants. */
#include "compiler/ir/lower.h"
#include "compiler/ir/nvptx/forms.h"
#include "compiler/ir/nvptx/nvptx.h"

enum { FIRST_GRID_CONSTANT_SM = 70, FIRST_CLUSTER_SM = 90 };

void ccu_add_annotation(ccu_ir *ir, size_t *records, const char *symbol, const char *name,
                        const char *value) {
  ccu_text_printf(&ir->appendix, "!nvvm.annotations = !{!%zu}\n!%zu = !{ptr @%s, !\"%s\", %s}\n",
                  *records, *records, symbol, name, value);
  ++*records;
}

/* A const struct is always a grid constant: it cannot change, so its address needs no copy. */
static void annotate_kernel(ccu_ir *ir, size_t *records, const ccu_kernel_decl *kernel,
                            const ccu_target *target) {
  static const char *const bound_names[] = {"maxntidx", "minctasm", "maxclusterrank"};
  for (int i = 0; i < (target->sm >= FIRST_CLUSTER_SM ? 3 : 2); i++)
    if (kernel->bounds[i])
      ccu_add_annotation(ir, records, kernel->symbol, bound_names[i],
                         ccu_format(ir->build, "i32 %ld", kernel->bounds[i]));

  const long registers = kernel->registers[0] || kernel->bounds[0]
                             ? kernel->registers[0]
                             : ir->build->options->max_registers;
  if (registers)
    ccu_add_annotation(ir, records, kernel->symbol, "maxnreg",
                       ccu_format(ir->build, "i32 %ld", registers));

  ccu_text numbers = {.build = ir->build};
  for (size_t i = 0; i < kernel->parameter_count && target->sm >= FIRST_GRID_CONSTANT_SM; i++) {
    const ccu_parameter *parameter = &kernel->parameters[i];
    if (parameter->passing == CCU_BY_VALUE && parameter->type.layout && *parameter->type.layout &&
        parameter->is_const)
      ccu_text_printf(&numbers, "%si32 %zu", numbers.length ? ", " : "", i + 1);
  }
  if (numbers.length)
    ccu_add_annotation(ir, records, kernel->symbol, "grid_constant",
                       ccu_format(ir->build, "!{%s}", numbers.data));
}

bool ccu_nvptx_export_kernels(ccu_ir *ir, const ccu_interface *interface,
                              const ccu_target *target) {
  const ccu_symbol *kept_alive = ccu_ir_find(ir, "llvm.compiler.used");
  if (kept_alive) ir->lines[kept_alive->line] = "";
  size_t records = ir->record_count;
  bool needs_libdevice = false;
  CCU_EACH (symbol, ir->symbols, ir->symbol_count) {
    if (!symbol->is_function) continue;
    ccu_make_private(ir, symbol);
    needs_libdevice |= !symbol->is_defined && ccu_starts_with(symbol->name, "__nv_");
    const ccu_kernel_decl *kernel = ccu_interface_find_kernel(interface, symbol->name);
    if (!kernel || kernel->gpu_obstacle) continue;
    ccu_ir_replace(ir, symbol->line, "define internal ", "define ");
    annotate_kernel(ir, &records, kernel, target);
  }
  return needs_libdevice && ir->build->libdevice[0];
}

void ccu_nvptx_drop_restrict(ccu_ir *ir, const ccu_interface *interface) {
  ccu_ir_mark_callers(ir, (const char *[]){"@llvm.nvvm.bar", "~{memory}", NULL});
  ccu_drop_restrict_from_marked(ir, interface, true);
}
