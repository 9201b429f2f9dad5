/* What the files that unroll a loop share. unroll.c says how it is done. */
#ifndef CCU_COMPILER_IR_NVPTX_LOOPS_UNROLLING_H
#define CCU_COMPILER_IR_NVPTX_LOOPS_UNROLLING_H

#include "compiler/ir/nvptx/loops/loops.h"

/* A longer step shares the row among more threads, and each has few turns. */
enum { CCU_WARP_STEP = 32 };

/* A value or block of the loop, and what it is called in the copy being written. */
typedef struct ccu_local {
  const char *name, *now;
  const char *type; /* of a value that is used after the loop */
  size_t carrier;   /* and which of the carried values takes it there */
} ccu_local;

typedef struct ccu_unrolling {
  ccu_ir *ir;
  ccu_build *build;
  ccu_simple_loop loop;
  ccu_loop_phi *phis; /* its own, and then one for its test and each other value that is carried */
  size_t phi_count, carried_count;
  ccu_loop_test test;
  ccu_strides strides;
  bool is_few_form;
  ccu_local *locals; /* the phis come first */
  size_t local_count;

  ccu_text code;
  const char *prefix;  /* of new names */
  const char *block;   /* that is being written */
  const char **values; /* that are carried there */
} ccu_unrolling;

/* What the counter is compared with. The sums saturate, so no counter that passes can wrap. */
typedef struct ccu_guard {
  const char *predicate, *bound; /* without a bound, the loop's own test counts */
  long span; /* that the counter must be away from the bound, where the test is for equality */
} ccu_guard;

typedef struct ccu_stage {
  unsigned copies;
  ccu_guard entry, again;
  bool is_wide;
  const char **pointers; /* of the linear accesses, in its first turn */
} ccu_stage;

/* factor.c */
/* How many turns are worth having in one piece. */
unsigned ccu_choose_factor(const ccu_unrolling *u);
/* The same for the wide stage, or 0 if there is none. */
unsigned ccu_choose_wide_factor(const ccu_unrolling *u, unsigned factor);

/* guards.c */
/* How far the counter has come when it is tested before the last of those turns. */
long ccu_steps_ahead(const ccu_loop_test *test, unsigned turns);
/* Whether one comparison can tell that several more turns will come. */
bool ccu_can_look_ahead(const ccu_loop_test *test);
/* Whether that comparison also tells when they will not, so that the last stage has one turn left.
 * A counter that may wrap can come back below the limit. */
bool ccu_looks_ahead_exactly(const ccu_loop_test *test);
ccu_stage ccu_prepare_stage(ccu_unrolling *u, unsigned copies);
const char *ccu_may_run(ccu_unrolling *u, ccu_guard guard);
/* Whether the warp's pointers are aligned, and no index wraps in that many turns. */
const char *ccu_may_go_wide(ccu_unrolling *u, unsigned copies);
const char *ccu_may_repeat(ccu_unrolling *u, const ccu_stage *stage);

/* turns.c */
/* Finds the locals and what is carried. Gives false for a loop whose results cannot be. */
bool ccu_list_loop_values(ccu_unrolling *u, const ccu_symbol *function);
/* The text with the names of the copy being written. A branch into the loop stays as it is. */
const char *ccu_in_this_turn(const ccu_unrolling *u, const char *text);
const char *ccu_new_loop_name(const ccu_unrolling *u, const char *part, size_t number);
void ccu_add_label(ccu_unrolling *u, const char *name);
/* Gives the name of its result. */
#define CCU_COMPUTE(u, ...) ccu_compute(u, ccu_format((u)->build, __VA_ARGS__))
const char *ccu_compute(ccu_unrolling *u, const char *operation);
/* Works out the linear values of a turn ahead of it. The code generator drops those not used. */
void ccu_add_linear_values(ccu_unrolling *u);
/* The greatest power of two, up to the widest access, that divides the number. */
long ccu_alignment_of_offset(long bytes);
bool ccu_access_merges(const ccu_linear_access *access, unsigned copies);
/* From the access's pointer to the lowest that it has in the stage. */
long ccu_lowest_offset(const ccu_linear_access *access, unsigned copies);
/* Writes the stage's turns, but for the last branch. The carried values become the next turn's. */
void ccu_add_turns(ccu_unrolling *u, ccu_stage *stage);
/* The rest of the function takes the results from the last stage. */
void ccu_add_exit(ccu_unrolling *u, const ccu_symbol *function);

#endif
