cmake_path(GET CCUDA_TOOLKIT_HEADERS PARENT_PATH toolkit)
foreach(name cublas cublasLt)
  find_library(CCUDA_LIBRARY_${name} NAMES ${name} lib${name}.so.13 lib${name}.so.12
               HINTS ${toolkit} PATH_SUFFIXES lib64 lib)
endforeach()
if(NOT CCUDA_LIBRARY_cublas OR NOT CCUDA_LIBRARY_cublasLt)
  message(WARNING "cuBLAS was not found, so gemm_bench is not built")
  return()
endif()

ccuda_add_benchmark(gemm gemm_bench.c contest.c peer.c)
target_link_libraries(gemm_bench PRIVATE ${CCUDA_LIBRARY_cublas} ${CCUDA_LIBRARY_cublasLt})
