/* The check of one access: where it lies, whom it races with, and whether anything wrote there. */
#ifndef CCU_CHECK_ACCESS_H
#define CCU_CHECK_ACCESS_H

#include "check/state.h"

/* Which of the bytes that an access reads must have been written. */
typedef enum ccu_needs {
  CCU_NEEDS_NONE,
  CCU_NEEDS_ANY, /* the others may be a struct's padding */
  CCU_NEEDS_ALL
} ccu_needs;

typedef struct ccu_checked_access {
  ccu_checked_block *block;
  unsigned thread; /* that makes or starts it */
  ccu_touch kind;
  ccu_needs needs;
  ccu_stamp stamp;
  uintptr_t address;
  size_t bytes;
  const void *origin;
} ccu_checked_access;

static inline bool ccu_touch_writes(ccu_touch kind) {
  return kind == CCU_TOUCH_WRITE || kind == CCU_TOUCH_ATOMIC_WRITE;
}

/* access.c: the services of the same names. */
void *ccu_check_access(ccu_cpu_block *block, unsigned thread, void *address, const void *origin,
                       size_t bytes, unsigned site);
void ccu_check_observe(ccu_cpu_block *block, unsigned thread, const void *address, unsigned site);
/* For an access that the back end makes. An invalid one ends the launch. */
void ccu_check_or_end(const ccu_checked_access *access);

/* regions.c: gives the region that holds the access. Where none does, it is NULL, and that is
 * reported unless the memory is the thread's own or the back end's. */
const ccu_region *ccu_region_find(const ccu_checked_access *access, bool *is_valid);
/* Forgets an allocation that a kernel has freed. */
void ccu_region_forget(ccu_checked_launch *launch, uintptr_t address);
void ccu_regions_release(ccu_checked_launch *launch);

/* async.c: reports an access to the accumulator of a product that is under way. */
void ccu_check_accumulators(const ccu_checked_access *access);
void ccu_check_cp_async(ccu_cpu_block *block, unsigned thread, void *dst, const void *src,
                        unsigned bytes, unsigned src_bytes);
void ccu_check_cp_async_commit(ccu_cpu_block *block, unsigned thread);
void ccu_check_cp_async_wait(ccu_cpu_block *block, unsigned thread, unsigned pending);

/* waits.c */
void ccu_check_shuffled(ccu_cpu_block *block, unsigned thread, unsigned lane);

#endif
