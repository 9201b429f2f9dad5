/* What a kernel that was compiled with --check and the checker know of each other. */
#ifndef CCUDA_ABI_CHECK_H
#define CCUDA_ABI_CHECK_H

#include <ccuda/abi/cpu.h>
#include <stddef.h>

enum { CCU_CHECK_SITE_BITS = 20 };

typedef enum ccu_site_kind {
  CCU_SITE_CALL, /* of the back end, such as a barrier */
  CCU_SITE_READ,
  CCU_SITE_WRITE,
  CCU_SITE_VOLATILE_DATA, /* a volatile read that decides no branch, so it is not polling */
  CCU_SITE_ATOMIC_READ,   /* or a volatile one that polls */
  CCU_SITE_ATOMIC_WRITE,  /* or a volatile one */
  CCU_SITE_ATOMIC_UPDATE,
} ccu_site_kind;

/* A place in the source. Number 0 is an unknown one. The compiler writes these structs as IR. */
typedef struct ccu_check_site {
  const char *file;
  /* Grows along the kernel's source, through the calls in it. It is 0 where that varies. */
  uint64_t position;
  uint32_t line;
  uint32_t alignment;
  uint32_t kind;
} ccu_check_site;

/* A variable or a string. A list of them ends in one of no bytes. */
typedef struct ccu_check_variable {
  const char *name;
  uintptr_t address; /* in shared memory, the offset */
  size_t bytes, element_size;
  size_t is_constant;
} ccu_check_variable;

typedef struct ccu_check_info {
  const ccu_check_site *sites;
  size_t site_count;
  const ccu_check_variable *globals, *shared;
  size_t waits_in_parts; /* some warps may wait for each other, and not for the rest */
} ccu_check_info;

/* Checks an access, and gives the address to use, which for an invalid one is harmless. `origin` is
 * the argument or the variable that the address was computed from, or NULL if that is not known. */
typedef void *ccu_access_hook(ccu_cpu_block *block, unsigned thread, void *address,
                              const void *origin, size_t bytes, unsigned site);

/* What a block remembers for each site, whose origin never changes within it. */
typedef struct ccu_site_memo {
  ccu_access_hook *hook;
  const struct ccu_region *region; /* of its latest access */
  size_t alignment;
  /* The aligned addresses at which the site's read needs no more checks: nothing can write there.
   */
  uintptr_t first_safe;
  size_t safe_count;
  /* A reader for each of these aligned pieces of shared memory, which have the site's size. */
  uint64_t *readers;
  uintptr_t first_piece;
  size_t piece_count;
} ccu_site_memo;

/* The latest thread to read a piece of shared memory. Until the block's time moves on, a thread
 * that is no lower needs no check to read it too, and only takes its place. 0 is none. */
static inline uint64_t ccu_check_reader(uint32_t time, unsigned thread, unsigned site) {
  return (uint64_t)time << 32 | thread << CCU_CHECK_SITE_BITS | site;
}

/* Those with no `site` take the block's. None lets another thread run. */
typedef struct ccu_check_services {
  /* Follows an atomic or volatile read whose value is used. */
  void (*observe)(ccu_cpu_block *block, unsigned thread, const void *address, unsigned site);
  void (*fence)(ccu_cpu_block *block, unsigned thread, int only_for_block);
  /* For an access that a warp makes together, on behalf of `thread`. */
  void (*touch)(ccu_cpu_block *block, unsigned thread, const void *address, size_t bytes,
                int writes);
  /* Follows a shuffle that read that lane, which was absent. */
  void (*shuffled)(ccu_cpu_block *block, unsigned thread, unsigned lane);
  void (*overflow_local)(ccu_cpu_block *block, unsigned thread);

  /* This one also makes the copy. */
  void (*cp_async)(ccu_cpu_block *block, unsigned thread, void *dst, const void *src,
                   unsigned bytes, unsigned src_bytes);
  void (*cp_async_commit)(ccu_cpu_block *block, unsigned thread);
  void (*cp_async_wait)(ccu_cpu_block *block, unsigned thread, unsigned pending);

  void *(*allocate)(ccu_cpu_block *block, unsigned thread, size_t bytes);
  void (*release)(ccu_cpu_block *block, unsigned thread, void *pointer);
} ccu_check_services;

#endif
