/* A profiler, as NVTX loads one. A domain is its own name. */
#include "fake_profiler.h"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <stdio.h>
#include <string.h>

char profiler_log[1024];

static int note(const char *verb, nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
  const size_t used = strlen(profiler_log);
  snprintf(profiler_log + used, sizeof profiler_log - used, "%s %s%s%s; ", verb,
           domain ? (const char *)domain : "default", event ? "/" : "",
           event ? event->message.ascii : "");
  return 0;
}

static nvtxDomainHandle_t create(const char *name) { return (nvtxDomainHandle_t)name; }
static void destroy(nvtxDomainHandle_t domain) { note("destroy", domain, NULL); }
static void mark(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
  note("mark", domain, event);
}
static int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
  return note("push", domain, event);
}
static int pop(nvtxDomainHandle_t domain) { return note("pop", domain, NULL); }
static uint64_t start(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
  return note("start", domain, event), 77;
}
static void end(nvtxDomainHandle_t domain, uint64_t id) {
  note(id == 77 ? "end" : "lose", domain, NULL);
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table);
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
  const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
  NvtxFunctionTable table;
  unsigned size;
  if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size)) return 0;
  *table[NVTX_CBID_CORE2_DomainCreateA] = (NvtxFunctionPointer)create;
  *table[NVTX_CBID_CORE2_DomainDestroy] = (NvtxFunctionPointer)destroy;
  *table[NVTX_CBID_CORE2_DomainMarkEx] = (NvtxFunctionPointer)mark;
  *table[NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)push;
  *table[NVTX_CBID_CORE2_DomainRangePop] = (NvtxFunctionPointer)pop;
  *table[NVTX_CBID_CORE2_DomainRangeStartEx] = (NvtxFunctionPointer)start;
  *table[NVTX_CBID_CORE2_DomainRangeEnd] = (NvtxFunctionPointer)end;
  return 1;
}
