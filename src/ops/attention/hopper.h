/* Attention on Hopper, for heads of up to HEAD_SIZE. Read `consume` near the end first, then
 * `take_turn`; producer.h has the other side of each barrier, and softmax.h the arithmetic.
 *
 *   job       QUERIES queries of one head, against all the keys that they see. A thread block stays
 *             on its multiprocessor and does job after job.
 *   block     KEYS keys, or their values. A job goes through its blocks in order.
 *   slot      room for a block in shared memory. The slots are a ring, and each has two mbarriers:
 *             `full` once its block has come, and `free` once every consumer has used it.
 *   producer  one warp of the first warpgroup, which picks the jobs and loads them with TMA.
 *   inspector each other warp of that warpgroup, which checks the range of queries of bf16.
 *   consumer  each of the CONSUMERS other warpgroups. It has 64 of the job's queries, 16 to a warp,
 *             and keeps them, their softmax and their results in registers.
 *   turn      a consumer's step for one block, drawn below.
 *
 * With K and V for blocks, S = q K^T for their scores and P for the weights that S becomes:
 *
 *   producer's ring    | K0 | K1  V0           | K2  V1           | next job's K0  V2 |
 *
 *                       first  turn 1             turn 2             next job's turn 0
 *   tensor cores       | S0 | S1  out += P0 V0 | S2  out += P1 V1 | S0  out += P2 V2  |
 *   the same consumer  |  P0|     S1 -> P1     |     S2 -> P2     |     S0 -> P0      | store out
 *
 * So a turn starts the scores of a block and the weighted values of the block before, which may be
 * the last of the job before, and works on the scores while the second product runs. The consumers
 * are out of step with each other, so the tensor cores never wait for a softmax. For small tiles a
 * thread block has one consumer, and two or three thread blocks share a multiprocessor. */
#include "ops/attention/exact.h"

#include <ccuda/kernel/overlap.h>

#if CCU_HAS_WGMMA
#include "ops/attention/producer.h"

#include <ccuda/kernel/ldmatrix.h>

typedef struct consumer {
  storage *shared;
  problem problem;
  unsigned warp; /* among the consumers' */
  cursor next;
  unsigned next_keys; /* their slot */
  unsigned taken;     /* jobs */
  int blocks;
  ccu_attention_range unmasked; /* the keys that all the warp's queries see, from block 0's first */
  softmax softmax;
  ccu_wgmma_a queries[HEAD_SIZE / 16], weights[KEYS / 16];
  ccu_wgmma_acc(KEYS) scores;
  ccu_wgmma_acc(HEAD_SIZE) out;
} consumer;

/* Two warpgroups fall into step by themselves, and barriers only slow them. Of three, each has a
 * barrier, at which the one before it arrives. */
enum { KEEPS_ORDER = CONSUMERS > 2 };
static __forceinline__ void await_turn(const consumer *self) {
  if (KEEPS_ORDER) ccu_barrier_sync(1 + self->warp / 4, 2 * CCU_WARPGROUP_SIZE);
}
static __forceinline__ void pass_turn(const consumer *self) {
  if (KEEPS_ORDER) ccu_barrier_arrive(1 + (self->warp / 4 + 1) % CONSUMERS, 2 * CCU_WARPGROUP_SIZE);
}

/* The place of this lane's row, for ldmatrix or stmatrix of 16 columns of the warp's queries. */
static __forceinline__ unsigned matrix_offset(const consumer *self, unsigned step) {
  return self->warp * CCU_ATTENTION_WARP_QUERIES * ROW_BYTES +
         piece_offset(QUERIES, ccu_lane() % 16, 2 * step + ccu_lane() / 16);
}

/* 1 for the job that was taken last, and 2 for the one before. */
static __forceinline__ const posting *posting_of(const consumer *self, unsigned age) {
  return &self->shared->postings[(self->taken - age) % POSTINGS];
}

static __forceinline__ int own_first_query(const consumer *self, const job *work) {
  return work->first_query + (int)self->warp * CCU_ATTENTION_WARP_QUERIES;
}

static __forceinline__ bool take_job(consumer *self) {
  ccu_mbarrier_wait(&self->shared->job_full, self->taken++ % 2);
  if (self->problem.type == BF16 && !self->warp) ccu_barrier_arrive(INSPECTION, INSPECTION_THREADS);
  const job *work = &posting_of(self, 1)->job;
  self->blocks = __shfl_sync(CCU_FULL_MASK, work->blocks, 0);
  if (!self->blocks) return false;
  FOR_UNROLLED (unsigned step = 0; step < HEAD_SIZE / 16; step++) {
    ccu_ldmatrix_x4(self->queries[step].x, self->shared->q + matrix_offset(self, step));
    FOR_UNROLLED (int i = 0; i < 4; i++)
      self->queries[step].x[i] = shrink(self->problem.type, self->queries[step].x[i]);
    ccu_wgmma_pin(&self->queries[step]);
  }
  self->softmax = new_softmax();
  return true;
}

/* This waits until the job's first product has started. */
static __forceinline__ void find_unmasked(consumer *self) {
  const job *work = &posting_of(self, 1)->job;
  const ccu_attention_range seen =
      seen_by_all(self->problem, work, own_first_query(self, work), CCU_ATTENTION_WARP_QUERIES);
  self->unmasked = (ccu_attention_range){(int)kept_here((uint32_t)(seen.first - work->first_key)),
                                         (int)kept_here((uint32_t)(seen.end - work->first_key))};
}

/* Once a product has used the queries, they have surely left shared memory. */
static __forceinline__ void release_job(const consumer *self) {
  if (ccu_elect()) ccu_mbarrier_arrive(&self->shared->job_free);
}

static __forceinline__ unsigned await_slot(consumer *self) {
  const cursor at = advance(&self->next);
  ccu_mbarrier_wait(&self->shared->full[at.slot], at.parity);
  return at.slot;
}

static __forceinline__ void release_slot(const consumer *self, unsigned slot) {
  if (!ccu_lane()) ccu_mbarrier_arrive(&self->shared->free[slot]);
}

static __forceinline__ ccu_wgmma_type product_type(const consumer *self) {
  return self->problem.type == F16 ? CCU_WGMMA_F16 : CCU_WGMMA_BF16;
}

static __forceinline__ void start_scores(consumer *self, unsigned slot) {
  const ccu_wgmma_desc keys = ccu_wgmma_k_major(self->shared->slots[0], CCU_SWIZZLE_128);
  ccu_wgmma_fence(&self->scores);
  FOR_UNROLLED (unsigned step = 0; step < HEAD_SIZE / 16; step++) {
    const unsigned offset = step / 4 * KEYS * ROW_BYTES + step % 4 * 32;
    ccu_wgmma(&self->scores, product_type(self), self->queries[step],
              ccu_wgmma_advance(ccu_wgmma_advance(keys, slot * BLOCK_BYTES), offset), step > 0);
  }
  ccu_wgmma_commit();
}

static __forceinline__ void start_values(consumer *self, unsigned slot) {
  const ccu_wgmma_desc values =
      ccu_wgmma_mn_major(self->shared->slots[0], CCU_SWIZZLE_128, KEYS * ROW_BYTES);
  ccu_wgmma_fence(&self->out);
  FOR_UNROLLED (unsigned step = 0; step < KEYS / 16; step++) {
    ccu_wgmma(
        &self->out, product_type(self), self->weights[step],
        ccu_wgmma_advance(ccu_wgmma_advance(values, slot * BLOCK_BYTES), step * 16 * ROW_BYTES),
        true);
  }
  ccu_wgmma_commit();
}

static __forceinline__ correction weigh_scores(consumer *self, int block) {
  const problem p = self->problem;
  const int key = block * KEYS;
  if (__builtin_expect((key < self->unmasked.first) | (key + KEYS > self->unmasked.end), 0)) {
    const job *work = &posting_of(self, 1)->job;
    mask_scores(p, work, own_first_query(self, work), work->first_key + key, self->scores.x, KEYS);
  }
  if (block) return weigh(p, &self->softmax, self->scores.x, KEYS);
  raise_base(p, &self->softmax, self->scores.x, KEYS);
  exponentiate(p, &self->softmax, self->scores.x, KEYS);
  return (correction){};
}

static __forceinline__ void pack_weights(consumer *self) {
  FOR_UNROLLED (int step = 0; step < KEYS / 16; step++) {
    pack_columns(self->problem.type, self->weights[step].x, self->scores.x, step);
    ccu_wgmma_pin(&self->weights[step]);
  }
}

static __forceinline__ void first_turn(consumer *self) {
  const unsigned keys = await_slot(self);
  await_turn(self);
  start_scores(self, keys);
  pass_turn(self);
  find_unmasked(self);
  ccu_wgmma_wait(0, &self->scores);
  release_slot(self, keys);
  release_job(self);
  weigh_scores(self, 0);
  pack_weights(self);
}

/* Even a slot that is full takes time to await, so that is done where the warp has to wait anyway:
 * for the keys of two warpgroups, while the turn before has both its products running. */
static __forceinline__ void await_keys_after(consumer *self, int block) {
  if (!KEEPS_ORDER && block + 1 < self->blocks) self->next_keys = await_slot(self);
}

static __forceinline__ correction take_turn(consumer *self, int block) {
  await_turn(self);
  const unsigned keys = KEEPS_ORDER || !block ? await_slot(self) : self->next_keys;
  start_scores(self, keys);
  pass_turn(self);
  const unsigned values = await_slot(self);
  start_values(self, values);
  if (block) await_keys_after(self, block);
  else find_unmasked(self);
  ccu_wgmma_wait(1, &self->scores);
  release_slot(self, keys);
  if (!block) release_job(self);
  const correction change = weigh_scores(self, block);
  ccu_wgmma_pin(&self->scores);
  ccu_wgmma_wait(0, &self->out);
  release_slot(self, values);
  pack_weights(self);
  return change;
}

static __forceinline__ void last_turn(consumer *self) {
  const unsigned values = await_slot(self);
  await_turn(self);
  start_values(self, values);
  if (self->warp / 4 != CONSUMERS - 1) pass_turn(self);
  ccu_wgmma_wait(0, &self->out);
}

/* Queries that need double wait until the warp's last job is done, when its registers are free.
 * Their jobs form a list, whose links lie where their results will go. */
static __forceinline__ unsigned *link_of(const consumer *self, const job *work) {
  const problem p = self->problem;
  return (unsigned *)(p.out + query_offset(p.plan->out, work, own_first_query(self, work)));
}

static __forceinline__ void put_off(const consumer *self, const posting *done) {
  if (ccu_lane()) return;
  *link_of(self, &done->job) = self->shared->put_off[self->warp];
  self->shared->put_off[self->warp] = done->index;
}

/* Sequences that overlap may overwrite a link, so none is trusted. */
static __forceinline__ void catch_up(const consumer *self) {
  __syncwarp();
  unsigned limit = job_count(self->problem.plan);
  for (unsigned index = self->shared->put_off[self->warp]; index < limit;) {
    const job work = find_job(self->problem, index, QUERIES);
    const int first = own_first_query(self, &work);
    if (!work.blocks || first >= work.sequence.queries) return;
    limit = index;
    index = __shfl_sync(CCU_FULL_MASK, *link_of(self, &work), 0);
    __syncwarp();
    attend_in_double(self->problem, &work, first, CCU_ATTENTION_WARP_QUERIES);
  }
}

/* TMA stops at the end of the tensor, but not at that of a packed sequence. */
static __forceinline__ void send_rows(const consumer *self, const ccu_tensor_map *map,
                                      const job *done, int rows) {
  const unsigned char *tile =
      self->shared->out + self->warp * CCU_ATTENTION_WARP_QUERIES * ROW_BYTES;
  const int first = own_first_query(self, done);
  if (self->problem.tables.starts && rows < CCU_ATTENTION_WARP_QUERIES) {
    store_rows(self->problem, done, first, rows, tile, QUERIES);
  } else if (ccu_elect()) {
    FOR_UNROLLED (int panel = 0; panel < PANELS; panel++) {
      ccu_tma_store(map, tile + panel * QUERIES * ROW_BYTES, panel * CCU_ATTENTION_PANEL,
                    done->sequence.first_query + first, (int)done->head,
                    (int)done->sequence.q_batch);
    }
    ccu_bulk_commit();
  }
}

/* Each warp sends its own rows through shared memory, and clears them for the next job. */
static __forceinline__ void store_result(consumer *self, const ccu_tensor_map *map, softmax state) {
  const element type = self->problem.type;
  normalize(self->out.x, HEAD_SIZE, state);
  ccu_bulk_wait_read(0);
  __syncwarp();
  /* The next job has been posted, so the inspectors are done with this one. */
  const posting *done = posting_of(self, 2);
  const int rows = done->job.sequence.queries - own_first_query(self, &done->job);
  uint32_t probes[2] = {type == BF16 ? done->verdicts[0] | done->verdicts[1] | done->verdicts[2]
                                     : 0};
  FOR_UNROLLED (unsigned step = 0; step < HEAD_SIZE / 16; step++) {
    uint32_t words[4];
    pack_columns(type, words, self->out.x, (int)step);
    ccu_stmatrix_x4(self->shared->out + matrix_offset(self, step), words);
    FOR_UNROLLED (int i = 0; i < 2; i++)
      probes[i] = probe_pairs(type, probes[i], words[i], words[i + 2]);
  }
  self->out = (ccu_wgmma_acc(HEAD_SIZE)){0};
  ccu_fence_proxy_async();
  __syncwarp();
  if (needs_double(type, probes, rows)) put_off(self, done);
  else if (rows > 0) send_rows(self, map, &done->job, rows);
}

static __forceinline__ void consume(consumer *self, const ccu_tensor_map *out) {
  if (!take_job(self)) return;
  if (self->warp / 4 == CONSUMERS - 1) pass_turn(self);
  if (!ccu_lane()) self->shared->put_off[self->warp] = NO_JOB;
  first_turn(self);
  for (bool has_job = true; has_job;) {
    await_keys_after(self, 0);
    FOR_ROLLED (int block = 1; block < self->blocks; block++)
      correct(self->out.x, HEAD_SIZE, take_turn(self, block));
    const softmax state = self->softmax;
    has_job = take_job(self);
    if (has_job) take_turn(self, 0);
    else last_turn(self);
    store_result(self, out, state);
  }
  ccu_bulk_wait_read(0);
  catch_up(self);
}

static GPU_INLINE void attend_on_hopper(problem p, const ccu_attention_maps *maps,
                                        unsigned *jobs_taken) {
  enum {
    PRODUCER_REGISTERS = CONSUMERS * THREAD_BLOCKS == 2 ? 40 : 32,
    REGISTERS = (512 / THREAD_BLOCKS / (1 + CONSUMERS) & ~7) * (1 + CONSUMERS), /* of all roles */
    CONSUMER_REGISTERS = (REGISTERS - PRODUCER_REGISTERS) / CONSUMERS
  };
  extern __shared__ storage block_storage[];
  storage *shared = block_storage;
  const unsigned warp = ccu_warp_index();
  if (!threadIdx.x) init_barriers(shared, p.type);
  if (warp == 1 && ccu_elect()) {
    ccu_tma_prefetch_map(&maps->q), ccu_tma_prefetch_map(&maps->k);
    ccu_tma_prefetch_map(&maps->v), ccu_tma_prefetch_map(&maps->out);
  }
  __syncthreads();
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
  if (warp < 4) {
    ccu_setmaxnreg_dec(PRODUCER_REGISTERS);
    if (!warp) produce(&(producer){.shared = shared}, p, maps, jobs_taken);
    else if (p.type == BF16) inspect(shared, warp - 1);
  } else {
    ccu_setmaxnreg_inc(CONSUMER_REGISTERS);
    consume(&(consumer){shared, p, .warp = warp - 4}, &maps->out);
  }
}
#else
static __forceinline__ void attend_on_hopper(problem, const ccu_attention_maps *, unsigned *) {
  __trap();
}
#endif

#define KERNEL(name, type)                                                                       \
  __global__ void __launch_bounds__((4 + WARPS) * warpSize, CCU_HOPPER_BLOCKS(HEAD_SIZE, WARPS)) \
      name(PARAMETERS, __grid_constant__ ccu_attention_maps maps, unsigned *jobs_taken) {        \
    attend_on_hopper(PROBLEM(type), &maps, jobs_taken);                                          \
  }
