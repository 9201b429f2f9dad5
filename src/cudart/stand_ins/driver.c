#include "cudart/stand_ins/driver.h"

#include <stdio.h>

/* Every other file of the driver API calls ccu_driver_result, and so brings this with it. */
CCU_STANDS_IN_FOR("driver API")

static const char *name_of(CUresult result) {
#define NAME(name, value) \
  case name: return #name;
  switch (result) { CCU_DRIVER_ERRORS(NAME) }
  return NULL;
}

/* The driver has the runtime's numbers, but fewer of them. */
CUresult ccu_driver_result(cudaError_t error) {
  if (error == cudaErrorInvalidDeviceFunction) return CUDA_ERROR_INVALID_HANDLE;
  if (name_of((CUresult)error)) return (CUresult)error;
  return error < cudaErrorNoDevice ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_UNKNOWN;
}

static cudaError_t describe(CUresult result, bool in_words, const char **text) {
  CCU_CUDART_TRY(CCU_GIVE(text, name_of(result)));
  if (!*text) return ccu_cudart_fail_value("error is %d, which is no CUresult", (int)result);
  const char *words = cudaGetErrorString((cudaError_t)result);
  if (in_words && words != cudaGetErrorName((cudaError_t)result)) *text = words;
  return cudaSuccess;
}

DRIVER_CALL(cuGetErrorName, (CUresult error, const char **text), (error, text),
            describe(error, false, text))
DRIVER_CALL(cuGetErrorString, (CUresult error, const char **text), (error, text),
            describe(error, true, text))

/* Devices */

static cudaError_t start(unsigned flags) {
  CCU_CUDART_ALLOW(flags, 0);
  return cudaGetDeviceCount(&(int){0});
}

/* The runtime lacks virtual addresses, and says so. */
static cudaError_t get_attribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  CCU_CUDART_TRY(cudaDeviceGetAttribute(value, (cudaDeviceAttr)attribute, device));
  if (attribute == CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) *value = 1;
  return cudaSuccess;
}

static cudaError_t get_device(CUdevice *device, int index) {
  CCU_CUDART_TRY(cudaDeviceGetAttribute(&(int){0}, cudaDevAttrWarpSize, index));
  return CCU_GIVE(device, index);
}

static cudaError_t get_name(char *name, int size, CUdevice device) {
  cudaDeviceProp properties;
  CCU_CUDART_TRY(cudaGetDeviceProperties(&properties, device));
  if (!name || size < 1) return ccu_cudart_fail_value("name is NULL, or its size is below 1");
  snprintf(name, (size_t)size, "%s", properties.name);
  return cudaSuccess;
}

static cudaError_t get_memory(size_t *bytes, CUdevice device) {
  cudaDeviceProp properties;
  CCU_CUDART_TRY(cudaGetDeviceProperties(&properties, device));
  return CCU_GIVE(bytes, properties.totalGlobalMem);
}

static cudaError_t get_capability(int *major, int *minor, CUdevice device) {
  CCU_CUDART_TRY(cudaDeviceGetAttribute(major, cudaDevAttrComputeCapabilityMajor, device));
  return cudaDeviceGetAttribute(minor, cudaDevAttrComputeCapabilityMinor, device);
}

DRIVER_CALL(cuInit, (unsigned flags), (flags), start(flags))
DRIVER_CALL(cuDriverGetVersion, (int *version), (version), cudaDriverGetVersion(version))
DRIVER_CALL(cuDeviceGetCount, (int *count), (count), cudaGetDeviceCount(count))
DRIVER_CALL(cuDeviceGet, (CUdevice * device, int index), (device, index), get_device(device, index))
DRIVER_CALL(cuDeviceGetName, (char *name, int size, CUdevice device), (name, size, device),
            get_name(name, size, device))
DRIVER_CALL(cuDeviceTotalMem_v2, (size_t *bytes, CUdevice device), (bytes, device),
            get_memory(bytes, device))
DRIVER_CALL(cuDeviceGetAttribute, (int *value, CUdevice_attribute attribute, CUdevice device),
            (value, attribute, device), get_attribute(value, attribute, device))
DRIVER_CALL(cuDeviceComputeCapability, (int *major, int *minor, CUdevice device),
            (major, minor, device), get_capability(major, minor, device))
DRIVER_CALL(cuDeviceCanAccessPeer, (int *can, CUdevice device, CUdevice peer), (can, device, peer),
            cudaDeviceCanAccessPeer(can, device, peer))

/* Streams and events, whose calls take what the runtime's do */

#define AS_RUNTIME(name, runtimes, parameters, arguments) \
  DRIVER_CALL(name, parameters, arguments, runtimes arguments)

AS_RUNTIME(cuStreamCreate, cudaStreamCreateWithFlags, (CUstream * stream, unsigned flags),
           (stream, flags))
AS_RUNTIME(cuStreamCreateWithPriority, cudaStreamCreateWithPriority,
           (CUstream * stream, unsigned flags, int priority), (stream, flags, priority))
AS_RUNTIME(cuStreamDestroy_v2, cudaStreamDestroy, (CUstream stream), (stream))
AS_RUNTIME(cuStreamSynchronize, cudaStreamSynchronize, (CUstream stream), (stream))
AS_RUNTIME(cuStreamQuery, cudaStreamQuery, (CUstream stream), (stream))
AS_RUNTIME(cuStreamWaitEvent, cudaStreamWaitEvent, (CUstream stream, CUevent event, unsigned flags),
           (stream, event, flags))
AS_RUNTIME(cuLaunchHostFunc, cudaLaunchHostFunc, (CUstream stream, CUhostFn function, void *data),
           (stream, function, data))
AS_RUNTIME(cuEventCreate, cudaEventCreateWithFlags, (CUevent * event, unsigned flags),
           (event, flags))
AS_RUNTIME(cuEventDestroy_v2, cudaEventDestroy, (CUevent event), (event))
AS_RUNTIME(cuEventRecord, cudaEventRecord, (CUevent event, CUstream stream), (event, stream))
AS_RUNTIME(cuEventSynchronize, cudaEventSynchronize, (CUevent event), (event))
AS_RUNTIME(cuEventQuery, cudaEventQuery, (CUevent event), (event))
AS_RUNTIME(cuEventElapsedTime_v2, cudaEventElapsedTime,
           (float *milliseconds, CUevent start, CUevent end), (milliseconds, start, end))
