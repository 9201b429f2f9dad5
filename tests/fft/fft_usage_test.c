/* Plans among streams, graphs and random numbers, and what they refuse. */
#include "support/dense.h"

#include <ccuda/fft.h>
#include <ccuda/rand.h>

static ccu_fft make_plan(ccu_fft_desc desc) {
  need_library(CCU_LIBRARY_CUFFT, CCU_LIBRARY_FFTWF);
  ccu_fft plan;
  assert_ok(ccu_fft_create(stream, &plan, &desc));
  return plan;
}

TEST(the_defaults_are_numpys) {
  const ccu_fft plan = make_plan((ccu_fft_desc){CCU_FFT_F32, {4}});
  float values[] = {1, 2, 3, 4};
  ccu_c32 bins[3];
  ccu_slice_f32 signal;
  ccu_slice_c32 spectrum;
  upload_array(&signal, values);
  assert_ok(ccu_alloc(stream, &spectrum, 3));
  assert_ok(ccu_fft_forward(stream, plan, spectrum, signal));
  assert_ok(ccu_zero(stream, signal));
  assert_ok(ccu_fft_inverse(stream, plan, signal, spectrum));
  download_array(bins, spectrum);
  download_array(values, signal);
  const ccu_c32 expected[] = {{10, 0}, {-2, 2}, {-2, 0}};
  for (size_t i = 0; i < 3; i++) assert_near(cuCabsf(cuCsubf(bins[i], expected[i])), 0, 1e-6);
  for (size_t i = 0; i < 4; i++) assert_near(values[i], (double)i + 1, 1e-6);
}

enum { N = 4099, BINS = N / 2 + 1 }; /* a prime, for which cuFFT needs a workspace */

/* Checks one bin and Parseval's sum against the signal, and gives that bin. */
static float check_white_noise(ccu_slice_f32 signal, ccu_slice_c32 spectrum) {
  static float x[N];
  static ccu_c32 bins[BINS];
  download_array(x, signal);
  download_array(bins, spectrum);
  double energy = 0, power = 0, bin = 0;
  for (size_t i = 0; i < N; i++) {
    energy += x[i] * x[i];
    power += pow(cuCabsf(bins[i < BINS ? i : N - i]), 2);
    bin += x[i] * cos(2 * M_PI * 5 * (double)i / (double)N) / sqrt(N);
  }
  assert_near(energy / (double)N, 1, 0.15);
  assert_near(power, energy, 1e-5);
  assert_near(bins[5].x, bin, 1e-4);
  return bins[5].x;
}

TEST(random_numbers_go_into_a_transform_on_a_stream_and_in_a_graph) {
  ccu_fft plan = make_plan((ccu_fft_desc){CCU_FFT_F32, {N}, .norm = CCU_FFT_NORM_ORTHO});
  ccu_rand generator;
  ccu_slice_f32 signal;
  ccu_slice_c32 spectrum;
  assert_ok(ccu_rand_create(stream, &generator, &(ccu_rand_desc){.seed = 7}));
  assert_ok(ccu_alloc(stream, &signal, N));
  assert_ok(ccu_alloc(stream, &spectrum, BINS));
  float queued[3];
  for (size_t i = 0; i < COUNT(queued); i++) {
    assert_ok(ccu_rand_normal(stream, generator, signal, 0, 1));
    assert_ok(ccu_fft_forward(stream, plan, spectrum, signal));
    queued[i] = check_white_noise(signal, spectrum);
  }
  assert_true(queued[0] != queued[1]);

  ccu_graph graph;
  assert_ok(ccu_rand_reset(stream, generator, 7, 0));
  assert_ok(ccu_graph_begin(stream, &graph, NULL));
  assert_ok(ccu_rand_normal(stream, generator, signal, 0, 1));
  assert_ok(ccu_fft_forward(stream, plan, spectrum, signal));
  assert_ok(ccu_graph_end(graph));
  assert_ok(ccu_fft_destroy(&plan)); /* the graph keeps both */
  assert_ok(ccu_rand_destroy(&generator));
  for (size_t i = 0; i < COUNT(queued); i++) {
    assert_ok(ccu_graph_launch(stream, graph));
    assert_near(check_white_noise(signal, spectrum), queued[i], 0);
  }
}

TEST(streams_share_a_plan) {
  enum { STREAMS = 3, BATCH = 16, TRIPS = 8 };
  ccu_fft plan = make_plan((ccu_fft_desc){CCU_FFT_C32, {N}, BATCH});
  ccu_stream streams[STREAMS];
  ccu_slice_c32 data[STREAMS];
  for (size_t i = 0; i < STREAMS; i++) {
    assert_ok(ccu_stream_create(device, &streams[i], NULL));
    assert_ok(ccu_alloc(stream, &data[i], N * BATCH));
    assert_ok(ccu_fill(stream, data[i], (ccu_c32){(float)i + 1, 0}));
  }
  for (size_t i = 0; i < STREAMS * TRIPS; i++) {
    assert_ok(ccu_fft_forward(streams[i % STREAMS], plan, data[i % STREAMS], data[i % STREAMS]));
    assert_ok(ccu_fft_inverse(streams[i % STREAMS], plan, data[i % STREAMS], data[i % STREAMS]));
  }
  assert_ok(ccu_fft_destroy(&plan));
  static ccu_c32 values[N * BATCH];
  for (size_t i = 0; i < STREAMS; i++) {
    download_array(values, data[i]);
    for (size_t k = 0; k < COUNT(values); k++) assert_near(values[k].x, (double)i + 1, 1e-2);
  }
}

TEST(a_batch_may_pass_two_to_the_31_elements) {
  enum { LENGTH = 1024 };
  const size_t count = ((size_t)1 << 31) + LENGTH;
  if (!on_gpu() || under_sanitizer() || device_info.memory_bytes < count * 32)
    skip_because("it needs a GPU with 64 GiB, at full speed");
  const ccu_fft plan =
      make_plan((ccu_fft_desc){CCU_FFT_C32, {LENGTH}, count / LENGTH, CCU_FFT_NORM_FORWARD});
  ccu_slice_c32 data;
  ccu_c32 last[2];
  assert_ok(ccu_alloc_uninit(stream, &data, count));
  assert_ok(ccu_fill(stream, data, (ccu_c32){3, 3}));
  assert_ok(ccu_fft_forward(stream, plan, data, data));
  download_array(last, ccu_subslice(data, count - LENGTH, 2));
  assert_near(last[0].x, 3, 1e-6);
  assert_near(last[1].x, 0, 1e-6);
}

TEST(bad_descs_are_refused) {
  static const struct {
    ccu_fft_desc desc;
    ccu_status status;
    const char *words;
  } rows[] = {
      {{9, {4}}, CCU_ERROR_ARGUMENT, "type is 9"},
      {{0, {4}, .norm = 4}, CCU_ERROR_ARGUMENT, "norm is 4"},
      {{0}, CCU_ERROR_ARGUMENT, "shape is {0, 0, 0}"},
      {{0, {4, 0, 4}}, CCU_ERROR_ARGUMENT, "shape is {4, 0, 4}"},
      {{0, {4}, .padded_rows = true}, CCU_ERROR_ARGUMENT, "padded_rows is for real"},
      {{0, {4}, .signal = {{1, 1}}}, CCU_ERROR_ARGUMENT, "signal.strides[1] is 1"},
      {{0, {4, 4}, .signal = {{3}}}, CCU_ERROR_ARGUMENT, "room for 4 elements"},
      {{0, {4, 4}, .spectrum = {{9, 2}}}, CCU_ERROR_ARGUMENT, "spectrum.strides[0] is 9"},
      {{0, {SIZE_MAX}}, CCU_ERROR_RANGE, "2^48"},
      {{CCU_FFT_F32, {SIZE_MAX}, .padded_rows = true}, CCU_ERROR_RANGE, "2^48"},
      {{0, {1 << 30, 1 << 30, 16}}, CCU_ERROR_RANGE, "2^48"},
      {{0, {4}, 2, .signal = {.batch_stride = SIZE_MAX}}, CCU_ERROR_RANGE, "the signal would take"},
      {{0, {(size_t)1 << 44}}, CCU_ERROR_OUT_OF_MEMORY, "the device has"},
  };
  ccu_fft plan = {1};
  for (size_t i = 0; i < COUNT(rows); i++)
    expect_refused(ccu_fft_create(stream, &plan, &rows[i].desc), rows[i].status,
                   "ccu_fft_create: ", rows[i].words);
  expect(!plan.id);
  expect_refused(ccu_fft_create(stream, &plan, NULL), CCU_ERROR_ARGUMENT, "desc is NULL");
  ccu_graph graph;
  assert_ok(ccu_graph_begin(stream, &graph, NULL));
  expect_refused(ccu_fft_create(stream, &plan, &(ccu_fft_desc){0, {4}}), CCU_ERROR_STATE,
                 "capturing");
}

TEST(bad_slices_are_refused) {
  ccu_fft real = make_plan((ccu_fft_desc){CCU_FFT_F32, {8}, 2});
  const ccu_fft turning = make_plan((ccu_fft_desc){0, {4}, 2, .signal = {{2}, 1}}), stale = real;
  ccu_slice_c32 c, freed;
  ccu_slice_f32 x, alias;
  ccu_slice_f64 wide = {0};
  assert_ok(ccu_alloc(stream, &c, 32));
  assert_ok(ccu_alloc(stream, &x, 16));
  assert_ok(ccu_alloc(stream, &freed, 32));
  assert_ok(ccu_cast(&alias, c));
  const ccu_slice_c32 gone = freed;
  assert_ok(ccu_free(&freed));
  expect_refused(ccu_fft_forward(stream, real, c, wide), CCU_ERROR_ARGUMENT,
                 "ccu_fft_forward: signal holds f64, but the plan is for f32");
  expect_refused(ccu_fft_inverse(stream, real, c, x), CCU_ERROR_ARGUMENT,
                 "ccu_fft_inverse: signal holds c32");
  expect_refused(ccu_fft_forward(stream, real, ccu_subslice(c, 0, 9), x), CCU_ERROR_RANGE,
                 "spectrum has 9 elements", "needs 10");
  expect_refused(ccu_fft_forward(stream, real, c, ccu_subslice(x, 1, 16)), CCU_ERROR_RANGE,
                 "signal is out of range");
  expect_refused(ccu_fft_inverse(stream, real, x, gone), CCU_ERROR_HANDLE, "spectrum");
  expect_refused(ccu_fft_forward(stream, real, c, alias), CCU_ERROR_ARGUMENT, "padded_rows");
  expect_refused(ccu_fft_forward(stream, turning, c, c), CCU_ERROR_ARGUMENT, "the same layout");
  expect_refused(ccu_fft_forward(stream, turning, c, ccu_subslice(c, 7, 8)), CCU_ERROR_ARGUMENT,
                 "overlap", "56 bytes");
  assert_ok(ccu_fft_destroy(&real));
  expect_refused(ccu_fft_forward(stream, stale, c, x), CCU_ERROR_HANDLE, "plan is stale");
}

/* Whatever layout may be written has a place for each element. */
TEST(members_that_share_an_element_are_never_written) {
  ccu_slice_c32 signal, spectrum;
  assert_ok(ccu_alloc(stream, &signal, 128));
  assert_ok(ccu_alloc(stream, &spectrum, 128));
  size_t accepted = 0;
  for (size_t step = 1; step <= 26; step++) {
    ccu_fft plan = make_plan((ccu_fft_desc){0, {2, 2}, 3, .signal = {{18, 3}, step}});
    unsigned char writers[128] = {0};
    bool is_shared = false;
    for (size_t i = 0; i < 12; i++)
      is_shared |= writers[i / 4 * step + i / 2 % 2 * 18 + i % 2 * 3]++;
    const ccu_status status = ccu_fft_inverse(stream, plan, signal, spectrum);
    if (is_shared) expect_refused(status, CCU_ERROR_ARGUMENT, "members of signal overlap");
    accepted += !status;
    ccu_fft_destroy(&plan);
  }
  expect(accepted == 10); /* within a row, between the rows, and one after another */
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(the_defaults_are_numpys),
      device_test(random_numbers_go_into_a_transform_on_a_stream_and_in_a_graph),
      device_test(streams_share_a_plan),
      device_test(a_batch_may_pass_two_to_the_31_elements),
      case_test(bad_descs_are_refused),
      case_test(bad_slices_are_refused),
      case_test(members_that_share_an_element_are_never_written),
  };
  return run_device_tests(tests);
}
