ccuda_add_host_test(compile)
ccuda_add_host_test(diagnostics)
ccuda_add_host_test(launcher)
ccuda_add_host_test(nvcc)
target_compile_definitions(nvcc_test PRIVATE NVCC_COMMAND="$<TARGET_FILE:ccuda_nvcc>"
                           TOOLKIT_HEADERS="${CCUDA_TOOLKIT_HEADERS}")
ccuda_add_host_test(outputs)
ccuda_add_host_test(reuse)
ccuda_add_host_test(run)
ccuda_add_host_test(types)

if(CCUDA_PTXAS)
  ccuda_add_host_test(targets)
  target_compile_definitions(targets_test PRIVATE PTXAS="${CCUDA_PTXAS}")
  # The build has assembled the tuned kernels already.
  add_test(NAME ptxas COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/assemble-all ${CCUDA_PTXAS} ${PROJECT_BINARY_DIR}
                              ".*/(ccuda_ops|tuned_test)[.]kernels/.*")
  set_tests_properties(ptxas PROPERTIES LABELS "ptxas;slow")
else()
  ccuda_skip_test(targets "ptxas was not found")
  ccuda_skip_test(ptxas "ptxas was not found")
endif()
