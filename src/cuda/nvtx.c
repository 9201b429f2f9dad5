/* Ranges and marks for profilers. They need no device, so they serve the CPU back end too. */
#include "core/error.h"
#include "core/library.h"
#include "cuda/nvtx_abi.h"

#include <ccuda/trace.h>
#include <dlfcn.h>
#include <pthread.h>

#define DECLARE(result, name, parameters) result(*name) parameters;
static struct {
  CCU_NVTX_FUNCTIONS(DECLARE)
} nvtx;
static bool is_complete;

static void load(void) {
  void *library;
  ccu_status missing;
  CCU_QUIETLY(missing = ccu_library_open(CCU_LIBRARY_NVTX, &library));
  if (missing) return;
  is_complete = true;
#define LOAD(result, name, parameters) \
  is_complete &= (nvtx.name = (__typeof__(nvtx.name))dlsym(library, #name)) != NULL;
  CCU_NVTX_FUNCTIONS(LOAD)
}

static bool has_nvtx(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  return is_complete;
}

#define EVENT(name)                                                                           \
  (&(ccu_nvtx_event){CCU_NVTX_VERSION, sizeof(ccu_nvtx_event), .messageType = CCU_NVTX_ASCII, \
                     .message = (name) ? (name) : ""})

ccu_domain *ccu_domain_create(const char *name) {
  return name && has_nvtx() ? nvtx.nvtxDomainCreateA(name) : NULL;
}

void ccu_domain_destroy(ccu_domain *domain) {
  if (domain && has_nvtx()) nvtx.nvtxDomainDestroy(domain);
}

void ccu_trace_mark(ccu_domain *domain, const char *name) {
  if (has_nvtx()) nvtx.nvtxDomainMarkEx(domain, EVENT(name));
}

ccu_domain *ccu_trace_push(ccu_domain *domain, const char *name) {
  if (has_nvtx()) nvtx.nvtxDomainRangePushEx(domain, EVENT(name));
  return domain;
}

void ccu_trace_pop(ccu_domain *domain) {
  if (has_nvtx()) nvtx.nvtxDomainRangePop(domain);
}

ccu_trace_range ccu_trace_start(ccu_domain *domain, const char *name) {
  return (ccu_trace_range){domain,
                           has_nvtx() ? nvtx.nvtxDomainRangeStartEx(domain, EVENT(name)) : 0};
}

void ccu_trace_end(ccu_trace_range range) {
  if (has_nvtx()) nvtx.nvtxDomainRangeEnd(range.domain, range.id);
}
