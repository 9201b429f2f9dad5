/* What ccuda asks of the driver, seen from a fake one. */
#include "support/testing.h"

#include "driver.kernel.h"
#include "fake/fake.h"
#include "heap.h"

#include <ccuda/abi/module.h>

static const ccu_launch one_thread = {.grid = {1, 1, 1}, .block = {1, 1, 1}};

static int reset(void **state) {
  (void)state;
  fake_reset();
  return unsetenv("CCUDA_BACKEND");
}

static int close_and_check(void **state) {
  return close_device(state) || fake.live_objects || fake.null_stream_calls;
}

#define fake_test(name) cmocka_unit_test_setup_teardown(name, reset, close_and_check)

static void open_default(void) { assert_int_equal(open_device(NULL), 0); }

static void assert_falls_back_to_the_cpu(const char *reason) {
  int count = 1;
  assert_ok(ccu_device_count(CCU_BACKEND_CUDA, &count));
  assert_int_equal(count, 0);
  assert_refused(ccu_device_open(&device, &(ccu_device_desc){.backend = CCU_BACKEND_CUDA}),
                 CCU_ERROR_NO_DEVICE, reason);
  open_default();
  assert_false(on_gpu());
}

TEST(loading_the_library_initialises_nothing) { assert_int_equal(fake.calls, 0); }

TEST(the_stub_counts_as_no_driver) {
  fake.init_result = CUDA_ERROR_STUB_LIBRARY;
  assert_falls_back_to_the_cpu("stub");
}

TEST(a_driver_that_finds_no_gpu_leaves_the_cpu) {
  fake.init_result = CUDA_ERROR_NO_DEVICE;
  assert_falls_back_to_the_cpu("no GPU");
}

TEST(a_driver_that_fails_is_an_error) {
  fake.init_result = FAKE_UNKNOWN;
  assert_refused(ccu_device_open(&device, NULL), CCU_ERROR_DRIVER, "cuInit");
  assert_int_equal(ccu_last_error()->vendor_code, FAKE_UNKNOWN);
}

TEST(a_driver_that_counts_no_gpu_leaves_the_cpu) {
  fake.device_count = 0;
  assert_falls_back_to_the_cpu("no GPU");
}

TEST(a_gpu_that_fails_to_open_is_an_error) {
  open_default();
  const size_t calls = fake.calls;
  assert_ok(ccu_device_close(&device));
  for (size_t call = 1; call <= calls; call++) {
    fake_reset();
    fake.fail_at = call;
    if (ccu_device_open(&device, NULL)) assert_holds(ccu_last_error()->message, "a fake failure");
    else assert_holds(fake.failed_call, "cuCtxPopCurrent");
    assert_ok(ccu_device_close(&device));
  }
}

/* Launches from a module with many targets, whose images are their names. */
static ccu_status launch_on(int sm) {
  static const ccu_image_info images[] = {
      {90, 0, "sm_90"},   {75, 0, "sm_75"},      {90, 'a', "sm_90a"}, {80, 0, "sm_80"},
      {100, 0, "sm_100"}, {100, 'a', "sm_100a"}, {89, 0, "sm_89"}};
  static const ccu_kernel_info kernel = {.name = "nothing", .call = "nothing_launch"};
  static ccu_module_state state;
  static const ccu_module_info module = {.abi_version = CCU_ABI_VERSION,
                                         .source = "many.kernel.c",
                                         .state = &state,
                                         .images = images,
                                         .image_count = COUNT(images),
                                         .kernels = &kernel,
                                         .kernel_count = 1};
  assert_ok(ccu_device_close(&device));
  fake.sm = sm;
  open_default();
  return ccu_module_launch(stream, &one_thread, &module, 0, NULL);
}

TEST(the_best_embedded_target_is_chosen) {
  static const struct {
    int sm;
    const char *image;
  } cases[] = {{75, "sm_75"},  {80, "sm_80"},    {86, "sm_80"},   {89, "sm_89"},
               {90, "sm_90a"}, {100, "sm_100a"}, {103, "sm_100"}, {120, "sm_100"}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    assert_ok(launch_on(cases[i].sm));
    assert_string_equal(fake.last_image, cases[i].image);
  }
  assert_refused(launch_on(70), CCU_ERROR_UNSUPPORTED, "many.kernel.c", "sm_75, sm_90a",
                 "this sm_70 GPU", "--arch sm_70");
}

TEST(a_failed_load_carries_the_log) {
  fake.load_result = CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  assert_refused(launch_on(90), CCU_ERROR_COMPILE, "many.kernel.c", "update the driver");
  assert_holds(ccu_last_error()->log, "assembler's log");
}

static void use_memory_and_a_kernel(ccu_stream on) {
  ccu_slice_f32 x;
  float values[4] = {0};
  assert_ok(ccu_alloc(on, &x, 8));
  assert_ok(ccu_upload(on, x, values, 4));
  assert_ok(scale_launch(on, one_thread, 4, 2, x));
  assert_ok(ccu_copy(on, ccu_subslice(x, 4, 4), x, 4));
  assert_ok(ccu_zero(on, x));
  assert_ok(ccu_download(on, values, x, 4));
  assert_ok(ccu_free(&x));
}

TEST(streams_that_share_nothing_make_no_event_call) {
  ccu_stream other;
  open_default();
  use_memory_and_a_kernel(stream);
  assert_ok(ccu_stream_create(device, &other, NULL));
  use_memory_and_a_kernel(other);
  assert_int_equal(fake_count("cuLaunchKernel"), 2);
  assert_int_equal(fake_count("Event"), 0);
}

TEST(a_launch_allocates_nothing) {
  ccu_stream streams[2];
  ccu_slice_f32 x;
  open_default();
  assert_ok(ccu_alloc(stream, &x, 8));
  assert_ok(scale_launch(stream, one_thread, 8, 2, x));
  size_t before = heap.attempts;
  for (int i = 0; i < 100; i++) assert_ok(scale_launch(stream, one_thread, 8, 2, x));
  assert_int_equal(heap.attempts, before);

  for (int i = 0; i < 2; i++) assert_ok(ccu_stream_create(device, &streams[i], NULL));
  assert_true(heap.attempts > before);
  before = heap.attempts;
  for (int i = 0; i < 100; i++) assert_ok(scale_launch(streams[i % 2], one_thread, 8, 2, x));
  assert_int_equal(heap.attempts, before);
}

TEST(the_threads_context_is_left_as_it_was) {
  static char foreign;
  const CUcontext contexts[] = {NULL, (CUcontext)(void *)&foreign};
  for (size_t i = 0; i < COUNT(contexts); i++) {
    fake_push_context(contexts[i]);
    open_default();
    use_memory_and_a_kernel(stream);
    assert_ptr_equal(fake_current_context(), contexts[i]);
    assert_ok(ccu_device_close(&device));
    assert_ptr_equal(fake_current_context(), contexts[i]);
  }
  fake_push_context(NULL);
}

TEST(the_context_is_pushed_for_a_launch_only_where_the_driver_asks) {
  ccu_slice_f32 x;
  open_default();
  assert_ok(ccu_alloc(stream, &x, 8));
  assert_ok(scale_launch(stream, one_thread, 8, 2, x));
  const size_t before = fake.calls;
  assert_ok(scale_launch(stream, one_thread, 8, 2, x));
  assert_int_equal(fake.calls, before + 1);
  fake.needs_context = true;
  use_memory_and_a_kernel(stream);
  assert_null(fake_current_context());
}

TEST(a_gpu_without_pools_allocates_plainly) {
  fake.lacks_pools = true;
  open_default();
  use_memory_and_a_kernel(stream);
  assert_int_equal(fake_count("Pool") + fake_count("cuMemFreeAsync"), 0);
  assert_int_equal(fake_count("cuMemAlloc_v2"), 1);
}

int main(void) {
  /* The driver is initialised only once, so the tests in which that fails come first. */
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(loading_the_library_initialises_nothing),
      fake_test(the_stub_counts_as_no_driver),
      fake_test(a_driver_that_finds_no_gpu_leaves_the_cpu),
      fake_test(a_driver_that_fails_is_an_error),
      fake_test(a_driver_that_counts_no_gpu_leaves_the_cpu),
      fake_test(a_gpu_that_fails_to_open_is_an_error),
      fake_test(the_best_embedded_target_is_chosen),
      fake_test(a_failed_load_carries_the_log),
      fake_test(streams_that_share_nothing_make_no_event_call),
      fake_test(a_launch_allocates_nothing),
      fake_test(the_threads_context_is_left_as_it_was),
      fake_test(the_context_is_pushed_for_a_launch_only_where_the_driver_asks),
      fake_test(a_gpu_without_pools_allocates_plainly),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
