/* The rotary embedding: ccu_rotary, and the kernel that prepares attention over many queries. */
#include "ops/attention/cpu_rows.h"
#include "ops/copy/copy.h"
#include "rotary.kernel.h"

typedef struct move {
  ccu_tensor to, from; /* zero for none */
} move;

typedef struct rotary_args {
  move moves[3];
  ccu_slice_f32 frequencies;
  ccu_tensor positions; /* zero for those of attention's queries */
  ccu_attention_layout layout;
  ccu_slice_i32 lengths, starts, pages;
  ccu_destination device;
} rotary_args;

static ccu_rotary_strides strides_of(const ccu_tensor *tensor) {
  const size_t *strides = tensor->strides;
  return (ccu_rotary_strides){strides[BATCH], strides[HEAD], strides[TOKEN], strides[COLUMN]};
}

static bool has_runs(const ccu_tensor *tensor) {
  bool has = (uintptr_t)tensor->data.address / 2 % CCU_ROTARY_WIDTH == 0;
  for (size_t axis = 0; axis < COLUMN; axis++)
    has &= tensor->dims[axis] == 1 || tensor->strides[axis] % CCU_ROTARY_WIDTH == 0;
  return has && tensor->strides[COLUMN] == 1;
}

static ccu_slice_u8 bytes_of(const ccu_tensor *optional) {
  return optional->dtype ? ccu_bytes_of(optional) : (ccu_slice_u8){0};
}

static ccu_status queue_moves(ccu_sequence *sequence, const void *data) {
  const rotary_args *args = data;
  const move *moves = args->moves;
  const ccu_tensor *shape = moves[0].from.dtype ? &moves[0].from : &moves[1].from;
  ccu_rotary_plan plan = {
      args->layout, .position_strides = {args->positions.strides[0], args->positions.strides[1]}};
  bool is_wide = args->frequencies.len % CCU_ROTARY_WIDTH == 0;
  for (size_t i = 0; i < CCU_COUNT(args->moves); i++) {
    const size_t heads = moves[i].from.dims[HEAD];
    if (!heads) continue;
    plan.moves[i] = (ccu_rotary_move){(unsigned)heads, i < 2 ? (unsigned)args->frequencies.len : 0,
                                      strides_of(&moves[i].to), strides_of(&moves[i].from)};
    plan.groups[i] = (unsigned)ccu_divide_up(heads, CCU_ROTARY_GROUP_HEADS);
    plan.rows += plan.groups[i] * (unsigned)(shape->dims[BATCH] * shape->dims[TOKEN]);
    is_wide &= has_runs(&moves[i].to) && has_runs(&moves[i].from);
  }
  const size_t across = shape->dims[COLUMN] / 2 / (is_wide ? CCU_ROTARY_WIDTH : 1),
               down = CCU_ROTARY_THREADS / across;
  const ccu_launch launch = {.grid = {.x = ccu_divide_up(plan.rows, down)},
                             .block = {.x = across, .y = down},
                             .starts_early = true};
  const bool is_f16 = shape->dtype == CCU_DTYPE_F16;
  const ccu_slice_i32 positions = {args->positions.data};
  return (!is_wide ? ccu_ops_rotary_apart_launch
          : is_f16 ? ccu_ops_rotary_f16_launch
                   : ccu_ops_rotary_bf16_launch)(
      sequence->stream, launch, bytes_of(&moves[0].to), bytes_of(&moves[1].to),
      bytes_of(&moves[2].to), bytes_of(&moves[0].from), bytes_of(&moves[1].from),
      bytes_of(&moves[2].from), args->frequencies, positions, args->lengths, args->starts,
      args->pages, plan, is_f16);
}

ccu_status ccu_turn_and_append(ccu_sequence *sequence, ccu_attention_args *args) {
  if (!args->rotary.len && !args->new_k.dtype) return CCU_OK;
  rotary_args work = {.frequencies = args->rotary,
                      .layout = args->layout,
                      .lengths = args->lengths,
                      .starts = args->starts,
                      .pages = args->pages};
  if (args->rotary.len) {
    work.moves[0].from = args->q;
    CCU_TRY(ccu_stand_in(sequence, &args->q, CCU_ACCESS_WRITE));
    work.moves[0].to = args->q;
  }
  if (args->new_k.dtype) {
    work.moves[1] = (move){args->k, args->new_k};
    work.moves[2] = (move){args->v, args->new_v};
  }
  args->rotary = (ccu_slice_f32){0};
  args->new_k = args->new_v = (ccu_tensor){0};
  return queue_moves(sequence, &work);
}

LANES_FUNCTION void turn_token(const rotary_args *args, size_t step) {
  const ccu_tensor *y = &args->moves[0].to, *x = &args->moves[0].from, *table = &args->positions;
  const size_t batch = step / x->dims[TOKEN], token = step % x->dims[TOKEN];
  const int32_t *positions = table->data.address;
  angles by;
  find_angles(&by, args->frequencies,
              positions ? positions[batch * table->strides[0] + token * table->strides[1]]
                        : (int)token);
  for (size_t head = 0; head < x->dims[HEAD]; head++)
    turn_row(row_of(y, batch, head, token), row_of(x, batch, head, token), &by);
}
DEFINE_STEP(turn_step, turn_token)

static ccu_status run(ccu_session *session, const void *data) {
  (void)session;
  const rotary_args *args = data;
  const ccu_tensor *x = &args->moves[0].from;
  ccu_system_parallel_for(threads_for(ccu_tensor_count(x), args->device.multiprocessors),
                          x->dims[BATCH] * x->dims[TOKEN], turn_step, args);
  return CCU_OK;
}

ccu_status ccu_rotary(ccu_stream stream, ccu_tensor y, ccu_tensor x, ccu_vector frequencies,
                      ccu_matrix positions) {
  ccu_operands operands;
  CCU_TRY(ccu_operands_begin(&operands, __func__, CCU_HALF_TYPES));
  CCU_TRY(ccu_add_tensor(&operands, "y", &y, AXES, CCU_ACCESS_WRITE));
  operands.in_place = !memcmp(y.strides, x.strides, AXES * sizeof *x.strides);
  CCU_TRY(ccu_add_tensor(&operands, "x", &x, AXES, CCU_ACCESS_READ));
  ccu_operands_retype(&operands, CCU_TYPE(F32));
  CCU_TRY(ccu_add_dense_vector(&operands, "frequencies", &frequencies, CCU_ACCESS_READ));
  rotary_args args = {{{y, x}}, {operands.uses[2].use.view}};
  if (positions.dtype || positions.data.buffer) {
    ccu_operands_retype(&operands, CCU_TYPE(I32));
    CCU_TRY(ccu_add_matrix(&operands, "positions", &positions, CCU_ACCESS_READ));
    CCU_TRY(ccu_require(&operands,
                        positions.rows == x.dims[BATCH] && positions.cols == x.dims[TOKEN],
                        "positions must be x's batch x tokens"));
    args.positions = ccu_matrix_tensor(&positions);
    args.positions.data = operands.uses[3].use.view;
  }
  CCU_TRY(ccu_require(&operands, ccu_has_shape(&y, x.dims), "y must have x's shape"));
  CCU_TRY(ccu_check_heads(&operands, &x, frequencies.len));
  args.layout = (ccu_attention_layout){(unsigned)x.dims[BATCH], .tokens = (int)x.dims[TOKEN],
                                       .capacity = (int)x.dims[TOKEN]};
  static const ccu_engine cpu = {.run = run};
  static const ccu_ops_forms forms = {queue_moves, &cpu, sizeof args};
  return ccu_ops_submit(stream, &operands, &forms, &args, &args.device);
}
