ccuda_add_device_test(warp_copy ARCH sm_90)
ccuda_add_device_test(product ARCH sm_90)
