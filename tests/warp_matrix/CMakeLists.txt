ccuda_add_device_test(warp_copy ARCH sm_90)
