include(${PROJECT_SOURCE_DIR}/cmake/Toolkit.cmake)
if(NOT CCUDA_NVCC OR NOT CCUDA_TOOLKIT_HEADERS)
  message(FATAL_ERROR "The benchmarks compare with nvcc and the driver, so they need the CUDA toolkit")
endif()
set(CCUDA_BENCH_ARCH sm_90 CACHE STRING "The GPU that the benchmarks are built for")

add_library(benchmarking STATIC support/bench.c support/duel.c)
target_include_directories(benchmarking PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(benchmarking PUBLIC ccuda::ccuda Threads::Threads PRIVATE cuda_driver)
ccuda_use_strict_warnings(benchmarking)

# ccuda_add_benchmark(NAME FILES... [ARCH ...]): bench/NAME_bench, which may call the driver itself.
function(ccuda_add_benchmark name)
  ccuda_add_program(${name}_bench bench ${ARGN})
  target_link_libraries(${name}_bench PRIVATE benchmarking cuda_driver)
endfunction()

file(GLOB topics CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(topic IN LISTS topics)
  cmake_path(GET topic PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
