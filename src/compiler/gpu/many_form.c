/* A kernel's form for *many* blocks. A thread that loads one number and ends leaves too few loads
 * in flight to keep memory busy, and a GPU starts only about one block in each cycle. So each
 * thread of this form does the work of its like in 2 or 4 neighbouring blocks, one instruction of
 * each in turn. Blocks may run in any order, so this changes no result. The launch divides the
 * grid's x, and gives the true one as a last parameter.
 *
 * Assumes nothing: only a short entry that has no loop, and whose threads do not meet, gets the
 * form. Its basic blocks follow each other, and each has a predicate for each copy that comes to
 * it. That guards all that touches memory, or writes a register which other lines write too. */
#include "compiler/gpu/entry.h"

#include <stdlib.h>
#include <string.h>

enum {
  LONGEST_FOR_FOUR = 72, /* instructions, beyond which the copies need too many registers */
  LONGEST_FOR_TWO = 150,
  MOST_LOADS_FOR_FOUR = 6,
  DIVISION_SIZE = 8,
  SHORTEST_SKIPPED = 12, /* a block of this size is branched round if no copy comes to it */
  MAX_BLOCKS = 32,
};

typedef struct block {
  const ccu_ptx_line *first, *end; /* its branch, if it has one, is the last */
  size_t next[2];                  /* where it goes if the guard holds, and otherwise */
  unsigned size;
} block;

typedef struct merger {
  const ccu_ptx_entry *entry;
  ccu_build *build;
  block blocks[MAX_BLOCKS];
  size_t block_count, order[MAX_BLOCKS];
  unsigned copies;
  unsigned *writers; /* of each register */
  ccu_text *text;
} merger;

static const size_t NOWHERE = MAX_BLOCKS;

static unsigned size_of(const ccu_ptx_line *line) {
  if (line->kind < CCU_PTX_PURE || ccu_ptx_line_is(line, "cvta mov") || !line->sources.count)
    return 0;
  return ccu_ptx_line_is(line, "div rem") || ccu_ptx_line_branches_within(line) ? DIVISION_SIZE : 1;
}

static unsigned choose_copies(const ccu_ptx_entry *entry) {
  unsigned size = 0, loads = 0, stores = 0;
  CCU_EACH (line, entry->body, entry->line_count) {
    if (line->kind == CCU_PTX_OTHER || strstr(line->opcode, ".shared")) return 0;
    size += size_of(line);
    if (line->kind == CCU_PTX_LOAD) loads += (ccu_ptx_access_bytes(line) + 3) / 4;
    stores += line->kind == CCU_PTX_STORE;
  }
  if (!stores || size > LONGEST_FOR_TWO) return 0;
  return size <= LONGEST_FOR_FOUR && loads <= MOST_LOADS_FOR_FOUR ? 4 : 2;
}

static bool find_blocks(merger *m) {
  block *last = NULL;
  CCU_EACH (line, m->entry->body, m->entry->line_count) {
    if (!last || line->kind == CCU_PTX_LABEL || line[-1].kind == CCU_PTX_BRANCH) {
      if (m->block_count == MAX_BLOCKS) return false;
      last = &m->blocks[m->block_count++];
      last->first = line;
    }
    last->end = line + 1;
    last->size += size_of(line);
  }
  for (size_t i = 0; i < m->block_count; i++) {
    const ccu_ptx_line *branch = m->blocks[i].end - 1;
    size_t *next = m->blocks[i].next;
    next[0] = next[1] = NOWHERE;
    if (i + 1 < m->block_count && (branch->kind != CCU_PTX_BRANCH || branch->guard))
      next[branch->guard != NULL] = i + 1;
    for (size_t to = 0; to < m->block_count && branch->kind == CCU_PTX_BRANCH; to++)
      if (ccu_strings_have(&branch->operands, m->blocks[to].first->opcode)) next[0] = to;
  }
  return true;
}

/* Puts each block after all that lead to it. Gives false if there is a loop. */
static bool sort_blocks(merger *m) {
  unsigned waits[MAX_BLOCKS + 1] = {0};
  CCU_EACH (from, m->blocks, m->block_count) waits[from->next[0]]++, waits[from->next[1]]++;
  CCU_EACH (place, m->order, m->block_count) {
    for (*place = 0; waits[*place];)
      if (++*place == m->block_count) return false;
    waits[*place] = 1;
    waits[m->blocks[*place].next[0]]--, waits[m->blocks[*place].next[1]]--;
  }
  return true;
}

/* Adds the text with the registers of a copy, which take turns with those of the others. */
static void add_renamed(const merger *m, const char *text, unsigned copy) {
  for (const char *at; (at = strchr(text, '%'));) {
    size_t unused, length = ccu_ptx_register_at(at, &unused);
    ccu_text_add_bytes(m->text, text, (size_t)(at - text));
    if (length) {
      const size_t letters = strcspn(at, "0123456789");
      ccu_text_printf(m->text, "%.*s%lu", (int)letters, at,
                      strtoul(at + letters, NULL, 10) * m->copies + copy);
    } else if (ccu_starts_with(at, "%ctaid.x")) {
      ccu_text_printf(m->text, "%%block%u", copy), length = strlen("%ctaid.x");
    } else if (ccu_starts_with(at, "%nctaid.x")) {
      ccu_text_add(m->text, "%blocks"), length = strlen("%nctaid.x");
    } else {
      ccu_text_add(m->text, "%"), length = 1;
    }
    text = at + length;
  }
  ccu_text_add(m->text, text);
}

/* The number of the predicate that says whether the copy comes to the block. */
static size_t on(const merger *m, size_t block, unsigned copy) { return block * m->copies + copy; }

static void add_start(const merger *m, const char *name) {
  const ccu_ptx_entry *entry = m->entry;
  const char *parameters = strchr(entry->header, '('), *end = strstr(parameters, "\n)");
  ccu_text_printf(m->text, ".visible .entry %s%.*s,\n\t.param .u32 %s_blocks%s\n{\n", name,
                  (int)(end - parameters), parameters, name, end);
  CCU_EACH (line, entry->body, entry->line_count) {
    const char *count = line->kind == CCU_PTX_REGISTERS ? strchr(line->text, '<') + 1 : NULL;
    if (count)
      ccu_text_printf(m->text, "%.*s%lu>;\n", (int)(count - line->text), line->text,
                      strtoul(count, NULL, 10) * m->copies);
  }
  ccu_text_printf(m->text,
                  "\t.reg .pred %%on<%zu>, %%goes;\n\t.reg .b32 %%block<%u>, %%blocks, %%merged;\n"
                  "\tld.param.b32 %%blocks, [%s_blocks];\n\tmov.u32 %%merged, %%ctaid.x;\n",
                  on(m, m->block_count, 0), m->copies, name);
  for (unsigned copy = 0; copy < m->copies; copy++)
    ccu_text_printf(m->text,
                    "\tmad.lo.u32 %%block%u, %%merged, %u, %u;\n"
                    "\tsetp.lt.u32 %%on%u, %%block%u, %%blocks;\n",
                    copy, m->copies, copy, copy, copy);
  for (size_t i = on(m, 1, 0); i < on(m, m->block_count, 0); i++)
    ccu_text_printf(m->text, "\tmov.pred %%on%zu, 0;\n", i);
}

/* A division of numbers that were never loaded could take its slow way. */
static bool needs_guard(const merger *m, const ccu_ptx_line *line) {
  CCU_EACH (result, line->results.items, line->results.count) {
    if (m->writers[*result] > 1) return true;
  }
  return line->kind != CCU_PTX_PURE || ccu_ptx_line_branches_within(line);
}

static void add_edge(const merger *m, size_t from, bool if_guard_fails, unsigned copy) {
  const size_t to = m->blocks[from].next[if_guard_fails];
  const char *guard = m->blocks[from].end[-1].guard;
  if (to == NOWHERE) return;
  ccu_text_printf(m->text, "\tand.pred %%goes, %%on%zu, %s", on(m, from, copy),
                  guard && (*guard == '!') != if_guard_fails ? "!" : "");
  add_renamed(m, guard ? strchr(guard, '%') : "1", copy);
  ccu_text_printf(m->text, ";\n\tor.pred %%on%zu, %%on%zu, %%goes;\n", on(m, to, copy),
                  on(m, to, copy));
}

static void add_block(const merger *m, size_t number) {
  const block *b = &m->blocks[number];
  const bool may_skip = number && b->size >= SHORTEST_SKIPPED;
  if (may_skip) {
    ccu_text_add(m->text, "\tmov.pred %goes, 0;\n");
    for (unsigned copy = 0; copy < m->copies; copy++)
      ccu_text_printf(m->text, "\tor.pred %%goes, %%goes, %%on%zu;\n", on(m, number, copy));
    ccu_text_printf(m->text, "\t@!%%goes bra $skipped%zu;\n", number);
  }
  for (const ccu_ptx_line *line = b->first; line < b->end; line++) {
    for (unsigned copy = 0; copy < m->copies && line->kind >= CCU_PTX_PURE; copy++) {
      ccu_text_add(m->text, "\t");
      if (needs_guard(m, line)) ccu_text_printf(m->text, "@%%on%zu ", on(m, number, copy));
      add_renamed(m, line->text + strspn(line->text, " \t"), copy);
      ccu_text_add(m->text, "\n");
    }
  }
  for (unsigned copy = 0; copy < m->copies; copy++)
    add_edge(m, number, false, copy), add_edge(m, number, true, copy);
  if (may_skip) ccu_text_printf(m->text, "$skipped%zu:\n", number);
}

unsigned ccu_ptx_add_many_form(const ccu_ptx_entry *entry, const char *name, ccu_text *text) {
  merger m = {entry, entry->build, .copies = choose_copies(entry), .text = text};
  const char *directives = strstr(entry->header, "\n)");
  if (!m.copies || !directives || strstr(directives, "cluster") || strstr(directives, ".req") ||
      !find_blocks(&m) || !sort_blocks(&m))
    return 0;
  m.writers = ccu_build_alloc(m.build, entry->register_count * sizeof *m.writers);
  CCU_EACH (line, entry->body, entry->line_count) {
    CCU_EACH (result, line->results.items, line->results.count) m.writers[*result]++;
  }
  add_start(&m, name);
  CCU_EACH (number, m.order, m.block_count) add_block(&m, *number);
  ccu_text_add(text, "\tret;\n}\n");
  return m.copies;
}
