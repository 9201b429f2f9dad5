/* Memory is at its fastest in pieces of 256 bytes. Where a warp asks for much less in each place,
 * and the rest is likely to be wanted next, a load tells the L2 cache to fetch all of it. A lookup
 * in a table must not, since that would move four times the bytes, and a warp that reads whole
 * lines is only slowed.
 *
 * Leaves that hint on the loads of a tile whose lanes read side by side, and on those with which
 * each lane runs along a row of its own. */
#include "compiler/gpu/entry.h"

#include <stdlib.h>
#include <string.h>

enum {
  FAR = 33, /* bytes between two lanes, or anything unknown */
  TILE_STEP = 8,
  ROW_BYTES = 32, /* that a turn of a loop reads from one pointer */
};

/* For each register, how much lower than FAR its step from one lane to the next is. */
typedef unsigned char nearness;

static long step_of(const nearness *near, const char *operand) {
  size_t number;
  if (ccu_ptx_register_at(operand + (*operand == '['), &number)) return FAR - near[number];
  return strcmp(operand, "%tid.x") == 0 ? 1 : FAR;
}

static long lower(long a, long b) { return a < b ? a : b; }

/* A sum is taken to follow the nearer of its terms, and the other to be the start of a row. */
static long step_of_result(const nearness *near, const ccu_ptx_line *line) {
  if (line->kind != CCU_PTX_PURE || strstr(line->opcode, ".f") || strstr(line->opcode, ".hi."))
    return FAR;
  const char *const *operands = line->operands.items;
  const long first = step_of(near, operands[1]);
  if (ccu_ptx_line_is(line, "mov cvt cvta and rem sub")) return first;
  if (line->operands.count < 3) return FAR;
  if (ccu_ptx_line_is(line, "add or min max selp")) return lower(first, step_of(near, operands[2]));
  const long constant = strtol(operands[2], NULL, 10);
  if (ccu_ptx_line_is(line, "shl")) return constant > 0 && constant < FAR ? first << constant : FAR;
  const long product = constant > 0 && constant < FAR ? first * constant : FAR;
  if (ccu_ptx_line_is(line, "mad")) return lower(product, step_of(near, operands[3]));
  return ccu_ptx_line_is(line, "mul") ? product : FAR;
}

static const nearness *find_steps(const ccu_ptx_entry *entry) {
  nearness *near = ccu_build_alloc(entry->build, entry->register_count);
  for (bool changed = true; changed;) {
    changed = false;
    CCU_EACH (line, entry->body, entry->line_count) {
      const long found = line->results.count == 1 ? FAR - step_of_result(near, line) : 0;
      if (found <= 0 || found <= near[*line->results.items]) continue;
      near[*line->results.items] = (nearness)found;
      changed = true;
    }
  }
  return near;
}

static bool is_global_load(const ccu_ptx_line *line) {
  return line->kind == CCU_PTX_LOAD && ccu_starts_with(line->opcode, "ld.global.") &&
         line->sources.count == 1;
}

static bool runs_along_row(const ccu_ptx_entry *entry, const ccu_ptx_line *label,
                           const ccu_ptx_line *load) {
  unsigned bytes = 0;
  const ccu_ptx_line *line = label + 1, *end = entry->body + entry->line_count;
  for (; line < end && line->kind != CCU_PTX_BRANCH && line->kind != CCU_PTX_LABEL; line++)
    if (is_global_load(line) && *line->sources.items == *load->sources.items)
      bytes += ccu_ptx_access_bytes(line);
  if (line < load || bytes < ROW_BYTES) return false;
  for (; line < end && line->kind == CCU_PTX_BRANCH; line++)
    if (ccu_strings_have(&line->operands, label->opcode)) return true;
  return false;
}

static bool has_tiles(const ccu_ptx_entry *entry) {
  CCU_EACH (line, entry->body, entry->line_count) {
    if (ccu_strings_have(&line->operands, "%tid.y")) return true;
  }
  return false;
}

void ccu_ptx_prefetch_neighbours(ccu_ptx_entry *entry) {
  const nearness *near = find_steps(entry);
  const bool is_tiled = has_tiles(entry);
  const ccu_ptx_line *label = NULL;
  CCU_EACH (line, entry->body, entry->line_count) {
    if (line->kind == CCU_PTX_LABEL) label = line;
    if (!is_global_load(line) || strstr(line->opcode, ".c") || strstr(line->opcode, ".L2"))
      continue;
    const long step = step_of(near, line->operands.items[1]);
    if (step == FAR ? !label || !runs_along_row(entry, label, line) : !is_tiled || step > TILE_STEP)
      continue;
    const char *start = strstr(line->opcode, ".nc.") ? "ld.global.nc" : "ld.global";
    line->text = ccu_splice(entry->build, line->text, strstr(line->text, start) + strlen(start), 0,
                            ".L2::256B");
  }
}
