/* Overriding the choice of kernel, for tests and benchmarks. The shared library exports
 * ccu_ops_force, but this header is not installed. */
#ifndef CCU_OPS_FORCE_H
#define CCU_OPS_FORCE_H

#include <ccuda/base.h>

typedef enum ccu_ops_route {
  CCU_ROUTE_FASTEST,  /* what users get */
  CCU_ROUTE_TUNED,    /* ccuda's best kernel for this GPU, which the CPU emulates */
  CCU_ROUTE_PORTABLE, /* its sm_80 kernel, on sm_90 and the CPU too */
  CCU_ROUTE_LIBRARY,  /* the back end's library, where the call can use one */
} ccu_ops_route;

typedef struct ccu_ops_choice {
  ccu_ops_route route;
  /* Of the sm_90 product, where 0 has it chosen. `tile_n` alone asks for the persistent kernel, and
   * `tile_m` for the split one. A product that they do not suit ignores them. For attention on
   * sm_90, a `tile_n` of 64 asks for the small tiles, and any other for the large ones. */
  unsigned tile_n, tile_m, splits;
} ccu_ops_choice;

/* Holds for this thread's later calls. A zero choice ends it. */
CCU_API void ccu_ops_force(ccu_ops_choice choice);
ccu_ops_choice ccu_ops_forced(void);

#endif
