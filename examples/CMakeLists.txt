# Each folder is one example, of the same name. One with kernels is also tested under the checker,
# with NAME_arguments.
function(ccuda_add_example name)
  file(GLOB files CONFIGURE_DEPENDS ${name}/*.c ${name}/*.cu)
  ccuda_add_program(${name} example ${files} ${ARGN})
  if(CCUDA_BUILD_TESTS AND NOT CCUDA_SANITIZE AND files MATCHES "\\.(kernel\\.c|cu)")
    ccuda_add_program(${name}_checked host-test ${files} ${ARGN} OPTIONS --check)
    add_test(NAME checked_example_${name} COMMAND ${name}_checked ${${name}_arguments})
    set_tests_properties(checked_example_${name} PROPERTIES LABELS "checker;host"
                         ENVIRONMENT CCUDA_CHECK_PRINT=1)
  endif()
endfunction()

set(entropy_arguments ${PROJECT_SOURCE_DIR}/LICENSE)
ccuda_add_example(saxpy ARCH sm_52 sm_80)
ccuda_add_example(entropy ARCH sm_52 sm_80)
ccuda_add_example(gemm_ladder ARCH sm_80 sm_90a)
ccuda_add_example(data_parallel ARCH sm_60)

if(CCUDA_BUILD_TESTS)
  add_test(NAME example_saxpy COMMAND saxpy)
  add_test(NAME example_entropy COMMAND entropy ${entropy_arguments})
  add_test(NAME example_gemm_ladder COMMAND gemm_ladder)
  include(${PROJECT_SOURCE_DIR}/cmake/Mpi.cmake)
  ccuda_add_mpi_test(example_data_parallel data_parallel 4)
  set_tests_properties(example_saxpy PROPERTIES PASS_REGULAR_EXPRESSION "^1 4 301\n$")
  set_tests_properties(example_saxpy example_entropy example_gemm_ladder PROPERTIES LABELS "examples;device")
endif()
