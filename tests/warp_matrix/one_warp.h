#ifndef ONE_WARP_H
#define ONE_WARP_H

#include "support/testing.h"

static const ccu_launch one_warp = {.grid = {1}, .block = {32}};

static inline void need_sm_90(void) {
  if (device_info.sm < 90) skip_because("the kernels are built for sm_90");
}

#endif
