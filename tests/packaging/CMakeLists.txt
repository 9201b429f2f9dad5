# These build programs as a user would, with no sanitizer's run time.
if(CCUDA_SANITIZE)
  return()
endif()

ccuda_add_host_test(library)
ccuda_add_host_test(headers)
target_compile_definitions(headers_test PRIVATE TOOLKIT_HEADERS="${CCUDA_TOOLKIT_HEADERS}")
ccuda_add_host_test(install project.c)
ccuda_add_host_test(packages project.c)
ccuda_add_host_test(fetch project.c)
set_tests_properties(fetch PROPERTIES COST 100) # the longest test, so it starts first
set_property(TEST packages fetch APPEND PROPERTY LABELS slow)

find_program(CCUDA_CLANGD NAMES clangd-22 clangd-21 clangd-20)
if(CCUDA_CLANGD)
  ccuda_add_host_test(editor project.c)
  target_compile_definitions(editor_test PRIVATE CLANGD="${CCUDA_CLANGD}")
else()
  ccuda_skip_test(editor "clangd 20 or later was not found")
endif()

if(TARGET reference)
  ccuda_add_host_test(reference)
  add_dependencies(reference_test reference)
else()
  ccuda_skip_test(reference "doxygen was not found")
endif()
