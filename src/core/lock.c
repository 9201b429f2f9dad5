/* The one lock. It is a futex of ccuda's own only so that it can be inlined: a pthread mutex's
 * hundred instructions are an eighth of all that a checked launch adds. */
#include "core/object.h"
#include "system/system.h"

#include <limits.h>
#include <stdatomic.h>

enum { FREE, HELD, WANTED };
static _Atomic unsigned lock_state, changes;
static unsigned change_waiters;

__attribute__((cold, noinline)) static void lock_when_free(void) {
  while (atomic_exchange_explicit(&lock_state, WANTED, memory_order_acquire) != FREE)
    ccu_system_sleep_on(&lock_state, WANTED, 0);
}

void ccu_lock(void) {
  unsigned expected = FREE;
  if (CCU_RARELY(!atomic_compare_exchange_strong_explicit(
          &lock_state, &expected, HELD, memory_order_acquire, memory_order_relaxed)))
    lock_when_free();
}

void ccu_unlock(void) {
  if (CCU_RARELY(atomic_exchange_explicit(&lock_state, FREE, memory_order_release) == WANTED))
    ccu_system_wake(&lock_state, 1);
}

__attribute__((noinline)) void ccu_await_change_for(long microseconds) {
  const unsigned seen = changes;
  change_waiters++;
  ccu_unlock();
  ccu_system_sleep_on(&changes, seen, microseconds);
  ccu_lock();
  change_waiters--;
}

void ccu_notify(void) {
  if (!CCU_RARELY(change_waiters)) return;
  changes++;
  ccu_system_wake(&changes, INT_MAX);
}
