/* The linkage of device code, in one file and among several.
 *
 * Assumes unoptimised IR. Leaves one file's own copy of each inline function and template. In a
 * relocatable file, it leaves no name that another file could define as something else. */
#include "compiler/emit/generate.h"
#include "compiler/ir/annotations.h"
#include "compiler/ir/cuda/cuda.h"
#include "compiler/ir/lower.h"
#include "compiler/ir/syntax.h"

#include <string.h>

static void drop_comdat(ccu_ir *ir, const ccu_symbol *symbol) {
  const char *line = ir->lines[symbol->line],
             *at = ccu_symbol_find(ir, symbol, symbol->is_function ? " comdat" : ", comdat");
  if (at)
    ir->lines[symbol->line] =
        ccu_splice(ir->build, line, at, 2 + ccu_length_before(at + 2, " ,"), "");
}

/* Kernels stay public, and so do variables, of which linked files share one. */
void ccu_cuda_drop_merging(ccu_ir *ir) {
  CCU_EACH (symbol, ir->symbols, ir->symbol_count) {
    const bool stays =
        ccu_symbol_is_kernel(ir, symbol) || ccu_symbol_has(ir, symbol, " externally_initialized ");
    drop_comdat(ir, symbol);
    if (!symbol->is_function && ccu_symbol_is_writable(ir, symbol) &&
        ir->build->options->relocatable)
      continue;
    if (!ccu_ir_replace(ir, symbol->line, " linkonce_odr ", " ") &&
        !ccu_ir_replace(ir, symbol->line, " weak_odr ", " "))
      continue;
    if (!stays) ccu_make_private(ir, symbol);
  }
  CCU_EACH (line, ir->lines, ir->line_count) {
    if (**line == '$') *line = "";
  }
}

const char *ccu_cuda_own_name(ccu_build *build, const char *symbol) {
  return ccu_format(build, "%s_%s", symbol, build->module);
}

/* What the language's headers define in each file. */
static bool is_languages(const ccu_symbol *symbol) {
  if (ccu_starts_with(symbol->name, CCU_CPU_ENTRY_PREFIX)) return false;
  return ccu_starts_with(symbol->name, "ccu_") || ccu_starts_with(symbol->name, "__") ||
         ccu_is_listed("threadIdx blockIdx blockDim gridDim", symbol->name);
}

/* clang makes a static variable public if host code names it. Only the mangling still tells. */
static bool is_static_for_host(const ccu_ir *ir, const ccu_symbol *symbol) {
  const char *name = ccu_symbol_source_name(ir, symbol);
  return name && ccu_symbol_has(ir, symbol, " externally_initialized ") &&
         (strstr(symbol->name, "_GLOBAL__N") ||
          strstr(symbol->name, ccu_format(ir->build, "L%zu%s", strlen(name), name)));
}

ccu_ir *ccu_cuda_prepare_for_linking(ccu_ir *ir, const ccu_interface *interface) {
  CCU_EACH (symbol, ir->symbols, ir->symbol_count) {
    if (!symbol->is_defined) continue;
    const char *own = ccu_cuda_own_name(ir->build, symbol->name);
    const bool is_own =
        interface ? ccu_interface_has(interface, own)
                  : ccu_symbol_is_kernel(ir, symbol) || is_static_for_host(ir, symbol);
    if (is_own) {
      if (interface) ccu_ir_replace(ir, symbol->line, " internal ", " "); /* so that it is linked */
      ccu_ir_rename(ir, symbol, own);
    } else if (is_languages(symbol) && !ccu_symbol_has(ir, symbol, " internal ") &&
               !ccu_symbol_has(ir, symbol, " private ")) {
      ccu_make_private(ir, symbol);
      ccu_ir_replace(ir, symbol->line, " internal ", " weak_odr ");
    }
  }
  return ccu_ir_reread(ir);
}

/* The name of a static variable that is in no namespace, or NULL. */
static const char *plain_static_name(const ccu_ir *ir, const ccu_symbol *symbol) {
  if (symbol->is_function || !ccu_starts_with(symbol->name, "_ZL") ||
      !ccu_symbol_is_static(ir, symbol))
    return NULL;
  const char *name = ccu_symbol_source_name(ir, symbol);
  return name && !ccu_starts_with(name, "ccu_") && !ccu_starts_with(name, "__") ? name : NULL;
}

ccu_ir *ccu_cuda_expose_statics(ccu_ir *ir, const ccu_interface *interface) {
  CCU_EACH (symbol, ir->symbols, ir->symbol_count) {
    const char *name = plain_static_name(ir, symbol);
    if (!name || ccu_symbol_is_shared(ir, symbol)) continue;
    if (interface ? !ccu_interface_has(interface, name)
                  : !ccu_symbol_is_writable(ir, symbol) &&
                        !ccu_annotation_find(ir, symbol, "ccuda.constant", NULL))
      continue;
    ccu_ir_replace(ir, symbol->line, " internal ", " ");
    if (!ccu_ir_replace(ir, symbol->line, " global ", " externally_initialized global "))
      ccu_ir_replace(ir, symbol->line, " constant ", " externally_initialized constant ");
    ccu_ir_rename(ir, symbol, name);
  }
  return ccu_ir_reread(ir);
}
