/* Guesses whether an apart form is worth its time in the code generator and the driver. A wrong
 * guess costs only time, so a pointer is traced to the first parameter that it may come from. */
#include "compiler/ir/flow.h"
#include "compiler/ir/nvptx/apart/apart.h"
#include "compiler/ir/symbols.h"
#include "compiler/ir/syntax.h"

#include <string.h>

typedef struct access {
  enum { LOAD, STORE, COPY, ATOMIC } kind;
  size_t block;
  uint64_t parameter; /* its bit, or 0 */
  unsigned alignment;
} access;

typedef struct survey {
  ccu_build *build;
  struct traced {
    const char *name;
    size_t length;
    uint64_t parameter;
  } *pointers;
  access *accesses;
  size_t pointer_count, access_count;
  size_t loop_count, loop_end; /* the block that ends the last */
} survey;

static size_t name_length(const char *name) { return strcspn(name, " ,)]"); }

static void add_pointer(survey *survey, const char *name, uint64_t parameter) {
  if (parameter)
    *CCU_APPEND(survey->build, survey->pointers, survey->pointer_count) =
        (struct traced){name, name_length(name), parameter};
}

static uint64_t parameter_in(const survey *survey, const char *text) {
  for (; (text = strchr(text, '%')); text++) {
    const size_t length = name_length(text);
    for (size_t i = survey->pointer_count; i-- > 0;)
      if (survey->pointers[i].length == length &&
          memcmp(survey->pointers[i].name, text, length) == 0)
        return survey->pointers[i].parameter;
  }
  return 0;
}

static void add_line(survey *survey, const char *line, size_t block) {
  const char *operation = ccu_plain_operation_in(line);
  const size_t length = strcspn(operation, " ");
  if (ccu_are_bytes_listed("getelementptr addrspacecast phi select", operation, length)) {
    add_pointer(survey, line + 2, parameter_in(survey, operation));
    return;
  }
  access found = {.block = block, .alignment = ccu_alignment_in(operation)};
  if (ccu_starts_with(operation, "load ")) found.kind = LOAD;
  else if (ccu_starts_with(operation, "store ")) found.kind = STORE;
  else if (strstr(operation, "@llvm.mem")) found.kind = COPY;
  else if (strstr(operation, "\"atom.") || strstr(operation, "\"red.")) found.kind = ATOMIC;
  else return;
  const char *last = found.kind == COPY ? strstr(operation, ", ptr ") : NULL;
  if (last) found.alignment += ccu_alignment_in(last);
  found.parameter = parameter_in(survey, operation);
  *CCU_APPEND(survey->build, survey->accesses, survey->access_count) = found;
}

static survey survey_of(const ccu_ir *ir, const ccu_symbol *function) {
  survey survey = {ir->build};
  const ccu_strings parameters = ccu_function_parameters(ir, function);
  for (size_t i = 0; i < parameters.count; i++)
    if (ccu_starts_with(parameters.items[i], "ptr ") && !strstr(parameters.items[i], " byval("))
      add_pointer(&survey, strrchr(parameters.items[i], '%'), (uint64_t)1 << i);
  for (size_t line = function->line + 1, block = 0; line < function->last_line; line++) {
    if (strstr(ir->lines[line], "!llvm.loop ")) survey.loop_count++, survey.loop_end = block;
    block += ccu_starts_with(ir->lines[line], "  br ");
    add_line(&survey, ir->lines[line], block);
  }
  return survey;
}

/* Whether an access that is better aligned than it was has others to be merged with. */
static bool may_widen(const survey *form, const access *first) {
  for (const access *next = first + 1;
       next < form->accesses + form->access_count && next->block == first->block; next++)
    if (next->kind == first->kind && next->parameter == first->parameter) return true;
  return first->kind == COPY;
}

bool ccu_apart_form_gains(const ccu_ir *optimized, const ccu_symbol *kernel, const ccu_symbol *form,
                          uint64_t invariant) {
  const survey before = survey_of(optimized, kernel), after = survey_of(optimized, form);
  if (before.access_count != after.access_count) return true;
  bool has_written = false;
  const access *invariant_load = NULL;
  for (size_t i = 0; i < after.access_count; i++) {
    const access *was = &before.accesses[i], *is = &after.accesses[i];
    if (was->kind != is->kind || was->block != is->block) return true;
    if (is->alignment > was->alignment && may_widen(&after, is)) return true;
    /* ptxas starts a non-coherent load ahead of earlier writes. */
    if (is->kind == LOAD && has_written && is->parameter & invariant) return true;
    if (is->kind == LOAD && is->parameter & invariant) invariant_load = is;
    /* So it does with those of a loop's next turn. A kernel that passes over its data several times
     * is slower for that. */
    if (is->kind != LOAD && is->parameter && after.loop_count == 1 && is->block == after.loop_end &&
        invariant_load && invariant_load->block == is->block)
      return true;
    has_written |= is->kind != LOAD && is->parameter;
  }
  return false;
}
