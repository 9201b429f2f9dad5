ccuda_add_benchmark(kernels main.c reference.c suite.cu ARCH ${CCUDA_BENCH_ARCH})
ccuda_add_nvcc_build(kernels_bench suite.cu suite.cubin -cubin -arch=${CCUDA_BENCH_ARCH})
