/* The checks of argmax and sampling. */
#include "ops/pick/pick.h"

#include <ccuda/ops/pick.h>
#include <float.h>
#include <math.h>

static ccu_status add_rows(ccu_operands *operands, const char *call, const char *results_name,
                           const ccu_vector *results, const char *x_name, const ccu_matrix *x) {
  CCU_TRY(ccu_operands_begin(operands, call, CCU_INDEX_TYPES));
  CCU_TRY(ccu_add_vector(operands, results_name, results, CCU_ACCESS_WRITE));
  ccu_operands_retype(operands, CCU_TYPE(F32) | CCU_HALF_TYPES);
  CCU_TRY(ccu_add_matrix(operands, x_name, x, CCU_ACCESS_READ));
  CCU_TRY(ccu_require(operands, results->len == x->rows, "there must be a result for each row"));
  if (x->cols && x->cols <= CCU_MAX_COLS) return CCU_OK;
  return ccu_fail(CCU_ERROR_ARGUMENT, "%s has %zu columns; it must have 1 to %d", x_name, x->cols,
                  CCU_MAX_COLS);
}

static ccu_status submit(ccu_stream stream, const ccu_operands *operands, ccu_pick_args args) {
  args.results = ccu_vector_tensor(operands->vectors[0]);
  args.x = ccu_matrix_tensor(operands->matrices[1]);
  static const ccu_ops_forms forms = {ccu_pick_queue, &ccu_pick_cpu, sizeof args};
  return ccu_ops_submit(stream, operands, &forms, &args, &args.device);
}

ccu_status ccu_argmax(ccu_stream stream, ccu_vector indices, ccu_matrix x) {
  ccu_operands operands;
  CCU_TRY(add_rows(&operands, __func__, "indices", &indices, "x", &x));
  return submit(stream, &operands, (ccu_pick_args){CCU_PICK_ARGMAX});
}

static ccu_sample_rules rules_of(const ccu_matrix *logits, float temperature,
                                 ccu_sample_desc desc) {
  const int mantissa_bits = logits->dtype == CCU_DTYPE_F32   ? 23
                            : logits->dtype == CCU_DTYPE_F16 ? 10
                                                             : 7;
  return (ccu_sample_rules){.seed = desc.seed,
                            .top_p = desc.top_p > 0 ? desc.top_p : 1,
                            .top_k = desc.top_k < logits->cols ? (unsigned)desc.top_k : 0,
                            .grain = 23 - mantissa_bits,
                            .sharpness = fminf(1 / temperature, FLT_MAX / 2),
                            .unit = ldexpf(1, 61 - ilogb((double)logits->cols))};
}

ccu_status ccu_sample(ccu_stream stream, ccu_vector tokens, ccu_slice_u64 draws, ccu_matrix logits,
                      float temperature, const ccu_sample_desc *desc) {
  ccu_operands operands;
  CCU_TRY(add_rows(&operands, __func__, "tokens", &tokens, "logits", &logits));
  const ccu_sample_desc given = desc ? *desc : (ccu_sample_desc){0};
  if (!isfinite(temperature) || temperature < 0)
    return ccu_fail(CCU_ERROR_ARGUMENT, "temperature is %g; it must be finite and at least 0",
                    temperature);
  if (!(given.top_p >= 0 && given.top_p <= 1))
    return ccu_fail(CCU_ERROR_ARGUMENT, "top_p is %g; it must be from 0 to 1", given.top_p);
  if (temperature == 0) return submit(stream, &operands, (ccu_pick_args){CCU_PICK_GREEDILY});

  const ccu_vector counters = ccu_view_vector(draws.view, CCU_DTYPE_I64);
  ccu_operands_retype(&operands, CCU_TYPE(I64));
  CCU_TRY(ccu_add_vector(&operands, "draws", &counters, CCU_ACCESS_WRITE));
  CCU_TRY(ccu_require(&operands, draws.len == logits.rows, "draws must have one for each row"));
  return submit(stream, &operands,
                (ccu_pick_args){CCU_PICK_AT_RANDOM, .draws = draws,
                                .rules = rules_of(&logits, temperature, given)});
}
