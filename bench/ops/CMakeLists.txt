ccuda_add_benchmark(rows rows_bench.c streaming.c)
ccuda_add_benchmark(tokens tokens_bench.c streaming.c)
ccuda_add_benchmark(first_call first_call_bench.c)

set(peer ${CMAKE_CURRENT_BINARY_DIR}/cub_peer.o)
add_custom_command(OUTPUT ${peer}
  COMMAND ${CCUDA_NVCC} -x cu -O3 -arch=${CCUDA_BENCH_ARCH} -DCCCL_DISABLE_NVTX -Xcompiler -fPIC
          -c -o ${peer} ${CMAKE_CURRENT_SOURCE_DIR}/cub_peer.cpp
  DEPENDS cub_peer.cpp cub_peer.h VERBATIM)
cmake_path(GET CCUDA_TOOLKIT_HEADERS PARENT_PATH toolkit)
find_library(CCUDA_STATIC_RUNTIME cudart_static HINTS ${toolkit} PATH_SUFFIXES lib64 lib REQUIRED)
ccuda_add_benchmark(sum sum_bench.c ${peer})
target_link_libraries(sum_bench PRIVATE ${CCUDA_STATIC_RUNTIME} stdc++ ${CMAKE_DL_LIBS} rt)

configure_file(attention_bench.py ${PROJECT_BINARY_DIR}/bench/attention_bench COPYONLY)
configure_file(decode_bench.py ${PROJECT_BINARY_DIR}/bench/decode_bench COPYONLY)
configure_file(binding.py ${PROJECT_BINARY_DIR}/data/binding.py COPYONLY)
