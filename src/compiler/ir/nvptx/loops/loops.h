/* The innermost loops of an optimised function that are simple enough to unroll. */
#ifndef CCU_COMPILER_IR_NVPTX_LOOPS_LOOPS_H
#define CCU_COMPILER_IR_NVPTX_LOOPS_LOOPS_H

#include "compiler/ir/ir.h"

#include <stdint.h>

typedef struct ccu_block {
  const char *name;   /* such as %5 */
  size_t first, last; /* the lines of its label and of its branch */
} ccu_block;

/* It is entered only at its first block, and left only from its last, which alone branches back. */
typedef struct ccu_simple_loop {
  ccu_block *blocks;
  size_t block_count;
} ccu_simple_loop;

/* Gives how many there are. Those that must not be unrolled any further are left out. */
size_t ccu_find_simple_loops(const ccu_ir *ir, const ccu_symbol *function, ccu_simple_loop **loops);

/* The operation in the loop that computes the value, or "" if it comes from outside. */
const char *ccu_loop_operation(const ccu_ir *ir, ccu_simple_loop loop, const char *value);
/* An operation's words, without flags, commas or records: `add nsw i32 %1, 4, !dbg !7` gives add,
 * i32, %1 and 4. */
ccu_strings ccu_plain_words(ccu_build *build, const char *operation);

/* What a counter grows by in each turn, which does not change in the loop. */
typedef struct ccu_step {
  const char *value;                             /* NULL for a phi that is no counter */
  long constant;                                 /* or 0; in bytes, for a pointer */
  bool has_no_signed_wrap, has_no_unsigned_wrap; /* as the sum promises */
} ccu_step;

/* A loop's phi, such as `%i = phi i32 [ 0, %entry ], [ %next, %latch ]`. */
typedef struct ccu_loop_phi {
  const char *name, *type;
  const char *from_outside; /* "[ 0, %entry ]", and any others */
  const char *from_latch;   /* "%next" */
  ccu_step step;
} ccu_loop_phi;

size_t ccu_read_loop_phis(const ccu_ir *ir, ccu_simple_loop loop, ccu_loop_phi **phis);

/* The loop goes on while `cast(counter) predicate limit`, where the limit does not change. */
typedef struct ccu_loop_test {
  size_t counter; /* among the phis */
  ccu_step step;
  bool follows_step; /* the counter is tested after its step, not before */
  const char *cast;  /* "sext", "zext" or NULL */
  const char *type;  /* of the comparison */
  const char *predicate, *limit;
  const char *condition; /* the branch's own */
  bool repeats_if_true;
  const char *exit;
} ccu_loop_test;

/* Gives false for a test of any other kind. */
bool ccu_read_loop_test(const ccu_ir *ir, ccu_simple_loop loop, const ccu_loop_phi *phis,
                        size_t phi_count, ccu_loop_test *test);

/* A value that grows by a constant in each turn, but for wrapping. */
typedef struct ccu_linear_value {
  const char *name;
  const char *operation; /* without its promises, so that it holds in any turn; NULL for a phi */
  long stride;
  bool has_no_signed_wrap, has_no_unsigned_wrap;
  uint64_t indices, unsure_indices; /* a bit for each that it has widened, and that may wrap */
} ccu_linear_value;

/* One of 32 bits that is widened. What is made of it is linear only while it does not wrap. */
typedef struct ccu_linear_index {
  const char *name;
  long stride;
  bool is_signed;
} ccu_linear_index;

/* A load or a store, at `offset` bytes from a linear pointer. */
typedef struct ccu_linear_access {
  size_t line;
  const char *pointer;
  long offset, stride, size;
  bool is_load, is_in_every_turn;
  bool needs_tests; /* that its indices do not wrap */
  bool may_merge;   /* with others, if the pointer is aligned */
} ccu_linear_access;

typedef struct ccu_strides {
  ccu_linear_value *values; /* in the order of their lines */
  ccu_linear_index *indices;
  ccu_linear_access *accesses;
  size_t value_count, index_count, access_count;
  uint64_t tested_indices;
} ccu_strides;

/* Whether a pointer is not known to be to shared memory or the stack. */
bool ccu_may_be_global(const ccu_ir *ir, const ccu_symbol *function, const char *pointer);

enum { CCU_WIDEST_ACCESS = 16 };

ccu_strides ccu_read_strides(const ccu_ir *ir, const ccu_symbol *function, ccu_simple_loop loop,
                             const ccu_loop_phi *phis, size_t phi_count);

/* unroll.c: a function with this attribute gets more copies of its loops. */
#define CCU_FEW_FORM_MARK "\"ccuda-few\""
bool ccu_unrolls_global_loads(ccu_ir *ir, const ccu_symbol *function);

#endif
