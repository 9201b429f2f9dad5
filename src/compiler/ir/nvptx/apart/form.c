/* Makes apart forms, and settles which stay.
 *
 * `noalias` alone would promise too much: that nothing touches a parameter's memory behind a
 * barrier, or through a pointer from a struct or a table. So a form first hands its pointers to an
 * empty asm. LLVM must then take every barrier, call and loaded pointer to reach that memory, and
 * is left knowing only that the parameters and the module's variables are apart. The asm stays for
 * the code generator, which also asks what aliases. But that may read a struct parameter ahead of
 * the asm, so it is not told `noalias` where a pointer could come from one.
 *
 * The first pass assumes the IR that the optimiser is about to get, and the second its result. That
 * leaves a comment in the PTX for each form, as abi/module.h describes. */
#include "compiler/ir/nvptx/apart/apart.h"
#include "compiler/ir/nvptx/forms.h"
#include "compiler/ir/nvptx/nvptx.h"
#include "compiler/ir/syntax.h"

#include <ccuda/abi/module.h>
#include <string.h>

#define CAPTURE "call void asm sideeffect \"// apart\""

static bool is_pointer(const char *parameter) {
  return ccu_starts_with(parameter, "ptr") && !strstr(parameter, " byval(");
}

static const char *with_attributes(ccu_build *build, const char *parameter, const char *words) {
  return ccu_splice(build, parameter, strrchr(parameter, '%'), 0, words);
}

static const char *without_noalias(ccu_build *build, const char *parameter) {
  const char *word = strstr(parameter, " noalias ");
  return word ? ccu_splice(build, parameter, word, strlen(" noalias"), "") : parameter;
}

static void add_form(ccu_ir *ir, const ccu_symbol *kernel, const char *name) {
  ccu_build *build = ir->build;
  const ccu_strings parameters = ccu_function_parameters(ir, kernel);
  ccu_text constraints = {.build = build}, operands = {.build = build};
  CCU_EACH (parameter, parameters.items, parameters.count) {
    if (!is_pointer(*parameter)) continue;
    const bool is_restrict = strstr(*parameter, " noalias "); /* and keeps the user's promise */
    *parameter = with_attributes(
        build, *parameter,
        ccu_format(build, "%salign %d ", is_restrict ? "" : "noalias ", CCU_APART_ALIGNMENT));
    if (is_restrict) continue;
    ccu_text_add(&constraints, "l,");
    ccu_text_printf(&operands, "%sptr %s", operands.length ? ", " : "", strrchr(*parameter, '%'));
  }
  ccu_form_add_line(ir, ccu_form_header(ir, kernel, name, &parameters));
  size_t line = kernel->line + 1;
  if (*ir->lines[line] != ' ') ccu_form_add_line(ir, ir->lines[line++]); /* a label */
  ccu_text_printf(&ir->appendix, "  " CAPTURE ", \"%s~{memory}\"(%s) nounwind\n",
                  ccu_text_string(&constraints), ccu_text_string(&operands));
  for (; line <= kernel->last_line; line++) ccu_form_add_line(ir, ir->lines[line]);
}

static bool has_plain_pointers(const ccu_ir *ir, const ccu_symbol *kernel, size_t count) {
  const ccu_strings parameters = ccu_function_parameters(ir, kernel);
  bool has_pointer = false;
  CCU_EACH (parameter, parameters.items, parameters.count) {
    if (!is_pointer(*parameter)) continue;
    if (strstr(*parameter, " align ") || strstr(*parameter, " addrspace(")) return false;
    has_pointer = true;
  }
  return has_pointer && parameters.count == count;
}

static bool may_have_form(const ccu_ir *ir, const ccu_kernel_decl *kernel) {
  return ccu_may_have_forms(ir->build, kernel) &&
         has_plain_pointers(ir, ccu_ir_find(ir, kernel->symbol), kernel->parameter_count);
}

ccu_ir *ccu_nvptx_add_apart_forms(ccu_ir *ir, const ccu_interface *interface) {
  size_t records = 0;
  CCU_EACH (declared, interface->kernels, interface->kernel_count) {
    if (!may_have_form(ir, declared)) continue;
    if (!records) {
      ir = ccu_ir_reread(ir);
      records = ir->record_count;
    }
    ccu_symbol *kernel = ccu_ir_find(ir, declared->symbol);
    const char *name = ccu_form_name(ir->build, kernel->name, "apart");
    if (ccu_ir_find(ir, name) || ccu_kernel_may_listen(ir, kernel, false)) continue;
    add_form(ir, kernel, name);
    ccu_form_copy_annotations(ir, kernel, name, &records);
  }
  return ir;
}

bool ccu_is_apart_form(const ccu_ir *ir, const ccu_symbol *function) {
  for (size_t line = function->line + 1; line < function->last_line; line++)
    if (strstr(ir->lines[line], CAPTURE)) return true;
  return false;
}

static void drop_form(ccu_ir *ir, const ccu_symbol *form) {
  for (size_t line = form->line; line <= form->last_line; line++) ir->lines[line] = "";
  CCU_EACH (line, ir->record_lines, ir->record_count) {
    if (ccu_annotation_in(ir->lines[*line], form))
      ccu_ir_replace(ir, *line, ccu_format(ir->build, "@%s", form->name), "null");
  }
}

/* The optimiser has noted on the kernel itself which pointers it never writes through. Nothing else
 * can write their memory either, if all its pointers are traced and it does not listen to others.
 * The code generator makes such loads non-coherent once it is told. */
static void settle_form(ccu_ir *ir, ccu_symbol *kernel, const ccu_symbol *form) {
  const ccu_strings known = ccu_function_parameters(ir, kernel),
                    parameters = ccu_function_parameters(ir, form);
  const bool is_traced = !ccu_kernel_has_untraced_pointers(ir, kernel),
             may_bypass_capture = !is_traced && ccu_symbol_has(ir, kernel, " byval(");
  char uses[CCU_MAX_APART_PARAMS + 1] = "";
  uint64_t invariant = 0;
  for (size_t i = 0; i < known.count; i++) {
    const char *parameter = known.items[i];
    const bool only_reads = strstr(parameter, " readonly ") || strstr(parameter, " readnone ");
    uses[i] = (char)(!is_pointer(parameter) ? '-' : only_reads ? 'r' : 'w');
    if (uses[i] == '-' || strstr(parameter, " noalias ")) continue;
    if (may_bypass_capture) parameters.items[i] = without_noalias(ir->build, parameters.items[i]);
    if (uses[i] != 'r' || !is_traced) continue;
    parameters.items[i] = with_attributes(ir->build, parameters.items[i], "readonly ");
    invariant |= (uint64_t)1 << i;
  }
  if (ccu_kernel_may_listen(ir, kernel, true) ||
      !ccu_apart_form_gains(ir, kernel, form, invariant)) {
    drop_form(ir, form);
    return;
  }
  ir->lines[form->line] = ccu_form_header(ir, form, form->name, &parameters);
  ccu_text_printf(&ir->appendix, "module asm \"" CCU_APART_NOTE "%s %s %s\"\n", kernel->name,
                  form->name, uses);
}

ccu_ir *ccu_nvptx_settle_apart_forms(ccu_ir *optimized) {
  bool has_forms = false;
  CCU_EACH (kernel, optimized->symbols, optimized->symbol_count) {
    if (!ccu_symbol_is_kernel(optimized, kernel)) continue;
    const ccu_symbol *form =
        ccu_ir_find(optimized, ccu_form_name(optimized->build, kernel->name, "apart"));
    if (!form || !ccu_is_apart_form(optimized, form)) continue;
    settle_form(optimized, kernel, form);
    has_forms = true;
  }
  return has_forms ? ccu_ir_reread(optimized) : optimized;
}
