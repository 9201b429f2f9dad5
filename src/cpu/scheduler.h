/* Runs blocks on one thread of the pool.
 *
 * A block's threads start as a plain loop on one fiber. Only a thread that waits keeps that fiber,
 * and the loop goes on on another. Woken threads run first, then those that have not started, then
 * those that poll; when only polling is left for long, one more block becomes resident. */
#ifndef CCU_CPU_SCHEDULER_H
#define CCU_CPU_SCHEDULER_H

#include "cpu/fiber.h"
#include "cpu/job.h"

enum { CCU_WARP_SIZE = 32, CCU_MAX_WARPS = 32, CCU_BARRIERS = 16 };

typedef struct ccu_barrier {
  unsigned arrived, votes;
  unsigned expected; /* 0 for all that have not returned */
  ccu_fiber_queue waiters;
} ccu_barrier;

typedef struct ccu_warp {
  /* A bit for each lane. A released one has converged but not yet run on. */
  unsigned live, waiting, converging, released;
  void *members[CCU_WARP_SIZE];
  struct ccu_lane {
    ccu_fiber *fiber;
    ccu_cpu_combine *combine;
    unsigned mask, site;
  } lanes[CCU_WARP_SIZE];
} ccu_warp;

typedef struct ccu_scheduler ccu_scheduler;

/* A resident block. What follows `next` is set up only once one of its threads waits. */
typedef struct ccu_resident {
  ccu_cpu_block block;
  ccu_scheduler *scheduler;
  bool running;
  struct ccu_resident *next;

  unsigned live;
  unsigned used_barriers; /* one past the highest */
  ccu_barrier barriers[CCU_BARRIERS];
  ccu_warp warps[CCU_MAX_WARPS];
} ccu_resident;

struct ccu_scheduler {
  ccu_job *job;
  ccu_fiber *current;
  ccu_fiber_queue woken, polling;
  ccu_fiber *idle, *held;
  size_t fibers_per_block, reserved_fibers;
  void *home; /* the context of the pool's thread */

  ccu_resident *residents; /* running or spare */
  ccu_resident *starting;  /* the one whose threads are being started */
  size_t running_count;
  uint64_t next_block, claim_end;
  size_t fruitless_polls;
};

/* Runs other threads until the current one, which its caller has queued, is resumed. */
void ccu_scheduler_wait(ccu_scheduler *scheduler);

/* Ends the launch. Where `thread` is not NULL the message says which one it was. */
_Noreturn void ccu_scheduler_fail(ccu_scheduler *scheduler, ccu_status status,
                                  const ccu_resident *resident, const unsigned *thread,
                                  const char *cause);

/* In collectives.c. */
extern const ccu_cpu_services ccu_cpu_services_table;
void ccu_resident_retire(ccu_resident *resident, unsigned thread);
_Noreturn void ccu_resident_report_deadlock(ccu_resident *resident);

#endif
