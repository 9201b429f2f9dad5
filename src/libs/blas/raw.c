#include "libs/blas/raw.h"

ccu_dtype ccu_dtype_of(cudaDataType type) {
  switch (type) {
  case CUDA_R_16F: return CCU_DTYPE_F16;
  case CUDA_R_16BF: return CCU_DTYPE_BF16;
  case CUDA_R_32F:
  case CUDA_C_32F: return CCU_DTYPE_F32;
  case CUDA_R_64F:
  case CUDA_C_64F: return CCU_DTYPE_F64;
  case CUDA_R_8F_E4M3: return CCU_DTYPE_E4M3;
  case CUDA_R_8F_E5M2: return CCU_DTYPE_E5M2;
  case CUDA_R_32I: return CCU_DTYPE_I32;
  default: return CCU_DTYPE_NONE;
  }
}

size_t ccu_raw_type_size(unsigned type) {
  return type == CUDA_R_8I ? 1 : ccu_dtype_size(ccu_dtype_of(type)) << ccu_is_complex(type);
}

static ccu_dense dense_of(const ccu_raw_operand *operand, cudaDataType type) {
  return (ccu_dense){operand->data, operand->ld, 0, ccu_dtype_of(type), operand->operation != 0};
}

ccu_blas_args ccu_raw_blas_args(const ccu_raw_blas *call) {
  return (ccu_blas_args){call->routine,
                         call->upper,
                         call->unit,
                         call->right,
                         .m = call->m,
                         .n = call->n,
                         .k = call->k,
                         .batch = 1,
                         .c = dense_of(&call->c, call->type),
                         .a = dense_of(&call->a, call->input_type),
                         .b = dense_of(&call->b, call->input_type)};
}

ccu_status ccu_raw_blas_run(ccu_stream stream, const char *name, const ccu_raw_blas *call) {
  CCU_TRY(ccu_enter(name));
  return ccu_call_submit(
      stream, &(ccu_call){name, &ccu_raw_blas_cuda, &ccu_raw_blas_cpu, call, sizeof *call,
                          .answers = ccu_is_reduction(call->routine) && !call->scalars_on_device});
}
