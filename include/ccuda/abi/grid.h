/* What the CPU form of a grid barrier and the CPU back end know of each other. */
#ifndef CCUDA_ABI_GRID_H
#define CCUDA_ABI_GRID_H

/* One for each launch. It lies directly below the launch's parameters. */
typedef struct ccu_cpu_grid {
  unsigned arrivals;
  unsigned is_cooperative;
} __attribute__((aligned(128))) ccu_cpu_grid;

#endif
