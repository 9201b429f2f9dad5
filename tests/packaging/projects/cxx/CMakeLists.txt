cmake_minimum_required(VERSION 3.21)
project(first CXX)

find_package(ccuda REQUIRED)
add_executable(main main.cpp)
target_compile_options(main PRIVATE -Wall -Wextra -Werror)
ccuda_add_kernels(main saxpy.kernel.c)
