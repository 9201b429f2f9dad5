#include "network.h"

/* ReLU, from a product's f32 sums to the next product's f16 inputs. */
__global__ void activate(const float *sums, __half *units) {
  ccu_grid_stride (i, BATCH * HIDDEN)
    units[i] = __float2half(i % HIDDEN == HIDDEN - 1 ? 1 : fmaxf(sums[i], 0));
}

__global__ void activate_backward(const float *sums, const __half *units, __half *errors) {
  ccu_grid_stride (i, BATCH * HIDDEN) {
    const bool passed = i % HIDDEN != HIDDEN - 1 && __half2float(units[i]) > 0;
    errors[i] = __float2half(passed ? sums[i] : 0);
  }
}

/* Softmax and cross-entropy, in f32. Adds the batch's mean loss to `loss`. */
__global__ void find_loss(const float *scores, const int *labels, __half *errors,
                          ccu_out_f32 loss) {
  ccu_grid_stride (sample, BATCH) {
    const float *own = scores + sample * OUTPUTS;
    float most = own[0], sum = 0;
    for (int c = 1; c < CLASSES; c++) most = fmaxf(most, own[c]);
    for (int c = 0; c < CLASSES; c++) sum += __expf(own[c] - most);
    for (int c = 0; c < OUTPUTS; c++) {
      const float error = c < CLASSES ? __expf(own[c] - most) / sum - (c == labels[sample]) : 0;
      errors[sample * OUTPUTS + c] = __float2half(error * LOSS_SCALE / BATCH);
    }
    atomicAdd(loss, (__logf(sum) + most - own[labels[sample]]) / BATCH);
  }
}

/* Descent with momentum. The weights are kept in f32, since f16 would round small steps away. */
__global__ void descend(size_t n, float rate, const float *gradient, float *velocity,
                        float *weights, __half *rounded) {
  ccu_grid_stride (i, n) {
    velocity[i] = 0.9f * velocity[i] + gradient[i] / LOSS_SCALE;
    weights[i] -= rate * velocity[i];
    rounded[i] = __float2half(weights[i]);
  }
}
