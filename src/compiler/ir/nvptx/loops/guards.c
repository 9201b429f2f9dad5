/* The conditions under which a stage runs. */
#include "compiler/ir/nvptx/loops/unrolling.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_STEP = 1 << 26 }; /* so that the steps of a stage add up without overflow */

static bool counts_down(const ccu_loop_test *test) { return test->step.constant < 0; }

long ccu_steps_ahead(const ccu_loop_test *test, unsigned turns) {
  return (long)turns - 1 - !test->follows_step;
}

bool ccu_can_look_ahead(const ccu_loop_test *test) {
  if (test->step.constant >= MAX_STEP || test->step.constant <= -MAX_STEP) return false;
  if (strcmp(test->predicate, "ne") == 0) return test->step.constant && !test->cast;
  return counts_down(test) ? test->predicate[1] == 'g' && !test->cast : test->predicate[1] == 'l';
}

bool ccu_looks_ahead_exactly(const ccu_loop_test *test) {
  if (!test->step.constant || test->cast || !test->follows_step) return false;
  const bool fits_unsigned = test->step.has_no_unsigned_wrap && !counts_down(test);
  if (*test->predicate == 's') return test->step.has_no_signed_wrap;
  return fits_unsigned || (*test->predicate == 'n' && test->step.has_no_signed_wrap);
}

static const char *counter_type(const ccu_unrolling *u) {
  return strcmp(u->phis[u->test.counter].type, "i32") == 0 ? "i32" : "i64";
}

static const char *as_integer(ccu_unrolling *u, const char *value) {
  return *u->test.type == 'p' ? CCU_COMPUTE(u, "ptrtoint ptr %s to i64", value) : value;
}

static const char *intrinsic(ccu_unrolling *u, const char *name, const char *type, const char *a,
                             const char *b) {
  return CCU_COMPUTE(u, "call %s @llvm.%s.%s(%s %s, %s %s)", type, name, type, type, a, type, b);
}

/* Between 0 and INT_MAX, a counter is the same however it is widened and compared. */
static const char *narrow_limit(ccu_unrolling *u) {
  const char *limit = u->test.limit;
  if (*u->test.predicate == 's') limit = intrinsic(u, "smax", "i64", limit, "0");
  return CCU_COMPUTE(u, "trunc i64 %s to i32", intrinsic(u, "umin", "i64", limit, "2147483647"));
}

static ccu_guard guard_of(ccu_unrolling *u, unsigned copies) {
  const ccu_loop_test *test = &u->test;
  const char *type = counter_type(u),
             *limit = test->cast ? narrow_limit(u) : as_integer(u, test->limit);
  const long steps = ccu_steps_ahead(test, copies);
  long span = steps * labs(test->step.constant);
  if (strcmp(test->predicate, "ne") == 0) return (ccu_guard){NULL, limit, span};

  span -= span && test->predicate[2] == 'e';
  const char sign = (char)(test->cast ? 'u' : *test->predicate);
  const char *predicate = ccu_format(u->build, "%c%ct", sign, test->predicate[1]),
             *move = ccu_format(u->build, "%c%s.sat", sign, counts_down(test) ? "add" : "sub");
  if (test->step.constant)
    return (ccu_guard){predicate,
                       intrinsic(u, move, type, limit, ccu_format(u->build, "%ld", span))};
  const char *distance = CCU_COMPUTE(u, "mul %s %s, %ld", type, test->step.value, steps),
             *bound = intrinsic(u, move, type, limit, distance),
             *is_small = CCU_COMPUTE(u, "icmp ult %s %s, %d", type, test->step.value, MAX_STEP),
             *lowest = sign == 'u'      ? "0"
                       : type[1] == '3' ? "-2147483648"
                                        : "-9223372036854775808";
  return (ccu_guard){
      predicate, CCU_COMPUTE(u, "select i1 %s, %s %s, %s %s", is_small, type, bound, type, lowest)};
}

ccu_stage ccu_prepare_stage(ccu_unrolling *u, unsigned copies) {
  if (copies == 1) return (ccu_stage){1};
  const ccu_guard entry = guard_of(u, copies);
  /* A counter that has to meet its limit without wrapping stays below it. */
  if (entry.predicate || !u->test.step.has_no_unsigned_wrap || !ccu_looks_ahead_exactly(&u->test) ||
      counts_down(&u->test))
    return (ccu_stage){copies, entry, entry};
  return (ccu_stage){
      copies,
      entry,
      {"ult", CCU_COMPUTE(u, "sub %s %s, %ld", counter_type(u), entry.bound, entry.span)}};
}

static const char *passes(ccu_unrolling *u, ccu_guard guard, const char *counter) {
  const char *type = counter_type(u);
  counter = as_integer(u, counter);
  if (guard.predicate)
    return CCU_COMPUTE(u, "icmp %s %s %s, %s", guard.predicate, type, counter, guard.bound);
  const bool is_down = counts_down(&u->test);
  const char *distance = CCU_COMPUTE(u, "sub %s %s, %s", type, is_down ? counter : guard.bound,
                                     is_down ? guard.bound : counter);
  return CCU_COMPUTE(u, "icmp ugt %s %s, %ld", type, distance, guard.span);
}

/* Whether the loop's own test has passed is carried after the phis. */
static const char *loop_goes_on(ccu_unrolling *u) {
  const char *condition = u->values[u->phi_count];
  return u->test.repeats_if_true ? condition : CCU_COMPUTE(u, "xor i1 %s, true", condition);
}

const char *ccu_may_run(ccu_unrolling *u, ccu_guard guard) {
  if (!guard.bound) return loop_goes_on(u);
  const char *may = passes(u, guard, u->values[u->test.counter]);
  /* A counter that was tested before its step may have gone past the limit since, and wrapped. */
  return u->test.follows_step
             ? may
             : CCU_COMPUTE(u, "select i1 %s, i1 %s, i1 false", loop_goes_on(u), may);
}

static const char *both(ccu_unrolling *u, const char *a, const char *b) {
  return CCU_COMPUTE(u, "and i1 %s, %s", a, b);
}

/* The lanes decide together, since a warp that went both ways would take the time of both. */
static const char *in_all_lanes(ccu_unrolling *u, const char *condition) {
  condition = CCU_COMPUTE(u, "freeze i1 %s", condition);
  return CCU_COMPUTE(u, "call i1 @llvm.nvvm.vote.all.sync(i32 %s, i1 %s)",
                     ccu_compute(u, "call i32 @llvm.nvvm.activemask()"), condition);
}

static const char *no_index_wraps(ccu_unrolling *u, unsigned turns) {
  const char *all = "true";
  for (size_t i = 0; i < u->strides.index_count; i++) {
    const ccu_linear_index *index = &u->strides.indices[i];
    if (!(u->strides.tested_indices >> i & 1)) continue;
    const long lowest = index->is_signed ? INT32_MIN : 0,
               end = index->stride > 0 ? lowest + UINT32_MAX : lowest;
    all = both(u, all,
               CCU_COMPUTE(u, "icmp %c%s i32 %s, %ld", index->is_signed ? 's' : 'u',
                           index->stride > 0 ? "le" : "ge", ccu_in_this_turn(u, index->name),
                           end - (turns - 1) * index->stride));
  }
  return all;
}

static const char *is_aligned(ccu_unrolling *u, unsigned copies) {
  const char *bits = "0";
  CCU_EACH (access, u->strides.accesses, u->strides.access_count) {
    if (!ccu_access_merges(access, copies)) continue;
    const char *address =
        CCU_COMPUTE(u, "ptrtoint ptr %s to i32", ccu_in_this_turn(u, access->pointer));
    bits =
        CCU_COMPUTE(u, "or i32 %s, %s", bits,
                    CCU_COMPUTE(u, "add i32 %s, %ld", address, ccu_lowest_offset(access, copies)));
  }
  return CCU_COMPUTE(u, "icmp eq i32 %s, 0",
                     CCU_COMPUTE(u, "and i32 %s, %d", bits, CCU_WIDEST_ACCESS - 1));
}

const char *ccu_may_go_wide(ccu_unrolling *u, unsigned copies) {
  ccu_add_linear_values(u);
  const char *aligned = is_aligned(u, copies);
  return in_all_lanes(u, both(u, aligned, no_index_wraps(u, copies)));
}

const char *ccu_may_repeat(ccu_unrolling *u, const ccu_stage *stage) {
  const char *may = ccu_may_run(u, stage->again);
  if (!stage->is_wide || !u->strides.tested_indices) return may;
  ccu_add_linear_values(u);
  return both(u, may, in_all_lanes(u, no_index_wraps(u, stage->copies)));
}
