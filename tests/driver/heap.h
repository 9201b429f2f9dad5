/* Counts the library's heap allocations, and fails one on request. */
#ifndef HEAP_H
#define HEAP_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

extern struct heap {
  _Atomic size_t attempts;
  _Atomic size_t fail_at;  /* the attempt with this number fails; they count from 1 */
  _Atomic bool stays_full; /* and so do all after it */
  _Atomic ptrdiff_t live;
} heap;

#endif
