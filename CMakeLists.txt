cmake_minimum_required(VERSION 3.21)

file(STRINGS include/ccuda/base.h version REGEX "define CCU_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(ccuda VERSION ${version} DESCRIPTION "CUDA for C programmers" LANGUAGES C ASM)

option(CCUDA_BUILD_TESTS "Build the tests, which need cmocka" ${PROJECT_IS_TOP_LEVEL})
option(CCUDA_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(CCUDA_BUILD_BENCHMARKS "Build the benchmarks, which need nvcc" OFF)
option(CCUDA_WERROR "Treat warnings as errors" OFF)
set(CCUDA_SANITIZE "" CACHE STRING "Sanitizers for the host code, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Conventions.cmake)
include(cmake/ccudaKernels.cmake)

add_subdirectory(src)
include(cmake/Install.cmake)

if(CCUDA_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(CCUDA_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(CCUDA_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
