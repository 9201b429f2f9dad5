# It needs clang and no GPU, so it stays on this machine.
ccuda_add_program(compile_bench host-bench main.c ${PROJECT_SOURCE_DIR}/src/system/process.c)
target_include_directories(compile_bench PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(compile_bench PRIVATE benchmarking)
target_compile_definitions(compile_bench PRIVATE
  CCUDA_COMMAND="$<TARGET_FILE:ccuda_cli>" NVCC="${CCUDA_NVCC}" OUTPUT="${CMAKE_CURRENT_BINARY_DIR}"
  OUR_SOURCE="${PROJECT_SOURCE_DIR}/examples/saxpy/saxpy.kernel.c"
  SUITE="${PROJECT_SOURCE_DIR}/bench/kernels/suite.cu"
  THEIR_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/saxpy.cu")
