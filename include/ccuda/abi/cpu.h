/* What the CPU form of a kernel and the CPU back end know of each other. Kernels reach the back end
 * through a table, so that their objects need no symbol of the library's. */
#ifndef CCUDA_ABI_CPU_H
#define CCUDA_ABI_CPU_H

#include <ccuda/types.h>

typedef struct ccu_cpu_block ccu_cpu_block;

/* Runs once, when all members of a collective have arrived. `members[lane]` is what that lane
 * passed, for each bit of `present`; lanes that have returned are absent. */
typedef void ccu_cpu_combine(void *const *members, unsigned present);

/* `thread` is the caller's linear index in its block. Other threads may run during each call. */
typedef struct ccu_cpu_services {
  /* Waits for `count` threads at barrier 0 to 15, or with a count of 0 for all that have not
   * returned. Gives how many voted. Without `wait` it only counts the caller as arrived. */
  unsigned (*barrier)(ccu_cpu_block *block, unsigned thread, unsigned id, unsigned count, int vote,
                      int wait);
  /* Waits for the lanes of `mask` to arrive with the same mask and function. */
  void (*collective)(ccu_cpu_block *block, unsigned thread, unsigned mask, ccu_cpu_combine *combine,
                     void *mine);
  /* Lets the other threads run, as in a loop that polls memory. */
  void (*yield)(ccu_cpu_block *block, unsigned thread);
  /* Gives the lanes that reach the same `site` together; a higher site is later in the source. */
  unsigned (*converge)(ccu_cpu_block *block, unsigned thread, unsigned site);
  /* Ends the launch with an error, and does not return. */
  void (*fault)(ccu_cpu_block *block, unsigned thread, const char *cause);
} ccu_cpu_services;

struct ccu_cpu_block {
  const ccu_cpu_services *services;
  const void *params;
  uint3 index;
  dim3 size, grid;
  unsigned char *shared;         /* the block's arena, aligned to 1,024 bytes */
  unsigned char *dynamic_shared; /* inside the arena */
  unsigned threads, started;
  uint3 next_thread; /* the index of thread number `started` */
  int has_waited;
};

/* Runs the block's threads from `started` on, one after the other, and gives the number of the
 * last. Once any has waited it runs only one, and the back end calls it on a stack for each. */
typedef unsigned ccu_cpu_entry(ccu_cpu_block *block);

#endif
