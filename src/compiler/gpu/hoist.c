/* ptxas starts loads early, but never across an exact division or root, which has a branch in it.
 * A thread then waits for memory once for each.
 *
 * Leaves loads of global memory, with the instructions that make their addresses, ahead of the
 * divisions in their block. None passes a store that it could see. */
#include "compiler/gpu/entry.h"

#include <string.h>

enum {
  MOST_HELD_BYTES = 32, /* that wait in registers while one division runs */
  FARTHEST = 256,       /* lines */
};

/* A load on its way up, and the lines that go with it. */
typedef struct climb {
  ccu_build *build;
  ccu_ptx_registers needed, made;
  bool goes_along[FARTHEST]; /* by their distance from the load */
} climb;

static bool overlap(ccu_ptx_registers a, ccu_ptx_registers b) {
  CCU_EACH (number, a.items, a.count) {
    if (ccu_ptx_registers_have(b, *number)) return true;
  }
  return false;
}

static void take_along(climb *c, const ccu_ptx_line *line, size_t distance) {
  c->goes_along[distance] = true;
  CCU_EACH (number, line->sources.items, line->sources.count)
    *CCU_APPEND(c->build, c->needed.items, c->needed.count) = *number;
  CCU_EACH (number, line->results.items, line->results.count)
    *CCU_APPEND(c->build, c->made.items, c->made.count) = *number;
}

static bool may_pass(const ccu_ptx_line *load, const ccu_ptx_line *line) {
  if (line->kind != CCU_PTX_STORE) return line->kind == CCU_PTX_PURE || line->kind == CCU_PTX_LOAD;
  return ccu_ptx_line_is(line, "st") &&
         (strstr(load->opcode, ".nc.") || strstr(line->opcode, ".shared."));
}

/* Gives how many lines up the last division is that the load can pass, or 0. `held` has the bytes
 * that wait at each line. */
static size_t find_place(climb *c, const ccu_ptx_line *load, size_t lines_above, unsigned *held) {
  size_t place = 0;
  take_along(c, load, 0);
  for (size_t distance = 1; distance <= lines_above && distance < FARTHEST; distance++) {
    const ccu_ptx_line *line = load - distance;
    const bool is_slow = ccu_ptx_line_branches_within(line);
    if (overlap(line->results, c->needed)) {
      if (line->kind != CCU_PTX_PURE || is_slow) break;
      take_along(c, line, distance);
    } else if (!may_pass(load, line) || overlap(line->sources, c->made) ||
               overlap(line->results, c->made)) {
      break;
    } else if (is_slow) {
      if ((*(held - distance) += ccu_ptx_access_bytes(load)) > MOST_HELD_BYTES) break;
      place = distance;
    }
  }
  return place;
}

/* Moves a line up to `to`, and those between down. */
static void move_line(ccu_ptx_line *lines, unsigned *held, size_t from, size_t to) {
  const ccu_ptx_line line = lines[from];
  memmove(&lines[to + 1], &lines[to], (from - to) * sizeof *lines);
  memmove(&held[to + 1], &held[to], (from - to) * sizeof *held);
  lines[to] = line;
}

void ccu_ptx_hoist_loads(ccu_ptx_entry *entry) {
  ccu_ptx_line *lines = entry->body;
  unsigned *held = ccu_build_alloc(entry->build, entry->line_count * sizeof *held);
  bool follows_division = false;
  for (size_t i = 0; i < entry->line_count; i++) {
    follows_division = lines[i].kind != CCU_PTX_LABEL &&
                       (follows_division || ccu_ptx_line_branches_within(&lines[i]));
    if (!follows_division || lines[i].kind != CCU_PTX_LOAD || !strstr(lines[i].opcode, ".global."))
      continue;
    climb c = {entry->build};
    const size_t place = find_place(&c, &lines[i], i, &held[i]);
    for (size_t distance = place, to = i - place; distance-- > 0;)
      if (c.goes_along[distance]) move_line(lines, held, i - distance, to++);
  }
}
