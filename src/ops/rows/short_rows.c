/* The launch for tiles of short rows. */
#include "ops/rows/call.h"
#include "short_rows.kernel.h"

DEFINE_LAUNCHER_FOR(launcher, ccu_ops_short_)

bool ccu_rows_suit_tiles(const row_call *call) {
  enum { MOST_BYTES = WARP * CCU_SHORT_ROW_WORDS * sizeof(uint32_t) };
  enum { MOST_ALIGNED_BYTES = 512 }; /* longer rows of whole chunks fill a team's registers */
  if (row_bytes(call) > MOST_ALIGNED_BYTES && !is_ragged(call) && !call->addend.len &&
      is_aligned_like_x(call, call->weight) && is_aligned_like_x(call, call->bias))
    return false;
  const size_t cols = call->cols;
  return row_bytes(call) <= MOST_BYTES && call->x_stride == cols && call->y_stride == cols &&
         call->addend_stride == cols && is_aligned_like_x(call, call->y) &&
         is_aligned_like_x(call, call->addend);
}

/* How often 2 divides `count`, up to `most`. */
static unsigned twos_in(size_t count, unsigned most) {
  return (unsigned)__builtin_ctzl(count | (size_t)1 << most);
}

ccu_status ccu_rows_launch_tiles(ccu_stream stream, const row_call *call,
                                 const ccu_destination *device) {
  enum {
    WARP_BITS = 5,
    TILE_BYTES = 12 << 10,
    FEWEST_ROWS = 8 /* so that each tile is aligned like the first */
  };
  const size_t bytes = row_bytes(call), words = ccu_divide_up(bytes, sizeof(uint32_t));
  unsigned lane_bits = 0;
  while ((size_t)CCU_SHORT_ROW_WORDS << lane_bits < words) lane_bits++;
  const unsigned team_bits = WARP_BITS - lane_bits; /* of a warp's teams */
  const unsigned twos = bytes % sizeof(uint32_t) ? 0 : twos_in(words, WARP_BITS);
  const unsigned spacing_bits = team_bits > 1 && twos < lane_bits ? lane_bits - twos : 0;

  size_t unit = FEWEST_ROWS;
  while (unit << lane_bits < CCU_SHORT_ROW_THREADS || unit >> (spacing_bits + team_bits) == 0)
    unit *= 2;
  const size_t units =
      ccu_smaller(ccu_divide_up(call->addend.len ? TILE_BYTES * 2 / 3 : TILE_BYTES, unit * bytes),
                  ccu_divide_up(call->rows, unit * device->multiprocessors));
  const size_t rows = units * unit;
  const size_t each = ccu_divide_up(words, (size_t)1 << lane_bits);
  const ccu_tile_plan plan = {.rows = (unsigned)rows,
                              .tiles_ahead = (unsigned)(prefetch_bytes(call) / (rows * bytes)),
                              .lane_bits = lane_bits,
                              .words = (int)(each > 4 ? each + each % 2 : each),
                              .spacing_bits = spacing_bits,
                              .twists = twos > lane_bits ? 1u << (twos - lane_bits) : 1};
  const ccu_launch shape = {.grid = {.x = ccu_divide_up(call->rows, rows)},
                            .block = {.x = CCU_SHORT_ROW_THREADS},
                            .shared_bytes = rows * bytes + CCU_ROW_CHUNK_BYTES,
                            .starts_early = device->sm == CCU_HOPPER_SM};
  return launcher(call)(stream, shape, ARGUMENTS(call), plan);
}
