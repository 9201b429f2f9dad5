/* Products in mixed precision, in batches and by plans. */
#include "support/dense.h"

#include <ccuda/blas.h>
#include <ccuda/matmul.h>

static const shape shapes[] = {{0, 3, 2}, {3, 2, 0},   {1, 1, 1},   {1, 7, 5},
                               {7, 1, 5}, {13, 9, 17}, {32, 16, 48}};
static const shape planned_shapes[] = {{0, 3, 2}, {1, 1, 1},   {1, 7, 5},
                                       {7, 1, 5}, {13, 9, 17}, {32, 16, 48}};
static const shape fp8_shapes[] = {{16, 16, 16}, {48, 32, 80}};

typedef struct types {
  ccu_dtype input, output;
} types;

static const types mixtures[] = {{CCU_DTYPE_F16, CCU_DTYPE_F16},
                                 {CCU_DTYPE_F16, CCU_DTYPE_F32},
                                 {CCU_DTYPE_BF16, CCU_DTYPE_BF16},
                                 {CCU_DTYPE_BF16, CCU_DTYPE_F32}};

/* The case's own precision, and for f32 then each mixture. */
static size_t type_count(const variant *v) {
  return v->dtype == CCU_DTYPE_F32 ? 1 + COUNT(mixtures) : 1;
}
static types types_of(const variant *v, size_t index) {
  return index ? mixtures[index - 1] : (types){v->dtype, v->dtype};
}

static const dense *member(const dense *batch, size_t index) {
  const size_t rows = batch->view.rows;
  return block(batch, batch->batch == 1 ? 0 : index * rows, 0, rows, batch->cols);
}

static dense *expected_product(const dense *c, double alpha, const dense *a, const dense *b,
                               double beta) {
  dense *expected = zeros(c->rows, c->cols);
  for (size_t index = 0; index < c->batch; index++) {
    const dense *one =
        sum(alpha, times(member(a, index), member(b, index)), beta, member(c, index));
    FOR_ELEMENTS (i, j, one) AT(expected, index * one->rows + i, j) = AT(one, i, j);
  }
  return expected;
}

VARIANT_TEST(gemm_mixes_precisions_and_takes_strided_batches, shapes) {
  for (size_t i = 0; i < type_count(v); i++) {
    const types t = types_of(v, i);
    const size_t batch = (size_t[]){1, 3, 3, 0}[random_below(4)];
    dense *c = batch_on_device(t.output, batch, v->m, v->n, v->layouts[0]);
    const dense *a = batch_on_device(t.input, v->flag ? 1 : batch, v->m, v->k, v->layouts[1]),
                *b = batch_on_device(t.input, v->other_flag ? 1 : batch, v->k, v->n, v->layouts[2]);
    const dense *expected = expected_product(c, v->alpha, a, b, v->beta);
    expect_queued(v, ccu_blas_gemm(stream, c->view, v->alpha, a->view, b->view, v->beta));
    expect_close(fetch(c), expected, v->tolerance);
  }
}

/* Sums in bf16 would lose most of this. */
TEST(long_sums_stay_in_f32) {
  enum { K = 1 << 15 };
  const dense *a = on_device(CCU_DTYPE_BF16, 8, K, 0),
              *b = on_device(CCU_DTYPE_BF16, K, 8, COLUMN_MAJOR), *expected = times(a, b);
  dense *c = poisoned(CCU_DTYPE_BF16, 8, 8, 0);
  expect_ok(ccu_blas_gemm(stream, c->view, 1, a->view, b->view, 0));
  expect_close(fetch(c), expected, 0.01);
  CCU_AUTO(ccu_matmul) plan = {0};
  ccu_matmul_info info = {0};
  expect_ok(ccu_matmul_create(stream, &plan, c->view, a->view, b->view, CCU_NO_VECTOR, NULL));
  expect_ok(ccu_matmul_get_info(plan, &info));
  for (size_t i = 0; i < info.count; i++) {
    c = poisoned(CCU_DTYPE_BF16, 8, 8, 0);
    expect_ok(ccu_matmul_choose(plan, i));
    expect_ok(ccu_matmul_run(stream, plan, c->view, 1, a->view, b->view, 0, CCU_NO_VECTOR));
    expect_close(fetch(c), expected, 0.01);
  }
}

/* With the flag there are three groups, and otherwise one. */
VARIANT_TEST(batches_lie_anywhere_and_form_groups, shapes) {
  enum { PRODUCTS = 5 };
  const types t = types_of(v, random_below(type_count(v)));
  const unsigned kept = v->other_flag ? COLUMN_MAJOR : ~0u;
  ccu_blas_product products[PRODUCTS];
  dense *outputs[PRODUCTS], *expected[PRODUCTS];
  for (size_t i = 0; i < PRODUCTS; i++) {
    const size_t group = v->flag ? i / 2 : 0, m = v->m + 8 * group;
    const dense *a = on_device(t.input, m, v->k, v->layouts[1] & kept),
                *b = on_device(t.input, v->k, v->n, (v->layouts[2] ^ (group & 1)) & kept);
    outputs[i] = on_device(t.output, m, v->n, v->layouts[0] & kept);
    products[i] = (ccu_blas_product){outputs[i]->view, v->alpha + (double)group / 4, a->view,
                                     b->view, v->beta};
    expected[i] = expected_product(outputs[i], products[i].alpha, a, b, v->beta);
  }
  CCU_AUTO(ccu_blas_batch) batch = {0};
  expect_ok(ccu_blas_batch_create(stream, &batch, products, PRODUCTS));
  expect_queued(v, ccu_blas_batch_run(stream, batch));
  for (size_t i = 0; i < PRODUCTS; i++) expect_close(fetch(outputs[i]), expected[i], v->tolerance);
}

static void apply_epilogue(dense *c, const dense *bias, ccu_matmul_activation activation) {
  FOR_ELEMENTS (i, j, c) {
    const double x = AT(c, i, j) + (bias ? bias->values[j] : 0);
    const double gelu = x / (1 + exp(-2 * sqrt(2 / M_PI) * (x + 0.044715 * pow(x, 3))));
    AT(c, i, j) = activation == CCU_MATMUL_GELU   ? gelu
                  : activation == CCU_MATMUL_RELU ? fmax(x, 0)
                                                  : x;
  }
}

/* A GPU's GELU has an approximate tanh, and it may round a batch before it adds the bias. */
static void check_plan(const variant *v, dense *c, const dense *a, const dense *b,
                       const dense *bias, double tolerance) {
  const ccu_matmul_desc desc = {(ccu_matmul_activation)random_below(3)};
  const ccu_vector bias_view = bias ? vector(bias) : CCU_NO_VECTOR;
  dense *expected = expected_product(c, v->alpha, a, b, v->beta);
  double largest = 0;
  FOR_ELEMENTS (i, j, expected) largest = fmax(largest, fabs(AT(expected, i, j)));
  if (on_gpu() && bias && c->batch > 1) tolerance += largest * epsilon_of(c->view.dtype);
  apply_epilogue(expected, bias, desc.activation);
  CCU_AUTO(ccu_matmul) plan = {0};
  if (ccu_matmul_create(stream, &plan, c->view, a->view, b->view, bias_view, &desc)) {
    complain("batch %zu, bias %d, activation %d: %s", c->batch, bias != NULL, (int)desc.activation,
             ccu_last_error()->message);
    return;
  }
  expect_queued(
      v, ccu_matmul_run(stream, plan, c->view, v->alpha, a->view, b->view, v->beta, bias_view));
  expect_close(fetch(c), expected,
               tolerance + (desc.activation == CCU_MATMUL_GELU && on_gpu() ? 1e-3 : 0));
}

static const dense *bias_for(const variant *v, ccu_dtype dtype) {
  return v->layouts[0] & COLUMN_MAJOR || !random_below(3)
             ? NULL
             : on_device(dtype, v->n, 1, v->layouts[1] | COLUMN_MAJOR);
}

VARIANT_TEST(plans_take_every_type_batch_and_epilogue, planned_shapes) {
  for (size_t i = 0; i < type_count(v); i++) {
    const types t = types_of(v, i);
    const size_t batch = v->flag ? 3 : 1;
    dense *c = batch_on_device(t.output, batch, v->m, v->n, v->layouts[0]);
    const dense *a = batch_on_device(t.input, batch, v->m, v->k, v->layouts[1]),
                *b = batch_on_device(t.input, v->other_flag ? 1 : batch, v->k, v->n, v->layouts[2]);
    check_plan(v, c, a, b, bias_for(v, t.output), v->tolerance);
  }
}

/* Tensor cores keep about 13 bits of a sum of fp8 products. */
VARIANT_TEST(plans_take_fp8, fp8_shapes) {
  if (on_gpu() && device_info.sm < 89) skip_because("fp8 needs sm_89");
  static const ccu_dtype outputs[] = {CCU_DTYPE_F16, CCU_DTYPE_BF16, CCU_DTYPE_F32};
  const size_t pair = random_below(3), batch = v->flag ? 2 : 1;
  const ccu_dtype output = outputs[random_below(3)];
  dense *c = batch_on_device(output, batch, v->m, v->n, v->layouts[0] & COLUMN_MAJOR);
  const dense *a = batch_on_device(pair == 1 ? CCU_DTYPE_E5M2 : CCU_DTYPE_E4M3, batch, v->m, v->k,
                                   0),
              *b = batch_on_device(pair == 2 ? CCU_DTYPE_E5M2 : CCU_DTYPE_E4M3, batch, v->k, v->n,
                                   COLUMN_MAJOR);
  check_plan(v, c, a, b, bias_for(v, output == CCU_DTYPE_F32 ? CCU_DTYPE_BF16 : output), 0.01);
}

static double error_of_f32_plan(bool tf32) {
  dense *c = poisoned(CCU_DTYPE_F32, 128, 128, 0);
  const dense *a = on_device(CCU_DTYPE_F32, 128, 128, 0),
              *b = on_device(CCU_DTYPE_F32, 128, 128, 0), *expected = times(a, b);
  CCU_AUTO(ccu_matmul) plan = {0};
  expect_ok(ccu_matmul_create(stream, &plan, c->view, a->view, b->view, CCU_NO_VECTOR,
                              &(ccu_matmul_desc){.tf32 = tf32}));
  expect_ok(ccu_matmul_run(stream, plan, c->view, 1, a->view, b->view, 0, CCU_NO_VECTOR));
  double error = 0;
  fetch(c);
  FOR_ELEMENTS (i, j, c) error += fabs(AT(c, i, j) - AT(expected, i, j)) / (128 * 128);
  return error;
}

TEST(tf32_is_used_only_when_asked_for) {
  expect(error_of_f32_plan(false) < 1e-5);
  const double error = error_of_f32_plan(true);
  expect(error < 1e-2 && (error > 1e-4) == (on_gpu() && device_info.sm >= 80));
}

TEST(tuning_times_each_algorithm_and_chooses_the_fastest) {
  dense *c = poisoned(CCU_DTYPE_F16, 64, 96, 0);
  const dense *a = on_device(CCU_DTYPE_F16, 64, 256, 0), *b = on_device(CCU_DTYPE_F16, 256, 96, 0);
  CCU_AUTO(ccu_matmul) plan = {0};
  ccu_matmul_info info;
  assert_ok(ccu_matmul_create(stream, &plan, c->view, a->view, b->view, CCU_NO_VECTOR,
                              &(ccu_matmul_desc){.workspace_bytes = 1 << 20}));
  assert_ok(ccu_matmul_tune(stream, plan, c->view, a->view, b->view, CCU_NO_VECTOR));
  assert_ok(ccu_matmul_get_info(plan, &info));
  expect(info.count >= (on_gpu() ? 2u : 1u) && info.algorithms[info.chosen].milliseconds > 0);
  for (size_t i = 0; i < info.count; i++)
    expect(info.algorithms[i].milliseconds >= info.algorithms[info.chosen].milliseconds &&
           info.algorithms[i].workspace_bytes <= 1 << 20);
  expect_close(fetch(c), times(a, b), 1e-4);
  expect_refused(ccu_matmul_choose(plan, info.count), CCU_ERROR_ARGUMENT, "but the plan has");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      case_test(gemm_mixes_precisions_and_takes_strided_batches),
      case_test(long_sums_stay_in_f32),
      case_test(tf32_is_used_only_when_asked_for),
      case_test(tuning_times_each_algorithm_and_chooses_the_fastest),
      case_test(plans_take_fp8),
      case_test(plans_take_every_type_batch_and_epilogue),
      case_test(batches_lie_anywhere_and_form_groups),
  };
  return run_device_tests(tests);
}
