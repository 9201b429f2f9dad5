# The CUDA runtime API. A process may hold NVIDIA's too, so the shared library gives its names a
# version of their own, and the static one hides them.
file(GLOB api CONFIGURE_DEPENDS *.c)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
file(GLOB stand_ins CONFIGURE_DEPENDS stand_ins/*.c)
list(REMOVE_ITEM sources ${stand_ins})
# One unit, so that a launch can be inlined, and any call of the static library brings the
# registration with it.
set_source_files_properties(${api} PROPERTIES UNITY_GROUP api)

add_library(ccuda_cudart SHARED ${sources})
add_library(ccuda_cudart_static STATIC ${sources})
add_library(ccuda::cudart ALIAS ccuda_cudart)
add_library(ccuda::cudart_static ALIAS ccuda_cudart_static)
foreach(library ccuda_cudart ccuda_cudart_static)
  set_target_properties(${library} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden
                        UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  target_include_directories(${library} PRIVATE ${PROJECT_SOURCE_DIR}/src
                             INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/ccuda/cudart>
                                       $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/ccuda/cudart>)
  target_compile_options(${library} PRIVATE -fno-plt)
  target_link_libraries(${library} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  ccuda_use_strict_warnings(${library})
endforeach()

target_link_libraries(ccuda_cudart PUBLIC ccuda)
set_target_properties(ccuda_cudart PROPERTIES EXPORT_NAME cudart VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} INSTALL_RPATH $ORIGIN)
target_link_options(ccuda_cudart PRIVATE LINKER:-z,nodelete LINKER:--default-symver)

target_link_libraries(ccuda_cudart_static PUBLIC ccuda_static)
set_target_properties(ccuda_cudart_static PROPERTIES OUTPUT_NAME ccuda_cudart EXPORT_NAME cudart_static)
target_compile_definitions(ccuda_cudart_static PRIVATE CCU_CUDART_API=)

# See stand_in.h. It has no lines for the checker to report.
add_library(ccuda_stand_ins STATIC ${stand_ins})
add_library(ccuda::stand_ins ALIAS ccuda_stand_ins)
set_target_properties(ccuda_stand_ins PROPERTIES EXPORT_NAME stand_ins POSITION_INDEPENDENT_CODE ON)
target_include_directories(ccuda_stand_ins PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_options(ccuda_stand_ins PRIVATE -g0 -fvisibility=hidden)
ccuda_use_strict_warnings(ccuda_stand_ins)
target_link_libraries(ccuda_stand_ins INTERFACE ccuda_cudart)
