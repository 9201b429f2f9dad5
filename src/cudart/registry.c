/* The kernels and variables of the program's .cu objects, by the addresses that host code has.
 *
 * Every launch looks here, so readers take no lock. For that, a hash table that is outgrown and a
 * symbol that is unloaded both stay in memory. An object's handle is its module's info. */
#include "cudart/stand_in.h"

#include <ccuda/cudart/detail/compiler.h>
#include <stdlib.h>
#include <string.h>

typedef struct symbol_table {
  size_t mask, used;
  struct symbol_table *outgrown;
  ccu_cudart_symbol *_Atomic slots[];
} symbol_table;

static pthread_mutex_t registering = PTHREAD_MUTEX_INITIALIZER;
static symbol_table *_Atomic symbols;

static size_t first_slot(const symbol_table *table, const void *host) {
  return (size_t)((uintptr_t)host * 0x9e3779b97f4a7c15 >> 32) & table->mask;
}

ccu_cudart_symbol *ccu_cudart_lookup(const void *host) {
  symbol_table *table = symbols;
  if (!table) return NULL;
  for (size_t slot = first_slot(table, host);; slot = (slot + 1) & table->mask) {
    ccu_cudart_symbol *symbol = table->slots[slot];
    if (!symbol || (symbol->host == host && symbol->module)) return symbol;
  }
}

ccu_cudart_symbol *ccu_cudart_search(bool (*matches)(ccu_cudart_symbol *, const void *),
                                     const void *context) {
  symbol_table *table = symbols;
  for (size_t slot = 0; table && slot <= table->mask; slot++) {
    ccu_cudart_symbol *symbol = table->slots[slot];
    if (symbol && symbol->module && matches(symbol, context)) return symbol;
  }
  return NULL;
}

static void put_symbol(symbol_table *table, ccu_cudart_symbol *symbol) {
  size_t slot = first_slot(table, symbol->host);
  while (table->slots[slot]) slot = (slot + 1) & table->mask;
  table->slots[slot] = symbol;
  table->used++;
}

static bool make_room(void) {
  symbol_table *old = symbols;
  if (old && old->used < old->mask / 2) return true;
  const size_t slots = old ? 2 * (old->mask + 1) : 64;
  symbol_table *table = calloc(1, sizeof *table + slots * sizeof *table->slots);
  if (!table) return false;
  table->mask = slots - 1;
  table->outgrown = old;
  for (size_t slot = 0; old && slot <= old->mask; slot++)
    if (old->slots[slot] && old->slots[slot]->module) put_symbol(table, old->slots[slot]);
  symbols = table;
  return true;
}

/* Without memory it is left out, and its use fails. */
static void add_symbol(const void *host, const ccu_module_info *module, size_t index,
                       bool is_kernel, bool is_managed, ccu_module loaded) {
  ccu_cudart_symbol *symbol = malloc(sizeof *symbol);
  if (!symbol) return;
  *symbol = (ccu_cudart_symbol){host, module, index, is_kernel, is_managed, -1, -1, NULL, loaded};
  pthread_mutex_lock(&registering);
  if (make_room()) put_symbol(symbols, symbol);
  else free(symbol);
  pthread_mutex_unlock(&registering);
}

void ccu_cudart_add_alias(const ccu_cudart_symbol *symbol, const void *address) {
  ccu_cudart_symbol *old = ccu_cudart_lookup(address);
  if (old && old->module == symbol->module && old->index == symbol->index) return;
  if (old) old->module = NULL; /* from before a reset */
  add_symbol(address, symbol->module, symbol->index, false, true, (ccu_module){0});
}

void ccu_cudart_add_loaded(ccu_module module, const ccu_module_info *info) {
  for (size_t i = 0; i < info->kernel_count; i++)
    add_symbol(&info->kernels[i], info, i, true, false, module);
}

static bool reset_symbol(ccu_cudart_symbol *symbol, const void *unused) {
  (void)unused;
  symbol->managed_address = NULL;
  if (symbol->loaded.id) symbol->module = NULL;
  return false;
}

void ccu_cudart_reset_symbols(void) { ccu_cudart_search(reset_symbol, NULL); }

cudaError_t ccu_cudart_find_symbol(const void *host, bool is_kernel, ccu_cudart_symbol **symbol) {
  *symbol = ccu_cudart_lookup(host);
  const cudaError_t error = is_kernel ? cudaErrorInvalidDeviceFunction : cudaErrorInvalidSymbol;
  if (!*symbol || (*symbol)->is_kernel != is_kernel)
    return ccu_cudart_fail(
        error, "%p is not %s", host,
        is_kernel ? "a kernel"
                  : "a __device__ or __constant__ variable, named without & or quotes");
  if ((*symbol)->index != SIZE_MAX) return cudaSuccess;
  const ccu_module_info *module = (*symbol)->module;
  return ccu_cudart_fail(error, "%s %s", module->source,
                         module->abi_version != CCU_ABI_VERSION
                             ? "was compiled by another version of ccuda; compile it again"
                             : "has no device code for it");
}

static size_t kernel_index(const ccu_module_info *module, const char *symbol) {
  for (size_t i = 0; module->abi_version == CCU_ABI_VERSION && i < module->kernel_count; i++)
    if (strcmp(module->kernels[i].symbol, symbol) == 0) return i;
  return SIZE_MAX;
}

static size_t variable_index(const ccu_module_info *module, const char *symbol) {
  for (size_t i = 0; module->abi_version == CCU_ABI_VERSION && i < module->variable_count; i++)
    if (module->variables[i].name && strcmp(module->variables[i].symbol, symbol) == 0) return i;
  return SIZE_MAX;
}

void **__cudaRegisterFatBinary(void *fat_binary) {
  return (void **)((ccu_fat_binary *)fat_binary)->module;
}

void __cudaRegisterFatBinaryEnd(void **handle) { (void)handle; }

int __cudaRegisterFunction(void **handle, const void *stub, const char *name, const char *same_name,
                           int thread_limit, void *thread, void *block, void *block_size,
                           void *grid_size, int *warp_size) {
  (void)same_name, (void)thread_limit, (void)thread, (void)block, (void)block_size, (void)grid_size,
      (void)warp_size;
  const ccu_module_info *module = (const ccu_module_info *)handle;
  add_symbol(stub, module, kernel_index(module, name), true, false, (ccu_module){0});
  return 0;
}

void __cudaRegisterVar(void **handle, const void *shadow, const char *name, const char *same_name,
                       int is_extern, size_t bytes, int is_constant, int is_global) {
  (void)same_name, (void)is_extern, (void)bytes, (void)is_constant, (void)is_global;
  const ccu_module_info *module = (const ccu_module_info *)handle;
  const size_t index = variable_index(module, name);
  add_symbol(shadow, module, index, false, index != SIZE_MAX && module->variables[index].is_managed,
             (ccu_module){0});
}

static bool unload_symbol(ccu_cudart_symbol *symbol, const void *module) {
  if (symbol->module == module) symbol->module = NULL;
  return false;
}

void __cudaUnregisterFatBinary(void **handle) {
  ccu_cudart_search(unload_symbol, (const void *)handle);
}
