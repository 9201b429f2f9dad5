ccuda_add_benchmark(runtime main.c calls.c copies.c graphs.c threads.c runtime.kernel.c)

ccuda_add_program(cache_bench bench cache.c)
target_link_libraries(cache_bench PRIVATE benchmarking)
