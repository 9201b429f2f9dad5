add_library(checked_mistakes STATIC mistakes.c)
ccuda_add_kernels(checked_mistakes mistakes.kernel.c CHECK ARCH sm_90a)
ccuda_use_strict_warnings(checked_mistakes)
ccuda_add_program(mistakes_test host-test mistakes_test.c)
target_link_libraries(mistakes_test PRIVATE checked_mistakes workspace)
ccuda_register_test(mistakes host)

ccuda_add_host_test(idioms ARCH sm_80 OPTIONS --check)
ccuda_add_host_test(check_command)

ccuda_add_host_test(clock ${PROJECT_SOURCE_DIR}/src/check/clock.c)
target_include_directories(clock_test PRIVATE ${PROJECT_SOURCE_DIR}/src)

find_program(CCUDA_GDB gdb)
if(CCUDA_GDB)
  ccuda_add_host_test(gdb)
else()
  ccuda_skip_test(gdb "gdb was not found")
endif()

# The library's tuned kernels once more, checked. They take the place of those in the archive.
if(NOT CCUDA_SANITIZE)
  file(GLOB tuned CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/ops/*.kernel.c)
  add_executable(tuned_test tuned_test.c ../support/testing.c)
  set_target_properties(tuned_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/host-test)
  target_include_directories(tuned_test PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
  ccuda_compile_kernels(tuned_test objects ${tuned} CHECK ARCH sm_90a)
  target_sources(tuned_test PRIVATE ${objects})
  target_link_libraries(tuned_test PRIVATE ccuda::static ${cmocka_library})
  ccuda_use_strict_warnings(tuned_test)
  ccuda_register_test(tuned host)
endif()

# The two programs of compare-tools, built only when asked for.
ccuda_add_program(run_mistakes tools run_mistakes.c mistakes.c mistakes.kernel.c ARCH sm_90a)
ccuda_add_program(check_mistakes tools run_mistakes.c)
target_link_libraries(check_mistakes PRIVATE checked_mistakes)
set_target_properties(run_mistakes check_mistakes PROPERTIES EXCLUDE_FROM_ALL ON)
set_target_properties(run_mistakes PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
