#include "dnn/peer.h"

#include <cuda.h>

typedef cudnnBackendDescriptor_t descriptor;

cudnnHandle_t handle;

void peer_open(void) {
  void *context, *native;
  must(ccu_device_native(device, &context));
  must_vendor(cuCtxSetCurrent(context));
  must(ccu_stream_native(stream, &native));
  must_vendor(cudnnCreate(&handle));
  must_vendor(cudnnSetStream(handle, native));
}

static cudnnDataType_t type_of(ccu_dnn_tensor tensor) {
  return tensor.dtype == CCU_DTYPE_F16 ? CUDNN_DATA_HALF : CUDNN_DATA_FLOAT;
}

cudnnTensorDescriptor_t peer_tensor(ccu_dnn_tensor tensor) {
  const size_t *dims = tensor.shape.dims;
  cudnnTensorDescriptor_t result;
  must_vendor(cudnnCreateTensorDescriptor(&result));
  must_vendor(cudnnSetTensor4dDescriptor(
      result, tensor.shape.layout == CCU_NHWC ? CUDNN_TENSOR_NHWC : CUDNN_TENSOR_NCHW,
      type_of(tensor), (int)dims[0], (int)dims[1], (int)dims[2], (int)dims[3]));
  return result;
}

static descriptor create(cudnnBackendDescriptorType_t type) {
  descriptor result;
  must_vendor(cudnnBackendCreateDescriptor(type, &result));
  return result;
}

static descriptor finished(descriptor d) {
  must_vendor(cudnnBackendFinalize(d));
  return d;
}

#define PUT(d, name, type, T, ...)                                                              \
  must_vendor(cudnnBackendSetAttribute(d, name, CUDNN_TYPE_##type, COUNT(((T[]){__VA_ARGS__})), \
                                       (const void *)(T[]){__VA_ARGS__}))
#define PUT_PART(d, name, part) PUT(d, name, BACKEND_DESCRIPTOR, descriptor, part)

static descriptor graph_tensor(ccu_dnn_tensor tensor, int64_t id) {
  const int64_t n = (int64_t)tensor.shape.dims[0], c = (int64_t)tensor.shape.dims[1],
                h = (int64_t)tensor.shape.dims[2], w = (int64_t)tensor.shape.dims[3];
  descriptor d = create(CUDNN_BACKEND_TENSOR_DESCRIPTOR);
  PUT(d, CUDNN_ATTR_TENSOR_DATA_TYPE, DATA_TYPE, cudnnDataType_t, type_of(tensor));
  PUT(d, CUDNN_ATTR_TENSOR_DIMENSIONS, INT64, int64_t, n, c, h, w);
  if (tensor.shape.layout == CCU_NHWC)
    PUT(d, CUDNN_ATTR_TENSOR_STRIDES, INT64, int64_t, h * w * c, 1, w * c, c);
  else PUT(d, CUDNN_ATTR_TENSOR_STRIDES, INT64, int64_t, c * h * w, h * w, w, 1);
  PUT(d, CUDNN_ATTR_TENSOR_UNIQUE_ID, INT64, int64_t, id);
  PUT(d, CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, INT64, int64_t, 16);
  return finished(d);
}

static descriptor make_graph(ccu_dnn_pass pass, ccu_dnn_tensor y, ccu_dnn_tensor x,
                             ccu_dnn_tensor w) {
#define ATTR(name) CUDNN_ATTR_OPERATION_CONVOLUTION_##name
  static const cudnnBackendAttributeName_t names[3][4] = {
      {ATTR(FORWARD_CONV_DESC), ATTR(FORWARD_Y), ATTR(FORWARD_X), ATTR(FORWARD_W)},
      {ATTR(BWD_DATA_CONV_DESC), ATTR(BWD_DATA_DY), ATTR(BWD_DATA_DX), ATTR(BWD_DATA_W)},
      {ATTR(BWD_FILTER_CONV_DESC), ATTR(BWD_FILTER_DY), ATTR(BWD_FILTER_X), ATTR(BWD_FILTER_DW)}};
  static const cudnnBackendDescriptorType_t types[3] = {
      CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
      CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
      CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR};
  descriptor conv = create(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR), operation = create(types[pass]),
             graph = create(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  PUT(conv, CUDNN_ATTR_CONVOLUTION_COMP_TYPE, DATA_TYPE, cudnnDataType_t, CUDNN_DATA_FLOAT);
  PUT(conv, CUDNN_ATTR_CONVOLUTION_CONV_MODE, CONVOLUTION_MODE, cudnnConvolutionMode_t,
      CUDNN_CROSS_CORRELATION);
  PUT(conv, CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, INT64, int64_t, 2);
  for (cudnnBackendAttributeName_t name = CUDNN_ATTR_CONVOLUTION_DILATIONS;
       name <= CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS; name++)
    PUT(conv, name, INT64, int64_t, 1, 1);
  const descriptor parts[4] = {finished(conv), graph_tensor(y, 1), graph_tensor(x, 2),
                               graph_tensor(w, 3)};
  for (size_t i = 0; i < COUNT(parts); i++) PUT_PART(operation, names[pass][i], parts[i]);
  PUT(graph, CUDNN_ATTR_OPERATIONGRAPH_HANDLE, HANDLE, cudnnHandle_t, handle);
  finished(operation);
  PUT_PART(graph, CUDNN_ATTR_OPERATIONGRAPH_OPS, operation);
  return finished(graph);
}

static bool keeps_precision(descriptor config, bool is_f32) {
  descriptor engine = create(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
  cudnnBackendNumericalNote_t notes[CUDNN_NUMERICAL_NOTE_TYPE_COUNT];
  int64_t count;
  must_vendor(cudnnBackendGetAttribute(config, CUDNN_ATTR_ENGINECFG_ENGINE,
                                       CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &count, (void *)&engine));
  must_vendor(cudnnBackendGetAttribute(engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                       CUDNN_TYPE_NUMERICAL_NOTE, COUNT(notes), &count, notes));
  while (count--)
    if (notes[count] == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS ||
        notes[count] == CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION ||
        (is_f32 && notes[count] == CUDNN_NUMERICAL_NOTE_TENSOR_CORE))
      return false;
  return true;
}

static descriptor best_plan(descriptor graph, bool is_f32, size_t workspace_bytes) {
  descriptor heuristic = create(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR), configs[128];
  PUT_PART(heuristic, CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph);
  PUT(heuristic, CUDNN_ATTR_ENGINEHEUR_MODE, HEUR_MODE, cudnnBackendHeurMode_t, CUDNN_HEUR_MODE_A);
  for (size_t i = 0; i < COUNT(configs); i++)
    configs[i] = create(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
  int64_t count, one, bytes;
  must_vendor(cudnnBackendGetAttribute(finished(heuristic), CUDNN_ATTR_ENGINEHEUR_RESULTS,
                                       CUDNN_TYPE_BACKEND_DESCRIPTOR, COUNT(configs), &count,
                                       (void *)configs));
  for (int64_t i = 0; i < count; i++) {
    if (!keeps_precision(configs[i], is_f32)) continue;
    descriptor plan = create(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
    PUT(plan, CUDNN_ATTR_EXECUTION_PLAN_HANDLE, HANDLE, cudnnHandle_t, handle);
    PUT_PART(plan, CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configs[i]);
    if (cudnnBackendFinalize(plan)) continue;
    must_vendor(cudnnBackendGetAttribute(plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
                                         CUDNN_TYPE_INT64, 1, &one, &bytes));
    if ((size_t)bytes <= workspace_bytes) return plan;
  }
  die("cuDNN has no engine for a convolution");
}

peer_conv peer_plan(ccu_dnn_pass pass, ccu_dnn_tensor y, ccu_dnn_tensor x, ccu_dnn_tensor w,
                    void *workspace, size_t workspace_bytes) {
  descriptor pack = create(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
  PUT(pack, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, INT64, int64_t, 1, 2, 3);
  PUT(pack, CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, VOID_PTR, void *, y.data.address, x.data.address,
      w.data.address);
  PUT(pack, CUDNN_ATTR_VARIANT_PACK_WORKSPACE, VOID_PTR, void *, workspace);
  return (peer_conv){
      best_plan(make_graph(pass, y, x, w), x.dtype == CCU_DTYPE_F32, workspace_bytes),
      finished(pack)};
}
