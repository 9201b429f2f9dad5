cmake_minimum_required(VERSION 3.21)
project(consumer C)

find_package(ccuda REQUIRED)
add_executable(first main.c)
ccuda_add_kernels(first saxpy.kernel.c)
