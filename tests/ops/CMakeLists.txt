add_library(guarded OBJECT guarded.c)
target_link_libraries(guarded PUBLIC testing)
ccuda_use_strict_warnings(guarded)

ccuda_add_device_test(rows $<TARGET_OBJECTS:guarded>)
ccuda_add_device_test(sum $<TARGET_OBJECTS:guarded>)
ccuda_add_device_test(attention $<TARGET_OBJECTS:guarded>)
