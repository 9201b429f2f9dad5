/* Which of a kernel's forms a launch runs; compiler/ir/nvptx/forms.h has the other half. */
#include "core/launch/launch.h"

enum {
  WARP = 32,
  FULL_WARPS = 64, /* on one multiprocessor */
  FEWEST_WAVES = 2,
};

static bool suits_size(const ccu_sized_form *form, const ccu_launch_op *op) {
  const size_t threads = (size_t)op->block.x * op->block.y * op->block.z,
               warps = (threads + WARP - 1) / WARP,
               blocks = (size_t)op->grid.x * op->grid.y * op->grid.z, merged = form->merged_blocks;
  if (threads > form->max_threads || op->cooperative || op->cluster.x) return false;
  /* All blocks then run at once, in spite of the form's registers. */
  if (merged == 1) return blocks <= form->multiprocessors * (form->warps / warps);
  /* The merged blocks still fill the GPU, and few of them are partly idle. */
  return blocks / merged >= form->multiprocessors * FEWEST_WAVES * FULL_WARPS / warps &&
         (op->grid.x % merged == 0 || op->grid.x > 4 * merged);
}

void ccu_launch_choose_form(ccu_launch_op *op, const ccu_slice_summary *slices) {
  const ccu_function *function = op->function;
  if (CCU_RARELY(function->is_exposed)) return;
  op->is_apart = function->apart.native && ccu_launch_is_apart(op, slices);
  op->is_sized = function->sized.native && (op->is_apart || !function->sized.is_apart) &&
                 suits_size(&function->sized, op);
}
