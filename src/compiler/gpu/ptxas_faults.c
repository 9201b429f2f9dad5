/* Instructions that ptxas, and so the driver, miscompiles. This assumes LLVM's names for registers,
 * and one instruction to a line. It leaves each as a block of others that mean the same. */
#include "compiler/gpu/ptx.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORD = 64 };

static unsigned register_bits(const char *name) {
  return ccu_starts_with(name, "%rs") ? 16 : ccu_starts_with(name, "%rd") ? 64 : 32;
}

/* Whether an instruction with a floating-point type names the register. */
static bool meets_floats(const char *function, const char *name) {
  for (const char *at = function; (at = strstr(at, name)); at++) {
    if (isdigit((unsigned char)at[strlen(name)])) continue;
    for (const char *before = at; before > function && *before != '\n'; before--)
      if (ccu_starts_with(before, "f16") || ccu_starts_with(before, "f32") ||
          ccu_starts_with(before, "f64"))
        return true;
  }
  return false;
}

/* A store that is narrower than its register should write the low bits. Where a floating-point
 * instruction has made the register, ptxas converts its value instead, but not that of a copy. */
static const char *exact_store(ccu_build *build, const char *function, const char *line) {
  char opcode[WORD], name[WORD];
  const char *address = strchr(line, '['), *after = address ? strstr(address, "], %r") : NULL;
  if (!after || sscanf(line, "%63s", opcode) != 1 || sscanf(after, "], %63[%a-z0-9];", name) != 1)
    return NULL;
  const unsigned bits = register_bits(name);
  if (strtoul(strrchr(opcode, '.') + 2, NULL, 10) >= bits || !meets_floats(function, name))
    return NULL;
  return ccu_format(build, "{ .reg .b%u %%bits; mov.b%u %%bits, %s; %.*s], %%bits; }", bits, bits,
                    name, (int)(after - line), line);
}

/* ptxas negates in 32 bits, and then takes the result of -32768 for one that fits in 16. */
static const char *wrapping_negation(ccu_build *build, const char *line) {
  char result[WORD], x[WORD];
  if (sscanf(line + strlen("neg"), ".s16 %63[^,], %63[^;];", result, x) != 2) return NULL;
  return ccu_format(build,
                    "{ .reg .b32 %%wide; cvt.s32.s16 %%wide, %s; %.3s.s32 %%wide, %%wide; "
                    "and.b32 %%wide, %%wide, 65535; cvt.u16.u32 %s, %%wide; }",
                    x, line, result);
}

/* ptxas mixes up the halves of a packed sum where it knows something of an operand. */
static const char *sum_of_halves(ccu_build *build, const char *line) {
  char result[WORD], a[WORD], b[WORD];
  if (sscanf(line, "add.s16x2 %63[^,], %63[^,], %63[^;];", result, a, b) != 3) return NULL;
  return ccu_format(build,
                    "{ .reg .b32 %%low, %%high; add.s32 %%low, %s, %s; and.b32 %%high, %s, -65536; "
                    "add.s32 %%high, %%high, %s; prmt.b32 %s, %%low, %%high, 0x7610; }",
                    a, b, b, a, result);
}

/* Gives the replacement for the `length` bytes of an instruction, or NULL. */
static const char *mended(ccu_build *build, const char *function, const char *at, size_t length) {
  if (ccu_starts_with(at, "st."))
    return exact_store(build, function, ccu_copy_string(build, at, length));
  if (ccu_starts_with(at, "neg.s16 ") || ccu_starts_with(at, "abs.s16 "))
    return wrapping_negation(build, ccu_copy_string(build, at, length));
  if (ccu_starts_with(at, "add.s16x2 "))
    return sum_of_halves(build, ccu_copy_string(build, at, length));
  return NULL;
}

/* The same for one that may have a guard, which goes to the last instruction of the block. */
static const char *mended_with_guard(ccu_build *build, const char *function, const char *at,
                                     size_t length) {
  const size_t guard = *at == '@' ? strcspn(at, " ;") + 1 : 0;
  const char *block = guard < length ? mended(build, function, at + guard, length - guard) : NULL;
  if (!block) return NULL;
  const char *last = strrchr(block, ';');
  while (last[-2] != ';') last--;
  return ccu_splice(build, block, last, 0, ccu_copy_string(build, at, guard));
}

const char *ccu_ptx_without_ptxas_faults(ccu_build *build, const char *ptx) {
  ccu_text text = {.build = build};
  while (*ptx) {
    const char *end = strstr(ptx, "\n}\n");
    const char *function = ccu_copy_string(build, ptx, end ? (size_t)(end + 2 - ptx) : strlen(ptx));
    const char *copied = function;
    for (const char *at = function; (at = strstr(at, "\n\t")); at++) {
      const char *line = at + strlen("\n\t");
      const size_t length = strcspn(line, ";\n") + 1;
      const char *exact =
          line[length - 1] == ';' ? mended_with_guard(build, function, line, length) : NULL;
      if (!exact) continue;
      ccu_text_printf(&text, "%.*s%s", (int)(line - copied), copied, exact);
      copied = line + length;
    }
    ccu_text_add(&text, copied);
    ptx += strlen(function);
  }
  return ccu_text_string(&text);
}
