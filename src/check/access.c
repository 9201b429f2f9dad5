#include "check/access.h"

#include "check/order.h"
#include "check/readers.h"
#include "check/report.h"

#include <string.h>

#define INLINED static inline __attribute__((always_inline))

INLINED bool is_plain_read(ccu_touch kind) {
  return kind == CCU_TOUCH_READ || kind == CCU_TOUCH_READ_BY_WARP;
}

INLINED bool conflict(ccu_touch one, ccu_touch other) {
  if (one == CCU_TOUCH_WRITE || other == CCU_TOUCH_WRITE) return true;
  return (is_plain_read(one) && other == CCU_TOUCH_ATOMIC_WRITE) ||
         (one == CCU_TOUCH_ATOMIC_WRITE && is_plain_read(other));
}

INLINED bool still_matters(const ccu_checked_access *access, ccu_stamp old) {
  return ccu_stamp_agent(old) != ccu_stamp_agent(access->stamp) &&
         !ccu_is_past(access->block, access->thread, old);
}

/* Of the accesses that nothing orders, a piece keeps those of the lowest and the highest agent,
 * whoever ran first. Where whole warps and blocks wait, what follows both follows all. Gives the
 * access that found no room, if any. */
INLINED ccu_stamp remember(ccu_stamp pair[2], ccu_stamp mine, bool low_stays, bool high_stays) {
  const ccu_stamp low = pair[0], high = pair[1];
  if (low_stays && high_stays && low.who != high.who) {
    if (mine.who > high.who) return pair[1] = mine, high;
    if (mine.who < low.who) return pair[0] = mine, low;
    return mine;
  }
  const ccu_stamp other = low_stays ? low : high_stays ? high : mine;
  pair[other.who > mine.who] = other;
  pair[other.who <= mine.who] = mine;
  return (ccu_stamp){0};
}

static void remember_by_warp(ccu_shadow *shadow, ccu_shadow_page *page, size_t piece,
                             ccu_stamp read) {
  const ccu_agent agent = ccu_stamp_agent(read);
  const unsigned warp =
      ccu_agent_index(agent) / (ccu_agent_role(agent) == CCU_ROLE_WGMMA ? 1 : CCU_WARP_SIZE);
  if (ccu_shadow_prepare(shadow, page, CCU_TOUCH_READ_BY_WARP, page->piece_bits))
    page->stamps[CCU_TOUCH_READ_BY_WARP][piece * CCU_MAX_WARPS + warp] = read;
}

/* What the pieces of one access showed. */
typedef struct outcome {
  bool any_written, any_unwritten;
  ccu_stamp rival; /* the first that it races with */
  ccu_touch rival_kind;
  uintptr_t rival_address;
} outcome;

INLINED void visit_piece(const ccu_checked_access *access, ccu_touch kind, const ccu_region *region,
                         ccu_shadow_page *page, size_t at, outcome *seen) {
  const size_t piece = at % CCU_SHADOW_PAGE_BYTES >> page->piece_bits;
  bool is_written = false;
  ccu_readers_take_back(region->owner, page, at);
#pragma GCC unroll 5
  for (ccu_touch other = 0; other < CCU_TOUCH_KINDS; other++) {
    if (!(conflict(kind, other) || ccu_touch_writes(other)) || !page->stamps[other]) continue;
    const ccu_stamp *stamps = page->stamps[other] + piece * ccu_stamps_per_piece(other);
    is_written |= ccu_touch_writes(other) && stamps->who;
    for (size_t i = 0; conflict(kind, other) && i < ccu_stamps_per_piece(other); i++)
      if (CCU_RARELY(!ccu_is_past(access->block, access->thread, stamps[i])) && !seen->rival.time)
        seen->rival = stamps[i], seen->rival_kind = other,
        seen->rival_address = region->shadow->begin + at;
  }
  seen->any_written |= is_written;
  seen->any_unwritten |= !is_written;
  if (kind == CCU_TOUCH_WRITE) {
    page->stamps[kind][piece] = access->stamp;
    return;
  }
  ccu_stamp *pair = &page->stamps[kind][2 * piece];
  const ccu_stamp left_out =
      remember(pair, access->stamp, still_matters(access, pair[0]), still_matters(access, pair[1]));
  if (kind == CCU_TOUCH_READ && CCU_RARELY(region->keeps_warps) && left_out.time)
    remember_by_warp(region->shadow, page, piece, left_out);
}

/* Only one thread of the pool reaches a block's shared memory, so that needs no lock. */
INLINED void visit_pages(const ccu_checked_access *access, ccu_touch kind, const ccu_region *region,
                         outcome *seen) {
  ccu_shadow *shadow = region->shadow;
  size_t at = access->address - shadow->begin;
  const size_t end = at + access->bytes;
  const unsigned bits = (unsigned)__builtin_ctzl(at | end | CCU_LARGEST_PIECE);
  while (at < end) {
    ccu_shadow_page *page = &shadow->pages[at / CCU_SHADOW_PAGE_BYTES];
    if (!region->owner) ccu_page_lock(page);
    else if (CCU_RARELY(bits < page->piece_bits)) ccu_readers_take_back_page(region->owner, page);
    if (!CCU_RARELY(!page->stamps[kind] || bits < page->piece_bits) ||
        ccu_shadow_prepare(shadow, page, kind, bits)) {
      do {
        visit_piece(access, kind, region, page, at, seen);
        at += (size_t)1 << page->piece_bits;
      } while (at < end && at % CCU_SHADOW_PAGE_BYTES);
    } else at = end;
    if (!region->owner) ccu_page_unlock(page);
  }
}

INLINED void visit_flags(const ccu_checked_access *access, ccu_touch kind, const ccu_region *region,
                         outcome *seen) {
  unsigned char *flags = region->written + (access->address - region->stretch.begin);
  size_t count = 0;
  for (size_t i = 0; access->needs && i < access->bytes; i++) count += flags[i];
  seen->any_written = count > 0;
  seen->any_unwritten = count < access->bytes;
  if (ccu_touch_writes(kind)) memset(flags, 1, access->bytes);
}

/* `kind` is the access's, as a constant. */
INLINED void visit_as(const ccu_checked_access *access, ccu_touch kind, const ccu_region *region) {
  outcome seen = {0};
  if (region->shadow) visit_pages(access, kind, region, &seen);
  if (CCU_RARELY(seen.rival.time))
    ccu_report_race(*access, region, seen.rival_address, seen.rival, seen.rival_kind);
  if (region->written) visit_flags(access, kind, region, &seen);
  else if (!region->owner) return;
  if (CCU_RARELY(seen.any_unwritten && access->needs) &&
      (access->needs == CCU_NEEDS_ALL || !seen.any_written))
    ccu_report_unwritten(*access, region);
}

static void visit(const ccu_checked_access *access, const ccu_region *region) {
  if (access->kind == CCU_TOUCH_WRITE) visit_as(access, CCU_TOUCH_WRITE, region);
  else if (access->kind == CCU_TOUCH_READ) visit_as(access, CCU_TOUCH_READ, region);
  else visit_as(access, access->kind, region);
}

void ccu_check_or_end(const ccu_checked_access *access) {
  bool is_valid;
  const ccu_region *region = ccu_region_find(access, &is_valid);
  if (!is_valid) ccu_report_end(access->block);
  if (region) visit(access, region);
}

INLINED ccu_needs needs_of(const ccu_check_site *site, size_t bytes) {
  if (site->kind == CCU_SITE_WRITE || site->kind == CCU_SITE_ATOMIC_WRITE) return CCU_NEEDS_NONE;
  return bytes <= site->alignment ? CCU_NEEDS_ALL : CCU_NEEDS_ANY;
}

INLINED ccu_checked_access describe(ccu_checked_block *block, unsigned thread, ccu_touch kind,
                                    const void *address, size_t bytes, unsigned site) {
  return (ccu_checked_access){block,
                              thread,
                              kind,
                              needs_of(&block->sites[site], bytes),
                              ccu_thread_stamp(block, thread, site),
                              (uintptr_t)address,
                              bytes};
}

static void *stand_in(const ccu_checked_access *access) {
  if (access->bytes > CCU_SCRATCH_BYTES) ccu_report_end(access->block);
  unsigned char *scratch = access->block->scratch[ccu_touch_writes(access->kind)];
  return memset(scratch, 0, access->bytes);
}

static __attribute__((noinline)) void *check_in_full(ccu_checked_block *block, unsigned thread,
                                                     void *address, const void *origin,
                                                     size_t bytes, unsigned number) {
  static const ccu_touch kinds[] = {[CCU_SITE_READ] = CCU_TOUCH_READ,
                                    [CCU_SITE_WRITE] = CCU_TOUCH_WRITE,
                                    [CCU_SITE_VOLATILE_DATA] = CCU_TOUCH_ATOMIC_READ,
                                    [CCU_SITE_ATOMIC_READ] = CCU_TOUCH_ATOMIC_READ,
                                    [CCU_SITE_ATOMIC_WRITE] = CCU_TOUCH_ATOMIC_WRITE,
                                    [CCU_SITE_ATOMIC_UPDATE] = CCU_TOUCH_ATOMIC_WRITE};
  const ccu_check_site *site = &block->sites[number];
  ccu_checked_access access = describe(block, thread, kinds[site->kind], address, bytes, number);
  access.origin = origin;
  bool is_valid = true;
  if (!bytes) return address;
  const ccu_region *region = ccu_region_find(&access, &is_valid);
  if (!is_valid) return stand_in(&access);
  if (access.address % site->alignment) {
    ccu_report_misaligned(&access, region, site->alignment);
    return stand_in(&access);
  }
  if (!region) return address;
  if (site->kind == CCU_SITE_VOLATILE_DATA && region->owner) access.kind = CCU_TOUCH_READ;
  visit(&access, region);
  if (access.kind == CCU_TOUCH_ATOMIC_WRITE && region->shadow)
    ccu_signal_send(block, thread, region, access.address);
  return address;
}

/* Like ccu_is_past, but knows only of the thread itself and of __syncthreads. */
INLINED bool is_plainly_past(ccu_stamp stamp, ccu_agent me, uint32_t floor) {
  const ccu_agent difference = ccu_stamp_agent(stamp) ^ me;
  return stamp.time <= floor ? !(difference >> CCU_INDEX_BITS) || !stamp.time : !difference;
}

/* The common case: a plain access of one piece that is plainly in order. Gives false for any other,
 * with nothing changed. */
INLINED bool note_quickly(ccu_checked_block *block, const ccu_region *region,
                          ccu_shadow_page *page, size_t at, size_t bytes, ccu_stamp mine,
                          bool writes) {
  const ccu_agent me = ccu_stamp_agent(mine);
  const uint32_t floor = block->floor;
  if (page->has_atomics || bytes != (size_t)1 << page->piece_bits || at & (bytes - 1) ||
      !page->stamps[writes ? CCU_TOUCH_WRITE : CCU_TOUCH_READ])
    return false;
  const size_t piece = at % CCU_SHADOW_PAGE_BYTES >> page->piece_bits;
  if (region->owner) ccu_readers_take_back(block, page, at);
  ccu_stamp *const written = page->stamps[CCU_TOUCH_WRITE], *const read =
                                                                page->stamps[CCU_TOUCH_READ];
  const ccu_stamp write = written ? written[piece] : (ccu_stamp){0};
  if (!is_plainly_past(write, me, floor) || (!writes && !write.time && region->owner)) return false;
  const bool low_is_past = !read || is_plainly_past(read[2 * piece], me, floor),
             high_is_past = !read || is_plainly_past(read[2 * piece + 1], me, floor);
  if (writes) {
    if (low_is_past && high_is_past) written[piece] = mine;
    return low_is_past && high_is_past;
  }
  if (block->threads_know_more || block->past.clocks[CCU_KNOWN]) return false;
  remember(&read[2 * piece], mine, !low_is_past, !high_is_past);
  if (region->owner && write.time <= floor && read[2 * piece + 1].who == mine.who &&
      ccu_stamp_agent(read[2 * piece]) < me)
    ccu_readers_lend(block, page, at, mine);
  return true;
}

INLINED bool check_quickly(ccu_checked_block *block, const ccu_region *region,
                           uintptr_t address, size_t bytes, ccu_stamp mine, bool writes) {
  if (!region->shadow || region->keeps_warps) return !region->shadow && !region->written;
  if (region->written && !writes) return false;
  const size_t at = address - region->shadow->begin;
  ccu_shadow_page *page = &region->shadow->pages[at / CCU_SHADOW_PAGE_BYTES];
  if (region->owner) return note_quickly(block, region, page, at, bytes, mine, writes);
  if (atomic_exchange_explicit(&page->is_locked, true, memory_order_acquire)) return false;
  const bool is_noted = note_quickly(block, region, page, at, bytes, mine, writes);
  ccu_page_unlock(page);
  for (size_t i = 0; is_noted && region->written && i < bytes; i++)
    region->written[address - region->stretch.begin + i] = 1;
  return is_noted;
}

void *ccu_check_access(ccu_cpu_block *cpu_block, unsigned thread, void *address, const void *origin,
                       size_t bytes, unsigned number) {
  ccu_checked_block *block = ((ccu_resident *)cpu_block)->check;
  const ccu_check_site *site = &block->sites[number];
  const ccu_region *region = cpu_block->memos[number].region;
  const ccu_stamp mine = ccu_thread_stamp(block, thread, number);
  const uintptr_t at = (uintptr_t)address;
  cpu_block->access_sites[thread] = number;
  if (region && bytes && !(at & (site->alignment - 1)) &&
      ccu_stretch_holds(region->stretch, at, bytes) &&
      (site->kind == CCU_SITE_READ
           ? check_quickly(block, region, at, bytes, mine, false)
           : site->kind == CCU_SITE_WRITE && check_quickly(block, region, at, bytes, mine, true)))
    return address;
  return check_in_full(block, thread, address, origin, bytes, number);
}

/* A thread that has seen the atomics' result comes after them, and may reset their word. */
static void retire_atomics(const ccu_checked_access *access, const ccu_region *region) {
  const size_t at = access->address - region->shadow->begin;
  ccu_shadow_page *page = &region->shadow->pages[at / CCU_SHADOW_PAGE_BYTES];
  ccu_page_lock(page);
  const size_t first = at % CCU_SHADOW_PAGE_BYTES >> page->piece_bits;
  for (ccu_touch kind = CCU_TOUCH_ATOMIC_WRITE; kind <= CCU_TOUCH_ATOMIC_READ; kind++)
    for (size_t i = 0; page->stamps[kind] && i < 2 * (access->bytes >> page->piece_bits); i++) {
      ccu_stamp *stamp = &page->stamps[kind][2 * first + i];
      if (ccu_stamp_agent(*stamp) != ccu_stamp_agent(access->stamp)) stamp->time = 0;
    }
  ccu_page_unlock(page);
}

void ccu_check_observe(ccu_cpu_block *cpu_block, unsigned thread, const void *address,
                       unsigned number) {
  ccu_checked_block *block = ((ccu_resident *)cpu_block)->check;
  const ccu_check_site *site = &block->sites[number];
  const ccu_checked_access access =
      describe(block, thread, CCU_TOUCH_ATOMIC_READ, address, site->alignment, number);
  bool is_valid;
  const ccu_region *region =
      access.address % site->alignment ? NULL : ccu_region_find(&access, &is_valid);
  if (!region || !region->shadow || (site->kind == CCU_SITE_VOLATILE_DATA && region->owner)) return;
  retire_atomics(&access, region);
  ccu_signal_receive(block, thread, region, access.address);
}
