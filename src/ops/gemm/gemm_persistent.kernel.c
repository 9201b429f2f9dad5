/* The matrix product on sm_90a where c has many tiles, of 128 rows and 64 to 256 columns. Each
 * block is persistent: it stays for many tiles. pipeline.h makes their sums, and this file sends
 * them on:
 *
 *     sums (f32, in registers) ----> a part, through global memory to another block
 *       |
 *       |  the epilogue: scale, bias, activation, gate, residual, round
 *       v
 *     backlog (16 bits, in registers) -- a strip --> shared memory ---- TMA ----> c
 *
 *   job      The kernel's arguments: one whole product.
 *   task     A run of steps of one tile. The producer works out its block's tasks from the schedule
 *            in tile.h, and sends each to the consumers with its first stage.
 *   part     The sums over some steps of a tile that another cluster owns. As in stream-K, where
 *            the last tiles are too few for all clusters, the idle ones help with parts of them.
 *            The owner adds the parts in a fixed order, so every run gives the same bits.
 *   strip    16 rows by 64 columns of finished results: what a warp stores at once. The last
 *            of a tile may be narrower.
 *   backlog  The strips of a warp's last tile that are still to be stored. One leaves in each step
 *            of the next task, so the tensor cores do not wait for the stores.
 *
 * The two blocks of a cluster take tiles above one another. They need the same b, so each loads
 * half of it and multicasts that to both. The residual comes through the ring, after the last step.
 * Results in f32 go straight from the registers to c.
 *
 * Start at `run`, at the end, and go on to `produce` and `consume`. */
#include "ops/gemm/tile.h"

#if CCU_HAS_WGMMA

#define EACH_WIDTH(X) \
  X(64) X(80) X(96) X(112) X(128) X(144) X(160) X(176) X(192) X(208) X(224) X(240) X(256)
#include "ops/gemm/pipeline.h"

#include <ccuda/kernel/ldmatrix.h>

enum {
  TILE_M = CCU_GEMM_TILE_M,
  MAX_TILE_N = CCU_PERSISTENT_GEMM_MAX_TILE_N,

  WARPS = CCU_PERSISTENT_GEMM_WARPS, /* of the consumers; the producer is in the next */
  GROUPS = WARPS / GROUP_WARPS,
  PRODUCER_REGISTERS = 40,
  CONSUMER_REGISTERS = 232,

  A_BYTES = TILE_M * ROW_BYTES,
  RING_BYTES = CCU_PERSISTENT_GEMM_RING_BYTES,
  MAX_STAGES = RING_BYTES / (A_BYTES + SQUARE_BYTES), /* with the narrowest tile */

  STRIP_ROWS = CCU_PERSISTENT_GEMM_STRIP_ROWS,
  STRIP_SUMS = STRIP_ROWS * SPAN / warpSize, /* of one thread */
  MAX_STRIPS = MAX_TILE_N / SPAN,
};
_Static_assert(TILE_M == GROUPS * WGMMA_M, "each warpgroup makes the rows of one wgmma");
_Static_assert((int)STRIP_ROWS == (int)WARP_ROWS, "a strip has a warp's rows of a wgmma");
_Static_assert(RING_BYTES / (A_BYTES + MAX_TILE_N * ROW_BYTES) >= 3,
               "one stage can fill while two are read");
_Static_assert(CCU_PERSISTENT_GEMM_THREADS == (GROUPS + 1) * GROUP_THREADS,
               "setmaxnreg takes whole warpgroups, so the producer has its own");
_Static_assert((PRODUCER_REGISTERS + GROUPS * CONSUMER_REGISTERS) * GROUP_THREADS <= 64 * 1024,
               "the warpgroups fit in a multiprocessor's registers");
_Static_assert(MAX_STRIPS *(STRIP_SUMS + STRIP_SUMS / 2) < CONSUMER_REGISTERS,
               "a consumer holds its sums and its backlog at once");

typedef struct task {
  corner corner;
  unsigned across;            /* the tiles to its left */
  unsigned first_step, steps; /* no steps after the last task */
  enum { WHOLE, HELPS, OWNS } role;
  unsigned part; /* the one that it gives, or the first that it takes */
} task;

typedef struct shared_memory {
  uint8_t ring[RING_BYTES];
  uint8_t strips[WARPS][2][STRIP_ROWS * ROW_BYTES];
  ccu_mbarrier full[MAX_STAGES], empty[MAX_STAGES];
  task tasks[MAX_STAGES];
} shared_memory;
_Static_assert(sizeof(shared_memory) <= CCU_PERSISTENT_GEMM_SHARED_BYTES,
               "the launch gives enough");

extern __shared__ __align__(1024) shared_memory shared[];

typedef struct job {
  pipeline pipe;
  const ccu_gemm_result_maps *result_maps;
  float *wide_c; /* NULL unless c holds f32 */
  const uint16_t *bias;
  const float *a_scales, *b_scales;
  float4 *parts;   /* each warp's sums, for each part */
  uint32_t *flags; /* whether those are written */
  const ccu_gemm_schedule *schedule;
} job;

static GPU_INLINE const ccu_epilogue *epilogue_of(const job *job) {
  return &job->pipe.problem->epilogue;
}

/* Of sums. */
static GPU_INLINE unsigned count_strips(const job *job) {
  return (job->pipe.tiling->tile_n + SPAN - 1) / SPAN;
}

/* Only the widest tile has a gate. */
static GPU_INLINE unsigned count_result_strips(const job *job) {
  return count_strips(job) >> epilogue_of(job)->gated;
}

/* Registers cannot be indexed, so there is code for each strip that a tile may have. */
#define FOR_STRIPS(s, count)                         \
  FOR_UNROLLED (unsigned s = 0; s < MAX_STRIPS; s++) \
    if (s < (count))
#define FOR_SUMS(i, s, stride) \
  FOR_UNROLLED (unsigned i = (s) * STRIP_SUMS; i < ((s) + 1) * STRIP_SUMS; i += (stride))

/* A tile of c or of the residual, as TMA finds it. */
typedef struct result_tile {
  const ccu_tensor_map *map;
  unsigned x, across; /* of a strip in the tile, and of the tile in the map */
  unsigned row, index;
} result_tile;

static GPU_INLINE result_tile find_result(const job *job, const ccu_gemm_map_pair *maps,
                                          const task *task) {
  const bool is_last = task->across == job->pipe.tiling->columns - 1;
  return (result_tile){is_last ? &maps->edge : &maps->inner, 0, is_last ? 0 : task->across,
                       task->corner.row, task->corner.index};
}

static GPU_INLINE unsigned count_parts(const ccu_gemm_schedule *schedule) {
  return schedule->shared_tiles * schedule->parts;
}

/* The producer. */

/* A strip of the residual, with all of the tile's rows, takes as much room as a step of a. */
static GPU_INLINE void load_residual(const job *job, cursor *at, const task *task) {
  const result_tile from = find_result(job, &job->result_maps->residual, task);
  const unsigned each = job->pipe.tiling->stage_bytes / A_BYTES;
  FOR_ROLLED (unsigned first = 0; first < count_result_strips(job); first += each) {
    const unsigned count = min(each, count_result_strips(job) - first);
    ccu_mbarrier *full = &shared->full[at->stage];
    ccu_mbarrier_wait(&shared->empty[at->stage], at->parity ^ 1);
    ccu_mbarrier_arrive_expect(full, count * A_BYTES);
    FOR_ROLLED (unsigned i = 0; i < count; i++)
      ccu_tma_load(a_in(&job->pipe, at->stage) + i * A_BYTES, from.map, full, (first + i) * SPAN,
                   from.across, from.row, epilogue_of(job)->residual.batch ? from.index : 0);
    advance(&job->pipe, at);
  }
}

static GPU_INLINE void load_task(const job *job, cursor *at, const task *task, bool is_first) {
  const feeds feeds = make_feeds(&job->pipe, task->corner);
  if (is_first) {
    prefetch(&job->pipe, &feeds, task->corner, task->first_step, task->steps);
    ccu_tma_prefetch_map(find_result(job, &job->result_maps->c, task).map);
    cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
  }
  ccu_mbarrier_wait(&shared->empty[at->stage], at->parity ^ 1);
  shared->tasks[at->stage] = *task;
  FOR_ROLLED (unsigned step = 0; step < task->steps; step++, advance(&job->pipe, at)) {
    ccu_mbarrier_wait(&shared->empty[at->stage], at->parity ^ 1);
    load_step(&job->pipe, &feeds, at->stage, task->first_step + step);
  }
  if (job->pipe.problem->has_residual && task->role != HELPS) load_residual(job, at, task);
}

/* The cluster's task number `turn`. Where tiles are shared, all clusters have as many whole ones.
 * Helpers never wait for another cluster, and are the first to start. So owners can wait for them
 * even when the GPU has no room for the whole grid. */
static GPU_INLINE task find_task(const job *job, unsigned turn) {
  const ccu_gemm_schedule *s = job->schedule;
  const unsigned me = __clusterIdx().x, clusters = __clusterGridDimInClusters().x;
  unsigned tile = turn * clusters + me;
  const ccu_gemm_tiling *t = job->pipe.tiling;
  task task = {.steps = t->steps, .role = WHOLE};
  if (tile >= s->whole_tiles) {
    const unsigned later_turn = turn - s->whole_tiles / clusters;
    task.steps -= s->parts * s->part_steps;
    task.role = me < s->helpers ? HELPS : OWNS;
    task.part = task.role == HELPS ? later_turn * s->helpers + me : (me - s->helpers) * s->parts;
    if (task.part >= count_parts(s) || (task.role == OWNS && later_turn)) return (struct task){};
    tile = s->whole_tiles + task.part / s->parts;
    if (task.role == HELPS) {
      task.first_step = task.steps + task.part % s->parts * s->part_steps;
      task.steps = s->part_steps;
    }
  }
  const corner place = place_tile(tile, t->columns, t->rows);
  task.across = place.column;
  task.corner = (corner){
      place.index, (place.row * __clusterSizeInBlocks() + __clusterRelativeBlockRank()) * TILE_M,
      place.column * (t->tile_n >> epilogue_of(job)->gated)};
  return task;
}

static GPU_INLINE void produce(const job *job) {
  cursor at = {0};
  FOR_ROLLED (unsigned turn = 0;; turn++) {
    const task task = find_task(job, turn);
    if (!task.steps) break;
    load_task(job, &at, &task, turn == 0);
  }
  ccu_mbarrier_wait(&shared->empty[at.stage], at.parity ^ 1);
  shared->tasks[at.stage] = (task){};
  ccu_mbarrier_arrive(&shared->full[at.stage]);
}

/* The consumers' epilogue. */

typedef struct strip {
  uint32_t pairs[STRIP_SUMS / 2];
} strip;

typedef struct backlog {
  strip strips[MAX_STRIPS];
  unsigned count, buffer; /* the warp has two buffers in shared memory, and takes them in turn */
  result_tile to;         /* of the first strip */
} backlog;

/* For each strip, lane l holds columns 2l and 2l + 1. */
typedef struct tile_bias {
  uint32_t pairs[MAX_STRIPS];
} tile_bias;

/* Of this lane's pair. n is even, so past the end the last pair repeats. */
static GPU_INLINE unsigned column_in_strip(const job *job, unsigned first_column, unsigned s) {
  const ccu_epilogue *e = epilogue_of(job);
  return within_b(e, column_of_b(e, first_column, MAX_TILE_N, s * SPAN) + 2 * ccu_lane()) & ~1u;
}

static GPU_INLINE tile_bias load_bias(const job *job, unsigned first_column) {
  tile_bias bias = {};
  if (!job->bias) return bias;
  FOR_STRIPS (s, MAX_STRIPS)
    bias.pairs[s] = *(const uint32_t *)(job->bias + column_in_strip(job, first_column, s));
  return bias;
}

/* The lane that holds the columns of sums i to i + 3. */
static GPU_INLINE unsigned holder_of(unsigned i) { return i % STRIP_SUMS + ccu_lane() % 4; }

static GPU_INLINE void scale_columns(const job *job, sums *sums, unsigned first_column) {
  const size_t stride = job->pipe.problem->b_scales.per_group;
  float2 held[MAX_STRIPS];
  FOR_STRIPS (s, MAX_STRIPS) {
    const float *pair = job->b_scales + column_in_strip(job, first_column, s) * stride;
    held[s] = make_float2(pair[0], pair[stride]);
  }
  FOR_STRIPS (s, count_strips(job))
    FOR_SUMS (i, s, 4) {
      const float even = __shfl_sync(CCU_FULL_MASK, held[s].x, holder_of(i)),
                  odd = __shfl_sync(CCU_FULL_MASK, held[s].y, holder_of(i));
      sums->x[i] *= even, sums->x[i + 1] *= odd, sums->x[i + 2] *= even, sums->x[i + 3] *= odd;
    }
}

static GPU_INLINE void scale_and_add_bias(const job *job, sums *sums, const tile_bias *bias,
                                          bool is_f16) {
  const float scale = epilogue_of(job)->scale;
  FOR_STRIPS (s, count_strips(job))
    FOR_SUMS (i, s, 4) {
      const float2 pair =
          widen_pair(__shfl_sync(CCU_FULL_MASK, bias->pairs[s], holder_of(i)), is_f16);
      FOR_UNROLLED (unsigned j = i; j < i + 4; j++)
        sums->x[j] = sums->x[j] * scale + (j % 2 ? pair.y : pair.x);
    }
}

/* All that comes before the residual. With a gate, the results are in the first half. */
static GPU_INLINE void transform(const job *job, sums *sums, const tile_bias *bias,
                                 unsigned first_column) {
  const ccu_epilogue *e = epilogue_of(job);
  if (job->pipe.is_fp8 && ccu_gemm_scales_each_line(job->pipe.problem->b_scales))
    scale_columns(job, sums, first_column);
  if (job->bias || e->scale != 1) {
    if (e->bias_type == CCU_GEMM_F16) scale_and_add_bias(job, sums, bias, true);
    else scale_and_add_bias(job, sums, bias, false);
  }
  if (e->relu || e->gelu || e->silu)
    FOR_STRIPS (s, count_result_strips(job)) activate_all(e, sums->x + s * STRIP_SUMS, STRIP_SUMS);
  if (e->gated)
    FOR_UNROLLED (unsigned i = 0; i < MAX_SUMS / 2; i++) sums->x[i] *= sums->x[MAX_SUMS / 2 + i];
}

static GPU_INLINE void store_wide(const job *job, const sums *sums, corner tile, unsigned warp) {
  const ccu_epilogue *e = epilogue_of(job);
  const unsigned columns = min(e->n - tile.column, job->pipe.tiling->tile_n >> e->gated);
  FOR_UNROLLED (unsigned lower = 0; lower < 2; lower++) {
    const unsigned row = tile.row + warp * STRIP_ROWS + ccu_lane() / 4 + 8 * lower;
    const unsigned end = row < e->m ? columns : 0;
    float2 *to = (float2 *)(job->wide_c + tile.index * e->c.batch + row * e->c.row + tile.column) +
                 ccu_lane() % 4;
    FOR_UNROLLED (unsigned i = 2 * lower; i < MAX_SUMS; i += 4)
      if (i / 4 * 8 < end) to[i / 4 * 4] = make_float2(sums->x[i], sums->x[i + 1]);
  }
  __syncwarp(); /* which keeps the main loops in uniform registers */
}

/* Where ldmatrix and stmatrix find this lane's row of a strip's i-th 16 columns. */
static GPU_INLINE unsigned offset_in_strip(unsigned i) {
  return ccu_swizzled(ccu_lane() % 16 * ROW_BYTES + ccu_lane() / 16 * 16 + i * 32, CCU_SWIZZLE_128);
}

/* Into the backlog's registers, which are free. */
static GPU_INLINE void read_residual(const job *job, backlog *log, cursor *at, unsigned warp) {
  unsigned offset = 0;
  FOR_STRIPS (s, count_result_strips(job)) {
    const uint8_t *from = a_in(&job->pipe, at->stage) + offset + warp * STRIP_ROWS * ROW_BYTES;
    ccu_mbarrier_wait(&shared->full[at->stage], at->parity);
    FOR_UNROLLED (unsigned i = 0; i < SPAN / 16; i++)
      ccu_ldmatrix_x4(&log->strips[s].pairs[4 * i], from + offset_in_strip(i));
    offset += A_BYTES;
    if (offset + A_BYTES <= job->pipe.tiling->stage_bytes && s + 1 < count_result_strips(job))
      continue;
    ccu_barrier_sync(1 + warp / GROUP_WARPS, GROUP_THREADS);
    release(&job->pipe, at->stage, warp);
    advance(&job->pipe, at);
    offset = 0;
  }
}

static GPU_INLINE void round_to_backlog(const job *job, backlog *log, const sums *sums,
                                        bool adds_residual, bool is_f16) {
  FOR_STRIPS (s, count_result_strips(job))
    FOR_SUMS (i, s, 2) {
      uint32_t *pair = &log->strips[s].pairs[i % STRIP_SUMS / 2];
      const float2 added = adds_residual ? widen_pair(*pair, is_f16) : make_float2(-0.f, -0.f);
      *pair = narrow_pair(sums->x[i] + added.x, sums->x[i + 1] + added.y, is_f16);
    }
}

static GPU_INLINE void finish(const job *job, backlog *log, const sums *sums, cursor *at,
                              const task *task, unsigned warp) {
  const ccu_epilogue *e = epilogue_of(job);
  const bool is_f16 = e->c_type == CCU_GEMM_F16;
  if (job->wide_c) {
    store_wide(job, sums, task->corner, warp);
    return;
  }
  if (job->pipe.problem->has_residual) {
    read_residual(job, log, at, warp);
    if (is_f16) round_to_backlog(job, log, sums, true, true);
    else round_to_backlog(job, log, sums, true, false);
  } else if (is_f16) {
    round_to_backlog(job, log, sums, false, true);
  } else {
    round_to_backlog(job, log, sums, false, false);
  }
  log->to = find_result(job, &job->result_maps->c, task);
  log->to.row += warp * STRIP_ROWS;
  const unsigned strips_in_c = (e->n - task->corner.column + SPAN - 1) / SPAN;
  log->count = log->to.row < e->m ? min(count_result_strips(job), strips_in_c) : 0;
}

/* Sends the first strip to c through shared memory. TMA leaves out what is past the edges.
 * The backlog has at most `strips`, a constant. */
static GPU_INLINE void store_strip(backlog *log, unsigned strips, unsigned warp) {
  uint8_t *buffer = shared->strips[warp][log->buffer ^= 1];
  ccu_bulk_wait_read(1);
  __syncwarp();
  FOR_UNROLLED (unsigned i = 0; i < SPAN / 16; i++)
    ccu_stmatrix_x4(buffer + offset_in_strip(i), &log->strips[0].pairs[4 * i]);
  ccu_fence_proxy_async();
  __syncwarp();
  if (ccu_elect()) {
    ccu_tma_store(log->to.map, buffer, log->to.x, log->to.across, log->to.row, log->to.index);
    ccu_bulk_commit();
  }
  /* Registers cannot be indexed, so the others move up. */
  FOR_UNROLLED (unsigned s = 1; s < strips; s++) log->strips[s - 1] = log->strips[s];
  log->to.x += SPAN;
  log->count--;
}

static GPU_INLINE void store_backlog(backlog *log, unsigned warp) {
#pragma nounroll
  while (log->count) store_strip(log, MAX_STRIPS, warp);
}

/* Parts, from a helper to the owner. */

/* The place of a warp's share of a part, among those of all parts. */
static GPU_INLINE unsigned share_of(unsigned part, unsigned warp) {
  return (part * __clusterSizeInBlocks() + __clusterRelativeBlockRank()) * WARPS + warp;
}

/* Where the thread's sums from the i-th on go, four at a time. */
static GPU_INLINE float4 *sums_in(const job *job, unsigned share, unsigned i) {
  return job->parts + (share * count_strips(job) * (STRIP_ROWS * SPAN / 4) + ccu_lane()) +
         i / 4 * warpSize;
}

static GPU_INLINE void give_part(const job *job, const sums *sums, unsigned part, unsigned warp) {
  FOR_STRIPS (s, count_strips(job))
    FOR_SUMS (i, s, 4)
      __stcg(sums_in(job, share_of(part, warp), i),
             make_float4(sums->x[i], sums->x[i + 1], sums->x[i + 2], sums->x[i + 3]));
}

/* A helper marks all of its parts at its end, for the price of one fence. */
static GPU_INLINE void publish_parts(const job *job, unsigned warp) {
  const ccu_gemm_schedule *s = job->schedule;
  __syncwarp();
  for (unsigned part = __clusterIdx().x + ccu_lane() * s->helpers; part < count_parts(s);
       part += warpSize * s->helpers)
    ccu_store_release(&job->flags[share_of(part, warp)], 1u);
}

/* The vote keeps the warp's later loops in uniform registers. The flag is cleared for the stream's
 * next product. */
static GPU_INLINE void take_part(const job *job, sums *sums, unsigned part, unsigned warp,
                                 bool is_inside) {
  const unsigned share = share_of(part, warp);
  while (__any_sync(CCU_FULL_MASK, !ccu_load_acquire(&job->flags[share]))) {
  }
  __syncwarp();
  if (ccu_lane() == 0) job->flags[share] = 0;
  if (!is_inside) return;
  FOR_UNROLLED (unsigned half = 0; half < MAX_STRIPS; half += 2) {
    float4 more[2][STRIP_SUMS / 4] = {}; /* as many loads at once as there are free registers */
    FOR_STRIPS (s, min(half + 2, count_strips(job)))
      if (s >= half)
        FOR_SUMS (i, s, 4) more[s % 2][i % STRIP_SUMS / 4] = *sums_in(job, share, i);
    FOR_STRIPS (s, half + 2)
      if (s >= half)
        FOR_SUMS (i, s, 4) {
          const float4 run = more[s % 2][i % STRIP_SUMS / 4];
          sums->x[i] += run.x, sums->x[i + 1] += run.y, sums->x[i + 2] += run.z,
              sums->x[i + 3] += run.w;
        }
  }
}

/* The main loop. */

/* In each step a strip of the previous tile leaves. */
static GPU_INLINE void sum_steps(const job *job, sums *sums, backlog *log, cursor *at,
                                 unsigned steps, unsigned warp, form form) {
  unsigned previous = 0;
  __builtin_assume(steps > 0);
  FOR_ROLLED (unsigned step = 0; step < steps; step++) {
    sum_step(&job->pipe, sums, at, &previous, step == 0, warp, form);
    if (log->count) store_strip(log, (form.width + SPAN - 1) / SPAN, warp);
  }
  ccu_wgmma_wait(0);
  release(&job->pipe, previous, warp);
}

/* fp8 needs the backlog's registers for its sums. */
static GPU_INLINE void sum_task(const job *job, sums *sums, backlog *log, cursor *at,
                                const task *task, unsigned warp) {
  const pipeline *pipe = &job->pipe;
  if (pipe->is_fp8) {
    const scale_reader scales =
        find_scales(pipe, job->a_scales, job->b_scales, task->corner, task->first_step);
    WITH_FORM(CCU_PERSISTENT_FP8_FORMS, pipe, form,
              sum_fp8_steps(pipe, sums, at, scales, task->steps, warp, form));
  } else {
    WITH_FORM(CCU_PERSISTENT_FORMS, pipe, form,
              sum_steps(job, sums, log, at, task->steps, warp, form));
    pin_sums(sums, MAX_TILE_N);
    store_backlog(log, warp);
  }
  *log = (backlog){.buffer = log->buffer}; /* shows that its registers are free */
}

static GPU_INLINE task next_task(cursor at) {
  ccu_mbarrier_wait(&shared->full[at.stage], at.parity);
  return shared->tasks[at.stage];
}

static GPU_INLINE void consume(const job *job, unsigned warp) {
  cursor at = {0};
  sums sums = {};
  backlog log = {};
  cudaGridDependencySynchronize();
  for (task task; (task = next_task(at)).steps;) {
    const tile_bias bias = load_bias(job, task.corner.column);
    sum_task(job, &sums, &log, &at, &task, warp);
    const bool is_inside = task.corner.row + warp * STRIP_ROWS < epilogue_of(job)->m;
    if (task.role == HELPS) {
      if (is_inside) give_part(job, &sums, task.part, warp);
      continue;
    }
    FOR_ROLLED (unsigned i = 0; task.role == OWNS && i < job->schedule->parts; i++)
      take_part(job, &sums, task.part + i, warp, is_inside);
    transform(job, &sums, &bias, task.corner.column);
    finish(job, &log, &sums, &at, &task, warp);
    if (job->pipe.is_fp8) store_backlog(&log, warp);
  }
  if (__clusterIdx().x < job->schedule->helpers) publish_parts(job, warp);
  if (!job->pipe.is_fp8) store_backlog(&log, warp);
  ccu_bulk_wait_read(0);
}

/* The mbarriers order all that needs it. */
static GPU_INLINE void meet_cluster(void) {
  __cluster_barrier_arrive_relaxed();
  __cluster_barrier_wait();
}

static GPU_INLINE void run(const job *job) {
  const unsigned warp = ccu_warp_index();
  set_up(&job->pipe);
  meet_cluster();
  if (warp >= WARPS) {
    ccu_setmaxnreg_dec(PRODUCER_REGISTERS);
    if (warp == WARPS && ccu_elect()) produce(job);
  } else {
    ccu_setmaxnreg_inc(CONSUMER_REGISTERS);
    consume(job, warp);
  }
  meet_cluster(); /* no block may end while another can still signal it */
}

#define RUN_JOB(is_fp8, problem, tiling, maps, ...)                                            \
  run(&(job){{problem, tiling, maps, shared->ring, shared->full, shared->empty, is_fp8, true}, \
             __VA_ARGS__})
#else
#define RUN_JOB(is_fp8, ...) ((void)(const void *[]){__VA_ARGS__}, __trap())
#endif

#define KERNEL(name, is_fp8)                                                                    \
  __global__ void __launch_bounds__(CCU_PERSISTENT_GEMM_THREADS, 1) ccu_ops_gemm_##name(        \
      const __grid_constant__ ccu_gemm_maps maps,                                               \
      const __grid_constant__ ccu_gemm_result_maps result_maps, void *wide_c, const void *bias, \
      const float *a_scales, const float *b_scales, float *parts, uint32_t *flags,              \
      const __grid_constant__ ccu_gemm_problem problem,                                         \
      const __grid_constant__ ccu_gemm_tiling tiling,                                           \
      const __grid_constant__ ccu_gemm_schedule schedule) {                                     \
    RUN_JOB(is_fp8, &problem, &tiling, &maps, &result_maps, wide_c, bias, a_scales, b_scales,   \
            (float4 *)parts, flags, &schedule);                                                 \
  }
KERNEL(persistent, false)
KERNEL(persistent_fp8, true)
