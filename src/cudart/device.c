/* Opening and resetting devices, and their settings. */
#include "cudart/stand_in.h"

#include <ccuda/peer.h>

ccu_cudart_gpu ccu_cudart_gpus[CCU_CUDART_MAX_DEVICES];
atomic_bool ccu_cudart_is_on_cpu;

static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
static atomic_int device_count;

__attribute__((constructor(101))) static void start_runtime(void) { ccu_raw_start(); }

static cudaError_t count_devices(void) {
  if (device_count) return cudaSuccess;
  ccu_device_info info;
  int count;
  CCU_CUDART_CALL(ccu_device_describe(NULL, &info));
  CCU_CUDART_CALL(ccu_device_count(info.backend, &count));
  ccu_cudart_is_on_cpu = info.backend == CCU_BACKEND_CPU;
  CCU_CUDART_TRY(ccu_cudart_look_for_partner());
  device_count = count < CCU_CUDART_MAX_DEVICES ? count : CCU_CUDART_MAX_DEVICES;
  return cudaSuccess;
}

cudaError_t ccu_cudart_check_index(int index) {
  CCU_CUDART_TRY(count_devices());
  if (index >= 0 && index < device_count) return cudaSuccess;
  return ccu_cudart_fail(cudaErrorInvalidDevice, "device is %d, but there are %d", index,
                         device_count);
}

static cudaError_t open_gpu(ccu_cudart_gpu *gpu, int index) {
  if (gpu->is_open) return cudaSuccess;
  CCU_CUDART_CALL(ccu_raw_open(&gpu->handle, index));
  gpu->index = index;
  gpu->legacy = ccu_device_stream(gpu->handle);
  gpu->recorder = (ccu_stream){0};
  cudaError_t error = ccu_cudart_check(ccu_stream_create(gpu->handle, &gpu->allocator, NULL));
  if (!error && ccu_cudart_partner) error = ccu_cudart_share(gpu);
  if (error) ccu_device_close(&gpu->handle);
  gpu->is_open = !error;
  return error;
}

cudaError_t ccu_cudart_open(int index, ccu_cudart_gpu **gpu) {
  CCU_CUDART_TRY(ccu_cudart_check_index(index));
  *gpu = &ccu_cudart_gpus[index];
  if ((*gpu)->is_open) return cudaSuccess;
  pthread_mutex_lock(&opening);
  const cudaError_t error = open_gpu(*gpu, index);
  pthread_mutex_unlock(&opening);
  return error;
}

cudaError_t ccu_cudart_device(ccu_device *device) {
  CCU_CUDART_ENTER();
  CCU_CUDART_NEED(device);
  return ccu_cudart_find_device(device);
}

cudaError_t cudaGetDeviceCount(int *count) {
  CCU_CUDART_ENTER();
  CCU_CUDART_NEED(count);
  const cudaError_t error = count_devices();
  *count = device_count;
  return error;
}

cudaError_t cudaGetDevice(int *device) {
  CCU_CUDART_ENTER();
  CCU_CUDART_NEED(device);
  ccu_cudart_gpu *gpu;
  cudaError_t error = count_devices();
  if (!error && ccu_cudart_partner) error = ccu_cudart_current(&gpu);
  *device = ccu_cudart_thread.device;
  return error;
}

cudaError_t cudaSetDevice(int device) {
  CCU_CUDART_ENTER();
  ccu_cudart_gpu *gpu;
  CCU_CUDART_TRY(ccu_cudart_open(device, &gpu));
  ccu_cudart_thread.device = device;
  return ccu_cudart_partner ? ccu_cudart_make_current(gpu) : cudaSuccess;
}

cudaError_t cudaDeviceSynchronize(void) {
  CCU_CUDART_ENTER();
  ccu_cudart_gpu *gpu;
  CCU_CUDART_TRY(ccu_cudart_current(&gpu));
  if (ccu_cudart_capture_count) CCU_CUDART_TRY(ccu_cudart_check_device_uncaptured(gpu));
  return ccu_cudart_check(ccu_raw_sync(gpu->handle));
}

static cudaError_t close_gpu(ccu_cudart_gpu *gpu) {
  if (!gpu->is_open) return cudaSuccess;
  ccu_device handle = gpu->handle;
  const ccu_status status = ccu_device_close(&handle);
  if (status == CCU_ERROR_STATE) return ccu_cudart_check(status); /* in a callback: still open */
  (void)ccu_cudart_check(status); /* which prints a failed assertion */
  ccu_cudart_drop_captures(gpu);
  ccu_cudart_reset_symbols();
  gpu->is_open = false;
  gpu->fault = ccu_cudart_thread.last_error = cudaSuccess;
  gpu->flags = 0;
  gpu->peers = gpu->release_threshold = 0;
  return cudaSuccess;
}

cudaError_t cudaDeviceReset(void) {
  CCU_CUDART_ENTER();
  pthread_mutex_lock(&opening);
  const cudaError_t error = close_gpu(&ccu_cudart_gpus[ccu_cudart_thread.device]);
  pthread_mutex_unlock(&opening);
  return error;
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  CCU_CUDART_ENTER();
  CCU_CUDART_ALLOW(flags, cudaDeviceScheduleMask | cudaDeviceMapHost | cudaDeviceLmemResizeToMax);
  ccu_cudart_gpu *gpu;
  CCU_CUDART_TRY(ccu_cudart_current(&gpu));
  CCU_CUDART_CALL(ccu_device_set(gpu->handle, CCU_SETTING_BLOCKING_SYNC,
                                 (flags & cudaDeviceScheduleBlockingSync) != 0));
  gpu->flags = flags;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceFlags(unsigned *flags) {
  CCU_CUDART_ENTER();
  CCU_CUDART_NEED(flags);
  *flags = ccu_cudart_gpus[ccu_cudart_thread.device].flags | cudaDeviceMapHost;
  return count_devices();
}

static cudaError_t get_setting(ccu_setting setting, size_t *value) {
  ccu_cudart_gpu *gpu;
  CCU_CUDART_TRY(ccu_cudart_current(&gpu));
  return ccu_cudart_check(ccu_device_get(gpu->handle, setting, value));
}

static cudaError_t set_setting(ccu_setting setting, size_t value) {
  ccu_cudart_gpu *gpu;
  CCU_CUDART_TRY(ccu_cudart_current(&gpu));
  return ccu_cudart_check(ccu_device_set(gpu->handle, setting, value));
}

static cudaError_t setting_of(enum cudaLimit limit, ccu_setting *setting) {
  static const ccu_setting settings[] = {[cudaLimitStackSize] = CCU_SETTING_STACK_BYTES,
                                         [cudaLimitPrintfFifoSize] = CCU_SETTING_PRINTF_BYTES,
                                         [cudaLimitMallocHeapSize] = CCU_SETTING_HEAP_BYTES};
  if ((unsigned)limit > cudaLimitMallocHeapSize)
    return ccu_cudart_fail(cudaErrorUnsupportedLimit, "limit is %d, which is no cudaLimit",
                           (int)limit);
  *setting = settings[limit];
  return cudaSuccess;
}

static bool is_of_cache(enum cudaLimit limit) {
  return limit == cudaLimitMaxL2FetchGranularity || limit == cudaLimitPersistingL2CacheSize;
}

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value) {
  CCU_CUDART_ENTER();
  if (is_of_cache(limit)) return ccu_cudart_set_cache_limit(limit, value);
  ccu_setting setting;
  CCU_CUDART_TRY(setting_of(limit, &setting));
  return set_setting(setting, value);
}

cudaError_t cudaDeviceGetLimit(size_t *value, enum cudaLimit limit) {
  CCU_CUDART_ENTER();
  if (is_of_cache(limit)) return ccu_cudart_get_cache_limit(limit, value);
  ccu_setting setting;
  CCU_CUDART_TRY(setting_of(limit, &setting));
  return get_setting(setting, value);
}

cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache cache) {
  CCU_CUDART_ENTER();
  return set_setting(CCU_SETTING_CACHE, cache);
}

cudaError_t cudaDeviceGetCacheConfig(enum cudaFuncCache *cache) {
  CCU_CUDART_ENTER();
  CCU_CUDART_NEED(cache);
  size_t value;
  CCU_CUDART_TRY(get_setting(CCU_SETTING_CACHE, &value));
  *cache = (enum cudaFuncCache)value;
  return cudaSuccess;
}

/* Only GPUs that are older than any that ccuda runs on could change their banks. */
cudaError_t cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig banks) {
  CCU_CUDART_ENTER();
  if ((unsigned)banks <= cudaSharedMemBankSizeEightByte) return count_devices();
  return ccu_cudart_fail_value("banks is %d, which is no cudaSharedMemConfig", (int)banks);
}

cudaError_t cudaDeviceGetSharedMemConfig(enum cudaSharedMemConfig *banks) {
  CCU_CUDART_ENTER();
  CCU_CUDART_NEED(banks);
  *banks = cudaSharedMemBankSizeFourByte;
  return count_devices();
}

cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer) {
  CCU_CUDART_ENTER();
  CCU_CUDART_NEED(can);
  ccu_cudart_gpu *one, *other;
  CCU_CUDART_TRY(ccu_cudart_open(device, &one));
  CCU_CUDART_TRY(ccu_cudart_open(peer, &other));
  bool answer;
  CCU_CUDART_CALL(ccu_peer_can_access(one->handle, other->handle, &answer));
  *can = answer && device != peer;
  return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  CCU_CUDART_ENTER();
  CCU_CUDART_ALLOW(flags, 0);
  ccu_cudart_gpu *gpu, *other;
  CCU_CUDART_TRY(ccu_cudart_current(&gpu));
  CCU_CUDART_TRY(ccu_cudart_open(peer, &other));
  if (gpu == other) return ccu_cudart_fail(cudaErrorInvalidDevice, "peer is the current device");
  if (gpu->peers >> peer & 1)
    return ccu_cudart_fail(cudaErrorPeerAccessAlreadyEnabled, "peer %d is enabled already", peer);
  CCU_CUDART_TRY(ccu_cudart_check_as(ccu_peer_enable(gpu->handle, other->handle),
                                     CCU_ERROR_UNSUPPORTED, cudaErrorPeerAccessUnsupported));
  gpu->peers |= (uint64_t)1 << peer;
  return cudaSuccess;
}

/* The mapping stays, since other libraries in the process may have asked for it too. */
cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  CCU_CUDART_ENTER();
  CCU_CUDART_TRY(ccu_cudart_check_index(peer));
  const uint64_t bit = (uint64_t)1 << peer;
  if (atomic_fetch_and(&ccu_cudart_gpus[ccu_cudart_thread.device].peers, ~bit) & bit)
    return cudaSuccess;
  return ccu_cudart_fail(cudaErrorPeerAccessNotEnabled, "peer %d is not enabled", peer);
}

cudaError_t cudaThreadSynchronize(void) { return cudaDeviceSynchronize(); }
cudaError_t cudaThreadExit(void) { return cudaDeviceReset(); }
cudaError_t cudaThreadSetLimit(enum cudaLimit limit, size_t value) {
  return cudaDeviceSetLimit(limit, value);
}
cudaError_t cudaThreadGetLimit(size_t *value, enum cudaLimit limit) {
  return cudaDeviceGetLimit(value, limit);
}
cudaError_t cudaThreadSetCacheConfig(enum cudaFuncCache cache) {
  return cudaDeviceSetCacheConfig(cache);
}
cudaError_t cudaThreadGetCacheConfig(enum cudaFuncCache *cache) {
  return cudaDeviceGetCacheConfig(cache);
}
