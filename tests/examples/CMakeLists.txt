# The examples that read users' files. The examples' own tests are in examples/CMakeLists.txt.
if(NOT CCUDA_BUILD_EXAMPLES)
  return()
endif()

function(ccuda_add_file_test name example)
  ccuda_add_host_test(${name} ${ARGN})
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

find_library(CCUDA_JANSSON_LIBRARY NAMES libjansson.a jansson)
find_library(CCUDA_PCRE2_LIBRARY NAMES libpcre2-8.a pcre2-8)
if(CCUDA_JANSSON_LIBRARY AND CCUDA_PCRE2_LIBRARY)
  ccuda_add_file_test(llama llama tiny_llama.c)
  target_include_directories(llama_test PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  target_link_libraries(llama_test PRIVATE llama_files)
  # It travels to GPU hosts, which may have transformers.
  configure_file(torch_llama.py ${PROJECT_BINARY_DIR}/data/torch_llama.py COPYONLY)
else()
  ccuda_skip_test(llama "libjansson-dev or libpcre2-dev was not found")
endif()
