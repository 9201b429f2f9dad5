/* The names that each page's fragments take for granted. A fragment may declare them again. */
#ifdef __CUDACC__

#if defined(PAGE_hopper)
#include <ccuda/kernel/hopper.h>
extern __shared__ __half tile[128][64], a_tile[64][64], b_tile[128][64];
#define KERNEL_PARAMETERS const __grid_constant__ ccu_tensor_map map, int x, int y
#elif defined(PAGE_tensor_cores)
#include <ccuda/kernel/cp_async.h>
#include <ccuda/kernel/ldmatrix.h>
#include <ccuda/kernel/mma.h>
extern __shared__ uint4 a_tile[16][2], b_tile[16];
#define KERNEL_PARAMETERS const uint4 *a, const uint4 *b, unsigned lane
#else
#define KERNEL_PARAMETERS unsigned lane
#endif

#else

#include "docs.kernel.h"

#include <stdio.h>

extern ccu_device device;
extern ccu_stream stream;
extern size_t m, n, k, tokens, inputs, outputs;

#if defined(PAGE_attention)
#include <ccuda/ops.h>
extern ccu_slice_bf16 out, qkv, key_cache, value_cache;
extern ccu_slice_i32 lengths;
extern ccu_slice_f32 frequencies;
extern size_t batch;
#elif defined(PAGE_blas)
#include <ccuda/blas.h>
extern ccu_slice_f32 a_slice, b_slice, c_slice;
extern ccu_matrix a0, b0, c0, a1, b1, c1;
#elif defined(PAGE_comm)
#include <ccuda/comm.h>
extern ccu_comm comm;
extern ccu_slice_f32 gradient, edge, halo;
extern int on_gpus, next, previous;
#elif defined(PAGE_compiler)
extern float values[9];
#elif defined(PAGE_dnn)
#include <ccuda/dnn.h>
extern ccu_slice_f16 x, w, bias;
#elif defined(PAGE_fft)
#include <ccuda/fft.h>
extern ccu_slice_f32 image;
extern size_t rows, cols;
#elif defined(PAGE_gemm)
extern ccu_slice_bf16 x, y, weights, bias;
#elif defined(PAGE_hopper)
extern ccu_slice_f16 matrix;
extern size_t rows, columns;
#elif defined(PAGE_interop)
extern void *torch_stream;
extern struct DLManagedTensorVersioned *tensor;
#elif defined(PAGE_matmul)
extern ccu_slice_bf16 x_slice, y_slice, weights, bias_slice;
#elif defined(PAGE_ops)
#include <ccuda/ops.h>
extern ccu_slice_bf16 x, logits, weight;
extern ccu_slice_i32 picked;
extern size_t batch;
#elif defined(PAGE_quantized)
#include <ccuda/ops.h>
extern ccu_slice_bf16 weights;
extern ccu_matrix a, c;
#elif defined(PAGE_rand)
#include <ccuda/rand.h>
extern ccu_slice_f32 weights;
#elif defined(PAGE_solvers)
extern ccu_slice_f64 a_slice, b_slice, x_slice;
#elif defined(PAGE_textures)
extern ccu_slice_f32 pixels, out;
#elif defined(PAGE_sparse)
extern ccu_slice_i32 rows, columns;
extern ccu_slice_f32 values, x, y;
#else
extern ccu_slice_f32 x, staging, nodes, leaves, counters;
extern ccu_stream copier;
extern float *pixels;
void read_batch(float *batch);
#endif

#endif
