/* Runs the passes of entry.h on each entry that is not tuned by hand. */
#include "compiler/gpu/entry.h"
#include "compiler/gpu/ptx.h"
#include "compiler/ir/nvptx/forms.h"

#include <ccuda/abi/module.h>
#include <string.h>

#define ENTRY "\n.visible .entry "

enum { FIRST_PREFETCH_SM = 80 };

static size_t count_parameters(const ccu_ptx_entry *entry) {
  size_t count = 0;
  for (const char *at = entry->header; (at = strstr(at, "\t.param ")); at++) count++;
  return count;
}

/* The form is a copy of the kernel's apart form, if there is one. */
static void add_many_form(const ccu_ptx_entry *entry, const char *ptx,
                          const ccu_interface *interface, ccu_text *text) {
  ccu_build *build = entry->build;
  CCU_EACH (kernel, interface->kernels, interface->kernel_count) {
    const bool is_apart = strcmp(entry->name, ccu_form_name(build, kernel->symbol, "apart")) == 0;
    if (!is_apart && strcmp(entry->name, kernel->symbol) != 0) continue;
    const bool has_apart = strstr(ptx, ccu_format(build, CCU_APART_NOTE "%s ", kernel->symbol));
    const char *name = ccu_form_name(build, kernel->symbol, "many");
    if (is_apart != has_apart || !ccu_may_have_forms(build, kernel) || strstr(ptx, name) ||
        count_parameters(entry) != kernel->parameter_count ||
        kernel->parameter_bytes + 2 * sizeof(unsigned) > CCU_SMALL_PARAM_BYTES)
      continue;
    const unsigned merged = ccu_ptx_add_many_form(entry, name, text);
    if (merged)
      ccu_text_printf(text, CCU_SIZED_NOTE "%s %s %u %d\n", kernel->symbol, name, merged, is_apart);
  }
}

const char *ccu_ptx_with_faster_entries(ccu_build *build, const char *ptx,
                                        const ccu_interface *interface, const ccu_target *target) {
  ccu_text text = {.build = build};
  const char *copied = ptx;
  for (const char *at = ptx; !build->options->debug && (at = strstr(at, ENTRY)); at++) {
    const char *next = strstr(at + 1, "\n.visible "), *end = strstr(at, "\n\n}\n");
    ccu_ptx_entry entry;
    if (!end || (next && next < end) || ccu_is_tuned_by_hand(at + strlen(ENTRY)) ||
        !ccu_ptx_entry_read(build, at + 1, end, &entry))
      continue;
    ccu_ptx_hoist_loads(&entry);
    if (target->sm >= FIRST_PREFETCH_SM) ccu_ptx_prefetch_neighbours(&entry);
    ccu_text_add_bytes(&text, copied, (size_t)(at + 1 - copied));
    ccu_ptx_entry_print(&entry, &text);
    add_many_form(&entry, ptx, interface, &text);
    copied = end + strlen("\n\n}\n");
  }
  ccu_text_add(&text, copied);
  return text.data;
}
