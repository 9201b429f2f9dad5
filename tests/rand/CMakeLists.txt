ccuda_add_test(rand test dense device)
target_compile_definitions(rand_test PRIVATE $<$<BOOL:${CCUDA_SANITIZE}>:SANITIZED>)
ccuda_add_test(philox test dense device ARCH sm_60)
ccuda_add_abi_test(rand_abi ${CCUDA_TOOLKIT_HEADERS}/curand.h)
