/* This only reads. It relies on what clang prints: a loop's last branch has a record, and each
 * label lists the blocks that lead to it. */
#include "compiler/ir/nvptx/loops/loops.h"

#include "compiler/ir/flow.h"
#include "compiler/ir/syntax.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_BLOCKS = 8 };

static bool is_label(const char *line) { return *line && *line != ' '; }

static size_t read_blocks(const ccu_ir *ir, const ccu_symbol *function, ccu_block **blocks) {
  size_t count = 0;
  for (size_t line = function->line + 1; line < function->last_line; line++) {
    const char *text = ir->lines[line];
    if (is_label(text))
      *CCU_APPEND(ir->build, *blocks, count) =
          (ccu_block){ccu_format(ir->build, "%%%s", ccu_copy_before(ir->build, text, ":")), line};
    else if (count && *text && !ccu_starts_with(text, "  uselistorder "))
      (*blocks)[count - 1].last = line;
  }
  return count;
}

static const ccu_block *find_block(const ccu_block *blocks, size_t count, const char *name) {
  CCU_EACH (block, blocks, count) {
    if (strcmp(block->name, name) == 0) return block;
  }
  return NULL;
}

/* The names in the text after each `before`. */
static ccu_strings names_after(ccu_build *build, const char *text, const char *before) {
  ccu_strings names = {0};
  while ((text = strstr(text, before)))
    ccu_strings_add(build, &names, ccu_copy_before(build, text += strlen(before), ","));
  return names;
}

static ccu_strings successors(const ccu_ir *ir, const ccu_block *block) {
  const char *branch = ir->lines[block->last];
  return names_after(ir->build, ccu_starts_with(branch, "  br ") ? branch : "", " label ");
}

static bool follows_only(const ccu_ir *ir, const ccu_block *block, ccu_simple_loop loop) {
  const char *list = strstr(ir->lines[block->first], "; preds = ");
  if (!list) return false;
  const ccu_strings names = ccu_split(ir->build, list + strlen("; preds = "), ',');
  CCU_EACH (name, names.items, names.count) {
    if (!find_block(loop.blocks, loop.block_count, *name)) return false;
  }
  return true;
}

/* Adds each block once all that lead to it are there, which an inner loop's blocks never are. */
static ccu_simple_loop collect(const ccu_ir *ir, const ccu_block *blocks, size_t count,
                               const ccu_block *header, const ccu_block *latch) {
  ccu_simple_loop loop = {0};
  ccu_strings wanted = {0};
  *CCU_APPEND(ir->build, loop.blocks, loop.block_count) = *header;
  ccu_strings_add(ir->build, &wanted, header->name);
  for (size_t i = 0; i < loop.block_count && i < MAX_BLOCKS; i++) {
    if (loop.blocks[i].first == latch->first)
      return i + 1 == wanted.count ? loop : (ccu_simple_loop){0};
    const ccu_strings next = successors(ir, &loop.blocks[i]);
    if (!next.count || ccu_strings_have(&next, header->name)) break;
    CCU_EACH (name, next.items, next.count) {
      const ccu_block *block = find_block(blocks, count, *name);
      ccu_strings_add_new(ir->build, &wanted, *name);
      if (follows_only(ir, block, (ccu_simple_loop){loop.blocks, i + 1}) &&
          !find_block(loop.blocks, loop.block_count, *name))
        *CCU_APPEND(ir->build, loop.blocks, loop.block_count) = *block;
    }
  }
  return (ccu_simple_loop){0};
}

static const char *record_line(const ccu_ir *ir, const char *number) {
  return ir->lines[ir->record_lines[strtoul(number, NULL, 10)]];
}

/* A pragma leaves its mark here, also one that LLVM has carried out. */
static bool may_unroll(const ccu_ir *ir, const char *branch) {
  const char *record = strstr(branch, "!llvm.loop !");
  if (!record) return false;
  const char *items = strchr(record_line(ir, record + strlen("!llvm.loop !")), '{');
  for (; (items = strchr(items, '!')); items++)
    if (strstr(record_line(ir, items + 1), "\"llvm.loop.unroll.")) return false;
  return true;
}

size_t ccu_find_simple_loops(const ccu_ir *ir, const ccu_symbol *function,
                             ccu_simple_loop **loops) {
  ccu_block *blocks = NULL;
  const size_t block_count = read_blocks(ir, function, &blocks);
  size_t count = 0;
  *loops = NULL;
  CCU_EACH (latch, blocks, block_count) {
    if (!may_unroll(ir, ir->lines[latch->last])) continue;
    const ccu_strings targets = successors(ir, latch);
    for (size_t i = 0; i < 2 && targets.count == 2; i++) {
      const ccu_simple_loop loop = collect(
          ir, blocks, block_count, find_block(blocks, block_count, targets.items[i]), latch);
      if (loop.block_count && !find_block(loop.blocks, loop.block_count, targets.items[1 - i]))
        *CCU_APPEND(ir->build, *loops, count) = loop;
    }
  }
  return count;
}

const char *ccu_loop_operation(const ccu_ir *ir, ccu_simple_loop loop, const char *value) {
  const char *start = ccu_format(ir->build, "  %s = ", value);
  CCU_EACH (block, loop.blocks, loop.block_count) {
    for (size_t line = block->first + 1; line < block->last; line++)
      if (ccu_starts_with(ir->lines[line], start)) return ir->lines[line] + strlen(start);
  }
  return "";
}

ccu_strings ccu_plain_words(ccu_build *build, const char *operation) {
  const ccu_strings all = ccu_split(build, operation, ' ');
  ccu_strings words = {0};
  CCU_EACH (word, all.items, all.count) {
    if (**word == '!') break;
    if (!ccu_is_listed("nsw nuw nusw nneg inbounds samesign disjoint", *word))
      ccu_strings_add(build, &words, ccu_copy_before(build, *word, ","));
  }
  return words;
}

static ccu_strings definition(const ccu_ir *ir, ccu_simple_loop loop, const char *value) {
  return ccu_plain_words(ir->build, ccu_loop_operation(ir, loop, value));
}

static bool is(const ccu_strings *words, size_t count, const char *opcodes) {
  return words->count == count && ccu_is_listed(opcodes, words->items[0]);
}

static ccu_step read_step(const ccu_ir *ir, ccu_simple_loop loop, const ccu_loop_phi *phi) {
  const char *operation = ccu_loop_operation(ir, loop, phi->from_latch), *value = NULL;
  const ccu_strings sum = ccu_plain_words(ir->build, operation);
  if (is(&sum, 4, "add") && ccu_is_listed("i32 i64", phi->type)) {
    if (strcmp(sum.items[2], phi->name) == 0) value = sum.items[3];
    else if (strcmp(sum.items[3], phi->name) == 0) value = sum.items[2];
  } else if (is(&sum, 6, "getelementptr") && strcmp(sum.items[1], "i8") == 0 &&
             strcmp(sum.items[3], phi->name) == 0 && *sum.items[5] != '%') {
    value = sum.items[5];
  }
  const long constant = value ? strtol(value, NULL, 10) : 0;
  if (!constant && (!value || *value != '%' || *ccu_loop_operation(ir, loop, value)))
    return (ccu_step){0};
  return (ccu_step){value, constant, strstr(operation, " nsw ") != NULL,
                    strstr(operation, " nuw ") != NULL};
}

size_t ccu_read_loop_phis(const ccu_ir *ir, ccu_simple_loop loop, ccu_loop_phi **phis) {
  ccu_build *build = ir->build;
  size_t count = 0;
  *phis = NULL;
  for (size_t line = loop.blocks->first + 1;; line++) {
    const char *text = ir->lines[line], *type = ccu_operation_in(text);
    if (!ccu_starts_with(type, "phi ")) return count;
    type += strlen("phi ");
    const char *list = strstr(type, " [ ");
    ccu_loop_phi *phi = CCU_APPEND(build, *phis, count);
    phi->name = ccu_copy_before(build, text + 2, " ");
    phi->type = ccu_copy_string(build, type, (size_t)(list - type));
    ccu_text outside = {.build = build};
    const ccu_strings edges = ccu_split(build, list, ',');
    CCU_EACH (edge, edges.items, edges.count) {
      if (**edge != '[') break;
      const char *value = ccu_copy_before(build, *edge + strlen("[ "), ","),
                 *from = ccu_copy_before(build, *edge + strlen("[ , ") + strlen(value), " ");
      if (strcmp(from, loop.blocks[loop.block_count - 1].name) == 0) phi->from_latch = value;
      else ccu_text_printf(&outside, "%s%s", outside.length ? ", " : "", *edge);
    }
    phi->from_outside = ccu_text_string(&outside);
    phi->step = read_step(ir, loop, phi);
  }
}

/* Follows one of the letters of a predicate such as slt through pairs that stand for each other. */
static const char *opposite(ccu_build *build, const char *predicate, const char *pairs) {
  const size_t sign = strlen(predicate) - 2;
  const char *found = strstr(pairs, predicate + sign);
  if (!found) return predicate;
  return ccu_format(build, "%.*s%.2s", (int)sign, predicate, found + (found[2] == '-' ? 3 : -3));
}

bool ccu_read_loop_test(const ccu_ir *ir, ccu_simple_loop loop, const ccu_loop_phi *phis,
                        size_t phi_count, ccu_loop_test *test) {
  ccu_build *build = ir->build;
  const ccu_block *latch = &loop.blocks[loop.block_count - 1];
  const ccu_strings targets = successors(ir, latch);
  if (targets.count != 2) return false;
  const char *condition = ir->lines[latch->last] + strlen("  br i1 ");
  *test = (ccu_loop_test){.condition = ccu_copy_before(build, condition, ","),
                          .repeats_if_true = strcmp(targets.items[0], loop.blocks->name) == 0};
  test->exit = targets.items[test->repeats_if_true];

  const ccu_strings comparison = definition(ir, loop, test->condition);
  if (!is(&comparison, 5, "icmp")) return false;
  const bool is_swapped = !definition(ir, loop, comparison.items[3]).count;
  const char *compared = comparison.items[is_swapped ? 4 : 3];
  test->limit = comparison.items[is_swapped ? 3 : 4];
  test->type = comparison.items[2];
  test->predicate = comparison.items[1];
  if (is_swapped) test->predicate = opposite(build, test->predicate, "lt-gt le-ge");
  if (!test->repeats_if_true)
    test->predicate = opposite(build, test->predicate, "lt-ge gt-le eq-ne");
  if (definition(ir, loop, test->limit).count) return false;

  const ccu_strings cast = definition(ir, loop, compared);
  if (is(&cast, 5, "sext zext") && strcmp(test->type, "i64") == 0)
    test->cast = cast.items[0], compared = cast.items[2];
  for (test->counter = 0; test->counter < phi_count; test->counter++) {
    const ccu_loop_phi *phi = &phis[test->counter];
    test->follows_step = strcmp(compared, phi->from_latch) == 0;
    test->step = phi->step;
    if ((test->follows_step || strcmp(compared, phi->name) == 0) && phi->step.value) return true;
  }
  return false;
}
