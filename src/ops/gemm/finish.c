/* The epilogue as a step of its own, after a library has made the sums. */
#include "gemm_copy.kernel.h"
#include "ops/gemm/cpu_epilogue.h"

enum { MAX_THREADS = 1 << 30 };

typedef struct finishing {
  const ccu_epilogue_args *epilogue;
  const ccu_cpu_sums *run;
} finishing;

LANES_FUNCTION line line_in(ccu_slice_u8 bytes, ccu_gemm_type type, size_t first, size_t count,
                            size_t stride) {
  const ccu_dtype dtype = type == CCU_GEMM_F32   ? CCU_DTYPE_F32
                          : type == CCU_GEMM_F16 ? CCU_DTYPE_F16
                                                 : CCU_DTYPE_BF16;
  return (line){(char *)bytes.view.address + first * ccu_dtype_size(dtype), dtype, count, stride};
}

/* scale sums + bias, from the run's element `first` on. */
LANES_FUNCTION void load_biased(floats *x, const finishing *f, bool is_gated_half, size_t first) {
  const ccu_epilogue *e = &f->epilogue->layout;
  const ccu_cpu_sums *run = f->run;
  const float *sums = is_gated_half ? run->gated_sums : run->sums;
  load_lanes(x, &(line){(char *)sums, CCU_DTYPE_F32, run->count, run->stride}, first, 0);
  *x *= e->scale;
  if (!f->epilogue->bias.len) return;
  const size_t column = run->column + (is_gated_half ? e->n : 0);
  const line bias =
      line_in(f->epilogue->bias, e->bias_type, column * e->bias_stride, run->count, e->bias_stride);
  floats added;
  load_lanes(&added, &bias, first, 0);
  *x += added;
}

LANES_FUNCTION line run_in(const finishing *f, ccu_slice_u8 bytes, ccu_gemm_strides strides) {
  return line_in(bytes, f->epilogue->layout.c_type,
                 ccu_gemm_offset(strides, f->run->index, f->run->row, f->run->column),
                 f->run->count, strides.column);
}

LANES_FUNCTION void finish_lanes(const finishing *f, size_t start) {
  const ccu_epilogue *e = &f->epilogue->layout;
  const ccu_matmul_activation activation = e->silu   ? CCU_MATMUL_SILU
                                           : e->gelu ? CCU_MATMUL_GELU
                                           : e->relu ? CCU_MATMUL_RELU
                                                     : CCU_MATMUL_IDENTITY;
  const line c = run_in(f, f->epilogue->c, e->c);
  for (size_t first = start; first < c.len; first += LANES) {
    floats x, more;
    load_biased(&x, f, false, first);
    activate_lanes(&x, activation);
    if (e->gated) load_biased(&more, f, true, first), x *= more;
    if (f->epilogue->residual.len) {
      const line residual = run_in(f, f->epilogue->residual, e->residual);
      load_lanes(&more, &residual, first, 0);
      x += more;
    }
    store_lanes(&c, first, &x);
  }
}
DEFINE_STEP(finish_run, finish_lanes)

void ccu_finish_on_cpu(const ccu_epilogue_args *epilogue, const ccu_cpu_sums *run) {
  finish_run(&(finishing){epilogue, run}, 0);
}

typedef struct finish_args {
  ccu_epilogue_args epilogue;
  const float *sums;
  ccu_gemm_strides strides;
  size_t batch;
} finish_args;

static ccu_status finish_rows(ccu_session *session, const void *data) {
  (void)session;
  const finish_args *args = data;
  const ccu_epilogue *e = &args->epilogue.layout;
  const size_t to_gated = e->gated ? e->n * args->strides.column : 0;
  for (size_t index = 0; index < args->batch; index++)
    for (size_t row = 0; row < e->m; row++) {
      const float *sums = args->sums + ccu_gemm_offset(args->strides, index, row, 0);
      ccu_finish_on_cpu(&args->epilogue, &(ccu_cpu_sums){index, row, 0, e->n, sums, sums + to_gated,
                                                         args->strides.column});
    }
  return CCU_OK;
}

ccu_status ccu_temporary_sums(ccu_sequence *sequence, const ccu_product *product,
                              ccu_matrix *sums) {
  const ccu_matrix *c = product->c;
  const size_t batch = ccu_batch_count(c), columns = ccu_sum_columns(product);
  ccu_vector memory;
  CCU_TRY(ccu_temporary_vector(sequence, CCU_DTYPE_F32, batch * c->rows * columns, &memory));
  *sums = ccu_batched(ccu_view_matrix(memory.data, CCU_DTYPE_F32, c->rows, columns, 0, c->order),
                      batch, c->rows * columns);
  return CCU_OK;
}

ccu_status ccu_finish_product(ccu_stream stream, const ccu_product *product, const ccu_matrix *sums,
                              const ccu_destination *device) {
  const finish_args args = {ccu_describe_epilogue(product), sums->data.address,
                            ccu_strides_of(sums), sums->batch};
  const ccu_epilogue_args *e = &args.epilogue;
  if (ccu_takes_kernels(device)) {
    const size_t count = args.batch * e->layout.m * e->layout.n;
    ccu_launch launch = ccu_launch_for(ccu_smaller(count, MAX_THREADS));
    launch.starts_early = true;
    return ccu_ops_gemm_finish_launch(stream, launch, e->c, (ccu_slice_f32){sums->data}, e->bias,
                                      e->residual, count, args.strides, e->layout);
  }
  static const ccu_engine engine = {.run = finish_rows};
  const ccu_named_use uses[] = {{"c", {e->c.view, 1, CCU_ACCESS_WRITE}},
                                {"the sums", {sums->data, sizeof(float), CCU_ACCESS_READ}},
                                {"bias", {e->bias.view, 1, CCU_ACCESS_READ}},
                                {"residual", {e->residual.view, 1, CCU_ACCESS_READ}}};
  return ccu_call_submit(
      stream, &(ccu_call){"ccu_gemm", NULL, &engine, &args, sizeof args, uses, CCU_COUNT(uses)});
}
