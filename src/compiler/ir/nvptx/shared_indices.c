/* An unsigned index such as `i + 4` may wrap, so LLVM gives it an address and a register of its own
 * in place of a constant offset. But shared memory is small, and no index into it comes near that.
 *
 * Assumes optimised IR. Leaves such indices into shared variables as sums that cannot overflow. */
#include "compiler/ir/flow.h"
#include "compiler/ir/instruction.h"
#include "compiler/ir/lower.h"
#include "compiler/ir/nvptx/forms.h"
#include "compiler/ir/nvptx/nvptx.h"
#include "compiler/ir/syntax.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_OFFSET = 1 << 20 };

/* Reads the instruction that computes the value, if its opcode is one of those. */
static bool read_definition(const ccu_instruction *user, const char *value, const char *opcodes,
                            ccu_instruction *read) {
  const size_t line = ccu_definition_line(user->ir, user->function, value);
  return line && ccu_instruction_read(user->ir, user->function, line, read) &&
         ccu_are_bytes_listed(opcodes, read->operation, strcspn(read->operation, " "));
}

static const char *with_signed_index(const ccu_instruction *old, const void *unused) {
  (void)unused;
  const char *index = strrchr(old->operation, ' ') + 1;
  ccu_instruction widening, inner;
  if (ccu_is_tuned_by_hand(old->function->name) ||
      !read_definition(old, index, "zext sext", &widening))
    return NULL;
  const ccu_conversion cast = ccu_conversion_read(&widening);
  const char *object =
      ccu_object_of(old->ir, old->function, ccu_base_in(old->build, old->operation));
  if (strcmp(cast.from.text, "i32") != 0 || strcmp(cast.to.text, "i64") != 0 ||
      !strstr(object, "addrspace(3) @"))
    return NULL;
  const char *start = cast.value;
  long offset = 0;
  if (read_definition(old, start, "add or", &inner) &&
      (*inner.operation == 'a' || strstr(inner.operation, " disjoint "))) {
    const ccu_binary sum = ccu_binary_read(&inner);
    const long constant = strtol(sum.right, NULL, 10);
    if (constant && labs(constant) < MAX_OFFSET) start = sum.left, offset = constant;
  }
  /* LLVM would make the address of [2 * i] from that of [i], and ptxas not see it to be aligned. */
  const bool is_hidden = read_definition(old, start, "shl", &inner);
  return ccu_format(old->build,
                    "$hidden = freeze i32 %s\n"
                    "$start = sext i32 %s to i64\n"
                    "$index = add i64 $start, %ld\n"
                    "%.*s$index",
                    start, is_hidden ? "$hidden" : start, offset, (int)(index - old->operation),
                    old->operation);
}

ccu_ir *ccu_nvptx_split_shared_indices(ccu_ir *optimized) {
  const char *const *unedited = ccu_copy_lines(optimized);
  if (!ccu_rewrite_instructions(optimized, (const char *[]){"getelementptr inbounds ", NULL},
                                with_signed_index, NULL))
    return optimized;
  ccu_drop_stale_use_orders(optimized, unedited);
  return ccu_ir_reread(optimized);
}
