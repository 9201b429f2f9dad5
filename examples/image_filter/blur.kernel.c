/* A plane is one channel of the picture as floats, with a margin of at least `radius` all round.
 * `size` is the picture's width and height. */
#include <ccuda/complex.h>

enum { ALPHA = 3 };

/* The margin repeats the edge. Colours are weighted by alpha, so that hidden ones do not bleed. */
__global__ void extract(int2 size, int radius, size_t pitch, int channel, const uchar4 *pixels,
                        ccu_span_f32 plane) {
  ccu_grid_stride (i, plane.len) {
    const int x = min(max((int)(i % pitch) - radius, 0), size.x - 1),
              y = min(max((int)(i / pitch) - radius, 0), size.y - 1);
    const unsigned char *pixel = &pixels[y * size.x + x].x;
    plane.data[i] = channel == ALPHA ? pixel[ALPHA] : pixel[channel] * pixel[ALPHA] / 255.0f;
  }
}

/* For `count` pixels from `first`. `taps` is a square of 2 * radius + 1. */
__global__ void convolve(int2 size, int radius, size_t pitch, size_t first, size_t count,
                         const float *taps, const float *plane, float *blurred) {
  const size_t side = 2 * radius + 1;
  ccu_grid_stride (j, count) {
    const size_t i = first + j;
    const float *corner = plane + i / size.x * pitch + i % size.x;
    float sum = 0;
    for (size_t y = 0; y < side; y++) {
      float line = 0; /* summing by lines loses less to rounding */
      for (size_t x = 0; x < side; x++) line += taps[y * side + x] * corner[y * pitch + x];
      sum += line;
    }
    blurred[i] = sum;
  }
}

/* With the conjugate, the inverse transform gives the same sums as above. */
__global__ void multiply_spectra(size_t n, cuFloatComplex *plane, const cuFloatComplex *taps) {
  ccu_grid_stride (i, n) plane[i] = cuCmulf(plane[i], cuConjf(taps[i]));
}

__global__ void insert(size_t n, int channel, const float *blurred, const float *blurred_alpha,
                       uchar4 *pixels) {
  ccu_grid_stride (i, n) {
    const float alpha = blurred_alpha[i], value = channel == ALPHA ? alpha
                                                  : alpha < 0.5f   ? 0
                                                                   : 255 * blurred[i] / alpha;
    (&pixels[i].x)[channel] = __float2int_rn(fminf(value, 255));
  }
}
