/* Whether a loop is unrolled, and how often. This only reads. */
#include "compiler/ir/flow.h"
#include "compiler/ir/nvptx/loops/unrolling.h"
#include "compiler/ir/syntax.h"

#include <stdlib.h>
#include <string.h>

enum {
  MOST_COPIES = 16, /* of a body that is one block, loads, and runs along a row */
  FEW_COPIES = 4,   /* of any other */
  MAX_SIZE = 200,   /* of all the copies in a stage, in operations */
  WIDE_BYTES = 64,  /* that a wide stage loads */
};

static bool may_copy_asm(const ccu_ir *ir, const char *call) {
  static const char *const meetings[] = {".sync",      "shfl.", "vote.",
                                         "activemask", "bar.",  "barrier"};
  CCU_EACH (word, meetings, sizeof meetings / sizeof *meetings) {
    if (strstr(call, *word)) return false;
  }
  const char *text = strstr(call, " asm sideeffect ");
  return !text ||
         ccu_is_listed("ld st atom", ccu_copy_before(ir->build, strchr(text, '"') + 1, ". "));
}

/* Threads that meet at a barrier or a shuffle must all be in the same copy of it. And a copy of an
 * inlined function with __restrict__ parameters would need alias scopes of its own. */
static bool may_copy_call(const ccu_ir *ir, const char *call) {
  if (strstr(call, " asm ")) return may_copy_asm(ir, call);
  const ccu_symbol *callee = ccu_callee_in(ir, strstr(call, "call "));
  return callee && ccu_starts_with(callee->name, "llvm.") &&
         !ccu_starts_with(callee->name, "llvm.experimental.noalias.") &&
         !strstr(ir->lines[callee->line - 1], " convergent"); /* the comment that lists those */
}

/* Addresses become offsets, and the parts of a vector or of 64 bits are registers. */
static unsigned cost_of(const char *opcode, const char *operation) {
  if (!*opcode ||
      ccu_is_listed("phi sext zext trunc bitcast addrspacecast getelementptr extractelement "
                    "insertelement shufflevector fneg",
                    opcode) ||
      (ccu_starts_with(operation, "lshr i64 ") && strstr(operation, ", 32")))
    return 0;
  if (strstr(operation, "sqrt.approx")) return 3;
  return ccu_is_listed("fdiv sdiv udiv srem urem", opcode) || strstr(operation, "sqrt") ? 8 : 1;
}

/* Such as `for (i = threadIdx.x; i < 512; i += 256)`, whose start is taken to be from 0 up. */
static bool is_shorter_than(const ccu_loop_test *test, unsigned turns) {
  const long limit = strtol(test->limit, NULL, 10);
  return test->step.constant > 0 && limit > 0 &&
         ccu_steps_ahead(test, turns) * test->step.constant >= limit;
}

/* LLVM has then unrolled it as far as it should be. */
static bool has_known_length(const ccu_unrolling *u) {
  return u->test.step.constant && *u->test.limit != '%' &&
         !ccu_starts_with(u->phis[u->test.counter].from_outside, "[ %");
}

unsigned ccu_choose_factor(const ccu_unrolling *u) {
  const ccu_loop_test *test = &u->test;
  if (!ccu_can_look_ahead(test)) return 1;
  unsigned size = 0, loads = 0, stores = 0;
  CCU_EACH (block, u->loop.blocks, u->loop.block_count) {
    for (size_t line = block->first + 1; line < block->last; line++) {
      const char *operation = ccu_operation_in(u->ir->lines[line]),
                 *opcode = ccu_copy_before(u->build, operation, " ");
      if (ccu_is_listed("call tail", opcode) && !may_copy_call(u->ir, operation)) return 1;
      loads += strcmp(opcode, "load") == 0 || strstr(operation, " \"ld.");
      stores += strcmp(opcode, "store") == 0 || strstr(operation, " asm sideeffect ");
      size += cost_of(opcode, operation);
    }
  }
  if (has_known_length(u) || (!loads && !test->step.constant)) return 1;
  const long step = labs(test->step.constant);
  /* Where each lane stores to a row of its own, more copies are slower. */
  const bool runs_along_row = step == CCU_WARP_STEP || (step && step < CCU_WARP_STEP && !stores);
  unsigned factor = loads && u->loop.block_count == 1 && runs_along_row ? MOST_COPIES : FEW_COPIES;
  const unsigned scale = u->is_few_form && loads ? 2 : 1;
  factor *= scale;
  if (size > 2) size -= 2; /* the counter's step and its test are not copied */
  while (factor > 1 && (factor * size > scale * MAX_SIZE || is_shorter_than(test, factor)))
    factor /= 2;
  return factor;
}

/* A wide load needs its registers all at once, so that stage may have fewer copies. */
unsigned ccu_choose_wide_factor(const ccu_unrolling *u, unsigned factor) {
  long bytes = 0, fewest = 0;
  CCU_EACH (access, u->strides.accesses, u->strides.access_count) {
    const long copies = CCU_WIDEST_ACCESS / ccu_alignment_of_offset(access->stride);
    if (ccu_access_merges(access, factor) && copies > fewest) fewest = copies;
    bytes += access->is_load ? access->size : 0;
  }
  while (!u->is_few_form && factor > 2 && factor > fewest && factor * bytes > WIDE_BYTES)
    factor /= 2;
  return fewest ? factor : 0;
}
