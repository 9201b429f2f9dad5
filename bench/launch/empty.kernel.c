#ifdef __cplusplus
extern "C"
#endif
    __global__ void empty(size_t n, float a, const float *x, float *y) {
  (void)n, (void)a, (void)x, (void)y;
}
