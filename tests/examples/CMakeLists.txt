# The examples that read users' files. The examples' own tests are in examples/CMakeLists.txt.
if(NOT CCUDA_BUILD_EXAMPLES)
  return()
endif()

function(ccuda_add_file_test name example)
  ccuda_add_host_test(${name})
  add_dependencies(${name}_test ${example})
  target_compile_definitions(${name}_test PRIVATE EXAMPLE="$<TARGET_FILE:${example}>")
endfunction()

ccuda_add_file_test(matrix_files conjugate_gradients)

find_library(CCUDA_STB_LIBRARY libstb.a)
if(CCUDA_STB_LIBRARY)
  ccuda_add_file_test(picture_files image_filter)
  target_link_libraries(picture_files_test PRIVATE ${CCUDA_STB_LIBRARY} m)
else()
  ccuda_skip_test(picture_files "libstb-dev was not found")
endif()
