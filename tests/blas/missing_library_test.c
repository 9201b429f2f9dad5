/* The CPU back end where OpenBLAS, FFTW and MPI cannot be opened and LAPACKE lacks its functions.
 * The build puts such files first on this test's library path. */
#include "support/testing.h"

#include <ccuda/blas.h>
#include <ccuda/comm.h>
#include <ccuda/fft.h>
#include <ccuda/solver.h>

TEST(the_error_names_the_library_and_the_rest_keeps_working) {
  ccu_slice_f32 x;
  float values[] = {4};
  upload_array(&x, values);
  assert_refused(ccu_blas_scal(stream, ccu_vector_of(x), 2), CCU_ERROR_UNSUPPORTED,
                 "ccu_blas_scal: OpenBLAS", "apt install libopenblas-dev");
  assert_refused(ccu_solver_cholesky(stream, ccu_row_major(x, 1, 1), CCU_LOWER, NULL),
                 CCU_ERROR_UNSUPPORTED, "ccu_solver_cholesky: LAPACKE", "lacks LAPACKE_");
  assert_refused(ccu_fft_create(stream, &(ccu_fft){0}, &(ccu_fft_desc){.shape = {4}}),
                 CCU_ERROR_UNSUPPORTED, "ccu_fft_create: FFTW", "apt install libfftw3-dev");
  assert_refused(ccu_comm_create(stream, &(ccu_comm){0}, NULL), CCU_ERROR_UNSUPPORTED,
                 "ccu_comm_create: Open MPI", "apt install openmpi-bin");
  download_array(values, x);
  assert_near(values[0], 4, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(the_error_names_the_library_and_the_rest_keeps_working),
  };
  return run_device_tests(tests);
}
