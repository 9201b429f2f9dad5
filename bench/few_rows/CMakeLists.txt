cmake_path(GET CCUDA_TOOLKIT_HEADERS PARENT_PATH toolkit)
find_library(CCUDA_LIBRARY_cublas NAMES cublas libcublas.so.13 libcublas.so.12
             HINTS ${toolkit} PATH_SUFFIXES lib64 lib)
if(NOT CCUDA_LIBRARY_cublas)
  message(WARNING "cuBLAS was not found, so the benchmark of few rows is not built")
  return()
endif()

ccuda_add_benchmark(few_rows main.c timing.c)
target_link_libraries(few_rows_bench PRIVATE ${CCUDA_LIBRARY_cublas})

configure_file(four_bits_bench.py ${PROJECT_BINARY_DIR}/bench/four_bits_bench COPYONLY)
