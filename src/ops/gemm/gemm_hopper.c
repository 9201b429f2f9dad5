/* Launching the sm_90a matrix products. */
#include "ops/gemm/gemm_hopper.h"

#include "gemm_persistent.kernel.h"
#include "gemm_split.kernel.h"

#include <ccuda/tensor_map.h>

enum { SPAN = CCU_GEMM_SPAN };

/* A box has `box_lines` swizzled rows. */
static ccu_status map_operand(ccu_tensor_map *map, const ccu_matrix *matrix, size_t box_lines) {
  const size_t size = ccu_dtype_size(matrix->dtype), stride = (size_t)ccu_leading(matrix),
               apart = ccu_strides_of(matrix).batch;
  const ccu_tensor_map_desc desc = {
      .size = {ccu_line_length(matrix), ccu_line_count(matrix), apart ? matrix->batch : 1},
      .stride = {1, stride, apart ? apart : stride},
      .box = {CCU_GEMM_ROW_BYTES / size, box_lines},
      .swizzle = CCU_SWIZZLE_128,
      .read_only = true};
  return ccu_view_tensor_map(map, matrix->data, size, &desc);
}

/* For `lines` rows of a or columns of b, in boxes of `each`. A map that is not used is the other.
 */
static ccu_status map_pair(ccu_gemm_map_pair *maps, const ccu_matrix *matrix, bool is_k_major,
                           size_t lines, size_t each) {
  CCU_TRY(map_operand(&maps->inner, matrix, is_k_major ? ccu_smaller(each, lines) : SPAN));
  if (is_k_major && lines > each && lines % each)
    return map_operand(&maps->edge, matrix, lines % each);
  maps->edge = maps->inner;
  return CCU_OK;
}

static ccu_status map_operands(ccu_gemm_maps *maps, const ccu_gemm_call *call,
                               const ccu_gemm_tiling *tiling) {
  const ccu_gemm_problem *p = &call->problem;
  CCU_TRY(map_pair(&maps->a, call->product->a, !p->a.transposed, p->epilogue.m, tiling->tile_m));
  return map_pair(&maps->b, call->product->b, p->b.transposed, p->epilogue.n, tiling->b_part);
}

/* `count` tiles of `width` columns side by side, from column `first` on. */
static ccu_status map_tiles(ccu_tensor_map *map, const ccu_matrix *matrix, size_t first,
                            size_t count, size_t width, bool is_residual) {
  const size_t stride = (size_t)ccu_leading(matrix), apart = ccu_strides_of(matrix).batch;
  const ccu_tensor_map_desc desc = {
      .size = {width, count, matrix->rows, apart ? matrix->batch : 1},
      .stride = {1, width, stride, apart ? apart : stride},
      .box = {SPAN, 1, is_residual ? CCU_GEMM_TILE_M : CCU_PERSISTENT_GEMM_STRIP_ROWS},
      .swizzle = CCU_SWIZZLE_128,
      .read_only = is_residual};
  return ccu_view_tensor_map(
      map, ccu_view_sub(matrix->data, sizeof(uint16_t), first, matrix->data.len - first),
      sizeof(uint16_t), &desc);
}

static ccu_status map_result(ccu_gemm_map_pair *maps, const ccu_matrix *matrix, size_t width,
                             bool is_residual) {
  const size_t inner = (matrix->cols - 1) / width, first = inner * width;
  CCU_TRY(map_tiles(&maps->edge, matrix, first, 1, matrix->cols - first, is_residual));
  if (inner) return map_tiles(&maps->inner, matrix, 0, inner, width, is_residual);
  maps->inner = maps->edge;
  return CCU_OK;
}

static ccu_launch launch_of(const ccu_hopper_plan *plan, unsigned threads) {
  return (ccu_launch){.grid = {.x = plan->clusters * plan->blocks},
                      .block = {.x = threads},
                      .shared_bytes = plan->shared_bytes,
                      .cluster = {.x = plan->blocks > 1 ? plan->blocks : 0},
                      .starts_early = true};
}

static ccu_status launch_split(const ccu_gemm_call *call, const ccu_hopper_plan *plan) {
  const ccu_product *product = call->product;
  ccu_gemm_maps maps;
  CCU_TRY(map_operands(&maps, call, &plan->tiling));
  return (ccu_gemm_is_fp8(&call->problem) ? ccu_ops_gemm_split_fp8_launch
                                          : ccu_ops_gemm_split_launch)(
      call->sequence->stream, launch_of(plan, CCU_SPLIT_GEMM_THREADS(plan->tiling.tile_m)), maps,
      call->c, call->bias, call->residual, ccu_scales_slice(product->a_scales),
      ccu_scales_slice(product->b_scales), call->problem, plan->tiling);
}

static ccu_status launch_persistent(const ccu_gemm_call *call, const ccu_hopper_plan *plan,
                                    size_t multiprocessors) {
  const ccu_product *product = call->product;
  const ccu_gemm_problem *p = &call->problem;
  const bool is_wide = p->epilogue.c_type == CCU_GEMM_F32;
  ccu_gemm_maps maps;
  CCU_TRY(map_operands(&maps, call, &plan->tiling));
  const size_t width = plan->tiling.tile_n >> product->gated;
  ccu_gemm_result_maps results = {maps.a, maps.a}; /* where they are not used */
  if (!is_wide) CCU_TRY(map_result(&results.c, product->c, width, false));
  if (product->residual) CCU_TRY(map_result(&results.residual, product->residual, width, true));
  ccu_vector parts = {0};
  ccu_slice_u32 flags = {0};
  if (plan->part_sums) { /* there are fewer parts than clusters */
    CCU_TRY(ccu_stream_flags(call->sequence->stream, multiprocessors * CCU_PERSISTENT_GEMM_WARPS,
                             &flags));
    CCU_TRY(ccu_temporary_vector(call->sequence, CCU_DTYPE_F32, plan->part_sums, &parts));
  }
  return (ccu_gemm_is_fp8(p) ? ccu_ops_gemm_persistent_fp8_launch : ccu_ops_gemm_persistent_launch)(
      call->sequence->stream, launch_of(plan, CCU_PERSISTENT_GEMM_THREADS), maps, results,
      is_wide ? call->c : (ccu_slice_u8){0}, call->bias, ccu_scales_slice(product->a_scales),
      ccu_scales_slice(product->b_scales), (ccu_slice_f32){parts.data}, flags, *p, plan->tiling,
      plan->schedule);
}

ccu_status ccu_gemm_on_hopper(const ccu_gemm_call *call, const ccu_hopper_plan *plan,
                              size_t multiprocessors) {
  return plan->is_split ? launch_split(call, plan) : launch_persistent(call, plan, multiprocessors);
}
