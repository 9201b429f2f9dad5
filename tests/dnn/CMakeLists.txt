add_library(dnn_testing STATIC tensors.c reference.c)
target_link_libraries(dnn_testing PUBLIC testing)
ccuda_use_strict_warnings(dnn_testing)

ccuda_add_device_test(dnn)
ccuda_add_device_test(dnn_layers layers.c)
target_link_libraries(dnn_test PRIVATE dnn_testing)
target_link_libraries(dnn_layers_test PRIVATE dnn_testing)
configure_file(torch_dnn.py ${PROJECT_BINARY_DIR}/data/torch_dnn.py COPYONLY)
ccuda_add_device_test(dnn_refusals)

ccuda_add_abi_test(dnn_abi ${CCUDA_CUDNN_HEADERS}/cudnn.h ${CCUDA_TOOLKIT_HEADERS}/cuda_runtime_api.h)

set(broken ${CMAKE_CURRENT_BINARY_DIR}/broken)
file(CONFIGURE OUTPUT ${broken}/libcudnn_graph.so.9 CONTENT "not a library")
file(CONFIGURE OUTPUT ${broken}/shell.c CONTENT "int shell_of_cudnn;")
add_library(shell_of_cudnn SHARED ${broken}/shell.c)
set_target_properties(shell_of_cudnn PROPERTIES OUTPUT_NAME cudnn SOVERSION 9
                      LIBRARY_OUTPUT_DIRECTORY ${broken})
ccuda_add_test(dnn_incomplete host-test "testing;${CMAKE_DL_LIBS}" host)
add_dependencies(dnn_incomplete_test shell_of_cudnn)
set_tests_properties(dnn_incomplete PROPERTIES ENVIRONMENT "LD_LIBRARY_PATH=${broken}")
