ccuda_add_device_test(gemm)
