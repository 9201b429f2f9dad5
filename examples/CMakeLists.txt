if(CCUDA_BUILD_TESTS)
  include(${PROJECT_SOURCE_DIR}/cmake/Mpi.cmake)
endif()
find_library(CCUDA_STB_LIBRARY libstb.a) # static, since the programs travel to GPU hosts

function(ccuda_test_example test program labels)
  if(arg_RANKS)
    ccuda_add_mpi_test(${test} ${program} ${arg_RANKS})
  else()
    add_test(NAME ${test} COMMAND ${program} ${ARGN})
    # A library that is missing skips the test, but never hides a wrong result before it.
    set_tests_properties(${test} PROPERTIES TIMEOUT 120 SKIP_REGULAR_EXPRESSION
                         "^([^W\n][^\n]*\n)*(skipped: |[^\n]*was not found[^\n]*install it)")
  endif()
  set_property(TEST ${test} APPEND PROPERTY LABELS ${labels})
  set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT CCUDA_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)
endfunction()

# ccuda_add_example(NAME [ARCH targets...] [RANKS n] [CHECKED_WITH arguments...] [SANITIZED_WITH argument]):
# the folder of that name. One with kernels is also tested under the checker, and scripts/gpu-suite
# runs each under compute-sanitizer. For either, arguments can make it smaller.
function(ccuda_add_example name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "RANKS;SANITIZED_WITH" "ARCH;CHECKED_WITH")
  file(GLOB files CONFIGURE_DEPENDS ${name}/*.c)
  file(GLOB kernels CONFIGURE_DEPENDS ${name}/*.kernel.c)
  set(libraries ccuda::ccuda m)
  if(files MATCHES "/stb\\.c(;|$)")
    if(NOT CCUDA_STB_LIBRARY)
      set(reason "skipped: ${name} needs libstb-dev")
      add_custom_target(${name} COMMAND ${CMAKE_COMMAND} -E echo ${reason} COMMAND false)
      if(CCUDA_BUILD_TESTS)
        ccuda_test_example(example_${name} ${CMAKE_COMMAND} examples -E echo ${reason})
      endif()
      return()
    endif()
    # The library saves compiling stb.c, which keeps a target only for editors and linters.
    add_library(${name}_stb OBJECT EXCLUDE_FROM_ALL ${name}/stb.c)
    list(FILTER files EXCLUDE REGEX "/stb\\.c$")
    list(PREPEND libraries ${CCUDA_STB_LIBRARY})
  endif()
  if(NOT arg_ARCH)
    set(arg_ARCH sm_60)
  endif()
  ccuda_add_program(${name} example ${files} ARCH ${arg_ARCH})
  target_link_libraries(${name} PRIVATE ${libraries})
  if(arg_SANITIZED_WITH)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/data/sanitized/example/${name} CONTENT ${arg_SANITIZED_WITH})
  endif()
  if(NOT CCUDA_BUILD_TESTS)
    return()
  endif()

  ccuda_test_example(example_${name} ${name} "examples;device")
  if(kernels AND NOT CCUDA_SANITIZE)
    ccuda_add_program(${name}_checked host-test $<TARGET_OBJECTS:${name}> ${kernels}
                      ARCH ${arg_ARCH} OPTIONS --check)
    target_link_libraries(${name}_checked PRIVATE ${libraries})
    ccuda_test_example(checked_example_${name} ${name}_checked "examples;checker;host" ${arg_CHECKED_WITH})
    set_property(TEST checked_example_${name} APPEND PROPERTY ENVIRONMENT CCUDA_CHECK_PRINT=1)
  endif()
endfunction()

foreach(name atomics attention blas_matrices blas_products blas_vectors conjugate_gradients convnet
             debugging devices elementwise fft image_filter increment matrix memory numbers nvrtc
             particles random reduction solvers sparse stencil streams training)
  ccuda_add_example(${name})
endforeach()
ccuda_add_example(saxpy ARCH sm_52 sm_80)
ccuda_add_example(entropy ARCH sm_52 sm_80 CHECKED_WITH ${PROJECT_SOURCE_DIR}/LICENSE)
ccuda_add_example(warp ARCH sm_70)
ccuda_add_example(softmax ARCH sm_80)
ccuda_add_example(tensor_cores ARCH sm_80 sm_89)
ccuda_add_example(gemm_ladder ARCH sm_80 sm_90a SANITIZED_WITH 256)
ccuda_add_example(data_parallel RANKS 4)
ccuda_add_example(nbody CHECKED_WITH 20)
ccuda_add_example(option_pricing CHECKED_WITH 20000)

# llama needs a model, which its test in tests/examples makes. That test shares the readers.
find_library(CCUDA_JANSSON_LIBRARY NAMES libjansson.a jansson)
find_library(CCUDA_PCRE2_LIBRARY NAMES libpcre2-8.a pcre2-8)
if(CCUDA_JANSSON_LIBRARY AND CCUDA_PCRE2_LIBRARY)
  add_library(llama_files STATIC llama/bpe.c llama/config.c llama/files.c llama/safetensors.c
                                 llama/tokenizer.c)
  target_link_libraries(llama_files PUBLIC ccuda::ccuda ${CCUDA_JANSSON_LIBRARY} ${CCUDA_PCRE2_LIBRARY} m)
  ccuda_use_strict_warnings(llama_files)
  ccuda_add_program(llama example llama/main.c llama/load.c llama/model.c llama/advance.kernel.c
                    ARCH sm_80 sm_90)
  target_link_libraries(llama PRIVATE llama_files)
else()
  add_custom_target(llama COMMAND ${CMAKE_COMMAND} -E echo "llama needs libjansson-dev and libpcre2-dev"
                          COMMAND false)
endif()

if(CCUDA_BUILD_TESTS)
  ccuda_test_example(example_debugging_assert debugging "examples;device" assert)
  set_tests_properties(example_saxpy PROPERTIES PASS_REGULAR_EXPRESSION "^1 4 301\n$")
endif()
