/* Whether a launch may run its kernel's apart form; compiler/ir/nvptx/apart/ has the other half.
 *
 * A kernel can index anywhere in the allocation that a pointer or a slice lies in, so whole
 * allocations are compared. Only ccuda's own are known to share no bytes with another. */
#include "core/launch/launch.h"
#include "core/memory/address.h"

#include <string.h>

/* A raw pointer to the start of one allocation may be meant as the end of the one before. */
static bool may_end_another(const ccu_buffer_object *const *buffers, uint64_t all,
                            uint64_t starts) {
  for (; starts; starts &= starts - 1) {
    const uintptr_t start = (uintptr_t)buffers[__builtin_ctzll(starts)]->address;
    for (uint64_t left = all; left; left &= left - 1) {
      const ccu_buffer_object *other = buffers[__builtin_ctzll(left)];
      if ((uintptr_t)other->address + other->bytes == start) return true;
    }
  }
  return false;
}

static const unsigned own_kinds = 1u << CCU_MEMORY_DEVICE | 1u << CCU_MEMORY_MANAGED;

CCU_REQUIRES_LOCK __attribute__((noinline)) static bool are_found_apart(const ccu_launch_op *op) {
  const ccu_apart_form *form = &op->function->apart;
  const ccu_param_info *params = op->function->info->params;
  const ccu_buffer_object *buffers[CCU_MAX_APART_PARAMS];
  uint64_t seen = 0, raw_starts = 0;
  for (uint64_t left = form->pointers; left; left &= left - 1) {
    const int i = __builtin_ctzll(left);
    uintptr_t address;
    memcpy(&address, op->args[i], sizeof address);
    if (!address) continue;
    if (address % CCU_APART_ALIGNMENT) return false;
    const bool is_slice = !op->is_raw && params[i].element_size;
    const ccu_buffer_object *buffer = buffers[i] =
        is_slice ? ccu_object_peek(((const ccu_view *)op->args[i])->buffer)
                 : ccu_address_find(address);
    if (!buffer || !(own_kinds >> buffer->kind & 1)) return false;
    const uint64_t bit = (uint64_t)1 << i;
    for (uint64_t rivals = form->written & bit ? seen : seen & form->written; rivals;
         rivals &= rivals - 1)
      if (buffers[__builtin_ctzll(rivals)] == buffer) return false;
    seen |= bit;
    if (!is_slice && address == (uintptr_t)buffer->address) raw_starts |= bit;
  }
  return !may_end_another(buffers, seen, raw_starts);
}

bool ccu_launch_is_apart(const ccu_launch_op *op, const ccu_slice_summary *slices) {
  const ccu_apart_form *form = &op->function->apart;
  if (CCU_RARELY((size_t)op->block.x * op->block.y * op->block.z > form->max_threads)) return false;
  const uint64_t doubts = (form->pointers & ~slices->params) | slices->repeats |
                          slices->addresses % CCU_APART_ALIGNMENT | (slices->kinds & ~own_kinds);
  return !CCU_RARELY(doubts) || are_found_apart(op);
}
