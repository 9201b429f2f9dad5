/* Modules of C kernels, which run on both back ends. */
#include "loaded_checks.h"

static ccu_module load(void) {
  ccu_module module;
  assert_ok(ccu_module_load_file(device, &module, "data/loaded.code"));
  return module;
}

TEST(each_loading_has_its_own_variables) {
  check_loaded(load());
  check_loaded(load());
}

TEST(only_a_gpu_has_a_native_module) {
  void *first = NULL, *second = NULL;
  const ccu_status expected = on_gpu() ? CCU_OK : CCU_ERROR_UNSUPPORTED;
  assert_int_equal(ccu_module_native(load(), &first), expected);
  assert_int_equal(ccu_module_native(load(), &second), expected);
  assert_true(on_gpu() ? first && second && first != second : !first && !second);
}

TEST(many_modules_come_and_go) {
  ccu_module modules[40];
  for (int round = 0; round < 2; round++) {
    for (size_t i = 0; i < COUNT(modules); i++) modules[i] = load();
    check_loaded(modules[0]);
    for (size_t i = 0; i < COUNT(modules); i++) assert_ok(ccu_module_unload(&modules[i]));
  }
}

TEST(the_types_of_c_kernels_are_known_exactly) {
  const ccu_module module = load();
  const ccu_kernel scale = kernel_named(module, "scale");
  const ccu_slice_f32 zero = {0};
  const ccu_arg n = ccu_value_arg(0), factor = ccu_value_arg(1.0f), none = ccu_slice_arg(zero);
  ccu_slice_i32 wrong = {0};
  assert_refused(
      ccu_kernel_launch(stream, one_thread, scale, ccu_value_arg(0u), factor, none, none),
      CCU_ERROR_ARGUMENT, "argument 1 is u32, but scale takes n as i32");
  assert_refused(
      ccu_kernel_launch(stream, one_thread, scale, n, factor, ccu_slice_arg(wrong), none),
      CCU_ERROR_ARGUMENT, "is a slice of i32, but scale takes x as a slice of f32");
  assert_refused(ccu_module_symbol(module, &wrong, "offsets"), CCU_ERROR_ARGUMENT,
                 "slice is of i32, but offsets is of f32");
  assert_refused(ccu_module_kernel(module, &(ccu_kernel){0}, ""), CCU_ERROR_ARGUMENT, "only ",
                 "unpack");
}

TEST(a_graph_keeps_its_module_and_the_handles_go_stale) {
  ccu_module module = load();
  const ccu_kernel scale = kernel_named(module, "scale");
  ccu_slice_f32 offsets, y;
  ccu_graph graph;
  float back[1];
  assert_ok(ccu_module_symbol(module, &offsets, "offsets"));
  assert_ok(ccu_fill(stream, offsets, 1));
  assert_ok(ccu_alloc(stream, &y, 1));
  const ccu_arg args[] = {ccu_value_arg(1), ccu_value_arg(2.0f), ccu_slice_arg(y),
                          ccu_slice_arg(y)};
  assert_ok(ccu_graph_begin(stream, &graph, NULL));
  assert_ok(ccu_kernel_launch_args(stream, one_thread, scale, args, COUNT(args)));
  assert_ok(ccu_graph_end(graph));
  assert_ok(ccu_module_unload(&module));
  assert_refused(ccu_kernel_launch_args(stream, one_thread, scale, args, COUNT(args)),
                 CCU_ERROR_HANDLE, "unloaded");
  assert_refused(ccu_zero(stream, offsets), CCU_ERROR_HANDLE, "stale");
  for (int i = 0; i < 3; i++) assert_ok(ccu_graph_launch(stream, graph));
  assert_ok(ccu_graph_destroy(&graph));
  download_array(back, y);
  assert_near(back[0], 7, 0);
}

TEST(a_module_can_be_unloaded_with_its_kernels_in_flight) {
  ccu_module module = load();
  ccu_slice_f32 y;
  assert_ok(ccu_alloc(stream, &y, 1 << 20));
  for (int i = 0; i < 20; i++)
    assert_ok(ccu_kernel_launch(stream, ccu_launch_for(y.len), kernel_named(module, "scale"),
                                ccu_value_arg((int)y.len), ccu_value_arg(1.0f), ccu_slice_arg(y),
                                ccu_slice_arg(y)));
  assert_ok(ccu_module_unload(&module));
  assert_ok(ccu_stream_sync(stream));
}

TEST(what_is_no_module_is_refused) {
  static const unsigned fatbin_start[] = {0xba55ed50, 0x100001, 1000, 0};
  ccu_module module;
  assert_refused(ccu_module_load_file(device, &module, "absent.ptx"), CCU_ERROR_DRIVER,
                 "cannot read absent.ptx");
  assert_refused(ccu_module_load_file(device, &module, "."), CCU_ERROR_DRIVER, "directory");
  assert_refused(ccu_module_load_file(device, &module, "/proc/self/exe"), CCU_ERROR_ARGUMENT,
                 "not a whole cubin");
  assert_refused(ccu_module_load(device, &module, "", 0), CCU_ERROR_ARGUMENT, "not PTX");
  assert_refused(ccu_module_load(device, &module, "\177ELF", 4), CCU_ERROR_ARGUMENT,
                 "not a whole cubin");
  assert_refused(ccu_module_load(device, &module, fatbin_start, sizeof fatbin_start),
                 CCU_ERROR_ARGUMENT, "start of a fatbin");
  assert_int_equal(module.id, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(each_loading_has_its_own_variables),
      device_test(only_a_gpu_has_a_native_module),
      device_test(many_modules_come_and_go),
      device_test(the_types_of_c_kernels_are_known_exactly),
      device_test(a_graph_keeps_its_module_and_the_handles_go_stale),
      device_test(a_module_can_be_unloaded_with_its_kernels_in_flight),
      device_test(what_is_no_module_is_refused),
  };
  return run_device_tests(tests);
}
