cmake_path(GET CCUDA_TOOLKIT_HEADERS PARENT_PATH toolkit)
find_path(CCUDA_NCCL_HEADERS nccl.h HINTS ${CCUDA_TOOLKIT_HEADERS} ${toolkit}/../nccl/include)

# A program for each library, since each takes its time to load.
foreach(row "fft;cufft;12" "rand;curand;10" "comm;nccl;2")
  list(POP_FRONT row name library version)
  find_library(CCUDA_LIBRARY_${library} NAMES ${library} lib${library}.so.${version}
               HINTS ${toolkit} ${toolkit}/../nccl PATH_SUFFIXES lib64 lib)
  if(NOT CCUDA_LIBRARY_${library} OR (name STREQUAL comm AND NOT CCUDA_NCCL_HEADERS))
    message(WARNING "lib${library} was not found, so ${name}_bench is not built")
    continue()
  endif()
  ccuda_add_benchmark(${name} ${name}.c)
  target_link_libraries(${name}_bench PRIVATE ${CCUDA_LIBRARY_${library}})
endforeach()
if(TARGET fft_bench)
  find_library(CCUDA_LIBRARY_cublas NAMES cublas libcublas.so.13 libcublas.so.12 HINTS ${toolkit}
               PATH_SUFFIXES lib64 lib REQUIRED)
  target_link_libraries(fft_bench PRIVATE ${CCUDA_LIBRARY_cublas})
endif()
if(TARGET comm_bench)
  target_include_directories(comm_bench SYSTEM PRIVATE ${CCUDA_NCCL_HEADERS})
endif()
