/* How the host and the kernels divide rows. A team of threads takes a row, a few chunks each. */
#ifndef CCU_OPS_ROWS_TEAM_H
#define CCU_OPS_ROWS_TEAM_H

typedef enum operation { SOFTMAX, LAYER_NORM, RMS_NORM } operation;

/* X(name, operation, element type) for each kernel. */
#define CCU_EACH_ROW_KERNEL(X)           \
  CCU_EACH_ROW_TYPE(X, softmax, SOFTMAX) \
  CCU_EACH_ROW_TYPE(X, layer_norm, LAYER_NORM) CCU_EACH_ROW_TYPE(X, rms_norm, RMS_NORM)
#define CCU_EACH_ROW_TYPE(X, name, op) \
  X(name##_f32, op, F32) X(name##_bf16, op, BF16) X(name##_f16, op, F16)

enum {
  CCU_ROW_CHUNK_BYTES = 16,
  CCU_ROW_SECTOR_BYTES = 32,
  CCU_ROW_CHUNKS = 8, /* that a thread holds */
  CCU_ROW_LANES = 8,  /* neighbors that take turns over a run of chunks, a cache line at a time */

  /* A team in one block is the threads with one threadIdx.y. A block is whole warps. */
  CCU_ROW_MAX_THREADS = 1024,
  CCU_LAYER_NORM_MAX_THREADS = 768, /* it needs more registers */

  /* A team for long rows is a cluster. Each block has room for its share of a few rows. */
  CCU_LONG_ROW_MAX_THREADS = 512,
  CCU_LONG_ROW_MAX_BLOCKS = 8,
  CCU_LONG_ROW_STAGES = 3,

  /* A block takes a tile of short rows. A team is a part of a warp, and holds words. */
  CCU_SHORT_ROW_THREADS = 128,
  CCU_SHORT_ROW_WORDS = 16,

  /* A team for the longest rows is many blocks, each with a ring of slots. */
  CCU_SPLIT_ROW_MAX_THREADS = 256,
  CCU_SPLIT_ROW_RESIDENT = 2, /* blocks on a multiprocessor */
  CCU_SPLIT_ROW_CHUNKS = 4,   /* that a thread has in a slot */
  CCU_SPLIT_ROW_AHEAD = 2,    /* slots that are being loaded */
};

/* Each row's elements lie side by side. */
typedef struct ccu_row_shape {
  unsigned rows;
  int cols;
  unsigned y_stride, x_stride, addend_stride;
  float epsilon;
  float float_epsilon; /* for the sums in float: `epsilon`, or NaN to send every row to double */
} ccu_row_shape;

/* short_rows.kernel.c says what the last two are for. */
typedef struct ccu_tile_plan {
  unsigned rows, tiles_ahead; /* a tile's rows; how far ahead a block prefetches, or 0 */
  unsigned lane_bits;         /* a team has 2^this lanes */
  int words;                  /* the most that a lane holds */
  unsigned spacing_bits, twists;
} ccu_tile_plan;

typedef struct ccu_split_plan {
  unsigned teams, parts; /* a part is a block's share of a row */
  int part_chunks;
  int pieces, reread; /* the slots that a part would fill, and those of them that are read twice */
  int slots;
} ccu_split_plan;

/* A team merges by shuffles within groups of lanes, and then across them. It has no more groups
 * than a group has lanes. */
static inline unsigned ccu_row_group_lanes(unsigned team_threads) {
  return team_threads % 16 ? 8 : team_threads % 32 ? 16 : 32;
}

/* Clusters are launched in waves of as many as are resident. Starting one costs time, and so does
 * waiting for the last, so each wave takes half of the rows that are left. These are the rows that
 * each of its clusters takes. */
static inline unsigned ccu_long_row_turns(unsigned rows_left, unsigned wave_clusters) {
  enum { FEWEST = 4 };
  const unsigned turns = (rows_left + wave_clusters - 1) / wave_clusters;
  return turns <= FEWEST ? turns : turns / 2 < FEWEST ? FEWEST : turns / 2;
}

#endif
