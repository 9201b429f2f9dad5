/* This relies on what LLVM prints: its names for registers, and one instruction to a line. */
#include "compiler/gpu/entry.h"

#include "compiler/ir/syntax.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

size_t ccu_ptx_register_at(const char *text, size_t *number) {
  static const char *const classes[] = {"%p", "%rs", "%r", "%rd", "%rq", "%f", "%fd"};
  enum { CLASSES = sizeof classes / sizeof *classes };
  for (size_t i = 0; i < CLASSES && *text == '%'; i++) {
    const char *digits = text + strlen(classes[i]);
    if (!ccu_starts_with(text, classes[i]) || !isdigit((unsigned char)*digits)) continue;
    char *end;
    *number = strtoul(digits, &end, 10) * CLASSES + i;
    return (size_t)(end - text);
  }
  return 0;
}

bool ccu_ptx_registers_have(ccu_ptx_registers registers, size_t number) {
  CCU_EACH (item, registers.items, registers.count) {
    if (*item == number) return true;
  }
  return false;
}

bool ccu_ptx_line_is(const ccu_ptx_line *line, const char *instructions) {
  return ccu_are_bytes_listed(instructions, line->opcode, strcspn(line->opcode, "."));
}

unsigned ccu_ptx_access_bytes(const ccu_ptx_line *access) {
  const char *vector = strstr(access->opcode, ".v");
  const unsigned long bits = strtoul(strrchr(access->opcode, '.') + 2, NULL, 10);
  return (unsigned)(bits / CHAR_BIT * (vector ? strtoul(vector + 2, NULL, 10) : 1));
}

bool ccu_ptx_line_branches_within(const ccu_ptx_line *line) {
  return ccu_ptx_line_is(line, "div rem sqrt rcp") &&
         (strstr(line->opcode, ".rn") || strstr(line->opcode, "s64") ||
          strstr(line->opcode, "u64"));
}

/* Gives false if the text names a special register that may change, or one of another kind. */
static bool add_registers(ccu_ptx_entry *entry, const char *text, ccu_ptx_registers *registers) {
  bool is_known = true;
  for (size_t number; (text = strchr(text, '%')); text++) {
    if (!ccu_ptx_register_at(text, &number)) {
      is_known &=
          ccu_are_bytes_listed("%tid %ntid %ctaid %nctaid %laneid", text, strcspn(text, ".;"));
      continue;
    }
    *CCU_APPEND(entry->build, registers->items, registers->count) = number;
    if (number >= entry->register_count) entry->register_count = number + 1;
  }
  return is_known;
}

static bool is_plain_access(const ccu_ptx_line *line) {
  for (const char *part = line->opcode; (part = strchr(part, '.')) && strchr(part + 1, '.'); part++)
    if (!ccu_are_bytes_listed(".global .const .shared .param .nc .v2 .v4 .ca .cg .cs .L2::256B",
                              part, 1 + strcspn(part + 1, ".")))
      return false;
  return true;
}

static ccu_ptx_kind kind_of(const ccu_ptx_line *line) {
  if (ccu_ptx_line_is(line, "bra ret")) return CCU_PTX_BRANCH;
  if (line->guard || line->operands.count < 2 || strstr(line->opcode, ".cc.")) return CCU_PTX_OTHER;
  if (ccu_ptx_line_is(line, "atom red")) return CCU_PTX_STORE;
  if (ccu_ptx_line_is(line, "ld st")) {
    if (!is_plain_access(line)) return CCU_PTX_OTHER;
    if (*line->opcode == 's') return CCU_PTX_STORE;
    return strstr(line->opcode, ".param.") && !strchr(line->operands.items[1], '%') ? CCU_PTX_PURE
                                                                                    : CCU_PTX_LOAD;
  }
  return ccu_ptx_line_is(line,
                         "mov cvt cvta add sub mul mad mul24 mad24 fma div rem abs neg min max "
                         "and or xor not shl shr shf bfe bfi prmt popc clz brev setp selp set "
                         "copysign testp rcp sqrt rsqrt sin cos lg2 ex2 tanh")
             ? CCU_PTX_PURE
             : CCU_PTX_OTHER;
}

static void read_instruction(ccu_ptx_entry *entry, const char *text, ccu_ptx_line *line) {
  ccu_build *build = entry->build;
  if (*text == '@') {
    line->guard = ccu_copy_before(build, text + 1, " \t");
    text += strlen("@") + strlen(line->guard);
    text += strspn(text, " \t");
  }
  line->opcode = ccu_copy_before(build, text, " \t;");
  text += strlen(line->opcode);
  text += strspn(text, " \t");
  line->operands = ccu_split(build, ccu_copy_before(build, text, ";"), ',');
  line->kind = kind_of(line);
  for (size_t i = 0; i < line->operands.count && line->kind != CCU_PTX_OTHER; i++) {
    const char *operand = line->operands.items[i];
    if (!add_registers(entry, operand, i || *operand == '[' ? &line->sources : &line->results))
      line->kind = CCU_PTX_OTHER;
  }
}

/* `depth` counts the braces that are open. */
static bool read_line(ccu_ptx_entry *entry, const char *whole, int *depth) {
  const char *text = whole + strspn(whole, " \t"), *end = text + strcspn(text, ";:");
  if (!*text || ccu_starts_with(text, "//")) return true;
  ccu_ptx_line *line = CCU_APPEND(entry->build, entry->body, entry->line_count);
  *line = (ccu_ptx_line){.text = whole, .opcode = ""};
  if (!*depth && *text != '{') {
    if (ccu_starts_with(text, ".reg .") && strstr(text, ">;")) line->kind = CCU_PTX_REGISTERS;
    else if (strstr(text, ".reg")) return strstr(text, "%SP") != NULL;
    else if (strcmp(end, ":") == 0)
      *line =
          (ccu_ptx_line){CCU_PTX_LABEL, whole, .opcode = ccu_copy_before(entry->build, text, ":")};
    else if (strcmp(text + strcspn(text, ";"), ";") == 0) read_instruction(entry, text, line);
  }
  if (line->kind != CCU_PTX_OTHER) return true;
  add_registers(entry, text, &line->results);
  for (; *text; text++) *depth += (*text == '{') - (*text == '}');
  return true;
}

bool ccu_ptx_entry_read(ccu_build *build, const char *text, const char *end, ccu_ptx_entry *entry) {
  const char *brace = strstr(text, "\n{\n");
  *entry = (ccu_ptx_entry){build, ccu_copy_before(build, text + strlen(".visible .entry "), "("),
                           ccu_copy_string(build, text, (size_t)(brace - text))};
  const char *start = brace + strlen("\n{");
  char *rest = ccu_copy_string(build, start, (size_t)(end - start));
  int depth = 0;
  for (const char *line; (line = strsep(&rest, "\n"));)
    if (!read_line(entry, line, &depth)) return false;
  return depth == 0;
}

void ccu_ptx_entry_print(const ccu_ptx_entry *entry, ccu_text *text) {
  ccu_text_printf(text, "%s\n{\n", entry->header);
  CCU_EACH (line, entry->body, entry->line_count) {
    ccu_text_add(text, line->text);
    ccu_text_add(text, "\n");
  }
  ccu_text_add(text, "}\n");
}
