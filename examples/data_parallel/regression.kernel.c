/* A linear model. `x` has a row of `features` for each sample. */

/* errors = x weights - targets, where a NULL `targets` stands for zeros. */
__global__ void predict(size_t samples, size_t features, const float *x, const float *weights,
                        const float *targets, float *errors) {
  ccu_grid_stride (i, samples) {
    float sum = targets ? -targets[i] : 0;
    for (size_t j = 0; j < features; j++) sum += x[i * features + j] * weights[j];
    errors[i] = sum;
  }
}

/* Of half the mean squared error. */
__global__ void find_gradient(size_t samples, size_t features, const float *x, const float *errors,
                              float *gradient) {
  ccu_grid_stride (j, features) {
    float sum = 0;
    for (size_t i = 0; i < samples; i++) sum += x[i * features + j] * errors[i];
    gradient[j] = sum / samples;
  }
}

__global__ void descend(size_t features, float rate, const float *gradient, float *weights) {
  ccu_grid_stride (j, features) weights[j] -= rate * gradient[j];
}
