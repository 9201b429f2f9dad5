cmake_path(GET CCUDA_TOOLKIT_HEADERS PARENT_PATH toolkit)
set(libraries)
foreach(name cublas cublasLt cusolver cusparse)
  find_library(CCUDA_LIBRARY_${name} NAMES ${name} lib${name}.so.13 lib${name}.so.12
               HINTS ${toolkit} PATH_SUFFIXES lib64 lib)
  if(NOT CCUDA_LIBRARY_${name})
    message(WARNING "lib${name} was not found, so linalg_bench is not built")
    return()
  endif()
  list(APPEND libraries ${CCUDA_LIBRARY_${name}})
endforeach()

ccuda_add_benchmark(linalg main.c blas.c solver.c sparse.c)
target_link_libraries(linalg_bench PRIVATE ${libraries})
