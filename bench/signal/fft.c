#include <cublas_v2.h>
#include <cufftXt.h>

#include "support/duel.h"

#include <ccuda/fft.h>
#include <ccuda/rand.h>

enum { POOL_FLOATS = 80 << 20 };

static ccu_slice_f32 pools[3];
static ccu_rand generator;
static ccu_fft plan;
static cufftHandle native;
static cublasHandle_t blas;
static ccu_fft_info lengths;
static float scale;
static ccu_fft_type from, to;
static bool is_inverse;

static void transform(bool direct) {
  if (direct)
    must_vendor(cufftXtExec(native, pools[0].device_ptr, pools[1].device_ptr,
                            is_inverse ? CUFFT_INVERSE : CUFFT_FORWARD));
  else must(ccu_view_fft(stream, plan, is_inverse, pools[1].view, to, pools[0].view, from));
}

/* A default inverse, against the same work by NVIDIA's calls: cuBLAS scales the
 * result, or a copy of a real signal's spectrum. */
static void transform_alike(bool direct) {
  if (!direct) {
    transform(false);
    return;
  }
  enum { HEIGHT = 4096 }; /* of the spectrum as a matrix, which every row's length allows */
  const int floats = 2 * (int)lengths.spectrum_len;
  float *copy = pools[2].device_ptr;
  if (to == CCU_FFT_C32) {
    transform(true);
    must_vendor(cublasSscal(blas, floats, &scale, pools[1].device_ptr, 1));
  } else {
    must_vendor(cublasSgeam(blas, CUBLAS_OP_N, CUBLAS_OP_N, HEIGHT, floats / HEIGHT, &scale,
                            pools[0].device_ptr, HEIGHT, &(float){0}, copy, HEIGHT, copy, HEIGHT));
    must_vendor(cufftXtExec(native, copy, pools[1].device_ptr, CUFFT_INVERSE));
  }
}

/* A real inverse overwrites its input, so each measurement starts from fresh numbers. */
static void refill(void) {
  ccu_slice_f64 doubles;
  must(ccu_cast(&doubles, pools[0]));
  must(from == CCU_FFT_C64 ? ccu_rand_normal(stream, generator, doubles, 0, 1)
                           : ccu_rand_normal(stream, generator, pools[0], 0, 1));
}

static const struct row {
  const char *name;
  cufftType type;
  bool is_inverse;
  ccu_fft_desc desc;
} rows[] = {
    {"c32 forward, 256", CUFFT_C2C, false, {CCU_FFT_C32, {256}}},
    {"c32 forward, 2^24", CUFFT_C2C, false, {CCU_FFT_C32, {1 << 24}}},
    {"c32 forward, 8192 of 4096", CUFFT_C2C, false, {CCU_FFT_C32, {4096}, 8192}},
    {"c32 forward, 256 of 65537", CUFFT_C2C, false, {CCU_FFT_C32, {65537}, 256}},
    {"c64 forward, 4096 x 4096", CUFFT_Z2Z, false, {CCU_FFT_C64, {4096, 4096}}},
    {"f32 forward, 512 x 512 x 256", CUFFT_R2C, false, {CCU_FFT_F32, {512, 512, 256}}},
    {"c32 inverse, 4096 x 4096, no norm",
     CUFFT_C2C,
     true,
     {CCU_FFT_C32, {4096, 4096}, .norm = CCU_FFT_NORM_NONE}},
    {"c32 inverse, 4096 x 4096, normalised", CUFFT_C2C, true, {CCU_FFT_C32, {4096, 4096}}},
    {"c32 inverse, 8192 of 4096, normalised", CUFFT_C2C, true, {CCU_FFT_C32, {4096}, 8192}},
    {"f32 inverse, 8192 x 4096, no norm, overwriting",
     CUFFT_C2R,
     true,
     {CCU_FFT_F32, {8192, 4096}, .norm = CCU_FFT_NORM_NONE, .overwrites_spectrum = true}},
    {"f32 inverse, 8192 x 4096, normalised, keeping", CUFFT_C2R, true, {CCU_FFT_F32, {8192, 4096}}},
};

static void run_row(const struct row *row) {
  const size_t *shape = row->desc.shape;
  const ccu_fft_type spectrum = row->desc.type == CCU_FFT_C64 ? CCU_FFT_C64 : CCU_FFT_C32;
  is_inverse = row->is_inverse;
  from = is_inverse ? spectrum : row->desc.type;
  to = is_inverse ? row->desc.type : spectrum;
  must(ccu_fft_create(stream, &plan, &row->desc));
  must(ccu_fft_get_info(plan, &lengths));
  scale = (float)(row->desc.batch ? row->desc.batch : 1) / (float)lengths.signal_len;
  must_vendor(cufftPlanMany(&native,
                            shape[2]   ? 3
                            : shape[1] ? 2
                                       : 1,
                            (int[]){(int)shape[0], (int)shape[1], (int)shape[2]}, NULL, 1, 0, NULL,
                            1, 0, row->type, row->desc.batch ? (int)row->desc.batch : 1));
  must_vendor(cufftSetStream(native, native_stream));
  refill();
  if (row == rows) duel_small(row->name, transform);
  else duel_large(row->name, transform, 5, refill);
  if (is_inverse && row->desc.norm == CCU_FFT_NORM_BACKWARD)
    duel_large("  against cuFFT and cuBLAS", transform_alike, 5, refill);
  must(ccu_fft_destroy(&plan));
  must_vendor(cufftDestroy(native));
}

int main(void) {
  open_duels("Fourier transforms against cuFFT, which neither normalises nor keeps a real "
             "inverse's input");
  must_vendor(cublasCreate(&blas));
  must_vendor(cublasSetStream(blas, native_stream));
  must(ccu_rand_create(stream, &generator, NULL));
  for (size_t i = 0; i < COUNT(pools); i++) must(ccu_alloc(stream, &pools[i], POOL_FLOATS));
  for (size_t i = 0; i < COUNT(rows); i++) run_row(&rows[i]);
  return ccu_device_close(&device) != CCU_OK;
}
