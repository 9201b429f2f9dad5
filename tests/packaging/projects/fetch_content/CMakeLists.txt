cmake_minimum_required(VERSION 3.21)
project(first C)

include(FetchContent)
FetchContent_Declare(ccuda GIT_REPOSITORY ${CCUDA_URL} GIT_TAG main)
FetchContent_MakeAvailable(ccuda)

add_executable(main main.c)
ccuda_add_kernels(main saxpy.kernel.c)
