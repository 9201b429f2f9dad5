add_library(guarded STATIC guarded.c)
target_include_directories(guarded PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(guarded PUBLIC testing)
ccuda_use_strict_warnings(guarded)

foreach(name few_rows rows convert pick sum attention attention_cache tensor)
  ccuda_add_device_test(${name})
  target_link_libraries(${name}_test PRIVATE guarded)
endforeach()
