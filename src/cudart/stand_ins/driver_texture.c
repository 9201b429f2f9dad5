/* Arrays, textures and copies of two dimensions, put in the runtime's terms. */
#include "cudart/stand_ins/driver.h"

#include <string.h>

/* The runtime refuses what this makes of any other format. */
static struct cudaChannelFormatDesc channels_of(CUarray_format format, unsigned count) {
  int bits = 0;
  enum cudaChannelFormatKind kind = cudaChannelFormatKindFloat;
  if (format == CU_AD_FORMAT_HALF || format == CU_AD_FORMAT_FLOAT) bits = (int)format;
  else if (format >= CU_AD_FORMAT_UNSIGNED_INT8 && format <= CU_AD_FORMAT_UNSIGNED_INT32)
    bits = 8 << (format - CU_AD_FORMAT_UNSIGNED_INT8), kind = cudaChannelFormatKindUnsigned;
  else if (format >= CU_AD_FORMAT_SIGNED_INT8 && format <= CU_AD_FORMAT_SIGNED_INT32)
    bits = 8 << (format - CU_AD_FORMAT_SIGNED_INT8), kind = cudaChannelFormatKindSigned;
  if (!count || count > 4) bits = 0;
  return cudaCreateChannelDesc(bits, count > 1 ? bits : 0, count > 2 ? bits : 0,
                               count > 3 ? bits : 0, kind);
}

static cudaError_t create_array(CUarray *array, const CUDA_ARRAY_DESCRIPTOR *desc) {
  CCU_CUDART_NEED(desc);
  const struct cudaChannelFormatDesc channels = channels_of(desc->Format, desc->NumChannels);
  cudaArray_t made;
  CCU_CUDART_NEED(array);
  CCU_CUDART_TRY(cudaMallocArray(&made, &channels, desc->Width, desc->Height, 0));
  return CCU_GIVE(array, (CUarray)made);
}

static cudaError_t place(CUmemorytype type, const void *host, CUdeviceptr address, CUarray array,
                         size_t pitch, struct cudaPos at, struct ccu_cudart_side *side) {
  if (type < CU_MEMORYTYPE_HOST || type > CU_MEMORYTYPE_UNIFIED)
    return ccu_cudart_fail_value("a memory type is %d, which is no CUmemorytype", (int)type);
  const uintptr_t start = type == CU_MEMORYTYPE_HOST ? (uintptr_t)host : address;
  *side =
      type == CU_MEMORYTYPE_ARRAY
          ? (struct ccu_cudart_side){.is_array = true, .array = {(uintptr_t)array}, .at = at}
          : (struct ccu_cudart_side){start ? (void *)(start + at.y * pitch + at.x) : NULL, pitch};
  return cudaSuccess;
}

#define PLACE(side)                                                                      \
  place(copy->side##MemoryType, copy->side##Host, copy->side##Device, copy->side##Array, \
        copy->side##Pitch ? copy->side##Pitch : copy->WidthInBytes,                      \
        make_cudaPos(copy->side##XInBytes, copy->side##Y, 0), &box.side)

static cudaError_t copy_2d(const CUDA_MEMCPY2D *copy, CUstream stream, bool is_async) {
  CCU_CUDART_NEED(copy);
  ccu_cudart_copy box = {.extent = {copy->WidthInBytes, copy->Height, 1},
                         .kind = cudaMemcpyDefault};
  CCU_CUDART_TRY(PLACE(dst));
  CCU_CUDART_TRY(PLACE(src));
  return ccu_cudart_run_copy(&box, stream, is_async);
}

static struct cudaResourceDesc resource_of(const CUDA_RESOURCE_DESC *given) {
  struct cudaResourceDesc made = {(enum cudaResourceType)given->resType};
  const __auto_type linear = &given->res.linear;
  const __auto_type rows = &given->res.pitch2D;
  if (given->resType == CU_RESOURCE_TYPE_ARRAY)
    made.res.array.array = (cudaArray_t)given->res.array.hArray;
  else if (given->resType == CU_RESOURCE_TYPE_LINEAR)
    made.res.linear = (__typeof__(made.res.linear)){
        (void *)linear->devPtr, channels_of(linear->format, linear->numChannels),
        linear->sizeInBytes};
  else
    made.res.pitch2D = (__typeof__(made.res.pitch2D)){
        (void *)rows->devPtr, channels_of(rows->format, rows->numChannels), rows->width,
        rows->height, rows->pitchInBytes};
  return made;
}

static cudaError_t create_texture(CUtexObject *texture, const CUDA_RESOURCE_DESC *given,
                                  const CUDA_TEXTURE_DESC *desc, const void *view) {
  CCU_CUDART_NEED(given);
  CCU_CUDART_NEED(desc);
  CCU_CUDART_ALLOW(desc->flags, CU_TRSF_READ_AS_INTEGER | CU_TRSF_NORMALIZED_COORDINATES);
  const struct cudaResourceDesc resource = resource_of(given);
  struct cudaChannelFormatDesc channels = resource.res.linear.desc;
  if (resource.resType == cudaResourceTypeArray)
    CCU_CUDART_TRY(cudaGetChannelDesc(&channels, resource.res.array.array));
  const bool scales = !(desc->flags & CU_TRSF_READ_AS_INTEGER) && channels.x < 32;
  struct cudaTextureDesc reads = {
      .filterMode = (enum cudaTextureFilterMode)desc->filterMode,
      .readMode = scales ? cudaReadModeNormalizedFloat : cudaReadModeElementType,
      .normalizedCoords = (desc->flags & CU_TRSF_NORMALIZED_COORDINATES) != 0};
  memcpy(reads.addressMode, desc->addressMode, sizeof reads.addressMode);
  memcpy(reads.borderColor, desc->borderColor, sizeof reads.borderColor);
  return cudaCreateTextureObject(texture, &resource, &reads, view);
}

DRIVER_CALL(cuArrayCreate_v2, (CUarray * array, const CUDA_ARRAY_DESCRIPTOR *desc), (array, desc),
            create_array(array, desc))
DRIVER_CALL(cuArrayDestroy, (CUarray array), (array), cudaFreeArray((cudaArray_t)array))
DRIVER_CALL(cuMemcpy2D_v2, (const CUDA_MEMCPY2D *copy), (copy), copy_2d(copy, NULL, false))
DRIVER_CALL(cuMemcpy2DAsync_v2, (const CUDA_MEMCPY2D *copy, CUstream stream), (copy, stream),
            copy_2d(copy, stream, true))
DRIVER_CALL(cuTexObjectCreate,
            (CUtexObject * texture, const CUDA_RESOURCE_DESC *resource,
             const CUDA_TEXTURE_DESC *desc, const CUDA_RESOURCE_VIEW_DESC *view),
            (texture, resource, desc, view), create_texture(texture, resource, desc, view))
DRIVER_CALL(cuTexObjectDestroy, (CUtexObject texture), (texture), cudaDestroyTextureObject(texture))
