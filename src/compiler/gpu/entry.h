/* One entry of the PTX that clang has made, as lines that can be moved and edited. */
#ifndef CCU_COMPILER_GPU_ENTRY_H
#define CCU_COMPILER_GPU_ENTRY_H

#include "compiler/build.h"

typedef enum ccu_ptx_kind {
  CCU_PTX_OTHER,     /* it may do anything, and is taken to write each register that it names */
  CCU_PTX_REGISTERS, /* LLVM's declaration of them */
  CCU_PTX_LABEL,
  CCU_PTX_BRANCH, /* or a return, which has no operand */
  CCU_PTX_PURE,   /* its results follow from its operands, the parameters and the thread's place */
  CCU_PTX_LOAD,   /* with no order */
  CCU_PTX_STORE,  /* or an atomic */
} ccu_ptx_kind;

/* Each register has a number of its own, below the entry's `register_count`. */
typedef struct ccu_ptx_registers {
  size_t *items, count;
} ccu_ptx_registers;

typedef struct ccu_ptx_line {
  ccu_ptx_kind kind;
  const char *text;   /* with its indentation */
  const char *guard;  /* of a branch, such as "!%p1"; or NULL */
  const char *opcode; /* such as "ld.global.b32"; a label's name; or "" */
  ccu_strings operands;
  ccu_ptx_registers results, sources;
} ccu_ptx_line;

typedef struct ccu_ptx_entry {
  ccu_build *build;
  const char *name;
  const char *header; /* all before its brace */
  ccu_ptx_line *body;
  size_t line_count, register_count;
} ccu_ptx_entry;

/* Reads the text from `.visible .entry` up to `end`, which is at its last line. Gives false if
 * inline PTX declares registers outside braces, whose uses then cannot be told. */
bool ccu_ptx_entry_read(ccu_build *build, const char *text, const char *end, ccu_ptx_entry *entry);
void ccu_ptx_entry_print(const ccu_ptx_entry *entry, ccu_text *text);

/* The length of a register's name such as %rd12, and its number; or 0 for any other text. */
size_t ccu_ptx_register_at(const char *text, size_t *number);
bool ccu_ptx_registers_have(ccu_ptx_registers registers, size_t number);
/* Whether the line's instruction is one of those, such as "add sub". */
bool ccu_ptx_line_is(const ccu_ptx_line *line, const char *instructions);
/* What a load or a store moves. */
unsigned ccu_ptx_access_bytes(const ccu_ptx_line *access);
/* Whether ptxas makes it into code with a branch, which it moves nothing across. */
bool ccu_ptx_line_branches_within(const ccu_ptx_line *line);

/* The passes, which each have a file. */
void ccu_ptx_hoist_loads(ccu_ptx_entry *entry);
void ccu_ptx_prefetch_neighbours(ccu_ptx_entry *entry);
/* Adds the entry's form for many blocks to `text`, and gives how many blocks it merges; or 0. */
unsigned ccu_ptx_add_many_form(const ccu_ptx_entry *entry, const char *name, ccu_text *text);

#endif
