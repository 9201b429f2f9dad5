/* Virtual addresses. On the CPU, physical memory is a file in memory, whose number is its handle. A
 * reservation is one allocation to the runtime, and what is not mapped in it faults. */
#include "cudart/stand_ins/driver.h"

#include <ccuda/interop.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { GRANULE = 2 << 20, UNMAPPED = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };
/* They tell a handle from any other file. */
enum { SEALS = F_SEAL_SHRINK | F_SEAL_GROW };

static cudaError_t fail_system(void) {
  return ccu_cudart_fail(cudaErrorMemoryAllocation, "the system refused: %s", strerror(errno));
}

static cudaError_t check_size(size_t bytes, size_t place) {
  if (bytes && bytes <= PTRDIFF_MAX && (bytes | place) % GRANULE == 0) return cudaSuccess;
  return ccu_cudart_fail_value("a size, an offset or an address is no multiple of %d", GRANULE);
}

static cudaError_t find_reservation(CUdeviceptr address, size_t bytes, ccu_raw_allocation *found) {
  CCU_CUDART_TRY(check_size(bytes, address));
  if (ccu_raw_find((void *)address, found) && found->kind == CCU_MEMORY_BORROWED &&
      bytes <= found->view.len - found->offset)
    return cudaSuccess;
  return ccu_cudart_fail_value("no reservation has %zu bytes from %#llx", bytes, address);
}

/* The address that is asked for is only a hint. */
static cudaError_t reserve(CUdeviceptr *address, size_t bytes, size_t alignment) {
  CCU_CUDART_NEED(address);
  CCU_CUDART_TRY(check_size(bytes, 0));
  if (alignment & (alignment - 1))
    return ccu_cudart_fail_value("alignment is %zu, which is no power of two", alignment);
  if (alignment < GRANULE) alignment = GRANULE;
  ccu_device device;
  CCU_CUDART_TRY(ccu_cudart_find_device(&device));
  char *room = mmap(NULL, bytes + alignment, PROT_NONE, UNMAPPED, -1, 0);
  if (room == MAP_FAILED) return fail_system();
  const size_t skipped = -(uintptr_t)room % alignment;
  munmap(room, skipped);
  munmap(room + skipped + bytes, alignment - skipped);
  const ccu_status status = ccu_view_borrow(device, &(ccu_view){0}, 1, room + skipped, bytes, NULL);
  if (status) munmap(room + skipped, bytes);
  else *address = (uintptr_t)room + skipped;
  return ccu_cudart_check(status);
}

static cudaError_t end_reservation(CUdeviceptr address, size_t bytes) {
  ccu_raw_allocation found;
  CCU_CUDART_TRY(find_reservation(address, bytes, &found));
  if (bytes != found.view.len)
    return ccu_cudart_fail_value("the size is %zu, and the reservation has %zu", bytes,
                                 found.view.len);
  CCU_CUDART_CALL(ccu_view_free(&found.view, 1));
  return munmap((void *)address, bytes) ? fail_system() : cudaSuccess;
}

static cudaError_t create(CUmemGenericAllocationHandle *handle, size_t bytes,
                          const CUmemAllocationProp *kind) {
  CCU_CUDART_NEED(handle);
  CCU_CUDART_NEED(kind);
  CCU_CUDART_TRY(check_size(bytes, 0));
  if (kind->requestedHandleTypes)
    return ccu_cudart_fail_lacking("the CPU's memory cannot be shared between processes");
  const int file = memfd_create("ccuda", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (file < 0) return fail_system();
  *handle = (unsigned)file;
  if (!ftruncate(file, (off_t)bytes) && !fcntl(file, F_ADD_SEALS, SEALS)) return cudaSuccess;
  const cudaError_t error = fail_system();
  close(file);
  return error;
}

static cudaError_t check_handle(CUmemGenericAllocationHandle handle, size_t bytes) {
  struct stat file;
  if (handle > INT_MAX || fcntl((int)handle, F_GET_SEALS) != SEALS || fstat((int)handle, &file))
    return ccu_cudart_fail_value("handle is not one that cuMemCreate gave, or was released");
  return bytes <= (size_t)file.st_size
             ? cudaSuccess
             : ccu_cudart_fail_value("the size is %zu, and the handle has %zu", bytes,
                                     (size_t)file.st_size);
}

static cudaError_t describe(CUmemAllocationProp *kind, CUmemGenericAllocationHandle handle) {
  CCU_CUDART_TRY(check_handle(handle, 0));
  return CCU_GIVE(kind, (CUmemAllocationProp){CU_MEM_ALLOCATION_TYPE_PINNED,
                                              .location = {CU_MEM_LOCATION_TYPE_DEVICE}});
}

static cudaError_t release(CUmemGenericAllocationHandle handle) {
  CCU_CUDART_TRY(check_handle(handle, 0));
  return close((int)handle) ? fail_system() : cudaSuccess;
}

static cudaError_t map(CUdeviceptr address, size_t bytes, size_t offset,
                       CUmemGenericAllocationHandle handle) {
  CCU_CUDART_TRY(find_reservation(address, bytes, &(ccu_raw_allocation){0}));
  CCU_CUDART_TRY(check_handle(handle, bytes));
  if (offset) return ccu_cudart_fail_value("offset is %zu; it must be 0", offset);
  const void *made =
      mmap((void *)address, bytes, PROT_NONE, MAP_SHARED | MAP_FIXED, (int)handle, 0);
  return made == MAP_FAILED ? fail_system() : cudaSuccess;
}

/* After a fault it is still unmapped. */
static cudaError_t unmap(CUdeviceptr address, size_t bytes) {
  CCU_CUDART_TRY(find_reservation(address, bytes, &(ccu_raw_allocation){0}));
  const cudaError_t error = cudaDeviceSynchronize();
  const void *made = mmap((void *)address, bytes, PROT_NONE, UNMAPPED | MAP_FIXED, -1, 0);
  return made == MAP_FAILED ? fail_system() : error;
}

/* The driver's flags are the system's too. */
static cudaError_t set_access(CUdeviceptr address, size_t bytes, const CUmemAccessDesc *access,
                              size_t count) {
  CCU_CUDART_TRY(find_reservation(address, bytes, &(ccu_raw_allocation){0}));
  if (!access || count != 1 || access->location.id)
    return ccu_cudart_fail_value("the CPU is one device, so the access must be that of device 0");
  CCU_CUDART_ALLOW(access->flags, PROT_READ | PROT_WRITE);
  return mprotect((void *)address, bytes, (int)access->flags) ? fail_system() : cudaSuccess;
}

DRIVER_CALL(cuMemGetAllocationGranularity,
            (size_t *bytes, const CUmemAllocationProp *kind,
             CUmemAllocationGranularity_flags which),
            (bytes, kind, which), CCU_GIVE(bytes, GRANULE))
DRIVER_CALL(cuMemAddressReserve,
            (CUdeviceptr * address, size_t bytes, size_t alignment, CUdeviceptr hint,
             unsigned long long flags),
            (address, bytes, alignment, hint, flags), reserve(address, bytes, alignment))
DRIVER_CALL(cuMemAddressFree, (CUdeviceptr address, size_t bytes), (address, bytes),
            end_reservation(address, bytes))
DRIVER_CALL(cuMemCreate,
            (CUmemGenericAllocationHandle * handle, size_t bytes, const CUmemAllocationProp *kind,
             unsigned long long flags),
            (handle, bytes, kind, flags), create(handle, bytes, kind))
DRIVER_CALL(cuMemGetAllocationPropertiesFromHandle,
            (CUmemAllocationProp * kind, CUmemGenericAllocationHandle handle), (kind, handle),
            describe(kind, handle))
DRIVER_CALL(cuMemRelease, (CUmemGenericAllocationHandle handle), (handle), release(handle))
DRIVER_CALL(cuMemMap,
            (CUdeviceptr address, size_t bytes, size_t offset, CUmemGenericAllocationHandle handle,
             unsigned long long flags),
            (address, bytes, offset, handle, flags), map(address, bytes, offset, handle))
DRIVER_CALL(cuMemUnmap, (CUdeviceptr address, size_t bytes), (address, bytes),
            unmap(address, bytes))
DRIVER_CALL(cuMemSetAccess,
            (CUdeviceptr address, size_t bytes, const CUmemAccessDesc *access, size_t count),
            (address, bytes, access, count), set_access(address, bytes, access, count))
