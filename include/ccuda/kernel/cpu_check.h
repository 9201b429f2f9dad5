/* The functions that the compiler adds calls to under --check. */
#ifndef CCUDA_KERNEL_CPU_CHECK_H
#define CCUDA_KERNEL_CPU_CHECK_H

#include <ccuda/kernel/base.h>

CCU_CPU_HOOK void *ccu_checker_access(void *address, const void *origin, size_t bytes,
                                      unsigned site) {
  return CCU_CHECKED(access, address, origin, bytes, site);
}
/* For a read through an argument, which is mostly of const data. */
CCU_CPU_HOOK void *ccu_checker_read(void *address, const void *origin, size_t bytes, unsigned site,
                                    unsigned alignment) {
  const ccu_site_memo *memo = &ccu_cpu_current->memos[site];
  const bool is_safe = (uintptr_t)address - memo->first_safe < memo->safe_count &&
                       (uintptr_t)address % alignment == 0;
  return __builtin_expect(is_safe, true) ? address
                                         : ccu_checker_access(address, origin, bytes, site);
}
/* For a read of shared memory, which mostly follows other threads' reads of the same piece. */
CCU_CPU_HOOK void *ccu_checker_reread(void *address, const void *origin, size_t bytes,
                                      unsigned site, unsigned alignment) {
  const ccu_site_memo *memo = &ccu_cpu_current->memos[site];
  const size_t offset = (uintptr_t)address - memo->first_shared;
  if (__builtin_expect(offset < memo->shared_bytes &&
                           (uintptr_t)address % (alignment > bytes ? alignment : bytes) == 0,
                       true)) {
    uint64_t *const reader = &memo->readers[offset / bytes];
    const uint64_t first = ccu_check_reader(ccu_cpu_current->now, 0, 0),
                   next = ccu_check_reader(0, ccu_cpu_thread + 1, 0);
    if (__builtin_expect(*reader - first < next, true)) {
      *reader = first + ccu_check_reader(0, ccu_cpu_thread, site);
      ccu_cpu_current->access_sites[ccu_cpu_thread] = site;
      return address;
    }
  }
  return ccu_checker_access(address, origin, bytes, site);
}
CCU_CPU_HOOK void ccu_checker_observe(const void *address, unsigned site) {
  CCU_CHECKED(observe, address, site);
}
CCU_CPU_HOOK void ccu_checker_at(unsigned site) { ccu_cpu_current->site = site; }
CCU_CPU_HOOK void ccu_checker_fence(void) { CCU_CHECKED(fence, 0); }
CCU_CPU_HOOK void ccu_checker_overflow_local(void) { CCU_CHECKED(overflow_local); }
CCU_CPU_HOOK void *ccu_checker_malloc(size_t bytes) { return CCU_CHECKED(allocate, bytes); }
CCU_CPU_HOOK void ccu_checker_free(void *pointer) { CCU_CHECKED(release, pointer); }
CCU_CPU_HOOK void *ccu_checker_static_shared(unsigned offset) {
  return ccu_cpu_static_shared(offset);
}
CCU_CPU_HOOK void *ccu_checker_dynamic_shared(void) { return ccu_cpu_dynamic_shared(); }

#endif
