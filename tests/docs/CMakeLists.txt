# The pages build programs as a user would, with no sanitizer's run time.
if(NOT CCUDA_SANITIZE)
  ccuda_add_host_test(docs markdown.c)
  target_compile_definitions(docs_test PRIVATE
                             LAUNCHERS_FOLDER="${CMAKE_CURRENT_BINARY_DIR}/docs_test.kernels")
endif()
