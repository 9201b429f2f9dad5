ccuda_add_benchmark(launch main.c empty.kernel.c ARCH ${CCUDA_BENCH_ARCH})
ccuda_add_nvcc_build(launch_bench empty.kernel.c empty.cubin -cubin -arch=${CCUDA_BENCH_ARCH})
