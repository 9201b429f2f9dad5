/* The matrix product on sm_90a where c has few tiles, or lies in a way that TMA cannot store. A
 * cluster makes one tile, of 64 to 256 rows and 32 to 128 columns, and its blocks split k.
 *
 * Each block sums its steps (pipeline.h), and puts the sums in shared memory, where the ring was.
 * It owns a share of the tile's rows, and sends the others to their owners. It adds what it
 * receives in a fixed order, so every run gives the same bits, and finishes its rows
 * (tile_epilogue.h). No global memory is borrowed.
 *
 * Two blocks of up to 128 rows fit on a multiprocessor. So the next product can start early, and
 * can have its first weights on their way while this one ends. */
#include "ops/gemm/tile.h"

#if CCU_HAS_WGMMA

#define EACH_WIDTH(X) X(32) X(64) X(96) X(128)
#include "ops/gemm/pipeline.h"
#include "ops/gemm/tile_epilogue.h"

enum {
  UNIT_N = CCU_SPLIT_GEMM_UNIT_N,
  MAX_TILE_N = CCU_SPLIT_GEMM_MAX_TILE_N,
  MAX_STAGES = CCU_SPLIT_GEMM_MAX_STAGES,
  PRODUCERS = CCU_SPLIT_GEMM_PRODUCERS,
  LAST_STEPS = 4, /* to be loaded when the next kernel may start */
  CONSUMERS_BARRIER = 1,
};
_Static_assert((int)MAX_TILE_N <= (int)MAX_TERMS && (int)MAX_TILE_N <= (int)GROUP_THREADS,
               "a consumer loads the terms of one column");

typedef struct header {
  column_terms terms;
  ccu_mbarrier full[MAX_STAGES], empty[MAX_STAGES], received;
} header;
_Static_assert(sizeof(header) <= CCU_SPLIT_GEMM_HEADER_BYTES, "the ring comes after it");

extern __shared__ __align__(1024) header shared[];

typedef struct job {
  bool is_fp8;
  const ccu_gemm_maps *maps;
  void *c;
  const void *bias, *residual;
  const float *a_scales, *b_scales;
  const ccu_gemm_problem *problem;
  const ccu_gemm_tiling *tiling;
} job;

typedef struct range {
  unsigned first, count;
} range;

/* A block's share of `count` things. */
static GPU_INLINE range share_of(unsigned count, unsigned rank) {
  const unsigned each = count / __clusterSizeInBlocks(), left = count % __clusterSizeInBlocks();
  return (range){rank * each + min(rank, left), each + (rank < left)};
}

/* Starting a step's copies takes longer than a small tile's products, so the producers take the
 * steps in turn. The next kernel may start when the last copies are on their way. Any sooner, and
 * the weights that it fetches would leave the L2 cache before it uses them. */
static GPU_INLINE void produce(const pipeline *pipe, corner tile, range steps, unsigned producer) {
  const feeds feeds = make_feeds(pipe, tile);
  if (producer == PRODUCERS - 1) prefetch(pipe, &feeds, tile, steps.first, steps.count);
  cudaGridDependencySynchronize();
  cursor at = {producer, 0};
  FOR_ROLLED (unsigned i = producer; i < steps.count; i += PRODUCERS) {
    if (i + LAST_STEPS >= steps.count) cudaTriggerProgrammaticLaunchCompletion();
    ccu_mbarrier_wait(&pipe->empty[at.stage], at.parity ^ 1);
    load_step(pipe, &feeds, at.stage, steps.first + i);
    FOR_UNROLLED (unsigned skipped = 0; skipped < PRODUCERS; skipped++) advance(pipe, &at);
  }
}

static GPU_INLINE void sum_steps(const pipeline *pipe, sums *sums, unsigned steps, unsigned warp,
                                 form form) {
  cursor at = {0};
  unsigned previous = 0;
  __builtin_assume(steps > 0);
  FOR_ROLLED (unsigned step = 0; step < steps; step++)
    sum_step(pipe, sums, &at, &previous, step == 0, warp, form);
  ccu_wgmma_wait(0);
}

static GPU_INLINE void put_sums(const pipeline *pipe, const sums *sums, unsigned warp) {
  const unsigned pitch = pitch_of_sums(pipe->tiling->tile_n);
  float *upper =
            (float *)pipe->ring + (warp * WARP_ROWS + ccu_lane() / 4) * pitch + ccu_lane() % 4 * 2,
        *lower = upper + WARP_ROWS / 2 * pitch;
  FOR_UNROLLED (unsigned x = 0; x < MAX_TILE_N; x += 8) {
    if (x % UNIT_N == 0 && x == pipe->tiling->tile_n) break;
    *(float2 *)(upper + x) = make_float2(sums->x[x / 2], sums->x[x / 2 + 1]);
    *(float2 *)(lower + x) = make_float2(sums->x[x / 2 + 2], sums->x[x / 2 + 3]);
  }
  /* The padding is sent with the rows. */
  *(float2 *)(upper + pipe->tiling->tile_n) = *(float2 *)(lower + pipe->tiling->tile_n) =
      make_float2(0, 0);
}

static GPU_INLINE void consume(const job *job, const pipeline *pipe, corner tile, range steps,
                               unsigned warp) {
  sums sums = {};
  cudaGridDependencySynchronize();
  load_column_terms(&shared->terms, job->problem, job->bias, job->b_scales, tile.column,
                    pipe->tiling->tile_n);
  if (job->is_fp8) {
    const scale_reader scales = find_scales(pipe, job->a_scales, job->b_scales, tile, steps.first);
    WITH_FORM(CCU_SPLIT_FP8_FORMS, pipe, form,
              sum_fp8_steps(pipe, &sums, &(cursor){0}, scales, steps.count, warp, form));
  } else {
    WITH_FORM(CCU_SPLIT_FORMS, pipe, form, sum_steps(pipe, &sums, steps.count, warp, form));
    pin_sums(&sums, MAX_TILE_N);
  }
  if (__clusterSizeInBlocks() > 1) __cluster_barrier_arrive_relaxed(); /* done with the ring */
  ccu_barrier_sync(CONSUMERS_BARRIER, blockDim.x - PRODUCERS * warpSize);
  put_sums(pipe, &sums, warp);
  ccu_fence_proxy_async();
}

/* Trades rows with the other blocks, and narrows `tile` to those that this one owns. What it
 * receives lies after its own sums. */
static GPU_INLINE void exchange(const pipeline *pipe, tile_sums *tile, bool is_producer) {
  const unsigned blocks = __clusterSizeInBlocks(), me = __clusterRelativeBlockRank(),
                 pitch = pitch_of_sums(pipe->tiling->tile_n);
  float *mine = (float *)pipe->ring, *inbox = mine + pipe->tiling->tile_m * pitch;
  const range owned = share_of(tile->rows, me);
  const unsigned apart = share_of(tile->rows, 0).count * pitch;
  __cluster_barrier_wait();
  if (is_producer) {
    ccu_mbarrier_arrive_expect(&shared->received,
                               (blocks - 1) * owned.count * pitch * sizeof(float));
    FOR_ROLLED (unsigned i = 1; i < blocks; i++) {
      const unsigned owner = me + i < blocks ? me + i : me + i - blocks;
      const range sent = share_of(tile->rows, owner);
      if (sent.count)
        ccu_bulk_send(inbox + (i - 1) * apart, mine + sent.first * pitch,
                      sent.count * pitch * sizeof(float), &shared->received, owner);
    }
  }
  __syncwarp();
  ccu_mbarrier_wait(&shared->received, 0);
  __cluster_barrier_arrive_relaxed();
  tile->corner.row += owned.first, tile->rows = owned.count;
  tile->first += owned.first * pitch;
  tile->more = inbox, tile->more_count = blocks - 1, tile->apart = apart;
}

static GPU_INLINE void run(const job *job) {
  const ccu_gemm_tiling *s = job->tiling;
  const ccu_epilogue *e = &job->problem->epilogue;
  const pipeline pipe = {job->problem,
                         s,
                         job->maps,
                         (uint8_t *)shared + CCU_SPLIT_GEMM_HEADER_BYTES,
                         shared->full,
                         shared->empty,
                         .is_fp8 = job->is_fp8};
  const unsigned warp = ccu_warp_index();
  const unsigned consumers = s->tile_m / WARP_ROWS;
  const bool is_split = __clusterSizeInBlocks() > 1;
  if (threadIdx.x == 0) ccu_mbarrier_init(&shared->received, 1);
  set_up(&pipe);
  corner tile = place_tile(__clusterIdx().x, s->columns, s->rows);
  tile.row *= s->tile_m, tile.column *= s->tile_n >> e->gated;
  const range steps = share_of(s->steps, __clusterRelativeBlockRank());
  __syncthreads();
  if (warp < consumers) {
    consume(job, &pipe, tile, steps, warp);
  } else {
    if (ccu_elect()) produce(&pipe, tile, steps, warp - consumers);
    __syncwarp();
    cudaGridDependencySynchronize();
    if (is_split) __cluster_barrier_arrive_relaxed();
  }
  __syncthreads();
  tile_sums sums = {tile, min(s->tile_m, e->m - tile.row), s->tile_n, .first = (float *)pipe.ring};
  if (is_split) exchange(&pipe, &sums, warp == consumers && ccu_elect());
  finish_tile(job->c, job->problem, job->residual, &sums, &shared->terms);
  if (!is_split) return;
  __syncwarp();
  __cluster_barrier_wait(); /* no block may end while its sums are being read */
}

#define RUN_JOB(...) run(&(job){__VA_ARGS__})
#else
#define RUN_JOB(is_fp8, ...) ((void)(const void *[]){__VA_ARGS__}, __trap())
#endif

#define KERNEL(name, is_fp8, max_tile_m)                                                         \
  __global__ void __launch_bounds__(CCU_SPLIT_GEMM_THREADS(max_tile_m), 1)                       \
      ccu_ops_gemm_##name(const __grid_constant__ ccu_gemm_maps maps, void *c, const void *bias, \
                          const void *residual, const float *a_scales, const float *b_scales,    \
                          const __grid_constant__ ccu_gemm_problem problem,                      \
                          const __grid_constant__ ccu_gemm_tiling tiling) {                      \
    RUN_JOB(is_fp8, &maps, c, bias, residual, a_scales, b_scales, &problem, &tiling);            \
  }
KERNEL(split, false, CCU_SPLIT_GEMM_MAX_TILE_M)
KERNEL(split_fp8, true, CCU_SPLIT_GEMM_MAX_FP8_TILE_M)
