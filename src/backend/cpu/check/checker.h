/* The checker's run time, and all that the CPU back end calls of it. Kernels call it through the
 * table of abi/check.h.
 *
 * How to read it. The memory that a launch may use is a list of *regions*: its arguments' views,
 * its variables and each block's shared arrays. A region that can change has a *shadow*, which
 * holds a *stamp* (who, where in the source, and when) for the latest accesses to each piece. Two
 * accesses race unless the later thread's *vector clock* covers the earlier one's stamp. Whoever
 * has a time of its own is an *agent*: a thread, or an asynchronous copy or product.
 *
 *   state.h              what is kept for a launch, a block and a thread; start here
 *   launch.c, block.c    make and end those; operations.c follows the host's other work
 *   access.c             one access: regions.c places it, and shadow.c holds its rivals
 *   quick.c, readers.h   shortcuts for the common accesses, which change no verdict
 *   special.c            the further rules of scopes, cache hints and proxies
 *   order.c              the memory model: how clocks pass through barriers, fences and flags
 *   waits.c, async.c     barriers and warp operations; copies, products and mbarriers
 *   overlap.c            launches that start before the one ahead of them ends
 *   report.c, findings.c the words of a finding, and their way to the user */
#ifndef CCU_BACKEND_CPU_CHECK_CHECKER_H
#define CCU_BACKEND_CPU_CHECK_CHECKER_H

#include "backend/cpu/check/allocations.h"
#include "core/backend.h"

typedef struct ccu_job ccu_job;
typedef struct ccu_resident ccu_resident;
typedef struct ccu_cluster ccu_cluster;

/* In a program that is being checked, the queues call these. */

/* The memory that an operation names, in a form that outlasts the handles. */
typedef struct ccu_scope ccu_scope;
/* Gives NULL for an operation that needs none. The caller frees it. */
CCU_MUST_CHECK ccu_status ccu_scope_create(const ccu_op *op, ccu_scope **scope);
/* What a stream's latest launch has read and written. The stream frees it at its end. */
typedef struct ccu_footprint ccu_footprint;
/* Tells a scope, which may be NULL, of its stream. `follows_launch` says that the operation before
 * it is a launch, and that the host has not seen that end. */
void ccu_scope_follow(ccu_scope *scope, ccu_footprint **latest, bool follows_launch);
/* Comes just before the operation runs. */
void ccu_check_operation(const ccu_op *op, ccu_scope *scope);
/* Ends the program with a failure, after a finding. */
_Noreturn void ccu_check_exit(void);
/* Frees the shadow memory that was kept for later launches. */
void ccu_check_trim(void);

/* launch.c: around a launch of a kernel that was compiled with --check. Findings become the job's
 * failure. */
void ccu_check_launch_begin(ccu_job *job, const ccu_scope *scope);
void ccu_check_launch_end(ccu_job *job);

/* The rest is for the blocks of such a launch. */
#define CCU_IF_CHECKED(resident, call)       \
  do {                                       \
    if (CCU_RARELY((resident)->check)) call; \
  } while (0)

/* block.c */
void ccu_check_block_create(ccu_resident *resident);
void ccu_check_block_start(ccu_resident *resident);
void ccu_check_block_end(ccu_resident *resident);
void ccu_check_block_destroy(ccu_resident *resident);

/* waits.c */
void ccu_check_barrier_arrive(ccu_resident *resident, unsigned thread, unsigned id, unsigned count,
                              bool waits);
void ccu_check_barrier_open(ccu_resident *resident, unsigned id);
void ccu_check_warp_arrive(ccu_resident *resident, unsigned thread, unsigned mask);
/* Only __syncwarp orders memory. */
void ccu_check_warp_meet(ccu_resident *resident, unsigned warp, unsigned mask, unsigned present,
                         bool orders_memory);
void ccu_check_cluster_arrive(ccu_resident *resident, unsigned thread);
void ccu_check_cluster_open(ccu_cluster *cluster);
void ccu_check_cluster_leave(ccu_resident *resident, unsigned thread);
/* Adds the lines at which the block's threads wait. */
void ccu_check_deadlock(ccu_resident *resident);
/* Appends the line of the block's latest call of the back end, if that is known. */
void ccu_check_locate(const ccu_resident *resident, char *text, size_t room);

/* async.c */
void ccu_check_mbarrier_init(ccu_resident *resident, unsigned thread, unsigned offset);
void ccu_check_mbarrier_use(ccu_resident *resident, unsigned thread, ccu_resident *owner,
                            unsigned offset);
void ccu_check_mbarrier_arrive(ccu_resident *resident, unsigned thread, ccu_resident *owner,
                               unsigned offset);
void ccu_check_mbarrier_complete(ccu_resident *resident, unsigned offset);
void ccu_check_mbarrier_leave(ccu_resident *resident, unsigned thread, unsigned offset);
/* An access by a copy that `thread` starts: a load that reports to the receiver's mbarrier, or with
 * no receiver a store. */
void ccu_check_copy(ccu_resident *resident, unsigned thread, ccu_resident *receiver,
                    unsigned mbarrier, const void *address, size_t bytes, bool writes);
void ccu_check_product_start(ccu_resident *resident, unsigned thread, const ccu_cpu_wgmma *product);
void ccu_check_product_read(ccu_resident *resident, unsigned thread, const void *address,
                            size_t bytes);
void ccu_check_commit(ccu_resident *resident, unsigned thread, ccu_cpu_group group);
void ccu_check_complete(ccu_resident *resident, unsigned thread, ccu_cpu_group group,
                        unsigned pending);

#endif
