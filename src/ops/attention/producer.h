/* Attention on Hopper: the block's shared memory, the warp that fills it, and the warps that
 * inspect the queries. */
#include "ops/attention/softmax.h"
#include "ops/attention/tile.h"

#include <ccuda/kernel/hopper.h>

enum {
  CONSUMERS = WARPS * warpSize / CCU_WARPGROUP_SIZE,
  QUERIES = WARPS * CCU_ATTENTION_WARP_QUERIES,
  QUERY_BYTES = PANELS * QUERIES * ROW_BYTES,
  THREAD_BLOCKS = CCU_HOPPER_BLOCKS(HEAD_SIZE, WARPS),
  POSTINGS = 4, /* a consumer may still be ending one job when the second after it is posted */
  INSPECTORS = 3,
  INSPECTION = 1 + CONSUMERS, /* a barrier, at which they sleep until a consumer has taken a job */
  INSPECTION_THREADS = (1 + INSPECTORS) * warpSize,
  SLOTS = (CCU_HOPPER_SHARED(THREAD_BLOCKS) - 1024 - 2 * QUERY_BYTES) / BLOCK_BYTES,
};

#define NO_JOB UINT32_MAX

/* A job as the other warps get it. That after the last has no blocks. */
typedef struct posting {
  job job;
  unsigned index;
  uint32_t verdicts[INSPECTORS]; /* a pair of 0, or of NaN for double */
} posting;

/* Blocks go through the slots in the order of their use: keys 0, keys 1, values 0, keys 2, values
 * 1, and so on, straight from one job into the next. */
typedef struct __align__(1024) storage {
  unsigned char q[QUERY_BYTES], out[QUERY_BYTES], slots[SLOTS][BLOCK_BYTES];
  ccu_mbarrier job_full, job_free, full[SLOTS], free[SLOTS];
  posting postings[POSTINGS]; /* a ring; the latest has its queries in q */
  unsigned put_off[WARPS];    /* the last job that each warp left for double */
} storage;
_Static_assert(sizeof(storage) <= CCU_HOPPER_SHARED(THREAD_BLOCKS), "the launch has room for it");

typedef struct cursor {
  unsigned slot, parity;
} cursor;

static __forceinline__ cursor advance(cursor *next) {
  const cursor now = *next;
  if (++next->slot == SLOTS) *next = (cursor){0, now.parity ^ 1};
  return now;
}

static __forceinline__ void init_barriers(storage *shared, element type) {
  ccu_mbarrier_init(&shared->job_full, 1);
  ccu_mbarrier_init(&shared->job_free, WARPS + (type == BF16 ? INSPECTORS : 0));
  for (int slot = 0; slot < SLOTS; slot++) {
    ccu_mbarrier_init(&shared->full[slot], 1);
    ccu_mbarrier_init(&shared->free[slot], WARPS);
  }
  ccu_fence_mbarrier_init();
}

/* Of a tile's first row, along its tensor's axes. */
typedef struct place {
  int token, head, batch;
} place;

/* The whole warp waits, and one lane then acts. A lane that polled alone, while the others waited
 * for it, would take issue slots from the consumers. */
static __forceinline__ bool acts_after(ccu_mbarrier *mbarrier, unsigned parity) {
  ccu_mbarrier_wait(mbarrier, parity);
  __syncwarp();
  return ccu_elect();
}

static __forceinline__ void load_tile(unsigned char *tile, unsigned rows, const ccu_tensor_map *map,
                                      place from, ccu_mbarrier *full) {
  ccu_mbarrier_arrive_expect(full, PANELS * rows * ROW_BYTES);
  FOR_UNROLLED (unsigned panel = 0; panel < PANELS; panel++) {
    ccu_tma_load(tile + panel * rows * ROW_BYTES, map, full, (int)panel * CCU_ATTENTION_PANEL,
                 from.token, from.head, from.batch);
  }
}

typedef struct producer {
  storage *shared;
  cursor next;
  unsigned posted; /* jobs */
} producer;

static __forceinline__ void load_block(producer *self, const ccu_tensor_map *map, place from) {
  storage *shared = self->shared;
  const cursor at = advance(&self->next);
  if (acts_after(&shared->free[at.slot], at.parity ^ 1))
    load_tile(shared->slots[at.slot], KEYS, map, from, &shared->full[at.slot]);
}

static __forceinline__ int queries_of(const job *work) {
  return min(work->sequence.queries - work->first_query, QUERIES);
}

static __forceinline__ void post_job(producer *self, const ccu_tensor_map *q, const job *work,
                                     unsigned index) {
  storage *shared = self->shared;
  const unsigned number = self->posted++;
  if (!acts_after(&shared->job_free, ~number % 2)) return;
  shared->postings[number % POSTINGS].job = *work;
  shared->postings[number % POSTINGS].index = index;
  const place from = {work->sequence.first_query + work->first_query, (int)work->head,
                      (int)work->sequence.q_batch};
  if (work->blocks) load_tile(shared->q, QUERIES, q, from, &shared->job_full);
  else ccu_mbarrier_arrive(&shared->job_full);
}

/* `jobs_taken` counts the jobs after each block's first. If it is NULL the blocks take turns, up
 * the grid and then down, so that a long job is followed by a short one. Either way the indices
 * grow. */
static __forceinline__ unsigned next_index(unsigned index, unsigned *jobs_taken) {
  if (!jobs_taken) return (index / gridDim.x + 2) * gridDim.x - 1 - index % gridDim.x;
  if (!ccu_lane()) index = atomicAdd(jobs_taken, 1);
  return gridDim.x + __shfl_sync(CCU_FULL_MASK, index, 0);
}

/* A job is posted after the loads that go with its first turn, which so need not wait for the job
 * before to begin. Short jobs would otherwise leave the memory idle. */
static __forceinline__ void produce(producer *self, problem p, const ccu_attention_maps *maps,
                                    unsigned *jobs_taken) {
  place values = {0};
  for (unsigned index = blockIdx.x; index < job_count(p.plan);
       index = next_index(index, jobs_taken)) {
    const job work = find_job(p, index, QUERIES);
    if (!work.blocks) continue;
    place keys = {work.sequence.first_key + work.first_key, (int)work.kv_head,
                  (int)work.sequence.kv_batch};
    load_block(self, &maps->k, keys);
    if (self->posted) load_block(self, &maps->v, values);
    post_job(self, &maps->q, &work, index);
    values = keys;
    FOR_ROLLED (int left = work.blocks - 1; left; left--) {
      keys.token += KEYS;
      load_block(self, &maps->k, keys);
      load_block(self, &maps->v, values);
      values = keys;
    }
  }
  if (self->posted) load_block(self, &maps->v, values);
  post_job(self, &maps->q, &(job){}, NO_JOB);
}

/* The consumers have no time for this: whatever they do between jobs leaves the tensor cores idle.
 */
static __forceinline__ void inspect(storage *shared, unsigned inspector) {
  for (unsigned taken = 0;; taken++) {
    ccu_barrier_sync(INSPECTION, INSPECTION_THREADS);
    ccu_mbarrier_wait(&shared->job_full, taken % 2);
    posting *latest = &shared->postings[taken % POSTINGS];
    if (!latest->job.blocks) return;
    const int rows = queries_of(&latest->job);
    shrink_check check = {0};
    FOR_ROLLED (unsigned i = inspector * warpSize + ccu_lane(); (int)i < rows * 8;
                i += INSPECTORS * warpSize) {
      FOR_UNROLLED (int panel = 0; panel < PANELS; panel++) {
        const uint4 piece = ((const uint4 *)(shared->q + panel * QUERIES * ROW_BYTES))[i];
        check_pair(&check, piece.x), check_pair(&check, piece.y);
        check_pair(&check, piece.z), check_pair(&check, piece.w);
      }
    }
    const bool is_bad = __any_sync(CCU_FULL_MASK, has_failed(check));
    __syncwarp();
    if (!ccu_lane()) {
      latest->verdicts[inspector] = is_bad ? pack_pair(BF16, NAN, NAN) : 0;
      ccu_mbarrier_arrive(&shared->job_free);
    }
    __syncwarp();
  }
}
