#include "compiler/ir/nvptx/forms.h"

#include "compiler/ir/syntax.h"

#include <ccuda/abi/module.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool ccu_is_tuned_by_hand(const char *symbol) { return ccu_starts_with(symbol, "ccu_"); }

/* A debugger needs the source's lines. */
bool ccu_may_have_forms(const ccu_build *build, const ccu_kernel_decl *kernel) {
  return !build->options->debug && !kernel->gpu_obstacle && *kernel->symbol != '"' &&
         !ccu_is_tuned_by_hand(kernel->symbol) && kernel->parameter_count <= CCU_MAX_APART_PARAMS;
}

const char *ccu_form_name(ccu_build *build, const char *kernel, const char *tag) {
  const bool is_nested = ccu_starts_with(kernel, "_ZN");
  const char *end = NULL;
  if (ccu_starts_with(kernel, "_Z")) {
    for (const char *at = kernel + 2 + is_nested; is_nested || !end; end = at) {
      char *name;
      at += *at == 'L';
      const size_t length = isdigit((unsigned char)*at) ? strtoul(at, &name, 10) : 0;
      if (!length || length > strlen(name)) break;
      at = name + length;
    }
  }
  return end ? ccu_splice(build, kernel, end, 0, ccu_format(build, "B%zu%s", strlen(tag), tag))
             : ccu_format(build, "%s__%s", kernel, tag);
}

const char *ccu_form_header(const ccu_ir *ir, const ccu_symbol *function, const char *name,
                            const ccu_strings *parameters) {
  const char *line = ir->lines[function->line], *at = ccu_symbol_find(ir, function, "@"),
             *list = at + strlen("@(") + strlen(function->name);
  ccu_text text = {.build = ir->build};
  ccu_text_printf(&text, "%.*s@%s(", (int)(at - line), line, name);
  for (size_t i = 0; i < parameters->count; i++)
    ccu_text_printf(&text, "%s%s", i ? ", " : "", parameters->items[i]);
  ccu_text_add(&text, list + ccu_length_before(list, ")"));
  return text.data;
}

void ccu_form_add_line(ccu_ir *ir, const char *line) {
  ccu_text *text = &ir->appendix;
  if (ccu_starts_with(line, "    #dbg_")) return;
  const char *place = strstr(line, " !dbg !");
  if (place) {
    ccu_text_add_bytes(text, line, (size_t)(place - line) - (place[-1] == ','));
    place += strlen(" !dbg !");
    line = place + strspn(place, "0123456789");
  }
  ccu_text_add(text, line);
  ccu_text_add(text, "\n");
}

const char *ccu_annotation_in(const char *record, const ccu_symbol *kernel) {
  const char *value = record + strcspn(record, "=");
  if (!ccu_starts_with(value, "= !{ptr @")) return NULL;
  value += strlen("= !{ptr @");
  return ccu_starts_with(value, kernel->name) && value[strlen(kernel->name)] == ','
             ? value + strlen(kernel->name)
             : NULL;
}

void ccu_form_copy_annotations(ccu_ir *ir, const ccu_symbol *kernel, const char *name,
                               size_t *records) {
  for (size_t i = 0; i < ir->record_count; i++) {
    const char *rest = ccu_annotation_in(ir->lines[ir->record_lines[i]], kernel);
    if (!rest) continue;
    ccu_text_printf(&ir->appendix, "!nvvm.annotations = !{!%zu}\n!%zu = !{ptr @%s%s\n", *records,
                    *records, name, rest);
    ++*records;
  }
}
