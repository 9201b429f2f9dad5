/* The launch for rows that many blocks share. */
#include "ops/rows/call.h"
#include "split_rows.kernel.h"

DEFINE_LAUNCHER_FOR(launcher, ccu_ops_split_)

/* The blocks that can be resident at once. */
typedef struct capacity {
  size_t blocks, threads, slots;
} capacity;

enum { THREAD_BYTES = CCU_SPLIT_ROW_CHUNKS * CCU_ROW_CHUNK_BYTES };

static capacity capacity_of(const ccu_destination *device) {
  enum { FEWEST_SLOTS = 5, OTHER_BYTES = 1536 /* the kernel's static memory and the driver's */ };
  const size_t room = device->max_shared_bytes / CCU_SPLIT_ROW_RESIDENT - OTHER_BYTES;
  size_t threads = CCU_SPLIT_ROW_MAX_THREADS;
  while (threads * THREAD_BYTES * FEWEST_SLOTS > room) threads /= 2;
  return (capacity){CCU_SPLIT_ROW_RESIDENT * device->multiprocessors, threads,
                    room / (threads * THREAD_BYTES)};
}

/* A team has no more blocks than each has threads. */
static ccu_split_plan plan_for(const row_call *call, capacity all, size_t teams) {
  const size_t parts = ccu_smaller(all.blocks / teams, all.threads);
  const size_t lines = ccu_divide_up(row_bytes(call) / CCU_ROW_CHUNK_BYTES, parts * CCU_ROW_LANES);
  const size_t pieces = ccu_divide_up(lines * CCU_ROW_LANES, all.threads * CCU_SPLIT_ROW_CHUNKS);
  const size_t held = ccu_smaller(pieces, all.slots - CCU_SPLIT_ROW_AHEAD + 1);
  return (ccu_split_plan){.teams = (unsigned)teams,
                          .parts = (unsigned)parts,
                          .part_chunks = (int)(lines * CCU_ROW_LANES),
                          .pieces = (int)pieces,
                          .reread = (int)(pieces - held),
                          .slots = (int)all.slots};
}

/* In the time that memory takes for a row. The teams of a turn share one read of the
 * weights, unless those stay in the L2 cache. */
static double cost_of(const row_call *call, ccu_split_plan plan) {
  enum { CACHED_BYTES = 16 << 20 };
  const double per_row = (call->addend.len ? 4 : 2) + (double)plan.reread / plan.pieces;
  const size_t bytes = call->weight.len + call->bias.len;
  const double vectors = bytes > CACHED_BYTES ? (double)bytes / (double)row_bytes(call) : 0;
  return (double)ccu_divide_up(call->rows, plan.teams) * (plan.teams * per_row + vectors);
}

/* A part of a few pieces leaves its summary time to arrive. But where that allows only a few teams,
 * reading some of a row twice may cost less than reading the weights in each turn. */
static ccu_split_plan choose_plan(const row_call *call, capacity all) {
  enum { FEW_PIECES = 4, FEW_TEAMS = 32 };
  const size_t parts = ccu_divide_up(row_bytes(call), FEW_PIECES * all.threads * THREAD_BYTES);
  const size_t turns = ccu_divide_up(call->rows, all.blocks / ccu_smaller(parts, all.blocks));
  ccu_split_plan best = plan_for(call, all, ccu_divide_up(call->rows, turns));
  const size_t most = ccu_smaller(FEW_TEAMS, ccu_smaller(call->rows, all.blocks));
  for (size_t teams = best.teams + 1; teams <= most; teams++) {
    const ccu_split_plan other = plan_for(call, all, teams);
    if (cost_of(call, other) < cost_of(call, best)) best = other;
  }
  return best;
}

ccu_status ccu_rows_launch_parts(ccu_sequence *sequence, const row_call *call,
                                 const ccu_destination *device) {
  const capacity all = capacity_of(device);
  const ccu_split_plan plan = choose_plan(call, all);
  const ccu_launch shape = {.grid = {.x = (size_t)plan.teams * plan.parts},
                            .block = {.x = all.threads},
                            .shared_bytes = all.slots * all.threads * THREAD_BYTES,
                            .cooperative = true};
  ccu_vector mail;
  CCU_TRY(
      ccu_temporary_vector(sequence, CCU_DTYPE_I64, (call->rows + plan.teams) * plan.parts, &mail));
  return launcher(call)(sequence->stream, shape, ARGUMENTS(call), plan, (ccu_slice_u64){mail.data});
}
