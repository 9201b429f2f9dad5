# Each folder is one example, of the same name.
function(ccuda_add_example name)
  file(GLOB files CONFIGURE_DEPENDS ${name}/*.c ${name}/*.cu)
  ccuda_add_program(${name} example ${files} ${ARGN})
endfunction()

ccuda_add_example(saxpy ARCH sm_52 sm_80)
ccuda_add_example(entropy ARCH sm_52 sm_80)
ccuda_add_example(gemm_ladder ARCH sm_80 sm_90a)

if(CCUDA_BUILD_TESTS)
  add_test(NAME example_saxpy COMMAND saxpy)
  add_test(NAME example_entropy COMMAND entropy ${PROJECT_SOURCE_DIR}/LICENSE)
  add_test(NAME example_gemm_ladder COMMAND gemm_ladder)
  set_tests_properties(example_saxpy PROPERTIES PASS_REGULAR_EXPRESSION "^1 4 301\n$")
  set_tests_properties(example_saxpy example_entropy example_gemm_ladder PROPERTIES LABELS "examples;device")
endif()
