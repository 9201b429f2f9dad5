/* Brings the device code of a .cu file into the form that clang gives C.
 *
 * Assumes clang's own IR. Leaves plain names, no linkage that only merges C++'s copies, the marks
 * of annotations.h, and threadIdx and its like as each form has them. */
#include "compiler/ir/cuda/cuda.h"
#include "compiler/ir/lower.h"

#include <string.h>

/* What kernel/detail/cplusplus.h puts before the text of an asm statement, for the CPU. */
#define QUOTED_ASM " asm sideeffect \"ccuda.asm "

/* C++ mangles the names of unnamed types with a $, which LLVM puts in quotes. */
static ccu_ir *unquote_names(ccu_ir *ir) {
  CCU_EACH (symbol, ir->symbols, ir->symbol_count) {
    if (*symbol->name != '"' || !strchr(symbol->name, '$') || strpbrk(symbol->name, "\\ :"))
      continue;
    char *plain = ccu_copy_string(ir->build, symbol->name + 1, strlen(symbol->name) - 2);
    for (char *dollar; (dollar = strchr(plain, '$'));) *dollar = '_';
    ccu_ir_rename(ir, symbol, plain);
  }
  return ccu_ir_reread(ir);
}

static void mark_dynamic_shared(ccu_ir *ir) {
  CCU_EACH (symbol, ir->symbols, ir->symbol_count) {
    if (!symbol->is_defined)
      ccu_ir_replace(ir, symbol->line, CCU_STATIC_SHARED, CCU_DYNAMIC_SHARED);
  }
}

/* A copy on the stack, which the optimiser takes apart. */
static ccu_ir *read_index(ccu_ir *ir, const char *variable, const char *special_register) {
  const ccu_symbol *symbol = ccu_ir_find(ir, variable);
  if (!symbol) return ir;
  const char *copy = ccu_format(ir->build, "%%ccu.%s", special_register);
  ccu_text text = {.build = ir->build};
  ccu_text_printf(&text, "  %s = alloca [3 x i32], align 4", copy);
  for (int axis = 0; axis < 3; axis++) {
    const char *value = ccu_format(ir->build, "%s.%c", copy, 'x' + axis);
    ccu_text_printf(
        &text,
        "\n  %s = call i32 @llvm.nvvm.read.ptx.sreg.%s.%c()"
        "\n  %s.at = getelementptr i32, ptr %s, i32 %d\n  store i32 %s, ptr %s.at, align 4",
        value, special_register, 'x' + axis, value, copy, axis, value, value);
  }
  return ccu_compute_address(ir, symbol, copy, text.data);
}

/* The libdevice function for a builtin that <cmath> calls, or NULL. */
static const char *library_name(const ccu_ir *ir, const ccu_symbol *function) {
  const char *name = function->name;
  if (ccu_starts_with(name, "llvm.")) {
    if (ccu_is_native_intrinsic(ir, function) || strstr(name, ".v")) return NULL;
    name += strlen("llvm.");
    name = ccu_format(ir->build, "%.*s%s", (int)strcspn(name, "."), name,
                      strstr(name, ".f32") ? "f" : "");
  }
  static const char known[] =
      "sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp exp2 exp10 "
      "expm1 log log2 log10 log1p logb ilogb pow powi cbrt hypot erf erfc tgamma lgamma "
      "ldexp scalbn fmod remainder fdim nextafter llrint llround";
  const size_t length = strlen(name);
  const bool is_known = ccu_is_listed(known, name) ||
                        (name[length - 1] == 'f' && ccu_are_bytes_listed(known, name, length - 1));
  return is_known ? ccu_format(ir->build, "__nv_%s", name) : NULL;
}

static ccu_ir *call_libdevice(ccu_ir *ir) {
  ccu_strings declared = {0};
  CCU_EACH (symbol, ir->symbols, ir->symbol_count) {
    const char *name = symbol->is_function && !symbol->is_defined ? library_name(ir, symbol) : NULL;
    if (!name) continue;
    ccu_ir_rename(ir, symbol, name);
    if (ccu_ir_find(ir, name) || !ccu_strings_add_new(ir->build, &declared, name))
      ir->lines[symbol->line] = "";
  }
  return ccu_ir_reread(ir);
}

ccu_ir *ccu_cuda_adapt_gpu_form(ccu_ir *ir) {
  if (ir->build->options->plugin) ir = ccu_cuda_expose_statics(ir, NULL);
  ccu_cuda_drop_merging(ir);
  ir = call_libdevice(unquote_names(ir));
  if (ir->build->options->relocatable) ir = ccu_cuda_prepare_for_linking(ir, NULL);
  ir = read_index(read_index(ir, "threadIdx", "tid"), "blockIdx", "ctaid");
  return read_index(read_index(ir, "blockDim", "ntid"), "gridDim", "nctaid");
}

/* C++ reaches another file's thread-local variable through a wrapper that may construct it. */
static void skip_wrapper(ccu_ir *ir, const ccu_symbol *wrapper) {
  const ccu_symbol *variable = NULL;
  CCU_EACH (mention, wrapper->mentions, wrapper->mention_count) {
    if (!mention->symbol->is_function) variable = mention->symbol;
  }
  if (!variable) return;
  const char *call = ccu_format(ir->build, "@%s()", wrapper->name),
             *address =
                 ccu_format(ir->build, "@llvm.threadlocal.address.p0(ptr @%s)", variable->name);
  for (size_t line = wrapper->line; line <= wrapper->last_line; line++) ir->lines[line] = "";
  CCU_EACH (user, ir->symbols, ir->symbol_count) {
    CCU_EACH (mention, user->mentions, user->mention_count) {
      if (mention->symbol == wrapper) ccu_ir_replace(ir, mention->line, call, address);
    }
  }
}

bool ccu_cuda_has_quoted_ptx(const char *text) { return strstr(text, QUOTED_ASM) != NULL; }

/* An asm with no instructions only keeps the optimiser in check. Any other is PTX. */
static const char *without_ptx(ccu_build *build, const char *line) {
  const char *at = strstr(line, QUOTED_ASM);
  if (!at) return line;
  const char *text = at + strlen(QUOTED_ASM), *place = strstr(text, ", !dbg ");
  const bool is_empty =
      ccu_starts_with(text, "\\22\\22") && strchr(":\"", text[6 + (text[6] == ' ')]);
  return ccu_format(build, "  call void %s%.*s",
                    is_empty ? "asm sideeffect \"\", \"~{memory}\"()" : "@ccu_cpu_inline_ptx()",
                    place ? (int)strcspn(place + 1, ",") + 1 : 0, place ? place : "");
}

ccu_ir *ccu_cuda_adapt_cpu_form(ccu_ir *ir, const ccu_interface *interface) {
  if (ir->build->options->plugin) ir = ccu_cuda_expose_statics(ir, interface);
  ccu_cuda_drop_merging(ir);
  mark_dynamic_shared(ir);
  CCU_EACH (symbol, ir->symbols, ir->symbol_count) {
    if (!ccu_ir_replace(ir, symbol->line, " externally_initialized constant ", " global "))
      ccu_ir_replace(ir, symbol->line, " externally_initialized ", " ");
    ccu_ir_replace(ir, symbol->line, ", " CCU_MANAGED, "");
    if (symbol->is_defined && ccu_starts_with(symbol->name, "_ZTW")) skip_wrapper(ir, symbol);
  }
  for (size_t line = 0; line < ir->line_count; line++) {
    if (ccu_starts_with(ir->lines[line], "attributes #"))
      ccu_ir_replace(ir, line, " convergent ", " nounwind ");
    else ir->lines[line] = without_ptx(ir->build, ir->lines[line]);
  }
  if (!ccu_ir_find(ir, "ccu_cpu_inline_ptx"))
    ccu_text_add(&ir->appendix, "declare void @ccu_cpu_inline_ptx()\n");
  ir = unquote_names(ir);
  if (ir->build->options->relocatable) ir = ccu_cuda_prepare_for_linking(ir, interface);
  ccu_cuda_define_kernel_calls(ir, interface);
  return ccu_ir_reread(ir);
}
