/* Device memory is the C library's heap, which is already a pool. Linux would promise more than it
 * has and kill the process later, so the total is counted here. */
#include "cpu/machine.h"

#include <stdlib.h>

enum { ALIGNMENT = 256 };

ccu_status ccu_machine_alloc(ccu_machine *machine, size_t bytes, void **address) {
  pthread_mutex_lock(&machine->lock);
  while (machine->queued_frees && bytes > machine->memory_bytes - machine->allocated_bytes)
    pthread_cond_wait(&machine->progress, &machine->lock);
  const size_t room = machine->memory_bytes - machine->allocated_bytes;
  const bool fits = bytes <= room && posix_memalign(address, ALIGNMENT, bytes) == 0;
  if (fits) machine->allocated_bytes += bytes;
  pthread_mutex_unlock(&machine->lock);
  if (fits) return CCU_OK;
  return ccu_fail(CCU_ERROR_OUT_OF_MEMORY,
                  "out of memory: no room for %zu more bytes; at most %zu are left", bytes, room);
}
