/* The driver API. On the CPU, its streams, events and memory are the runtime's.
 *
 *   driver.c                errors, devices, streams and events
 *   driver_context.c        contexts, and what ends with one
 *   driver_memory.c         memory and copies; driver_mapping.c has virtual addresses
 *   driver_texture.c        arrays and textures
 *   driver_module.c         modules; driver_launch.c has their kernels */
#ifndef CCU_CUDART_STAND_INS_DRIVER_H
#define CCU_CUDART_STAND_INS_DRIVER_H

#include "cudart/stand_in.h"

#include <ccuda/cudart/detail/driver_api.h>

CUresult ccu_driver_result(cudaError_t error);
#define DRIVER_CALL(...) CCU_STAND_IN(CCU_LIBRARY_DRIVER, CUresult, ccu_driver_result, __VA_ARGS__)
#define DRIVER_BODY(...) CCU_STAND_IN_BODY(CCU_LIBRARY_DRIVER, ccu_driver_result, __VA_ARGS__)

/* The memory, or else the module, ends with the current context. */
void ccu_driver_own(void *memory, ccu_module module);
cudaError_t ccu_driver_unload(ccu_module module);

#endif
