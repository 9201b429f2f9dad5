#include "cpu/scheduler.h"

#include "system/system.h"

#include <stdio.h>
#include <stdlib.h>

enum {
  ARENA_ALIGNMENT = 1024,
  POLLS_BEFORE_ADMITTING = 1 << 16, /* about a millisecond */
};

static size_t align_up(size_t bytes) {
  return (bytes + ARENA_ALIGNMENT - 1) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
}

static void set_failure(ccu_job *job, ccu_status status, const char *where, const char *cause) {
  ccu_status none = CCU_OK;
  if (atomic_compare_exchange_strong(&job->status, &none, status))
    snprintf(job->message, sizeof job->message, "kernel %s%s: %s", job->kernel->name, where, cause);
}

static _Noreturn void go_home(ccu_scheduler *scheduler) {
  void *abandoned;
  ccu_context_switch(&abandoned, scheduler->home);
  __builtin_unreachable();
}

void ccu_scheduler_fail(ccu_scheduler *scheduler, ccu_status status, const ccu_resident *resident,
                        const unsigned *thread, const char *cause) {
  char where[128] = "";
  int length = 0;
  if (resident) {
    const uint3 index = resident->block.index;
    length = snprintf(where, sizeof where, ", block (%u, %u, %u)", index.x, index.y, index.z);
  }
  if (thread) {
    const dim3 size = scheduler->job->block;
    snprintf(where + length, sizeof where - (size_t)length, ", thread (%u, %u, %u)",
             *thread % size.x, *thread / size.x % size.y, *thread / size.x / size.y);
  }
  set_failure(scheduler->job, status, where, cause);
  go_home(scheduler);
}

static _Noreturn void fail_for_memory(ccu_scheduler *scheduler) {
  ccu_scheduler_fail(scheduler, CCU_ERROR_KERNEL, NULL, NULL,
                     "the host ran out of memory for its threads");
}

static ccu_resident *spare_resident(ccu_scheduler *scheduler) {
  for (ccu_resident *resident = scheduler->residents; resident; resident = resident->next)
    if (!resident->running) return resident;

  const ccu_job *job = scheduler->job;
  const size_t head = align_up(sizeof(ccu_resident)),
               fixed = align_up(job->kernel->cpu_shared_bytes);
  unsigned char *memory =
      aligned_alloc(ARENA_ALIGNMENT, head + fixed + align_up(job->dynamic_shared_bytes));
  if (!memory) fail_for_memory(scheduler);
  ccu_resident *resident = (ccu_resident *)(void *)memory;
  resident->block = (ccu_cpu_block){.services = &ccu_cpu_services_table,
                                    .params = job->params,
                                    .size = job->block,
                                    .grid = job->grid,
                                    .shared = memory + head,
                                    .dynamic_shared = memory + head + fixed,
                                    .threads = job->block.x * job->block.y * job->block.z};
  resident->scheduler = scheduler;
  resident->next = scheduler->residents;
  return scheduler->residents = resident;
}

static bool claim_block(ccu_scheduler *scheduler, uint64_t *number) {
  ccu_job *job = scheduler->job;
  if (scheduler->next_block == scheduler->claim_end) {
    const uint64_t first =
        atomic_fetch_add_explicit(&job->claimed, job->blocks_per_claim, memory_order_relaxed);
    if (first >= job->blocks || job->status) return false;
    scheduler->next_block = first;
    scheduler->claim_end =
        job->blocks - first < job->blocks_per_claim ? job->blocks : first + job->blocks_per_claim;
  }
  *number = scheduler->next_block++;
  return true;
}

/* Makes the next block resident, if there is one and it can have its fibers. */
static bool admit_block(ccu_scheduler *scheduler) {
  if ((scheduler->running_count + 1) * scheduler->fibers_per_block > scheduler->reserved_fibers) {
    if (scheduler->job->claimed >= scheduler->job->blocks ||
        !ccu_fibers_reserve(scheduler->fibers_per_block, false))
      return false;
    scheduler->reserved_fibers += scheduler->fibers_per_block;
  }
  uint64_t number;
  if (!claim_block(scheduler, &number)) return false;
  ccu_resident *resident = spare_resident(scheduler);
  ccu_cpu_block *block = &resident->block;
  const uint64_t row = number / block->grid.x;
  block->index = (uint3){(unsigned)(number % block->grid.x), (unsigned)(row % block->grid.y),
                         (unsigned)(row / block->grid.y)};
  block->started = 0;
  block->next_thread = (uint3){0};
  block->has_waited = false;
  resident->running = true;
  scheduler->running_count++;
  scheduler->starting = resident;
  return true;
}

/* The thread to resume, or NULL where a new one should start. Goes home when all is done. */
static ccu_fiber *choose_next(ccu_scheduler *scheduler) {
  if (scheduler->woken.first) return ccu_fibers_pop(&scheduler->woken);
  if (scheduler->starting &&
      scheduler->starting->block.started < scheduler->starting->block.threads)
    return NULL;
  if (scheduler->polling.first) {
    if (++scheduler->fruitless_polls > POLLS_BEFORE_ADMITTING) {
      scheduler->fruitless_polls = 0;
      if (scheduler->job->status) go_home(scheduler); /* what they poll for may never come */
      if (admit_block(scheduler)) return NULL;
    }
    return ccu_fibers_pop(&scheduler->polling);
  }
  for (ccu_resident *resident = scheduler->residents; resident; resident = resident->next)
    if (resident->running) ccu_resident_report_deadlock(resident);
  if (!admit_block(scheduler)) go_home(scheduler);
  return NULL;
}

static void switch_to(ccu_scheduler *scheduler, ccu_fiber *next) {
  ccu_fiber *current = scheduler->current;
  scheduler->current = next;
  if (next != current) ccu_context_switch(&current->context, next->context);
}

/* The life of a fiber: it starts threads whenever there is none to resume. */
static void start_threads(void *argument) {
  ccu_scheduler *scheduler = argument;
  for (;;) {
    ccu_fiber *next = choose_next(scheduler);
    if (next) {
      scheduler->current->next = scheduler->idle;
      scheduler->idle = scheduler->current;
      switch_to(scheduler, next);
      continue;
    }
    ccu_resident *resident = scheduler->starting;
    const unsigned thread = scheduler->job->kernel->cpu_entry(&resident->block);
    scheduler->fruitless_polls = 0;
    if (resident->block.has_waited) ccu_resident_retire(resident, thread);
    if (resident->block.has_waited && resident->live) continue;
    resident->running = false;
    scheduler->running_count--;
  }
}

static ccu_fiber *new_fiber(ccu_scheduler *scheduler) {
  ccu_fiber *fiber = ccu_fiber_take();
  if (!fiber) return NULL;
  fiber->next_held = scheduler->held;
  scheduler->held = fiber;
  fiber->context = ccu_context_prepare(fiber, start_threads, scheduler);
  return fiber;
}

void ccu_scheduler_wait(ccu_scheduler *scheduler) {
  ccu_fiber *next = choose_next(scheduler);
  if (!next && scheduler->idle) {
    next = scheduler->idle;
    scheduler->idle = next->next;
  }
  if (!next) next = new_fiber(scheduler);
  if (!next) fail_for_memory(scheduler);
  switch_to(scheduler, next);
}

void ccu_job_work(ccu_job *job, bool is_helper) {
  const size_t fibers = job->kernel->cpu_waits ? job->block.x * job->block.y * job->block.z : 1;
  if (!ccu_fibers_reserve(fibers, !is_helper)) return;
  ccu_scheduler scheduler = {.job = job, .fibers_per_block = fibers, .reserved_fibers = fibers};
  scheduler.current = new_fiber(&scheduler);
  if (scheduler.current) ccu_context_switch(&scheduler.home, scheduler.current->context);
  else if (!is_helper) set_failure(job, CCU_ERROR_KERNEL, "", "the host has no memory for a stack");

  ccu_fibers_give_back(scheduler.held, scheduler.reserved_fibers);
  while (scheduler.residents) {
    ccu_resident *resident = scheduler.residents;
    scheduler.residents = resident->next;
    free(resident);
  }
}
