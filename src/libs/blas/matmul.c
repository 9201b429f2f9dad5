/* Planned products. */
#include "libs/blas/matmul.h"

#include "core/device.h"
#include "core/memory/resource.h"
#include "libs/blas/choice.h"
#include "operand/sequence.h"

#include <ccuda/event.h>
#include <math.h>
#include <stdlib.h>

static void release(void *data) {
  ccu_plan *plan = data;
  ccu_lt_plan_free(plan->native);
  pthread_mutex_destroy(&plan->lock);
  free(plan);
}

static ccu_status add_bias(ccu_operands *operands, const ccu_matrix *c, const ccu_matrix *a,
                           const ccu_vector *bias) {
  ccu_operands_retype(operands,
                      ccu_is_fp8(a) && c->dtype == CCU_DTYPE_F32 ? CCU_TYPE(BF16) : 1u << c->dtype);
  CCU_TRY(ccu_add_dense_vector(operands, "bias", bias, CCU_ACCESS_READ));
  CCU_TRY(
      ccu_require(operands, bias->len == c->cols, "bias needs an element for each column of c"));
  if (ccu_is_row_major(c)) return CCU_OK;
  return ccu_fail(CCU_ERROR_ARGUMENT, "a bias needs a row-major c; for one along the rows of a "
                                      "column-major c, plan the transposed product");
}

static ccu_status begin(ccu_operands *operands, const char *call, const ccu_product *product) {
  CCU_TRY(ccu_operands_begin(operands, call, CCU_REAL_TYPES | CCU_HALF_TYPES));
  operands->takes_batches = true;
  CCU_TRY(ccu_add_product(operands, product->c, product->a, product->b, true));
  return product->bias ? add_bias(operands, product->c, product->a, product->bias) : CCU_OK;
}

/* What the tensor cores need of fp8. */
static ccu_status check_fp8(const ccu_operands *operands, const ccu_product *product) {
  if (!ccu_is_row_major(product->a) || ccu_is_row_major(product->b))
    return ccu_fail(CCU_ERROR_ARGUMENT, "fp8 needs a row-major a and a column-major b");
  for (size_t i = 0; i < 3; i++) {
    const ccu_footprint *bytes = &operands->footprints[i];
    if ((bytes->start | bytes->width | bytes->pitch | bytes->copy_pitch) % 16)
      return ccu_fail(CCU_ERROR_ARGUMENT,
                      "with fp8, each line of %s must start and end at a multiple of 16 bytes, but "
                      "they have %zu and lie %zu apart, from %p",
                      operands->uses[i].name, bytes->width, bytes->pitch, (void *)bytes->start);
  }
  return CCU_OK;
}

static ccu_status check_plannable(const ccu_operands *operands, const ccu_product *product,
                                  const ccu_matmul_desc *desc) {
  const ccu_matrix *a = product->a;
  CCU_TRY(ccu_check_activation_up_to(desc->activation, CCU_MATMUL_GELU));
  if (desc->tf32 && a->dtype != CCU_DTYPE_F32)
    return ccu_fail(CCU_ERROR_ARGUMENT, "tf32 is for f32, but a holds %s",
                    ccu_dtype_name(a->dtype));
  CCU_TRY(ccu_require(operands, a->cols, "a plan needs a column in a"));
  return ccu_is_fp8(a) ? check_fp8(operands, product) : CCU_OK;
}

static const char *library_name(const ccu_plan *plan) {
  return plan->device.is_gpu ? "cuBLASLt" : "OpenBLAS";
}

static void list_algorithm(ccu_plan *plan, ccu_algorithm algorithm, const char *name,
                           size_t workspace_bytes) {
  plan->algorithms[plan->info.count] = algorithm;
  plan->info.algorithms[plan->info.count].name = name;
  plan->info.algorithms[plan->info.count++].workspace_bytes = workspace_bytes;
}

static void list_kernels(ccu_plan *plan, const ccu_product *product) {
  ccu_gemm_kernel kernels[CCU_MAX_GEMM_KERNELS];
  const size_t count = ccu_list_gemm_kernels(product, &plan->device, kernels);
  for (const ccu_gemm_kernel *kernel = kernels; kernel < kernels + count; kernel++)
    if (kernel->scratch_bytes <= plan->desc.workspace_bytes)
      list_algorithm(plan, (ccu_algorithm){kernel->choice}, kernel->name, kernel->scratch_bytes);
}

static void list_candidates(ccu_plan *plan, size_t most) {
  for (size_t i = 0; i < ccu_smaller(plan->candidate_count, most); i++)
    list_algorithm(plan, (ccu_algorithm){.candidate = i}, library_name(plan),
                   plan->workspace_bytes[i]);
}

/* The CPU only emulates the kernels, so there they are listed only where they are preferred. */
static ccu_status list_algorithms(ccu_stream stream, ccu_plan *plan, const ccu_operands *operands,
                                  const ccu_product *product) {
  ccu_sequence sequence; /* only for its checks, which a missing library would cut short */
  CCU_TRY(ccu_sequence_begin(&sequence, stream, operands, true));
  CCU_TRY(ccu_find_destination(stream, &plan->device));
  const bool is_gpu = plan->device.is_gpu,
             has_kernels = !ccu_is_fp8(product->a) && ccu_gemm_kernels_take(product, &plan->device),
             kernels_lead =
                 has_kernels && ccu_prefers_kernels(product, &plan->device,
                                                    is_gpu ? &ccu_matmul_cuda : &ccu_matmul_cpu),
             kernels_follow = has_kernels && !kernels_lead && is_gpu;
  ccu_matmul_args args;
  ccu_describe_matmul(&args, product, 1, 0);
  args.is_planning = true;
  args.plan = plan;
  plan->candidate_count = 1; /* which is all that the CPU and an empty product have */
  const ccu_status status = ccu_matmul_submit(stream, operands, &args);
  if (status) plan->candidate_count = 0;

  if (kernels_lead) list_kernels(plan, product);
  list_candidates(plan, CCU_MAX_MATMUL_ALGORITHMS -
                            (kernels_follow ? CCU_MAX_GEMM_KERNELS : plan->info.count));
  if (kernels_follow) list_kernels(plan, product);
  return plan->info.count ? ccu_forgive(status, CCU_ERROR_UNSUPPORTED) : status;
}

ccu_status ccu_matmul_create(ccu_stream stream, ccu_matmul *handle, ccu_matrix c, ccu_matrix a,
                             ccu_matrix b, ccu_vector bias, const ccu_matmul_desc *desc) {
  if (handle) handle->id = 0;
  ccu_matmul_desc options = desc ? *desc : (ccu_matmul_desc){0};
  if (!options.workspace_bytes) options.workspace_bytes = CCU_DEFAULT_WORKSPACE_BYTES;
  const ccu_product product = {&c, &a, &b, bias.dtype ? &bias : NULL, options.activation};
  ccu_operands operands;
  CCU_TRY(begin(&operands, __func__, &product));
  if (!handle) return ccu_fail_null("plan");
  CCU_TRY(check_plannable(&operands, &product, &options));

  ccu_plan *plan = malloc(sizeof *plan);
  if (!plan) return ccu_fail_host_memory();
  *plan = (ccu_plan){{c, a, b}, bias.dtype, options};
  pthread_mutex_init(&plan->lock, NULL);
  const ccu_status status = list_algorithms(stream, plan, &operands, &product);
  if (!status) return ccu_resource_add(stream, plan, release, &handle->id);
  release(plan);
  return status;
}

static bool same_layout(const ccu_matrix *one, const ccu_matrix *other) {
  return one->dtype == other->dtype && one->order == other->order && one->rows == other->rows &&
         one->cols == other->cols && ccu_leading(one) == ccu_leading(other) &&
         ccu_batch_count(one) == ccu_batch_count(other) &&
         (ccu_batch_count(one) < 2 || one->batch_stride == other->batch_stride);
}

#define LAYOUT \
  "%zu x %zu of %s, %s-major with a stride of %zu, in a batch of %zu with a stride of %zu"
#define LAYOUT_OF(m)                                                                        \
  (m)->rows, (m)->cols, ccu_dtype_name((m)->dtype), ccu_is_row_major(m) ? "row" : "column", \
      (m)->stride, ccu_batch_count(m), (m)->batch_stride

static ccu_status check_as_planned(const ccu_plan *plan, const ccu_operands *operands,
                                   const ccu_product *product) {
  for (size_t i = 0; i < 3; i++) {
    const ccu_matrix *given = operands->matrices[i], *planned = &plan->views[i];
    const unsigned has = ccu_alignment_of((uintptr_t)given->data.address),
                   needs = ccu_alignment_of((uintptr_t)planned->data.address);
    if (!same_layout(given, planned))
      return ccu_fail(CCU_ERROR_ARGUMENT, "%s is " LAYOUT ", but the plan is for " LAYOUT,
                      operands->uses[i].name, LAYOUT_OF(given), LAYOUT_OF(planned));
    if (has < needs)
      return ccu_fail(
          CCU_ERROR_ARGUMENT,
          "%s is aligned to %u bytes, but the plan is for %u; make it from the least aligned views",
          operands->uses[i].name, has, needs);
  }
  if (plan->has_bias == (product->bias != NULL)) return CCU_OK;
  return ccu_fail(CCU_ERROR_ARGUMENT, "the plan was made %s a bias",
                  plan->has_bias ? "with" : "without");
}

typedef struct plan_run {
  ccu_stream stream;
  ccu_product product;
  double alpha, beta;
  ccu_operands operands; /* the plan is the last of the uses */
  ccu_resource resource;
} plan_run;

/* On success the plan is acquired. The operands are too large to clear, so this fills all in. */
static ccu_status begin_run(plan_run *run, const char *call, ccu_stream stream, ccu_matmul handle,
                            ccu_product product) {
  ccu_operands *operands = &run->operands;
  CCU_TRY(begin(operands, call, &product));
  CCU_TRY(ccu_resource_acquire(handle.id, release, "plan", &run->resource));
  const ccu_plan *plan = run->resource.data;
  run->stream = stream, run->alpha = 1, run->beta = 0;
  run->product = product;
  run->product.activation = plan->desc.activation;
  const ccu_status status = check_as_planned(plan, operands, &product);
  operands->uses[operands->count++] = ccu_resource_use(handle.id, "plan", CCU_ACCESS_READ);
  return status ? ccu_resource_leave(&run->resource, status) : CCU_OK;
}

static ccu_status run_candidate(const plan_run *run, size_t candidate) {
  ccu_matmul_args args;
  ccu_describe_matmul(&args, &run->product, run->alpha, run->beta);
  args.plan = run->resource.data;
  args.candidate = candidate;
  return ccu_matmul_submit(run->stream, &run->operands, &args);
}

static ccu_status do_nothing(ccu_session *session, const void *args) {
  return (void)session, (void)args, CCU_OK;
}

/* A launch does not use the plan, so an empty call does, for ccu_matmul_destroy to wait for. */
static ccu_status run_kernel(const plan_run *run, ccu_ops_choice kernel) {
  static const ccu_engine idle = {.run = do_nothing};
  const ccu_operands *operands = &run->operands;
  ccu_destination device;
  CCU_TRY(ccu_find_destination(run->stream, &device));
  CCU_TRY(ccu_run_gemm_kernel(run->stream, operands, &run->product, &device, kernel));
  if (device.is_capturing) return CCU_OK;
  return ccu_blame_call(
      operands->call,
      ccu_call_submit(run->stream, &(ccu_call){operands->call, &idle, &idle, "", 1,
                                               &operands->uses[operands->count - 1], 1}));
}

static ccu_status run_algorithm(const plan_run *run, size_t index) {
  const ccu_plan *plan = run->resource.data;
  const ccu_algorithm *algorithm = &plan->algorithms[index];
  if (!algorithm->kernel.route) return run_candidate(run, algorithm->candidate);
  if (ccu_is_unscaled(run->alpha, run->beta)) return run_kernel(run, algorithm->kernel);
  if (plan->candidate_count) return run_candidate(run, plan->best_candidate);
  return ccu_fail(CCU_ERROR_UNSUPPORTED,
                  "alpha is %g and beta %g, but ccuda's kernels need 1 and 0, and %s is missing or "
                  "has no algorithm for this plan",
                  run->alpha, run->beta, library_name(plan));
}

ccu_status ccu_matmul_run(ccu_stream stream, ccu_matmul handle, ccu_matrix c, double alpha,
                          ccu_matrix a, ccu_matrix b, double beta, ccu_vector bias) {
  plan_run run;
  CCU_TRY(begin_run(&run, __func__, stream, handle,
                    (ccu_product){&c, &a, &b, bias.dtype ? &bias : NULL}));
  const ccu_plan *plan = run.resource.data;
  run.alpha = alpha, run.beta = beta;
  return ccu_resource_leave(&run.resource, run_algorithm(&run, plan->chosen));
}

typedef struct stopwatch {
  ccu_event start, end;
} stopwatch;

/* The first run is not timed, but keeps the device busy while the others are queued. */
static ccu_status time_runs(const stopwatch *watch, const plan_run *run, size_t algorithm,
                            double *milliseconds) {
  const int runs = 4;
  CCU_TRY(run_algorithm(run, algorithm));
  CCU_TRY(ccu_event_record(run->stream, watch->start));
  for (int i = 0; i < runs; i++) CCU_TRY(run_algorithm(run, algorithm));
  CCU_TRY(ccu_event_record(run->stream, watch->end));
  CCU_TRY(ccu_event_elapsed(watch->start, watch->end, milliseconds));
  *milliseconds /= runs;
  return CCU_OK;
}

static void choose_fastest(ccu_plan *plan, const double *times) {
  size_t fastest = 0;
  double library_time = INFINITY;
  pthread_mutex_lock(&plan->lock);
  for (size_t i = 0; i < plan->info.count; i++) {
    plan->info.algorithms[i].milliseconds = times[i];
    if (times[i] < times[fastest]) fastest = i;
    if (plan->algorithms[i].kernel.route || times[i] >= library_time) continue;
    library_time = times[i];
    plan->best_candidate = plan->algorithms[i].candidate;
  }
  plan->chosen = fastest;
  pthread_mutex_unlock(&plan->lock);
}

/* The algorithms take turns, since a GPU's clock drifts as it warms up. */
static ccu_status tune(const stopwatch *watch, const plan_run *run) {
  const int rounds = 3;
  ccu_plan *plan = run->resource.data;
  double times[CCU_MAX_MATMUL_ALGORITHMS] = {0};
  for (int round = 0; round < rounds; round++)
    for (size_t algorithm = 0; algorithm < plan->info.count; algorithm++) {
      double milliseconds;
      CCU_TRY(time_runs(watch, run, algorithm, &milliseconds));
      times[algorithm] += milliseconds / rounds;
    }
  choose_fastest(plan, times);
  return CCU_OK;
}

ccu_status ccu_matmul_tune(ccu_stream stream, ccu_matmul plan, ccu_matrix c, ccu_matrix a,
                           ccu_matrix b, ccu_vector bias) {
  plan_run run;
  ccu_sequence sequence;
  CCU_TRY(begin_run(&run, __func__, stream, plan,
                    (ccu_product){&c, &a, &b, bias.dtype ? &bias : NULL}));
  ccu_lock();
  const ccu_device device = {run.resource.object->device->object.id};
  ccu_unlock();
  stopwatch watch = {0};
  ccu_status status = ccu_sequence_begin(&sequence, stream, &run.operands, true);
  if (!status) status = ccu_event_create(device, &watch.start, NULL);
  if (!status) status = ccu_event_create(device, &watch.end, NULL);
  if (!status) status = tune(&watch, &run);
  CCU_QUIETLY(ccu_event_destroy(&watch.start));
  CCU_QUIETLY(ccu_event_destroy(&watch.end));
  return ccu_resource_leave(&run.resource, ccu_sequence_end(&sequence, status));
}

ccu_status ccu_matmul_get_info(ccu_matmul handle, ccu_matmul_info *info) {
  CCU_TRY(ccu_enter(__func__));
  if (!info) return ccu_fail_null("info");
  ccu_resource resource;
  CCU_TRY(ccu_resource_acquire(handle.id, release, "plan", &resource));
  ccu_plan *plan = resource.data;
  pthread_mutex_lock(&plan->lock);
  *info = plan->info;
  info->chosen = plan->chosen;
  pthread_mutex_unlock(&plan->lock);
  return ccu_resource_leave(&resource, CCU_OK);
}

ccu_status ccu_matmul_choose(ccu_matmul handle, size_t algorithm) {
  CCU_TRY(ccu_enter(__func__));
  ccu_resource resource;
  CCU_TRY(ccu_resource_acquire(handle.id, release, "plan", &resource));
  ccu_plan *plan = resource.data;
  if (algorithm >= plan->info.count)
    return ccu_resource_leave(&resource,
                              ccu_fail(CCU_ERROR_ARGUMENT, "algorithm is %zu, but the plan has %zu",
                                       algorithm, plan->info.count));
  plan->chosen = algorithm;
  return ccu_resource_leave(&resource, CCU_OK);
}

ccu_status ccu_matmul_destroy(ccu_matmul *plan) {
  if (!plan || !plan->id) return CCU_OK;
  CCU_TRY(ccu_enter(__func__));
  return ccu_resource_destroy(&plan->id, release, "plan");
}
