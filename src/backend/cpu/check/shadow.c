#include "backend/cpu/check/shadow.h"

#include "backend/cpu/check/allocations.h"
#include "backend/cpu/check/checker.h"
#include "system/system.h"

#include <search.h>
#include <string.h>

static size_t count_pages(const ccu_shadow *shadow) {
  return (shadow->bytes + CCU_SHADOW_PAGE_BYTES - 1) / CCU_SHADOW_PAGE_BYTES;
}

ccu_shadow *ccu_shadow_create(uintptr_t begin, uintptr_t end) {
  ccu_shadow *shadow = ccu_check_alloc(1, sizeof *shadow);
  if (!shadow) return NULL;
  shadow->begin = begin - begin % CCU_LARGEST_PIECE;
  shadow->bytes = end - shadow->begin;
  pthread_mutex_init(&shadow->lock, NULL);
  shadow->pages = ccu_check_alloc(count_pages(shadow), sizeof *shadow->pages);
  if (shadow->pages) return shadow;
  free(shadow);
  return NULL;
}

size_t ccu_shadow_pieces(const ccu_shadow *shadow, const ccu_shadow_page *page, unsigned bits) {
  const size_t left = shadow->bytes - (size_t)(page - shadow->pages) * CCU_SHADOW_PAGE_BYTES,
               rounded = (left + CCU_LARGEST_PIECE - 1) / CCU_LARGEST_PIECE * CCU_LARGEST_PIECE;
  return (rounded < CCU_SHADOW_PAGE_BYTES ? rounded : CCU_SHADOW_PAGE_BYTES) >> bits;
}

static size_t piece_record_bytes(ccu_touch kind) {
  return ccu_stamps_per_piece(kind) * sizeof(ccu_stamp);
}

typedef struct ccu_slab {
  struct ccu_slab *next;
  size_t used, room;
  unsigned char bytes[];
} slab;

/* Most of the time for a large shadow would go on page faults, so it takes huge pages, and leaves
 * them to later launches. */
static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;
static slab *spare;

static slab *take_spare(void) {
  pthread_mutex_lock(&spare_lock);
  slab *taken = spare;
  if (taken) spare = taken->next;
  pthread_mutex_unlock(&spare_lock);
  return taken;
}

static slab *take_huge_slab(void) {
  slab *taken = take_spare();
  return taken ? taken : ccu_system_huge_page();
}

static void release_slab(slab *used) {
  if (sizeof *used + used->room != CCU_HUGE_PAGE_BYTES) {
    free(used);
    return;
  }
  pthread_mutex_lock(&spare_lock);
  used->next = spare;
  spare = used;
  pthread_mutex_unlock(&spare_lock);
}

void ccu_check_trim(void) {
  for (slab *taken; (taken = take_spare());) free(taken);
}

static slab *add_slab(ccu_shadow *shadow, size_t needed) {
  const bool is_large = shadow->bytes >= CCU_HUGE_PAGE_BYTES && shadow->slabs;
  const size_t bytes = is_large ? CCU_HUGE_PAGE_BYTES : sizeof(slab) + needed;
  slab *made = is_large ? take_huge_slab() : malloc(bytes);
  if (!made) {
    ccu_check_shortages++;
    return NULL;
  }
  *made = (slab){shadow->slabs, 0, bytes - sizeof *made};
  return shadow->slabs = made;
}

/* Zeroed memory that lasts as long as the shadow, or NULL. */
static void *cut(ccu_shadow *shadow, size_t bytes) {
  pthread_mutex_lock(&shadow->lock);
  slab *from = shadow->slabs;
  if (!from || from->room - from->used < bytes) from = add_slab(shadow, bytes);
  unsigned char *memory = from ? from->bytes + from->used : NULL;
  if (from) from->used += bytes;
  pthread_mutex_unlock(&shadow->lock);
  return memory ? memset(memory, 0, bytes) : NULL;
}

static void split_pieces(ccu_shadow *shadow, ccu_shadow_page *page, unsigned bits) {
  const size_t count = ccu_shadow_pieces(shadow, page, bits);
  for (ccu_touch kind = 0; kind < CCU_TOUCH_KINDS; kind++) {
    if (!page->stamps[kind]) continue;
    const size_t size = piece_record_bytes(kind);
    char *whole = (char *)page->stamps[kind], *parts = cut(shadow, count * size);
    for (size_t i = 0; parts && i < count; i++)
      memcpy(parts + i * size, whole + (i >> (page->piece_bits - bits)) * size, size);
    page->stamps[kind] = (ccu_stamp *)(void *)parts;
  }
  page->piece_bits = (unsigned char)bits;
}

bool ccu_shadow_prepare(ccu_shadow *shadow, ccu_shadow_page *page, ccu_touch kind,
                        unsigned piece_bits) {
  if (!page->is_used || piece_bits < page->piece_bits) split_pieces(shadow, page, piece_bits);
  page->is_used = true;
  page->has_atomics |= kind == CCU_TOUCH_ATOMIC_WRITE || kind == CCU_TOUCH_ATOMIC_READ;
  if (!page->stamps[kind])
    page->stamps[kind] =
        cut(shadow, ccu_shadow_pieces(shadow, page, page->piece_bits) * piece_record_bytes(kind));
  return page->stamps[kind] != NULL;
}

static int compare_signals(const void *one, const void *other) {
  const ccu_signal *a = one, *b = other;
  return (a->address > b->address) - (a->address < b->address);
}

ccu_signal *ccu_shadow_signal(ccu_shadow *shadow, uintptr_t address, bool make) {
  ccu_signal **found =
      (ccu_signal **)tfind(&(ccu_signal){address}, &shadow->signals, compare_signals);
  if (found || !make) return found ? *found : NULL;
  ccu_signal *signal = ccu_check_alloc(1, sizeof *signal);
  if (!signal) return NULL;
  signal->address = address;
  shadow->has_signals = true;
  if (tsearch(signal, &shadow->signals, compare_signals)) return signal;
  ccu_check_shortages++;
  free(signal);
  return NULL;
}

void ccu_signal_clear(ccu_signal *signal) {
  ccu_clock_set(&signal->on_device, NULL);
  ccu_clock_set(&signal->in_block, NULL);
  ccu_clock_set(&signal->proxied_shared, NULL);
  ccu_clock_set(&signal->proxied_global, NULL);
}

static void free_signal(void *signal) {
  ccu_signal_clear(signal);
  free(signal);
}

void ccu_shadow_clear(ccu_shadow *shadow) {
  for (ccu_shadow_page *page = shadow->pages; page < shadow->pages + count_pages(shadow); page++)
    for (ccu_touch kind = 0; kind < CCU_TOUCH_KINDS; kind++)
      if (page->stamps[kind])
        memset(page->stamps[kind], 0,
               ccu_shadow_pieces(shadow, page, page->piece_bits) * piece_record_bytes(kind));
  tdestroy(shadow->signals, free_signal);
  shadow->signals = NULL;
  shadow->has_signals = false;
}

void ccu_shadow_destroy(ccu_shadow *shadow) {
  if (!shadow) return;
  for (slab *next; shadow->slabs; shadow->slabs = next) {
    next = shadow->slabs->next;
    release_slab(shadow->slabs);
  }
  tdestroy(shadow->signals, free_signal);
  pthread_mutex_destroy(&shadow->lock);
  free(shadow->pages);
  free(shadow);
}
