/* Devices: a GPU, or the CPU standing in for one. */
#ifndef CCUDA_DEVICE_H
#define CCUDA_DEVICE_H

#include <ccuda/error.h>

CCU_BEGIN_DECLS

typedef enum ccu_backend {
  CCU_BACKEND_DEFAULT, /* CCUDA_BACKEND if set; else the GPU, or the CPU where there is none */
  CCU_BACKEND_CUDA,
  CCU_BACKEND_CPU,
} ccu_backend;

typedef struct ccu_device_desc {
  ccu_backend backend;
  int index; /* among that back end's devices */
} ccu_device_desc;

typedef struct ccu_dim3 {
  size_t x, y, z;
} ccu_dim3;

typedef struct ccu_device_info {
  ccu_backend backend; /* never CCU_BACKEND_DEFAULT */
  int index;
  char name[128];
  int sm;              /* compute capability, such as 90; the CPU stands in for 90 */
  int multiprocessors; /* on the CPU, the threads that run blocks */
  size_t memory_bytes;
  size_t max_block_threads;
  ccu_dim3 max_block, max_grid;
  size_t max_shared_bytes; /* of one block, static plus dynamic */
} ccu_device_info;

/* Counts a back end's devices. No driver or no GPU gives 0; a driver that fails is an error. */
CCU_API CCU_MUST_CHECK ccu_status ccu_device_count(ccu_backend backend, int *count);

/* Describes the device that `desc` would open, without the cost of opening it. */
CCU_API CCU_MUST_CHECK ccu_status ccu_device_describe(const ccu_device_desc *desc,
                                                      ccu_device_info *info);

/* Opens a device, which the caller closes. `desc` may be NULL. A GPU that is present but fails is
 * an error; it never falls back to the CPU. On failure `*device` is zero. */
CCU_API CCU_MUST_CHECK ccu_status ccu_device_open(ccu_device *device, const ccu_device_desc *desc);

/* Waits for the device's work, releases all that it still owns and zeroes the handle. Accepts a
 * zero handle. Returns a fault that no earlier call has reported. */
CCU_API ccu_status ccu_device_close(ccu_device *device);

/* The stream that the device owns. Zero for a bad handle, so that using it fails. */
CCU_API ccu_stream ccu_device_stream(ccu_device device);

/* Blocks until the work submitted to all of the device's streams is done. */
CCU_API CCU_MUST_CHECK ccu_status ccu_device_sync(ccu_device device);

CCU_API CCU_MUST_CHECK ccu_status ccu_device_get_info(ccu_device device, ccu_device_info *info);

/* The device's CUcontext, still owned by the device. Fails on the CPU back end. */
CCU_API CCU_MUST_CHECK ccu_status ccu_device_native(ccu_device device, void **context);

CCU_END_DECLS

#endif
