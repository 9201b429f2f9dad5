ccuda_add_test(fft test dense device)
ccuda_add_test(fft_usage test dense "device;rand")

find_path(CCUDA_FFTW_HEADERS fftw3.h)
ccuda_add_abi_test(fft_abi ${CCUDA_TOOLKIT_HEADERS}/cufftXt.h ${CCUDA_FFTW_HEADERS}/fftw3.h)
