ccuda_add_host_test(vector random_kernels.c)
