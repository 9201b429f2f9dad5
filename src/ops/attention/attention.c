/* The checks of attention, and the choice of its kernels. */
#include "ops/attention/attention.h"

#define IS_GIVEN(view) ((view).dtype || (view).data.buffer)

static ccu_status add_tensors(ccu_operands *operands, const ccu_attention_args *args) {
  const bool appends = IS_GIVEN(args->new_k) || IS_GIVEN(args->new_v);
  const ccu_access cache_access = appends ? CCU_ACCESS_WRITE : CCU_ACCESS_READ;
  CCU_TRY(ccu_add_tensor(operands, "out", &args->out, AXES, CCU_ACCESS_WRITE));
  CCU_TRY(ccu_add_tensor(operands, "q", &args->q, AXES, CCU_ACCESS_READ));
  CCU_TRY(ccu_add_tensor(operands, "k", &args->k, AXES, cache_access));
  CCU_TRY(ccu_add_tensor(operands, "v", &args->v, AXES, cache_access));
  if (!appends) return CCU_OK;
  CCU_TRY(ccu_add_tensor(operands, "new_k", &args->new_k, AXES, CCU_ACCESS_READ));
  return ccu_add_tensor(operands, "new_v", &args->new_v, AXES, CCU_ACCESS_READ);
}

/* The next two leave a slice of the view's elements in `*elements`, unless it is absent. */
static ccu_status add_table(ccu_operands *operands, const char *name, const ccu_vector *vector,
                            unsigned type, ccu_view *elements) {
  if (!IS_GIVEN(*vector)) return CCU_OK;
  ccu_operands_retype(operands, type);
  CCU_TRY(ccu_add_dense_vector(operands, name, vector, CCU_ACCESS_READ));
  *elements = operands->uses[operands->count - 1].use.view;
  return CCU_OK;
}

static ccu_status add_pages(ccu_operands *operands, const ccu_attention_desc *desc,
                            ccu_view *elements) {
  if (!IS_GIVEN(desc->pages)) return CCU_OK;
  ccu_operands_retype(operands, CCU_TYPE(I32));
  CCU_TRY(ccu_add_matrix(operands, "pages", &desc->pages, CCU_ACCESS_READ));
  *elements = operands->uses[operands->count - 1].use.view;
  if (!IS_GIVEN(desc->lengths)) return ccu_fail(CCU_ERROR_ARGUMENT, "pages needs lengths");
  if (ccu_is_row_major(&desc->pages)) return CCU_OK;
  return ccu_fail(CCU_ERROR_ARGUMENT, "pages is column-major, but must be row-major");
}

ccu_status ccu_check_heads(const ccu_operands *operands, const ccu_tensor *x, size_t frequencies) {
  const size_t *dims = x->dims, size = dims[COLUMN];
  CCU_TRY(ccu_require(operands, size && size % 8 == 0 && size <= CCU_MAX_HEAD_SIZE,
                      "the head size, along the last axis, must be a multiple of 8 up to 256"));
  if (frequencies > size / 2)
    return ccu_fail(CCU_ERROR_ARGUMENT,
                    "there are %zu frequencies; the limit is half of the head size, %zu",
                    frequencies, size);
  if (ccu_tensor_count(x) / size <= CCU_MAX_TOKENS) return CCU_OK;
  return ccu_fail(CCU_ERROR_ARGUMENT, "batch * heads * tokens is %zu * %zu * %zu; the limit is %d",
                  dims[BATCH], dims[HEAD], dims[TOKEN], CCU_MAX_TOKENS);
}

static ccu_status check_shapes(const ccu_operands *operands, const ccu_attention_args *args) {
  const size_t *q = args->q.dims, *k = args->k.dims;
  CCU_TRY(ccu_require(operands, ccu_has_shape(&args->out, q), "out must have q's shape"));
  CCU_TRY(ccu_require(operands, ccu_has_shape(&args->v, k), "v must have k's shape"));
  CCU_TRY(ccu_require(operands, k[COLUMN] == q[COLUMN], "k must have q's head size"));
  CCU_TRY(ccu_check_heads(operands, &args->q, args->rotary.len));
  CCU_TRY(ccu_require(operands, k[HEAD] ? q[HEAD] % k[HEAD] == 0 : !q[HEAD],
                      "k's heads, along axis 1, must divide q's"));
  const size_t fresh[] = {q[BATCH], k[HEAD], q[TOKEN], q[COLUMN]};
  return ccu_require(operands,
                     !args->new_k.dtype ||
                         (ccu_has_shape(&args->new_k, fresh) && ccu_has_shape(&args->new_v, fresh)),
                     "new_k and new_v must have q's shape, but with k's heads");
}

/* Checks that all agree on the number of sequences. */
static ccu_status count_sequences(const ccu_operands *operands, const ccu_attention_args *args,
                                  const ccu_attention_desc *desc, size_t *count) {
  const size_t *q = args->q.dims, *k = args->k.dims;
  *count = q[BATCH];
  if (desc->starts.dtype) {
    CCU_TRY(ccu_require(operands, q[BATCH] == 1, "with starts, q must have a batch of 1"));
    *count = desc->starts.len - 1;
    CCU_TRY(ccu_require(operands, *count <= CCU_MAX_TOKENS / (q[HEAD] ? q[HEAD] : 1),
                        "starts must have an element, and sequences * heads be at most 2^30"));
  }
  if (!desc->lengths.dtype) {
    CCU_TRY(ccu_require(operands, k[BATCH] == q[BATCH], "k must have q's batch"));
    return ccu_require(operands, !desc->starts.dtype || k[TOKEN] == q[TOKEN],
                       "with starts and no lengths, k must have q's tokens");
  }
  CCU_TRY(ccu_require(operands, desc->lengths.len == *count,
                      "lengths must have an element for each sequence"));
  if (desc->pages.dtype)
    return ccu_require(operands, desc->pages.rows == *count,
                       "pages must have a row for each sequence");
  return ccu_require(operands, k[BATCH] == *count, "k's batch must be the number of sequences");
}

static ccu_status check_keys(const ccu_operands *operands, const ccu_attention_args *args,
                             const ccu_attention_desc *desc, size_t *capacity) {
  const size_t tokens = args->q.dims[TOKEN], *k = args->k.dims;
  const size_t pages = desc->pages.dtype ? desc->pages.cols : 1;
  if (k[TOKEN] > CCU_MAX_TOKENS)
    return ccu_fail(CCU_ERROR_ARGUMENT, "k has %zu tokens; the limit is %d", k[TOKEN],
                    CCU_MAX_TOKENS);
  *capacity = pages * k[TOKEN];
  CCU_TRY(ccu_require(operands, *capacity <= CCU_MAX_TOKENS && k[BATCH] <= CCU_MAX_EXTENT,
                      "a sequence's pages may hold 2^30 tokens, and k fewer than 2^31 pages"));
  if (desc->window && !desc->causal)
    return ccu_fail(CCU_ERROR_ARGUMENT, "window is %zu, which needs causal", desc->window);
  if (!desc->starts.dtype && (desc->causal || args->new_k.dtype))
    CCU_TRY(ccu_require(operands, *capacity >= tokens,
                        "causal attention and new_k need as many keys as queries, or more"));
  return ccu_require(operands, (*capacity && k[BATCH]) || !ccu_tensor_count(&args->q),
                     "a query needs at least one key");
}

static ccu_status lay_out(const ccu_operands *operands, ccu_attention_args *args,
                          const ccu_attention_desc *desc) {
  size_t sequences, capacity;
  CCU_TRY(count_sequences(operands, args, desc, &sequences));
  CCU_TRY(check_keys(operands, args, desc, &capacity));
  args->layout = (ccu_attention_layout){
      .sequences = (unsigned)sequences,
      .tokens = (int)args->q.dims[TOKEN],
      .capacity = (int)capacity,
      .window = desc->window && desc->window < capacity ? (int)desc->window : CCU_MAX_TOKENS,
      .causal = desc->causal,
      .page_count = (unsigned)args->k.dims[BATCH],
      .page_tokens = (unsigned)args->k.dims[TOKEN],
      .table_stride = (unsigned)desc->pages.stride};
  return CCU_OK;
}

static ccu_status queue_kernels(ccu_sequence *sequence, const void *data) {
  ccu_attention_args args = *(const ccu_attention_args *)data;
  if (!args.layout.sequences) return CCU_OK;
  if (ccu_decode_suits(&args)) return ccu_decode_queue(sequence, &args);
  CCU_TRY(ccu_turn_and_append(sequence, &args));
  return ccu_attention_queue(sequence, &args);
}

ccu_status ccu_attention(ccu_stream stream, ccu_tensor out, ccu_tensor q, ccu_tensor k,
                         ccu_tensor v, const ccu_attention_desc *desc) {
  static const ccu_attention_desc plain;
  if (!desc) desc = &plain;
  ccu_attention_args args = {out, q, k, v, desc->scale, .new_k = desc->new_k, .new_v = desc->new_v};
  ccu_operands operands;
  CCU_TRY(ccu_operands_begin(&operands, __func__, CCU_HALF_TYPES));
  CCU_TRY(add_tensors(&operands, &args));
  CCU_TRY(add_table(&operands, "lengths", &desc->lengths, CCU_TYPE(I32), &args.lengths.view));
  CCU_TRY(add_table(&operands, "starts", &desc->starts, CCU_TYPE(I32), &args.starts.view));
  CCU_TRY(add_table(&operands, "rotary", &desc->rotary, CCU_TYPE(F32), &args.rotary.view));
  CCU_TRY(add_pages(&operands, desc, &args.pages.view));
  CCU_TRY(check_shapes(&operands, &args));
  CCU_TRY(lay_out(&operands, &args, desc));
  if (!isfinite(args.scale))
    return ccu_fail(CCU_ERROR_ARGUMENT, "scale is %g; it must be finite", args.scale);
  if (args.scale == 0) args.scale = (float)(1 / sqrt((double)q.dims[COLUMN]));
  static const ccu_ops_forms forms = {queue_kernels, &ccu_attention_cpu, sizeof args};
  return ccu_ops_submit(stream, &operands, &forms, &args, &args.device);
}
