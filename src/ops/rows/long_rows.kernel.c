/* Softmax, layer norm and RMS norm of long rows, on Hopper. A cluster takes several rows. Each
 * thread keeps the same columns, with their weights in registers, and has its chunks of the next
 * rows copied to shared memory meanwhile.
 *
 * y is aligned like x. For the norms, a cluster's rows are all aligned alike, and so are the
 * weights. */
#include "ops/rows/exact.h"
#include "ops/rows/merge.h"

#if CCU_HAS_CLUSTERS
#include <ccuda/kernel/cluster.h>
#include <ccuda/kernel/cp_async.h>

enum {
  STAGES = CCU_LONG_ROW_STAGES,
  MAX_WARPS = CCU_LONG_ROW_MAX_BLOCKS * CCU_LONG_ROW_MAX_THREADS / warpSize,
  WARP_CHUNKS = warpSize * CCU_ROW_CHUNKS,
  INBOXES = 4, /* so that none is written again before all have read it */
};

/* Each warp writes its summary into every block's inbox. A barrier would wait for all the loads and
 * stores in flight, so the readers poll. */
static __forceinline__ message *inbox_for(unsigned turn) {
  __shared__ uint64_t inboxes[INBOXES][MAX_WARPS];
  return inboxes[turn % INBOXES];
}

/* It tells a message from the one before it in that place. */
static __forceinline__ bool stamp_for(unsigned turn) { return ~turn / INBOXES % 2; }

/* The caller waits at the cluster's barrier before it sends. */
static __forceinline__ void clear_inboxes(void) {
  FOR_ROLLED (unsigned i = threadIdx.x; i < INBOXES * MAX_WARPS; i += blockDim.x) {
    inbox_for(i / MAX_WARPS)[i % MAX_WARPS] = 0;
  }
  __cluster_barrier_arrive();
}

static __forceinline__ void send(row r, unsigned turn, summary mine) {
  mine = merge_lanes(r.op, mine, warpSize);
  if (ccu_lane() >= __clusterSizeInBlocks()) return;
  message *to =
      __cluster_map_shared_rank((void *)(inbox_for(turn) + r.member / warpSize), ccu_lane());
  post(to, stamp_for(turn), mine);
}

/* Only a layer norm needs this, and its loose elements are all in the last warp. */
static __forceinline__ int elements_of_warp(row r, int warp) {
  const int room = warpSize / CCU_ROW_LANES * r.span;
  return max(0, min(r.chunks - warp * room, room)) * per_chunk(r) +
         (warp == r.members / warpSize - 1 ? loose_count(r) : 0);
}

static __forceinline__ summary receive(row r, unsigned turn) {
  const int warps = r.members / warpSize;
  summary all = empty_summary(r.op);
  FOR_ROLLED (int first = 0; first < warps; first += warpSize) {
    const int warp = first + (int)ccu_lane();
    const summary theirs =
        await(inbox_for(turn) + min(warp, warps - 1), stamp_for(turn), elements_of_warp(r, warp));
    if (warp < warps) all = first ? merge(r.op, all, theirs) : theirs;
  }
  return merge_lanes(r.op, all, warpSize);
}

/* A thread reads only the chunks that it copied itself, so the stages need no barrier either. */
static __forceinline__ chunk *staged(unsigned turn, int i) {
  extern __shared__ chunk stages[];
  const unsigned run = threadIdx.x / warpSize * STAGES + turn % STAGES;
  return stages + run * WARP_CHUNKS + threadIdx.x % warpSize + i * warpSize;
}

/* The last threads, which have the fewest chunks, take one loose element each. */
static __forceinline__ int loose_index(row r) { return r.members - 1 - r.member; }
static __forceinline__ bool has_loose(row r) { return loose_index(r) < loose_count(r); }
static __forceinline__ int my_loose_column(row r) { return loose_column(r, loose_index(r)); }

/* It is too small for an asynchronous copy. It stays as bits, so that nothing waits for it yet. */
static __forceinline__ uint32_t fetch_loose(row r) {
  return has_loose(r) ? element_bits(r.type, r.x, my_loose_column(r)) : 0;
}

static __forceinline__ void fetch(row r, unsigned turn) {
  FOR_UNROLLED (int i = 0; i < CCU_ROW_CHUNKS; i++) {
    if (has_chunk(r, first_chunk(r), i))
      ccu_cp_async_cg_16(staged(turn, i), chunk_at(r, r.x, first_chunk(r), i));
  }
  ccu_cp_async_commit();
}

/* Each chunk is read a step ahead, before it is known to be there. */
static __forceinline__ void clear_missing_chunks(row r, unsigned turn) {
  FOR_UNROLLED (int i = 0; i < CCU_ROW_CHUNKS; i++) {
    if (!has_chunk(r, first_chunk(r), i)) *staged(turn, i) = (chunk){};
  }
}

static __forceinline__ summary summarize(row r, unsigned turn, uint32_t loose) {
  ccu_cp_async_wait(STAGES - 2);
  const summary mine = summarize_chunks(r, first_chunk(r), staged(turn, 0), warpSize);
  return has_loose(r) ? include_element(r, mine, widen_element(r.type, loose)) : mine;
}

/* The weights and biases of the thread's columns. */
typedef struct columns {
  affine chunks[CCU_ROW_CHUNKS];
  float loose_weight, loose_bias;
} columns;

static __forceinline__ void load_columns(columns *kept, row r) {
  FOR_UNROLLED (int i = 0; i < CCU_ROW_CHUNKS; i++)
    kept->chunks[i] = load_affine(r, first_chunk(r), i);
  kept->loose_weight = has_loose(r) ? weight_at(r, my_loose_column(r)) : 1;
  kept->loose_bias = has_loose(r) ? bias_at(r, my_loose_column(r)) : 0;
}

static __forceinline__ void finish(row r, unsigned turn, uint32_t loose, transform by,
                                   columns *kept) {
  chunk next = *staged(turn, 0);
  FOR_UNROLLED (int i = 0; i < CCU_ROW_CHUNKS; i++) {
    const chunk x = next;
    if (i + 1 < CCU_ROW_CHUNKS) next = *staged(turn, i + 1), keep_here(&next);
    /* Widened before the loop over the rows, bf16 weights would take twice the registers. */
    if (r.op != SOFTMAX) keep_here(&kept->chunks[i].weight);
    if (r.op == LAYER_NORM) keep_here(&kept->chunks[i].bias);
    if (has_chunk(r, first_chunk(r), i))
      *chunk_at(r, r.y, first_chunk(r), i) = apply_to_chunk(r, by, x, kept->chunks[i]);
  }
  if (!has_loose(r)) return;
  write_result(
      r, my_loose_column(r),
      apply(r.op, r.type, by, widen_element(r.type, loose), kept->loose_weight, kept->loose_bias));
}

/* The cluster's rows are `turns` many, `step` apart. */
typedef struct run {
  unsigned first, step, turns;
} run;

static __forceinline__ run find_run(unsigned rows, unsigned wave_clusters) {
  run mine = {0, wave_clusters, ccu_long_row_turns(rows, wave_clusters)};
  unsigned cluster = __clusterIdx().x;
  FOR_ROLLED (; cluster >= wave_clusters; cluster -= wave_clusters) {
    mine.first += mine.turns * wave_clusters;
    mine.turns = ccu_long_row_turns(rows - mine.first, wave_clusters);
  }
  mine.first += cluster;
  if (mine.first + (mine.turns - 1) * mine.step >= rows) mine.turns--;
  return mine;
}

/* Turns past the last have empty rows. */
static __forceinline__ row row_of(row matrix, run mine, unsigned turn) {
  row r = row_at(matrix, mine.first + turn * mine.step);
  if (r.op != SOFTMAX) { /* the same values, but now the compiler knows that they do not change */
    r.head = row_at(matrix, mine.first).head;
    r.chunks = row_at(matrix, mine.first).chunks;
  }
  if (turn >= mine.turns) r.cols = r.chunks = 0;
  return r;
}

/* From the first row that needs double on, the cluster's blocks each take whole rows that way. This
 * keeps that code, and its registers, out of the main loop. */
static __forceinline__ void redo_rows(row matrix, run mine, unsigned turn, float epsilon) {
  ccu_cp_async_wait_all();
  ccu_cluster_sync();
  matrix = in_team(matrix, threadIdx.x, blockDim.x);
  FOR_ROLLED (turn += __clusterRelativeBlockRank(); turn < mine.turns;
              turn += __clusterSizeInBlocks())
    normalize_in_double(row_at(matrix, mine.first + turn * mine.step), epsilon);
}

/* A block ends only after every message to it has come. */
static GPU_INLINE void transform_rows(row matrix, unsigned rows, float epsilon, float float_epsilon,
                                      unsigned copy_bytes, unsigned wave_clusters) {
  matrix = in_team(matrix, __clusterRelativeBlockRank() * blockDim.x + threadIdx.x,
                   __clusterSizeInBlocks() * blockDim.x);
  matrix = spread_evenly(matrix);
  clear_inboxes();
  const run mine = find_run(rows, wave_clusters);
  /* The kernel that copies the weights lets this one start only when all before it have ended. */
  if (!copy_bytes) cudaGridDependencySynchronize();
  FOR_ROLLED (unsigned turn = 0; turn < STAGES; turn++) {
    fetch(row_of(matrix, mine, turn), turn);
    clear_missing_chunks(row_of(matrix, mine, turn), turn);
  }
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
  uint32_t loose = 0, next_loose = fetch_loose(row_of(matrix, mine, 0));
  columns kept;
  load_columns(&kept, choose_weights(row_of(matrix, mine, 0), copy_bytes));
  __cluster_barrier_wait();

  /* A row's summary is sent a turn before it is needed. */
  FOR_ROLLED (unsigned next = 0; next <= mine.turns; next++) {
    const uint32_t later_loose = fetch_loose(row_of(matrix, mine, next + 1));
    if (next < mine.turns)
      send(matrix, next, summarize(row_of(matrix, mine, next), next, next_loose));
    if (next) {
      const unsigned turn = next - 1;
      const row r = row_of(matrix, mine, turn);
      const transform by = transform_of(r.op, r.type, receive(r, turn), matrix.cols, float_epsilon);
      /* All agree, but only a vote tells the compiler that the loop's lanes stay together. */
      if (r.op != SOFTMAX && __builtin_expect(__any_sync(CCU_FULL_MASK, needs_double(r, by)), 0)) {
        redo_rows(matrix, mine, turn, epsilon);
        return;
      }
      finish(r, turn, loose, by, &kept);
      fetch(row_of(matrix, mine, turn + STAGES), turn);
    }
    loose = next_loose, next_loose = later_loose;
  }
}
#else
static __forceinline__ void transform_rows(row, unsigned, float, float, unsigned, unsigned) {
  __trap();
}
#endif

#define KERNEL(name, op, type)                                                              \
  __global__ __launch_bounds__(CCU_LONG_ROW_MAX_THREADS, 1) void ccu_ops_long_##name(       \
      ROW_PARAMETERS, unsigned copy_bytes, unsigned wave_clusters) {                        \
    transform_rows(MATRIX(op, type, false), shape.rows, shape.epsilon, shape.float_epsilon, \
                   copy_bytes, wave_clusters);                                              \
  }
CCU_EACH_ROW_KERNEL(KERNEL)
