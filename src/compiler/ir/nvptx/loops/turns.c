/* Writes copies of a loop's body, each with names of its own. */
#include "compiler/ir/flow.h"
#include "compiler/ir/nvptx/loops/unrolling.h"
#include "compiler/ir/syntax.h"

#include <string.h>

static const ccu_block *latch_of(const ccu_unrolling *u) {
  return &u->loop.blocks[u->loop.block_count - 1];
}

static ccu_local *find_local(const ccu_unrolling *u, const char *name, size_t length) {
  CCU_EACH (item, u->locals, u->local_count) {
    if (strncmp(item->name, name, length) == 0 && !item->name[length]) return item;
  }
  return NULL;
}

static ccu_local *local_named(const ccu_unrolling *u, const char *name) {
  return find_local(u, name, strlen(name));
}

static void add_local(ccu_unrolling *u, const char *name) {
  *CCU_APPEND(u->build, u->locals, u->local_count) = (ccu_local){name};
}

static void list_locals(ccu_unrolling *u) {
  CCU_EACH (block, u->loop.blocks, u->loop.block_count) {
    for (size_t line = block->first + 1; line < block->last; line++)
      if (ccu_starts_with(u->ir->lines[line], "  %"))
        add_local(u, ccu_copy_before(u->build, u->ir->lines[line] + 2, " "));
  }
  CCU_EACH (block, u->loop.blocks, u->loop.block_count) add_local(u, block->name);
}

/* These say nothing that the GPU's code keeps, and would not survive an edit. */
static bool is_note(const char *line) {
  return ccu_starts_with(line, "    #dbg_") || ccu_starts_with(line, "  uselistorder ");
}

/* Whether a line may use what the loop leaves. A label's comment names blocks too. */
static bool is_outside(const ccu_unrolling *u, size_t line) {
  CCU_EACH (block, u->loop.blocks, u->loop.block_count) {
    if (line >= block->first && line <= block->last) return false;
  }
  return !is_note(u->ir->lines[line]) && !strstr(u->ir->lines[line], "; preds = ");
}

/* Finds the values that are used after the loop. Gives false for one whose type no phi tells. */
static bool find_results(ccu_unrolling *u, const ccu_symbol *function) {
  const ccu_local *blocks = u->locals + u->local_count - u->loop.block_count;
  for (size_t line = function->line + 1; line < function->last_line; line++) {
    const char *at = is_outside(u, line) ? u->ir->lines[line] : "";
    for (size_t length; (length = ccu_next_local(&at)); at += length) {
      ccu_local *value = find_local(u, at, length);
      if (!value || value >= blocks) continue;
      CCU_EACH (phi, u->phis, u->phi_count) {
        if (strcmp(phi->name, value->name) == 0 || strcmp(phi->from_latch, value->name) == 0)
          value->type = phi->type;
      }
      if (!value->type) return false;
    }
  }
  return true;
}

/* LLVM can give a loop and the one around it the same first block. */
static bool starts_with_own_result(const ccu_unrolling *u) {
  CCU_EACH (phi, u->phis, u->phi_count) {
    const char *at = phi->from_outside;
    for (size_t length; (length = ccu_next_local(&at)); at += length)
      if (find_local(u, at, length)) return true;
  }
  return false;
}

/* The loop's test and its results go from stage to stage like its phis. */
static void list_carried(ccu_unrolling *u) {
  const ccu_loop_phi *own = u->phis;
  u->phis = NULL;
  CCU_EACH (phi, own, u->phi_count) *CCU_APPEND(u->build, u->phis, u->carried_count) = *phi;
  *CCU_APPEND(u->build, u->phis, u->carried_count) =
      (ccu_loop_phi){.type = "i1", .from_latch = u->test.condition};
  CCU_EACH (value, u->locals, u->local_count) {
    if (!value->type) continue;
    value->carrier = 0;
    while (value->carrier < u->carried_count &&
           strcmp(u->phis[value->carrier].from_latch, value->name) != 0)
      value->carrier++;
    if (value->carrier == u->carried_count)
      *CCU_APPEND(u->build, u->phis, u->carried_count) =
          (ccu_loop_phi){.type = value->type, .from_latch = value->name};
  }
}

bool ccu_list_loop_values(ccu_unrolling *u, const ccu_symbol *function) {
  list_locals(u);
  if (starts_with_own_result(u) || !find_results(u, function)) return false;
  list_carried(u);
  return true;
}

const char *ccu_in_this_turn(const ccu_unrolling *u, const char *text) {
  ccu_text result = {.build = u->build};
  const char *at = text;
  for (size_t length; (length = ccu_next_local(&at)); at += length) {
    const ccu_local *item = find_local(u, at, length);
    const bool is_target = at - text >= 2 && at[-2] == 'l'; /* of `label %5` */
    if (!item || (is_target && strcmp(item->name, u->loop.blocks->name) == 0)) continue;
    ccu_text_printf(&result, "%.*s%s", (int)(at - text), text, item->now);
    text = at + length;
  }
  return result.length ? ccu_format(u->build, "%s%s", result.data, text) : text;
}

const char *ccu_new_loop_name(const ccu_unrolling *u, const char *part, size_t number) {
  return ccu_format(u->build, "%s.%s.%zu", u->prefix, part, number);
}

void ccu_add_label(ccu_unrolling *u, const char *name) {
  ccu_text_printf(&u->code, "%s:\n", name + 1);
}

const char *ccu_compute(ccu_unrolling *u, const char *operation) {
  const char *name = ccu_new_loop_name(u, "value", u->code.length);
  ccu_text_printf(&u->code, "  %s = %s\n", name, operation);
  return name;
}

static void name_phis(ccu_unrolling *u) {
  const char *copy = ccu_format(u->build, "%zu", u->code.length);
  for (size_t i = 0; i < u->local_count; i++)
    u->locals[i].now = i < u->phi_count ? u->values[i] : ccu_new_loop_name(u, copy, i);
}

void ccu_add_linear_values(ccu_unrolling *u) {
  name_phis(u);
  CCU_EACH (value, u->strides.values, u->strides.value_count) {
    if (value->operation)
      local_named(u, value->name)->now = ccu_compute(u, ccu_in_this_turn(u, value->operation));
  }
}

long ccu_alignment_of_offset(long bytes) {
  bytes |= CCU_WIDEST_ACCESS;
  return bytes & -bytes;
}

bool ccu_access_merges(const ccu_linear_access *access, unsigned copies) {
  return access->may_merge && ccu_alignment_of_offset(copies * access->stride) == CCU_WIDEST_ACCESS;
}

long ccu_lowest_offset(const ccu_linear_access *access, unsigned copies) {
  return access->stride < 0 ? (copies - 1) * access->stride : 0;
}

/* Gives a linear access a constant offset from its pointer in the stage's first turn. */
static const char *with_offset(ccu_unrolling *u, ccu_stage *stage, unsigned turn,
                               const ccu_linear_access *access, const char *line) {
  const char **pointer = &stage->pointers[access - u->strides.accesses];
  if (!turn && access->is_in_every_turn) *pointer = ccu_in_this_turn(u, access->pointer);
  const long offset = access->offset + turn * access->stride;
  const char *end = strstr(line, ", align "), *start = end;
  while (*start != '%') start--;
  long alignment = ccu_alignment_in(end);
  const long known = ccu_alignment_of_offset(offset - ccu_lowest_offset(access, stage->copies));
  if (stage->is_wide && ccu_access_merges(access, stage->copies) && known > alignment)
    alignment = known;
  return ccu_format(u->build, "%.*s%s, align %ld%s", (int)(start - line), line,
                    CCU_COMPUTE(u, "getelementptr i8, ptr %s, i64 %ld", *pointer, offset),
                    alignment, end + 1 + strcspn(end + 1, ","));
}

static void add_line(ccu_unrolling *u, ccu_stage *stage, unsigned turn, size_t line) {
  if (is_note(u->ir->lines[line])) return;
  const char *text = ccu_in_this_turn(u, u->ir->lines[line]);
  CCU_EACH (access, u->strides.accesses, stage->copies > 1 ? u->strides.access_count : 0) {
    if (access->line == line && (stage->is_wide || !access->needs_tests))
      text = with_offset(u, stage, turn, access, text);
  }
  ccu_text_printf(&u->code, "%s\n", text);
}

void ccu_add_turns(ccu_unrolling *u, ccu_stage *stage) {
  ccu_add_linear_values(u);
  stage->pointers =
      (const char **)ccu_build_alloc(u->build, u->strides.access_count * sizeof(char *));
  for (size_t i = 0; i < u->strides.access_count; i++)
    stage->pointers[i] = ccu_in_this_turn(u, u->strides.accesses[i].pointer);
  for (unsigned turn = 0; turn < stage->copies; turn++) {
    name_phis(u);
    local_named(u, u->loop.blocks->name)->now = u->block;
    CCU_EACH (original, u->loop.blocks, u->loop.block_count) {
      size_t line = original->first + 1;
      if (original == u->loop.blocks) line += u->phi_count;
      else ccu_add_label(u, u->block = local_named(u, original->name)->now);
      for (; line < original->last + (original != latch_of(u)); line++)
        add_line(u, stage, turn, line);
    }
    for (size_t i = 0; i < u->carried_count; i++)
      u->values[i] = ccu_in_this_turn(u, u->phis[i].from_latch);
  }
}

void ccu_add_exit(ccu_unrolling *u, const ccu_symbol *function) {
  local_named(u, latch_of(u)->name)->now = u->block;
  CCU_EACH (value, u->locals, u->local_count) {
    if (value->type) value->now = u->values[value->carrier];
  }
  ccu_text_printf(&u->code, "  br label %s", u->test.exit);
  for (size_t line = function->line + 1; line < function->last_line; line++) {
    const char **text = &u->ir->lines[line];
    if (is_outside(u, line)) *text = ccu_in_this_turn(u, *text);
    else if (is_note(*text)) *text = "";
  }
}
