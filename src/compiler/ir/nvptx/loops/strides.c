/* Finds a loop's accesses whose address moves by a constant in each turn. This only reads. */
#include "compiler/ir/flow.h"
#include "compiler/ir/layout.h"
#include "compiler/ir/nvptx/loops/loops.h"
#include "compiler/ir/syntax.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_STRIDE = 1 << 20, MAX_INDICES = 64 };

typedef struct reader {
  const ccu_ir *ir;
  ccu_build *build;
  const ccu_symbol *function;
  ccu_simple_loop loop;
  ccu_strides found;
  uint64_t signed_indices;
} reader;

/* NULL for a value that is not linear. One from outside the loop has a stride of 0. */
static const ccu_linear_value *linear(const reader *r, const char *name) {
  static const ccu_linear_value fixed = {.has_no_signed_wrap = true, .has_no_unsigned_wrap = true};
  CCU_EACH (value, r->found.values, r->found.value_count) {
    if (strcmp(value->name, name) == 0) return value;
  }
  return *name == '%' && *ccu_loop_operation(r->ir, r->loop, name) ? NULL : &fixed;
}

static bool is_small(long number) { return number > -MAX_STRIDE && number < MAX_STRIDE; }

/* Adds a multiple of an operand to the sum. Gives false if that is then not linear. */
static bool add_term(const reader *r, ccu_linear_value *sum, const char *name, long factor) {
  const ccu_linear_value *term = linear(r, name);
  if (!term || (term->stride && !is_small(factor))) return false;
  sum->stride += term->stride * factor;
  sum->has_no_signed_wrap &= term->has_no_signed_wrap;
  sum->has_no_unsigned_wrap &= term->has_no_unsigned_wrap;
  sum->indices |= term->indices;
  sum->unsure_indices |= term->unsure_indices;
  return is_small(sum->stride);
}

/* Takes the words of an operation such as `add i32 %1, 4`. */
static bool read_arithmetic(const reader *r, const char *operation, const char *const *words,
                            ccu_linear_value *value) {
  const bool is_disjoint = ccu_starts_with(operation, "or disjoint ");
  const char *opcode = is_disjoint ? "add" : words[0];
  const long constant = strtol(words[3], NULL, 10);
  value->operation = ccu_format(r->build, "%s %s %s, %s", opcode, words[1], words[2], words[3]);
  value->has_no_signed_wrap = is_disjoint || strstr(operation, " nsw ");
  value->has_no_unsigned_wrap = is_disjoint || (strstr(operation, " nuw ") && constant >= 0);
  if (ccu_is_listed("add sub", opcode))
    return add_term(r, value, words[2], 1) && add_term(r, value, words[3], *opcode == 'a' ? 1 : -1);
  if (constant && strcmp(opcode, "mul") == 0) return add_term(r, value, words[2], constant);
  return constant > 0 && constant < 31 && strcmp(opcode, "shl") == 0 &&
         add_term(r, value, words[2], 1L << constant);
}

/* The same for `sext i32 %1 to i64`. */
static bool read_widening(reader *r, const char *operation, const char *const *words,
                          ccu_linear_value *value) {
  const ccu_linear_value *index = linear(r, words[2]);
  if (!index || r->found.index_count == MAX_INDICES) return false;
  const bool is_positive = strstr(operation, " nneg "),
             is_signed = *operation == 's' || is_positive,
             is_sure = (is_signed && index->has_no_signed_wrap) ||
                       (*operation == 'z' && index->has_no_unsigned_wrap);
  value->operation = ccu_format(r->build, "%cext i32 %s to i64", is_signed ? 's' : 'z', words[2]);
  value->stride = index->stride;
  value->indices = (uint64_t)1 << r->found.index_count;
  r->signed_indices |= is_signed ? value->indices : 0;
  value->unsure_indices = is_sure ? 0 : value->indices;
  *CCU_APPEND(r->build, r->found.indices, r->found.index_count) =
      (ccu_linear_index){words[2], index->stride, is_signed};
  return true;
}

/* The same for `getelementptr float, ptr %1, i64 %2`. */
static bool read_address(const reader *r, const char *operation, const ccu_strings *words,
                         ccu_linear_value *value) {
  const char *type = words->items[1], *list = strstr(operation, type);
  const ccu_strings operands = ccu_split(r->build, list, ',');
  const char *base = operands.items[1];
  if (!ccu_starts_with(base, "ptr ") || ccu_starts_with(base, "ptr addrspace(") ||
      !add_term(r, value, base + strlen("ptr "), 1))
    return false;
  ccu_text text = {.build = r->build};
  ccu_text_printf(&text, "getelementptr %s, %s", type, base);
  for (size_t i = 2; i < operands.count && *operands.items[i] != '!'; i++) {
    const char *index = strchr(operands.items[i], ' ') + 1;
    long unused = 0;
    if (i > 2) type = ccu_type_within(r->ir, type, strtol(index, NULL, 10), &unused);
    if ((*index == '%' && !ccu_starts_with(operands.items[i], "i64 ")) ||
        !add_term(r, value, index, ccu_size_of(r->ir, type)))
      return false;
    ccu_text_printf(&text, ", %s", operands.items[i]);
  }
  value->operation = text.data;
  return true;
}

static void read_value(reader *r, const char *line) {
  const char *operation = ccu_operation_in(line);
  const ccu_strings words = ccu_plain_words(r->build, operation);
  if (words.count < 4) return;
  ccu_linear_value value = {ccu_copy_before(r->build, line + 2, " ")};
  const char *opcode = words.items[0], *type = words.items[1];
  bool is_linear = false;
  if (ccu_is_listed("add sub or mul shl", opcode) && ccu_is_listed("i32 i64", type))
    is_linear = read_arithmetic(r, operation, words.items, &value);
  else if (ccu_is_listed("sext zext", opcode) && strcmp(type, "i32") == 0)
    is_linear =
        strcmp(words.items[4], "i64") == 0 && read_widening(r, operation, words.items, &value);
  else if (strcmp(opcode, "getelementptr") == 0)
    is_linear = read_address(r, operation, &words, &value);
  if (is_linear) *CCU_APPEND(r->build, r->found.values, r->found.value_count) = value;
}

/* Moves the constant part of the address, such as a member's place, to the offset. */
static void split_offset(const reader *r, ccu_linear_access *access) {
  const ccu_strings words =
      ccu_plain_words(r->build, ccu_loop_operation(r->ir, r->loop, access->pointer));
  if (words.count != 6 || strcmp(words.items[0], "getelementptr") != 0) return;
  const long count = strtol(words.items[5], NULL, 10);
  if (!count || !is_small(count)) return;
  access->pointer = words.items[3];
  access->offset = count * ccu_size_of(r->ir, words.items[1]);
}

bool ccu_may_be_global(const ccu_ir *ir, const ccu_symbol *function, const char *pointer) {
  const char *object = ccu_object_of(ir, function, pointer);
  return !strstr(object, "addrspace(3) @") && !ccu_is_local(ir, function, object);
}

static void read_access(reader *r, size_t line, bool is_in_every_turn) {
  const char *operation = ccu_operation_in(r->ir->lines[line]),
             *pointer = ccu_address_in(r->build, operation);
  const ccu_linear_value *address = pointer ? linear(r, pointer) : NULL;
  if (!address || !address->stride || !strstr(operation, ", ptr %")) return;
  const char *type = ccu_copy_before(r->build, strchr(operation, ' ') + 1, " ,");
  if (ccu_is_listed("volatile atomic", type)) return;
  /* What a turn promises holds only if it gets to the access. */
  uint64_t tested = is_in_every_turn ? address->unsure_indices : address->indices;
  /* Other memory is too small for a signed index to come near its ends. */
  if (!ccu_may_be_global(r->ir, r->function, pointer)) tested &= ~r->signed_indices;
  r->found.tested_indices |= tested;
  ccu_linear_access *access = CCU_APPEND(r->build, r->found.accesses, r->found.access_count);
  *access = (ccu_linear_access){line,
                                pointer,
                                .stride = address->stride,
                                .size = ccu_size_of(r->ir, type),
                                .is_load = *operation == 'l',
                                .is_in_every_turn = is_in_every_turn,
                                .needs_tests = tested != 0};
  split_offset(r, access);
}

/* Whether it and its like leave no gaps, and could be wider. Loops over shared memory are too short
 * to gain, and to take the address of a struct parameter would copy it to the stack. */
static bool may_merge(const reader *r, const ccu_linear_access *access) {
  long bytes = 0;
  CCU_EACH (other, r->found.accesses, r->found.access_count) {
    if (other->is_load == access->is_load && strcmp(other->pointer, access->pointer) == 0)
      bytes += other->size;
  }
  return r->loop.block_count == 1 && access->size < CCU_WIDEST_ACCESS &&
         bytes >= labs(access->stride) && ccu_may_be_global(r->ir, r->function, access->pointer);
}

ccu_strides ccu_read_strides(const ccu_ir *ir, const ccu_symbol *function, ccu_simple_loop loop,
                             const ccu_loop_phi *phis, size_t phi_count) {
  reader r = {ir, ir->build, function, loop};
  CCU_EACH (phi, phis, phi_count) {
    const ccu_step *step = &phi->step;
    if (step->constant && is_small(step->constant))
      *CCU_APPEND(r.build, r.found.values, r.found.value_count) =
          (ccu_linear_value){phi->name, NULL, step->constant, step->has_no_signed_wrap,
                             step->has_no_unsigned_wrap && step->constant > 0};
  }
  CCU_EACH (block, loop.blocks, loop.block_count) {
    const bool is_in_every_turn =
        block == loop.blocks || block == &loop.blocks[loop.block_count - 1];
    for (size_t line = block->first + 1; line < block->last; line++) {
      read_value(&r, ir->lines[line]);
      read_access(&r, line, is_in_every_turn);
    }
  }
  CCU_EACH (access, r.found.accesses, r.found.access_count)
    access->may_merge = may_merge(&r, access);
  return r.found;
}
