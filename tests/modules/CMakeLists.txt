# A GPU host may have no clang, so the C kernels that a test loads there are compiled here.
ccuda_add_program(save_code host-test save_code.c)
set(code ${PROJECT_BINARY_DIR}/data/loaded.code)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/data)
add_custom_command(OUTPUT ${code}
  COMMAND save_code ${CMAKE_CURRENT_SOURCE_DIR}/loaded.kernel.c ${code}
  DEPENDS save_code loaded.kernel.c padded.h VERBATIM)

ccuda_add_device_test(module)
target_sources(module_test PRIVATE ${code})
ccuda_add_device_test(foreign)
if(CCUDA_NVCC)
  ccuda_add_nvcc_build(foreign_test loaded.kernel.c loaded.fatbin -fatbin -arch=sm_80)
endif()
set_tests_properties(module foreign PROPERTIES WORKING_DIRECTORY ${PROJECT_BINARY_DIR})

ccuda_add_host_test(runtime_compile)
ccuda_add_host_test(cache)
