/* Fragments: a matrix spread over the registers of a warp, for D = A * B + C. */
#ifndef CCUDA_KERNEL_FRAGMENT_H
#define CCUDA_KERNEL_FRAGMENT_H

#include <ccuda/kernel/element.h>
#include <ccuda/kernel/index.h>
#include <ccuda/kernel/operands.h>

/* A fragment is a sequence of tiles, which go down the matrix and then across. A tile has 8 lines,
 * which are rows, or in B columns. Four lanes share a line, each with a run of elements. */
typedef struct ccu_fragment_form {
  ccu_element type;
  unsigned rows, columns, run;
  bool lines_are_columns;
} ccu_fragment_form;

typedef struct ccu_position {
  unsigned row, column;
} ccu_position;

CCU_INTRINSIC ccu_position ccu_fragment_position(ccu_fragment_form form, unsigned lane,
                                                 unsigned index) {
  const unsigned line = lane / 4, along = lane % 4 * form.run + index % form.run,
                 height = form.lines_are_columns ? 4 * form.run : 8,
                 width = form.lines_are_columns ? 8 : 4 * form.run, tile = index / form.run,
                 tiles_down = form.rows / height;
  return (ccu_position){tile % tiles_down * height + (form.lines_are_columns ? along : line),
                        tile / tiles_down * width + (form.lines_are_columns ? line : along)};
}

/* The run and the kind of line, by role. In A and B a run fills a register. */
#define CCU_ROLE_a(bits) (bits + 31) / 32 * 32 / bits, false
#define CCU_ROLE_b(bits) (bits + 31) / 32 * 32 / bits, true
#define CCU_ROLE_c(bits) 2, false

/* A type whose registers are reg[] and whose elements are x[], with two functions that say where in
 * the matrix this lane's x[i] lies: ccu_fragment_row(fragment, i) and ccu_fragment_column. */
#define CCU_FRAGMENT(Name, role, rows, columns, type, registers)                                \
  typedef union Name {                                                                          \
    ccu_register_##type reg[registers];                                                         \
    ccu_element_##type x[registers * sizeof(ccu_register_##type) / sizeof(ccu_element_##type)]; \
  } Name;                                                                                       \
  CCU_INTRINSIC ccu_fragment_form ccu_form_of(Name) {                                           \
    return (ccu_fragment_form){CCU_ELEMENT_##type, rows, columns,                               \
                               CCU_ROLE_##role(CCU_BITS_##type)};                               \
  }

#define ccu_fragment_row(fragment, i) \
  (ccu_fragment_position(ccu_form_of((typeof(fragment)){0}), ccu_lane(), i).row)
#define ccu_fragment_column(fragment, i) \
  (ccu_fragment_position(ccu_form_of((typeof(fragment)){0}), ccu_lane(), i).column)

/* Inline PTX's constraints for C, and for A and B, by the type of C. */
#define CCU_CONSTRAINT_f16 "r"
#define CCU_CONSTRAINT_f32 "f"
#define CCU_CONSTRAINT_f64 "d"
#define CCU_CONSTRAINT_s32 "r"
#define CCU_INPUT_CONSTRAINT_f16 "r"
#define CCU_INPUT_CONSTRAINT_f32 "r"
#define CCU_INPUT_CONSTRAINT_f64 "d"
#define CCU_INPUT_CONSTRAINT_s32 "r"

#if !CCU_GPU
#include <ccuda/kernel/cpu_product.h>
#endif

#endif
