/* Layers against direct calls of cuDNN, in turn on one stream and on the same random data. The peer
 * of a convolution is the graph API; that of another layer is cuDNN's own function for it.
 * An argument such as pool,softmax chooses layers. */
#include "dnn/peer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH = 64, CHANNELS = 128, SIDE = 56, CALLS = 4, ROUNDS = 15, WORKSPACE_BYTES = 1 << 30 };

static const float one = 1, zero = 0;
static const ccu_dnn_conv_desc conv = {.padding = {1, 1}};

typedef struct tensor {
  ccu_dnn_tensor ours;
  cudnnTensorDescriptor_t theirs;
} tensor;

static struct {
  tensor x, other, y, w, dw, pooled, bias, vectors[6];
  ccu_dnn_norm norm;
  peer_conv convs[3];
  ccu_slice_u8 workspace;
  ccu_dnn_dropper dropper;
  ccu_slice_u32 mask;
  cudnnDropoutDescriptor_t dropout;
  cudnnActivationDescriptor_t relu, tanh;
  cudnnPoolingDescriptor_t pooling;
  cudnnOpTensorDescriptor_t sum, maximum;
  cudnnReduceTensorDescriptor_t reduction;
} s;

#define OURS(name) s.name.ours
#define DATA(name) s.name.ours.data.address
#define THEIRS(name) s.name.theirs, DATA(name)
#define MASK s.mask.device_ptr, s.mask.len * sizeof(uint32_t)
#define VECTOR(name) ccu_view_vector(OURS(name).data, OURS(name).dtype)

/* A block of random values, repeated. */
static tensor random_tensor(ccu_dtype dtype, ccu_dnn_shape shape) {
  enum { BLOCK = 1000003 };
  const size_t count = ccu_dnn_count(shape), size = dtype == CCU_DTYPE_F16 ? 2 : 4,
               block = count < BLOCK ? count : BLOCK;
  void *values = host_alloc(block, size);
  for (size_t i = 0; i < block; i++)
    if (dtype == CCU_DTYPE_F16) ((_Float16 *)values)[i] = (_Float16)random_float();
    else ((float *)values)[i] = random_float();
  ccu_view data;
  must(ccu_view_alloc(stream, &data, size, count, false));
  for (size_t at = 0; at < count; at += block) {
    const size_t len = count - at < block ? count - at : block;
    must(ccu_view_upload(stream, ccu_view_sub(data, size, at, len), size, values, len, SIZE_MAX));
  }
  free(values);
  const ccu_dnn_tensor ours = ccu_dnn_view_tensor(data, dtype, shape);
  return (tensor){ours, peer_tensor(ours)};
}

static void prepare(ccu_dtype dtype, ccu_dnn_layout layout, size_t batch, size_t count,
                    size_t side) {
  const ccu_dnn_shape images = ccu_dnn_shape_of(layout, batch, count, side, side),
                      filter = ccu_dnn_shape_of(layout, count, count, 3, 3),
                      channels = ccu_dnn_shape_of(layout, 1, count, 1, 1);
  s.x = random_tensor(dtype, images);
  s.other = random_tensor(dtype, images);
  s.y = random_tensor(dtype, images);
  s.w = random_tensor(dtype, filter);
  s.dw = random_tensor(dtype, filter);
  s.pooled = random_tensor(dtype, ccu_dnn_shape_of(layout, batch, count, side / 2, side / 2));
  s.bias = random_tensor(dtype, channels);
  for (size_t i = 0; i < COUNT(s.vectors); i++)
    s.vectors[i] = random_tensor(CCU_DTYPE_F32, ccu_dnn_shape_of(CCU_NCHW, 1, count, 1, 1));
  s.norm = (ccu_dnn_norm){true,
                          VECTOR(vectors[0]),
                          VECTOR(vectors[0]),
                          VECTOR(vectors[1]),
                          VECTOR(vectors[2]),
                          VECTOR(vectors[3]),
                          VECTOR(vectors[4])};
  must(ccu_alloc(stream, &s.mask, ccu_dnn_mask_len(images)));
}

static void prepare_convs(void) {
  void *workspace = s.workspace.device_ptr;
  s.convs[0] = peer_plan(CCU_DNN_FORWARD, OURS(y), OURS(x), OURS(w), workspace, WORKSPACE_BYTES);
  s.convs[1] =
      peer_plan(CCU_DNN_BACKWARD_DATA, OURS(x), OURS(y), OURS(w), workspace, WORKSPACE_BYTES);
  s.convs[2] = peer_plan(CCU_DNN_BACKWARD_FILTER, OURS(other), OURS(x), OURS(dw), workspace,
                         WORKSPACE_BYTES);
}

static void prepare_descriptors(void) {
  must(ccu_alloc_uninit(stream, &s.workspace, WORKSPACE_BYTES));
  must_vendor(cudnnCreateActivationDescriptor(&s.relu));
  must_vendor(cudnnSetActivationDescriptor(s.relu, CUDNN_ACTIVATION_RELU, CUDNN_PROPAGATE_NAN, 0));
  must_vendor(cudnnCreateActivationDescriptor(&s.tanh));
  must_vendor(cudnnSetActivationDescriptor(s.tanh, CUDNN_ACTIVATION_TANH, CUDNN_PROPAGATE_NAN, 0));
  must_vendor(cudnnCreatePoolingDescriptor(&s.pooling));
  must_vendor(cudnnSetPooling2dDescriptor(s.pooling, CUDNN_POOLING_MAX_DETERMINISTIC,
                                          CUDNN_PROPAGATE_NAN, 2, 2, 0, 0, 2, 2));
  must_vendor(cudnnCreateOpTensorDescriptor(&s.sum));
  must_vendor(cudnnSetOpTensorDescriptor(s.sum, CUDNN_OP_TENSOR_ADD, CUDNN_DATA_FLOAT,
                                         CUDNN_PROPAGATE_NAN));
  must_vendor(cudnnCreateOpTensorDescriptor(&s.maximum));
  must_vendor(cudnnSetOpTensorDescriptor(s.maximum, CUDNN_OP_TENSOR_MAX, CUDNN_DATA_FLOAT,
                                         CUDNN_PROPAGATE_NAN));
  must_vendor(cudnnCreateReduceTensorDescriptor(&s.reduction));
  must_vendor(cudnnSetReduceTensorDescriptor(s.reduction, CUDNN_REDUCE_TENSOR_ADD, CUDNN_DATA_FLOAT,
                                             CUDNN_PROPAGATE_NAN, CUDNN_REDUCE_TENSOR_NO_INDICES,
                                             CUDNN_32BIT_INDICES));
}

static void prepare_dropout(void) {
  size_t bytes;
  ccu_slice_u8 states;
  must(ccu_dnn_dropper_create(stream, &s.dropper, 0.5, 1));
  must_vendor(cudnnDropoutGetStatesSize(handle, &bytes));
  must(ccu_alloc(stream, &states, bytes));
  must_vendor(cudnnCreateDropoutDescriptor(&s.dropout));
  must_vendor(cudnnSetDropoutDescriptor(s.dropout, handle, 0.5f, states.device_ptr, bytes, 1));
}

static cudnnStatus_t their_conv(ccu_dnn_pass pass) {
  return cudnnBackendExecute(handle, s.convs[pass].plan, s.convs[pass].pack);
}

/* The fastest of the older calls in each layout. They take a workspace and a reserve. */
#define NORM_MODE                                                           \
  handle,                                                                   \
      OURS(x).shape.layout == CCU_NHWC ? CUDNN_BATCHNORM_SPATIAL_PERSISTENT \
                                       : CUDNN_BATCHNORM_SPATIAL,           \
      CUDNN_BATCHNORM_OPS_BN
#define NORM_MEMORY                                                                          \
  s.workspace.device_ptr, WORKSPACE_BYTES / 2, s.workspace.device_ptr + WORKSPACE_BYTES / 2, \
      WORKSPACE_BYTES / 2

static cudnnStatus_t their_norm(void) {
  return cudnnBatchNormalizationForwardTrainingEx(
      NORM_MODE, &one, &zero, THEIRS(x), NULL, NULL, THEIRS(y), THEIRS(vectors[0]),
      DATA(vectors[0]), 0.1, DATA(vectors[1]), DATA(vectors[2]), 1e-5, DATA(vectors[3]),
      DATA(vectors[4]), NULL, NORM_MEMORY);
}

static cudnnStatus_t their_norm_backward(void) {
  return cudnnBatchNormalizationBackwardEx(
      NORM_MODE, &one, &zero, &one, &zero, THEIRS(x), NULL, NULL, THEIRS(other), NULL, NULL,
      THEIRS(y), THEIRS(vectors[0]), NULL, DATA(vectors[1]), DATA(vectors[5]), 1e-5,
      DATA(vectors[3]), DATA(vectors[4]), NULL, NORM_MEMORY);
}

/* X(title, ccuda's call, cuDNN's) */
#define LAYERS(X)                                                                                  \
  X(conv, ccu_dnn_conv(stream, OURS(y), OURS(x), OURS(w), CCU_NO_VECTOR, CCU_DNN_IDENTITY, &conv), \
    their_conv(CCU_DNN_FORWARD))                                                                   \
  X(conv_backward_data, ccu_dnn_conv_backward_data(stream, OURS(y), OURS(x), OURS(w), &conv),      \
    their_conv(CCU_DNN_BACKWARD_DATA))                                                             \
  X(conv_backward_filter,                                                                          \
    ccu_dnn_conv_backward_filter(stream, OURS(dw), OURS(other), OURS(x), &conv),                   \
    their_conv(CCU_DNN_BACKWARD_FILTER))                                                           \
  X(conv_bias_relu,                                                                                \
    ccu_dnn_conv(stream, OURS(y), OURS(x), OURS(w), VECTOR(bias), CCU_DNN_RELU, &conv),            \
    their_conv(CCU_DNN_FORWARD) || cudnnAddTensor(handle, &one, THEIRS(bias), &one, THEIRS(y)) ||  \
        cudnnActivationForward(handle, s.relu, &one, THEIRS(y), &zero, THEIRS(y)))                 \
  X(relu, ccu_dnn_activate(stream, OURS(y), OURS(x), CCU_DNN_RELU),                                \
    cudnnActivationForward(handle, s.relu, &one, THEIRS(x), &zero, THEIRS(y)))                     \
  X(relu_backward, ccu_dnn_activate_backward(stream, OURS(y), OURS(other), OURS(x), CCU_DNN_RELU), \
    cudnnActivationBackward(handle, s.relu, &one, THEIRS(x), THEIRS(other), THEIRS(x), &zero,      \
                            THEIRS(y)))                                                            \
  X(tanh, ccu_dnn_activate(stream, OURS(y), OURS(x), CCU_DNN_TANH),                                \
    cudnnActivationForward(handle, s.tanh, &one, THEIRS(x), &zero, THEIRS(y)))                     \
  X(pool, ccu_dnn_pool(stream, OURS(pooled), OURS(x), NULL),                                       \
    cudnnPoolingForward(handle, s.pooling, &one, THEIRS(x), &zero, THEIRS(pooled)))                \
  X(pool_backward,                                                                                 \
    ccu_dnn_pool_backward(stream, OURS(y), OURS(pooled), OURS(pooled), OURS(x), NULL),             \
    cudnnPoolingBackward(handle, s.pooling, &one, THEIRS(pooled), THEIRS(pooled), THEIRS(x),       \
                         &zero, THEIRS(y)))                                                        \
  X(softmax, ccu_dnn_softmax(stream, OURS(y), OURS(x)),                                            \
    cudnnSoftmaxForward(handle, CUDNN_SOFTMAX_ACCURATE, CUDNN_SOFTMAX_MODE_CHANNEL, &one,          \
                        THEIRS(x), &zero, THEIRS(y)))                                              \
  X(softmax_backward, ccu_dnn_softmax_backward(stream, OURS(y), OURS(other), OURS(x)),             \
    cudnnSoftmaxBackward(handle, CUDNN_SOFTMAX_ACCURATE, CUDNN_SOFTMAX_MODE_CHANNEL, &one,         \
                         THEIRS(x), THEIRS(other), &zero, THEIRS(y)))                              \
  X(dropout, ccu_dnn_dropout(stream, OURS(y), s.mask, OURS(x), s.dropper),                         \
    cudnnDropoutForward(handle, s.dropout, THEIRS(x), THEIRS(y), MASK))                            \
  X(dropout_backward, ccu_dnn_dropout_backward(stream, OURS(y), OURS(x), s.mask, s.dropper),       \
    cudnnDropoutBackward(handle, s.dropout, THEIRS(x), THEIRS(y), MASK))                           \
  X(norm_training,                                                                                 \
    (s.norm.training = true, ccu_dnn_batch_norm(stream, OURS(y), OURS(x), &s.norm)), their_norm()) \
  X(norm_backward,                                                                                 \
    ccu_dnn_batch_norm_backward(stream, OURS(y), VECTOR(vectors[1]), VECTOR(vectors[5]),           \
                                OURS(other), OURS(x), &s.norm),                                    \
    their_norm_backward())                                                                         \
  X(norm_inference,                                                                                \
    (s.norm.training = false, ccu_dnn_batch_norm(stream, OURS(y), OURS(x), &s.norm)),              \
    cudnnBatchNormalizationForwardInference(                                                       \
        handle, CUDNN_BATCHNORM_SPATIAL, &one, &zero, THEIRS(x), THEIRS(y), THEIRS(vectors[0]),    \
        DATA(vectors[0]), DATA(vectors[1]), DATA(vectors[2]), 1e-5))                               \
  X(sum, ccu_dnn_elementwise(stream, OURS(y), CCU_DNN_SUM, 1, OURS(x), 1, OURS(other)),            \
    cudnnOpTensor(handle, s.sum, &one, THEIRS(x), &one, THEIRS(other), &zero, THEIRS(y)))          \
  X(maximum, ccu_dnn_elementwise(stream, OURS(y), CCU_DNN_MAX, 1, OURS(x), 1, OURS(other)),        \
    cudnnOpTensor(handle, s.maximum, &one, THEIRS(x), &one, THEIRS(other), &zero, THEIRS(y)))      \
  X(add_bias, ccu_dnn_add(stream, OURS(y), 1, OURS(bias)),                                         \
    cudnnAddTensor(handle, &one, THEIRS(bias), &one, THEIRS(y)))                                   \
  X(scale, ccu_dnn_scale(stream, OURS(y), -1, OURS(y)),                                            \
    cudnnScaleTensor(handle, THEIRS(y), &(float){-1}))                                             \
  X(reduce, ccu_dnn_reduce(stream, OURS(bias), CCU_DNN_SUM, OURS(x)),                              \
    cudnnReduceTensor(handle, s.reduction, NULL, 0, s.workspace.device_ptr, WORKSPACE_BYTES, &one, \
                      THEIRS(x), &zero, THEIRS(bias)))

#define DEFINE(title, OUR_CALL, THEIR_CALL)          \
  static void ours_##title(void) { must(OUR_CALL); } \
  static void theirs_##title(void) { must_vendor(THEIR_CALL); }
LAYERS(DEFINE)

typedef struct side {
  void (*call)(void);
} side;

#define ROW(title, ...) {#title, {ours_##title}, {theirs_##title}},
static struct {
  const char *title;
  side ours, theirs;
} layers[] = {LAYERS(ROW)};

static void queue_calls(void *context) {
  for (int i = 0; i < CALLS; i++) ((side *)context)->call();
}

/* A first call keeps the device busy while the timed ones are queued. */
static double device_microseconds(void *context) {
  ((side *)context)->call();
  return time_on_stream(queue_calls, context) * 1e3 / (double)CALLS;
}

static double host_microseconds(void *context) {
  enum { REPEATS = 16 };
  must(ccu_stream_sync(stream));
  const double start = seconds_now();
  for (int i = 0; i < REPEATS; i++) queue_calls(context);
  return (seconds_now() - start) * 1e6 / (double)(REPEATS * (int)CALLS);
}

static const char *wanted;

/* Of the layers whose titles start with `prefix`. */
static void report(const char *heading, double (*measure)(void *), const char *prefix) {
  printf("\n%-40s %10s %10s %7s\n", heading, "ccuda, us", "cuDNN, us", "ratio");
  for (size_t i = 0; i < COUNT(layers); i++) {
    if (strncmp(layers[i].title, prefix, strlen(prefix)) != 0 ||
        (wanted && !strstr(wanted, layers[i].title)))
      continue;
    const comparison result =
        compare((rival){measure, &layers[i].ours}, (rival){measure, &layers[i].theirs}, ROUNDS);
    printf("%-40s %10.1f %10.1f %7.3f\n", layers[i].title, result.ours, result.theirs,
           result.ratio);
    fflush(stdout);
  }
}

int main(int argc, char **argv) {
  wanted = argc > 1 ? argv[1] : NULL;
  open_gpu("Neural-network layers on 64 x 128 x 56 x 56, with filters of 3 x 3");
  printf("cuDNN %zu\n", cudnnGetVersion());
  peer_open();
  prepare_descriptors();
  prepare_dropout();
  prepare(CCU_DTYPE_F32, CCU_NCHW, BATCH, CHANNELS, SIDE);
  prepare_convs();
  report("f32, NCHW", device_microseconds, "");
  prepare(CCU_DTYPE_F16, CCU_NHWC, BATCH, CHANNELS, SIDE);
  prepare_convs();
  report("f16, NHWC", device_microseconds, "");
  prepare(CCU_DTYPE_F32, CCU_NCHW, BATCH, 4 * (size_t)CHANNELS, SIDE / 2);
  report("f32, NCHW, on 64 x 512 x 28 x 28", device_microseconds, "norm");
  prepare(CCU_DTYPE_F16, CCU_NCHW, BATCH, 4 * (size_t)CHANNELS, SIDE / 2);
  report("f16, NCHW, on 64 x 512 x 28 x 28", device_microseconds, "norm");
  prepare(CCU_DTYPE_F16, CCU_NHWC, 1, CHANNELS, 4);
  prepare_convs();
  report("The host's time, on 1 x 128 x 4 x 4", host_microseconds, "conv");
  return ccu_device_close(&device) != CCU_OK;
}
