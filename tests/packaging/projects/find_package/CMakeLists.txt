cmake_minimum_required(VERSION 3.21)
project(first C)

find_package(ccuda 0.1 REQUIRED)
add_executable(main main.c)
ccuda_add_kernels(main saxpy.kernel.c)

add_executable(static_main EXCLUDE_FROM_ALL main.c)
ccuda_add_kernels(static_main saxpy.kernel.c STATIC)
