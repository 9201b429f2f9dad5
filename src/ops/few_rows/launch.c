/* Planning a product of few rows, and launching it. few_rows.kernel.c defines the words. */
#include "few_rows.kernel.h"
#include "ops/copy/copy.h"
#include "ops/few_rows/few_rows.h"

enum {
  STAGES = 2,
  WARPS = 16,
  ROOM_KB = 227,
  HALF_KB = 113,
  PLAIN_MEMBERS = 4,
  QUANTIZED_MEMBERS = 1
};
enum { FIRST_KB = 96, PERIOD = 2, TURNS = 2, UNTIL_KB = 0, LEAD_KB = 96 };
enum { WARP = 32 };
/* What a second kernel costs, as the bytes that one multiprocessor reads in that time. */
enum { SECOND_KERNEL_BYTES = 96 << 10 };

typedef struct division {
  ccu_few_rows_plan plan;
  size_t blocks, parts; /* `blocks` to a part */
  size_t tiles;         /* of the largest block */
  size_t warps, shared_bytes;
} division;

static size_t step_depth(const ccu_weights_layout *b) {
  return (size_t)CCU_STEP_PIECES * ccu_piece_depth(b->bits);
}

static size_t stage_bytes(const ccu_weights_layout *b) {
  const size_t groups = b->bits == CCU_PLAIN_BITS ? 0 : step_depth(b) >> b->group_shift;
  return CCU_STEP_CODE_BYTES + 2 * groups * CCU_GROUP_BYTES;
}

static size_t round_sums_bytes(const division *d) {
  return d->warps * d->plan.epilogue.m * CCU_SUMS_PITCH * sizeof(float);
}

/* Cuts k into about that many parts, and gives the bytes that the busiest block then moves. */
static size_t cut(division *d, size_t parts, size_t multiprocessors) {
  ccu_few_rows_plan *p = &d->plan;
  const size_t steps = ccu_divide_up(p->b.rows, step_depth(&p->b));
  p->part_steps = (unsigned)ccu_divide_up(steps, parts);
  p->a_pitch = (unsigned)(p->part_steps * step_depth(&p->b) * 2 + CCU_A_ROW_PADDING);
  d->parts = ccu_divide_up(steps, p->part_steps);
  const size_t share = multiprocessors / d->parts;
  d->blocks = ccu_smaller(share ? share : 1, p->strips);
  d->tiles = ccu_divide_up(p->strips, d->blocks * (p->epilogue.gated ? 1 : 2));
  const size_t partial_sums = d->tiles * CCU_TILE_COLUMNS * p->epilogue.m * sizeof(float);
  return ccu_divide_up(d->blocks * d->parts, multiprocessors) *
             (d->tiles * p->part_steps * p->stage_bytes + (size_t)p->epilogue.m * p->a_pitch) +
         (d->parts > 1 ? SECOND_KERNEL_BYTES + 2 * partial_sums : 0);
}

/* The cheapest of the cuts at which `rows` rows of a part fit in `room` bytes. */
static void choose_parts(division *d, size_t rows, size_t room, size_t multiprocessors) {
  const ccu_weights_layout *b = &d->plan.b;
  const size_t most_steps = (room / rows - CCU_A_ROW_PADDING) / (2 * step_depth(b)),
               fewest = ccu_divide_up(b->rows, most_steps * step_depth(b));
  size_t best = fewest, least = cut(d, best, multiprocessors);
  for (size_t parts = fewest + 1; parts <= 2 * fewest + 2 * multiprocessors / d->plan.strips;
       parts++) {
    const size_t cost = cut(d, parts, multiprocessors);
    if (cost < least) least = cost, best = parts;
  }
  (void)cut(d, best, multiprocessors);
}

/* The teams that end soonest, if a round costs a quarter of a turn. */
static void choose_teams(division *d) {
  ccu_few_rows_plan *p = &d->plan;
  size_t least = SIZE_MAX;
  const size_t fewest = ccu_smaller(
      ccu_smaller(p->b.bits == CCU_PLAIN_BITS ? PLAIN_MEMBERS : QUANTIZED_MEMBERS, p->part_steps),
      d->warps);
  for (size_t members = fewest; members <= d->warps; members++) {
    const size_t rounds = ccu_divide_up(d->tiles, d->warps / members),
                 cost = rounds * (4 * ccu_divide_up(p->part_steps, members) + 1);
    if (cost >= least) continue;
    least = cost;
    p->members = (unsigned)members, p->teams = (unsigned)ccu_divide_up(d->tiles, rounds);
  }
  d->warps = (size_t)p->teams * p->members;
}

static division divide(const ccu_product *product, const ccu_weights *b,
                       const ccu_destination *device) {
  const size_t m = product->c->rows, a_rows = m + (product->norm_weight != NULL);
  const size_t room = ccu_smaller(device->max_shared_bytes, ROOM_KB << 10);
  division d = {{.b = b->layout,
                 .epilogue = ccu_describe_epilogue(product).layout,
                 .norm_epsilon = product->norm_epsilon,
                 .strips = (unsigned)ccu_divide_up(product->c->cols, CCU_STRIP),
                 .stages = STAGES,
                 .stage_bytes = (unsigned)stage_bytes(&b->layout)},
                .warps = device->max_shared_bytes < 112 << 10 ? 8 : WARPS};
  ccu_few_rows_plan *p = &d.plan;
  choose_parts(&d, a_rows, room - d.warps * p->stages * p->stage_bytes - round_sums_bytes(&d),
               device->multiprocessors);
  choose_teams(&d);
  p->row_warps = (unsigned)(d.warps > m ? d.warps / m : 1);
  p->a_offset = (unsigned)d.warps * p->stages * p->stage_bytes;
  p->sums_offset = p->a_offset + (unsigned)a_rows * p->a_pitch;
  const size_t half = ccu_smaller(room, HALF_KB << 10);
  d.shared_bytes = p->sums_offset + round_sums_bytes(&d) <= half ? half : room;
  p->kept_rounds = (unsigned)((d.shared_bytes - p->sums_offset) / round_sums_bytes(&d));
  const size_t turn_bytes = d.warps * p->stage_bytes;
  p->first_prefetch = (unsigned)ccu_divide_up(FIRST_KB << 10, turn_bytes);
  p->prefetch_period = PERIOD;
  p->prefetch_turns = TURNS;
  p->prefetch_until = (unsigned)((UNTIL_KB << 10) / turn_bytes);
  p->trigger_lead = (unsigned)ccu_divide_up(LEAD_KB << 10, turn_bytes);
  return d;
}

static ccu_status launch(ccu_stream stream, const ccu_product *product, const ccu_weights *b,
                         division d, ccu_slice_f32 parts) {
  const ccu_epilogue_args out = ccu_describe_epilogue(product);
  const ccu_matrix norm_weight =
      product->norm_weight ? ccu_as_column(*product->norm_weight) : CCU_NO_MATRIX;
  d.plan.a_stride = (size_t)ccu_leading(product->a);
  const ccu_launch shape = {.grid = {.x = d.blocks, .y = d.parts},
                            .block = {.x = d.warps * WARP},
                            .shared_bytes = d.shared_bytes,
                            .starts_early = true};
  CCU_TRY((b->layout.bits == 4   ? ccu_ops_few_rows_4_launch
           : b->layout.bits == 8 ? ccu_ops_few_rows_8_launch
                                 : ccu_ops_few_rows_16_launch)(
      stream, shape, out.c, parts, ccu_matrix_bytes(product->a), ccu_matrix_bytes(&norm_weight),
      b->bytes, out.bias, out.residual, d.plan));
  if (d.parts == 1) return CCU_OK;
  ccu_launch each = ccu_launch_for(product->c->cols);
  each.grid.y = product->c->rows, each.starts_early = true;
  return ccu_ops_few_rows_add_parts_launch(stream, each, out.c, parts, out.bias, out.residual,
                                           d.plan, (unsigned)d.parts);
}

/* The kernel reads a's rows in aligned chunks. */
static ccu_status align_rows(ccu_sequence *sequence, ccu_matrix *a) {
  if (ccu_is_row_major(a) && ccu_has_aligned_lines(a)) return CCU_OK;
  a->is_batch = false;
  ccu_tensor dense = ccu_matrix_tensor(a);
  CCU_TRY(ccu_stand_in(sequence, &dense, CCU_ACCESS_READ));
  *a = ccu_view_matrix(dense.data, a->dtype, a->rows, a->cols, 0, CCU_ROW_MAJOR);
  return CCU_OK;
}

/* A block must have whole rows. */
static bool can_fuse_norm(const ccu_product *product, const ccu_weights *b,
                          const ccu_destination *device) {
  const ccu_vector *weight = product->norm_weight;
  return product->c->rows <= CCU_FEW_ROWS && weight->stride == 1 &&
         (uintptr_t)weight->data.address % CCU_CHUNK_BYTES == 0 &&
         divide(product, b, device).parts == 1;
}

static const ccu_matrix *some_rows(ccu_matrix *rows, const ccu_matrix *matrix, size_t first) {
  if (!matrix) return NULL;
  *rows = ccu_submatrix(*matrix, first, 0, ccu_smaller(matrix->rows - first, CCU_FEW_ROWS),
                        matrix->cols);
  return rows;
}

ccu_status ccu_few_rows_queue(ccu_sequence *sequence, ccu_product product, const ccu_weights *b,
                              const ccu_destination *device) {
  ccu_matrix a = *product.a, rows[3];
  if (product.norm_weight && !can_fuse_norm(&product, b, device))
    CCU_TRY(ccu_normalize_first(sequence, &product, &a));
  CCU_TRY(align_rows(sequence, &a));
  ccu_vector parts = {0};
  for (size_t first = 0; first < a.rows; first += CCU_FEW_ROWS) {
    ccu_product pass = product;
    pass.a = some_rows(&rows[0], &a, first);
    pass.c = some_rows(&rows[1], product.c, first);
    pass.residual = some_rows(&rows[2], product.residual, first);
    const division d = divide(&pass, b, device);
    const size_t sums = d.parts > 1 ? d.parts * pass.c->rows * b->layout.cols : 0;
    if (sums > parts.len) CCU_TRY(ccu_temporary_vector(sequence, CCU_DTYPE_F32, sums, &parts));
    CCU_TRY(launch(sequence->stream, &pass, b, d,
                   sums ? (ccu_slice_f32){parts.data} : (ccu_slice_f32){0}));
  }
  return CCU_OK;
}
