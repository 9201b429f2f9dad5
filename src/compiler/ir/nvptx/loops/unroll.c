/* Unrolls the innermost loops whose length is not known, so that the loads of several turns are in
 * flight together. LLVM would unroll outer loops too, each by the same factor, and would first work
 * out the length, which for a grid-stride loop costs a division.
 *
 * A loop becomes a chain of stages. A stage has n copies of the body, and runs if n more turns are
 * certain. The first repeats, and the last is the loop as it was, so it takes whatever is left:
 *
 *     while (i < limit - 3 * step) { 4 turns }
 *     if (i < limit - step) { 2 turns }
 *     while (i < limit) { 1 turn }
 *
 * A loop that runs along a row first gets a *wide* stage, for rows that turn out to be aligned. Its
 * accesses say so, and LLVM merges them.
 *
 * Assumes optimised IR. Leaves the same operations in the same order for each thread. */
#include "compiler/ir/flow.h"
#include "compiler/ir/lower.h"
#include "compiler/ir/nvptx/forms.h"
#include "compiler/ir/nvptx/loops/unrolling.h"
#include "compiler/ir/nvptx/nvptx.h"

#include <string.h>

enum { WIDE_TURNS = 8 }; /* fewer are not worth a test of alignment */

/* Code that runs only if a condition holds. */
typedef struct branch {
  const char *from, *after;
  const char **values; /* that are carried round it */
} branch;

static branch begin_branch(ccu_unrolling *u, const char *condition) {
  const size_t bytes = u->carried_count * sizeof *u->values;
  const branch branch = {
      u->block, ccu_new_loop_name(u, "after", u->code.length),
      (const char **)memcpy(ccu_build_alloc(u->build, bytes), (const void *)u->values, bytes)};
  u->block = ccu_new_loop_name(u, "head", u->code.length);
  ccu_text_printf(&u->code, "  br i1 %s, label %s, label %s\n", condition, u->block, branch.after);
  ccu_add_label(u, u->block);
  return branch;
}

static void end_branch(ccu_unrolling *u, branch branch) {
  ccu_text_printf(&u->code, "  br label %s\n", branch.after);
  ccu_add_label(u, branch.after);
  for (size_t i = 0; i < u->carried_count; i++)
    u->values[i] = CCU_COMPUTE(u, "phi %s [ %s, %s ], [ %s, %s ]", u->phis[i].type,
                               branch.values[i], branch.from, u->values[i], u->block);
  u->block = branch.after;
}

/* The stage's turns as a loop, at the start of the branch. */
static void add_loop(ccu_unrolling *u, ccu_stage *stage, branch branch) {
  const char *head = u->block, *tail = ccu_new_loop_name(u, "tail", u->code.length);
  const size_t place_of_phis = u->code.length;
  for (size_t i = 0; i < u->carried_count; i++)
    u->values[i] = ccu_format(u->build, "%s.%zu", head, i);
  ccu_add_turns(u, stage);
  const char *own_test = ccu_in_this_turn(u, ccu_loop_operation(u->ir, u->loop, u->test.condition));
  ccu_text_printf(&u->code, "  br i1 %s, label %s, label %s, !llvm.loop !%zu\n",
                  ccu_may_repeat(u, stage), head, tail, u->ir->record_count);

  const char *turns = ccu_format(u->build, "%s", u->code.data + place_of_phis);
  u->code.length = place_of_phis;
  for (size_t i = 0; i < u->carried_count; i++)
    ccu_text_printf(&u->code, "  %s.%zu = phi %s [ %s, %s ], [ %s, %s ]\n", head, i,
                    u->phis[i].type, branch.values[i], branch.from, u->values[i], u->block);
  ccu_text_add(&u->code, turns);
  ccu_add_label(u, u->block = tail);
  u->values[u->phi_count] = ccu_compute(u, own_test); /* once, and not in each round */
}

static void add_stage(ccu_unrolling *u, unsigned copies, bool repeats) {
  ccu_stage stage = ccu_prepare_stage(u, copies);
  const branch branch = begin_branch(u, ccu_may_run(u, stage.entry));
  if (repeats) add_loop(u, &stage, branch);
  else ccu_add_turns(u, &stage);
  end_branch(u, branch);
}

/* For a place where that many turns are certain. */
static void add_wide_stage(ccu_unrolling *u, unsigned copies) {
  ccu_stage stage = ccu_prepare_stage(u, copies);
  stage.is_wide = true;
  const branch branch = begin_branch(u, ccu_may_go_wide(u, copies));
  add_loop(u, &stage, branch);
  end_branch(u, branch);
}

/* The stages from `factor` copies down to `copies`, which a short loop passes with one test. */
static void add_long_stages(ccu_unrolling *u, unsigned copies, unsigned factor, unsigned wide) {
  const bool goes_wide = wide && wide <= copies && (copies >= WIDE_TURNS || copies == factor);
  if (copies == factor && !goes_wide) {
    add_stage(u, copies, true);
    return;
  }
  const branch long_enough = begin_branch(u, ccu_may_run(u, ccu_prepare_stage(u, copies).entry));
  if (goes_wide) add_wide_stage(u, wide);
  if (copies < factor) add_long_stages(u, 2 * copies, factor, goes_wide ? 0 : wide);
  add_stage(u, copies, copies == factor);
  end_branch(u, long_enough);
}

/* A row that a warp shares is long, and needs the registers for its loads. So the other stages are
 * behind a branch, where their bounds cannot be kept for the next loop. */
static void add_stages_for_warp(ccu_unrolling *u, unsigned factor) {
  add_stage(u, factor, true);
  const branch goes_on = begin_branch(u, ccu_may_run(u, (ccu_guard){0}));
  for (unsigned copies = factor / 2; copies; copies /= 2)
    add_stage(u, copies, copies == 1 && !ccu_looks_ahead_exactly(&u->test));
  end_branch(u, goes_on);
}

static void add_stages(ccu_unrolling *u, unsigned factor) {
  add_long_stages(u, factor > 2 ? 4 : 2, factor, ccu_choose_wide_factor(u, factor));
  if (factor > 2) add_stage(u, 2, false);
  add_stage(u, 1, !ccu_looks_ahead_exactly(&u->test));
}

/* Gives the number of copies, which is 1 for a loop that stays as it is. */
static unsigned prepare(ccu_ir *ir, const ccu_symbol *function, ccu_simple_loop loop,
                        ccu_unrolling *u) {
  *u = (ccu_unrolling){ir, ir->build, loop, .code = {.build = ir->build}};
  u->is_few_form = strstr(ir->lines[function->line], CCU_FEW_FORM_MARK) != NULL;
  u->phi_count = ccu_read_loop_phis(ir, loop, &u->phis);
  if (!ccu_read_loop_test(ir, loop, u->phis, u->phi_count, &u->test)) return 1;
  return ccu_choose_factor(u);
}

static bool loads_global_memory(const ccu_ir *ir, const ccu_symbol *function, const char *line) {
  const char *operation = ccu_operation_in(line);
  if (!ccu_starts_with(operation, "load ")) return strstr(operation, " \"ld.global") != NULL;
  return ccu_may_be_global(ir, function, ccu_address_in(ir->build, operation));
}

bool ccu_unrolls_global_loads(ccu_ir *ir, const ccu_symbol *function) {
  ccu_simple_loop *loops;
  const size_t count = ccu_find_simple_loops(ir, function, &loops);
  CCU_EACH (loop, loops, count) {
    if (prepare(ir, function, *loop, &(ccu_unrolling){0}) == 1) continue;
    CCU_EACH (block, loop->blocks, loop->block_count) {
      for (size_t line = block->first + 1; line < block->last; line++)
        if (loads_global_memory(ir, function, ir->lines[line])) return true;
    }
  }
  return false;
}

static bool unroll(ccu_ir *ir, const ccu_symbol *function, ccu_simple_loop loop) {
  ccu_unrolling u;
  const unsigned factor = prepare(ir, function, loop, &u);
  if (factor == 1) return false;
  u.prefix = ccu_format(u.build, "%%ccu.loop.%zu", loop.blocks->first);
  if (!ccu_list_loop_values(&u, function)) return false;
  if (!ccu_is_tuned_by_hand(function->name))
    u.strides = ccu_read_strides(ir, function, loop, u.phis, u.phi_count);

  ccu_add_label(&u, u.block = loop.blocks->name);
  u.values = (const char **)ccu_build_alloc(u.build, u.carried_count * sizeof *u.values);
  for (size_t i = 0; i < u.carried_count; i++)
    u.values[i] = i < u.phi_count
                      ? CCU_COMPUTE(&u, "phi %s %s", u.phis[i].type, u.phis[i].from_outside)
                      : "poison";
  u.values[u.phi_count] = u.test.repeats_if_true ? "true" : "false";
  if (u.test.step.constant == CCU_WARP_STEP) add_stages_for_warp(&u, factor);
  else add_stages(&u, factor);
  ccu_add_exit(&u, function);
  CCU_EACH (old, loop.blocks, loop.block_count) {
    for (size_t line = old->first; line <= old->last; line++) ir->lines[line] = "";
  }
  ir->lines[loop.blocks->first] = u.code.data;
  return true;
}

ccu_ir *ccu_nvptx_unroll_loops(ccu_ir *optimized) {
  const char *const *unedited = ccu_copy_lines(optimized);
  bool has_unrolled = false;
  CCU_EACH (function, optimized->symbols, optimized->symbol_count) {
    ccu_simple_loop *loops;
    const size_t count = ccu_find_simple_loops(optimized, function, &loops);
    CCU_EACH (loop, loops, count) has_unrolled |= unroll(optimized, function, *loop);
  }
  if (!has_unrolled) return optimized;
  /* This keeps ptxas from unrolling the stages again. */
  const size_t record = optimized->record_count;
  ccu_text_printf(&optimized->appendix,
                  "!%zu = distinct !{!%zu, !{!\"llvm.loop.unroll.disable\"}}\n", record, record);
  ccu_drop_stale_use_orders(optimized, unedited);
  return ccu_ir_reread(optimized);
}
