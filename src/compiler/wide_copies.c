/* LLVM moves a struct in pieces of 8 bytes, even a float4, where nvcc moves 16 at once. The copies
 * and zero fills that are left after optimisation are therefore spelled out here. */
#include "compiler/lower.h"

#include <stdlib.h>
#include <string.h>

enum { PIECE = 16, MAX_BYTES = 112 }; /* longer ones become loops */

typedef struct pointer {
  const char *type, *value;
} pointer;

static const char *end_of_argument(const char *at) {
  for (int depth = 0; *at && (depth || *at != ','); at++) depth += (*at == '(') - (*at == ')');
  return at;
}

/* Reads `ptr ATTRIBUTES %name, ` if it is aligned, and moves on. */
static bool read_pointer(ccu_build *build, const char **at, pointer *read) {
  const char *end = end_of_argument(*at);
  const char *text = ccu_copy_string(build, *at, (size_t)(end - *at));
  const char *alignment = strstr(text, " align ");
  if (!*end || !alignment || strtol(alignment + strlen(" align "), NULL, 10) < PIECE) return false;
  const char *space = ccu_starts_with(text, "ptr addrspace(") ? strchr(text, ')') + 1 : text + 3;
  read->type = ccu_copy_string(build, text, (size_t)(space - text));
  read->value = strrchr(text, ' ') + 1;
  if (end[-1] == ')') { /* a constant expression */
    const char *address = strstr(text, " getelementptr "), *cast = strstr(text, " addrspacecast ");
    read->value = address && (!cast || address < cast) ? address : cast;
  }
  *at = end + strlen(", ");
  return read->value != NULL;
}

static const char *spell_out(ccu_build *build, const char *line, size_t number) {
  const char *copy = strstr(line, "call void @llvm.memcpy.p");
  const char *at = copy ? copy : strstr(line, "call void @llvm.memset.p");
  pointer to, from;
  if (!at || (at = strchr(at, '(') + 1, !read_pointer(build, &at, &to))) return line;
  if (copy ? !read_pointer(build, &at, &from) : !ccu_starts_with(at, "i8 0, ")) return line;
  char *end;
  const long bytes = strtol(strchr(copy ? at : at + strlen("i8 0, "), ' '), &end, 10);
  if (!bytes || bytes % PIECE || bytes > MAX_BYTES || !ccu_starts_with(end, ", i1 false"))
    return line;

  ccu_text loads = {.build = build}, stores = {.build = build};
  for (long offset = 0; offset < bytes; offset += PIECE) {
    const char *name = ccu_format(build, "%%ccu.piece.%zu.%ld", number, offset);
    if (copy)
      ccu_text_printf(&loads,
                      "%s.from = getelementptr i8, %s %s, i64 %ld\n"
                      "%s = load <4 x i32>, %s %s.from, align 16\n",
                      name, from.type, from.value, offset, name, from.type, name);
    ccu_text_printf(&stores,
                    "%s.to = getelementptr i8, %s %s, i64 %ld\n"
                    "store <4 x i32> %s, %s %s.to, align 16\n",
                    name, to.type, to.value, offset, copy ? name : "zeroinitializer", to.type,
                    name);
  }
  return ccu_format(build, "%s%s", ccu_text_string(&loads), stores.data);
}

void ccu_widen_copies(ccu_ir *optimized) {
  for (size_t line = 0; line < optimized->line_count; line++)
    optimized->lines[line] = spell_out(optimized->build, optimized->lines[line], line);
}

bool ccu_may_have_wide_copies(const ccu_ir *ir) {
  CCU_EACH (line, ir->lines, ir->line_count) {
    if (strstr(*line, "call void @llvm.mem") && strstr(*line, " align 16 ")) return true;
  }
  return false;
}
