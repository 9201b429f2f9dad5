# ccuda_add_objects(NAME FOLDERS...): the C files in and below those folders, as a part of the library.
function(ccuda_add_objects name)
  list(TRANSFORM ARGN APPEND "/*.[cS]")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  list(FILTER sources EXCLUDE REGEX "\\.kernel\\.c$")
  add_library(${name} OBJECT ${sources})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
  ccuda_use_strict_warnings(${name})
endfunction()

ccuda_add_objects(ccuda_runtime jit cache backend core loader system)
# A launch is measured in tens of nanoseconds, so its path is one unit, which can be inlined whole.
set(launch_path error object memory/view order/history order/uses launch/shape order/submit
                launch/apart launch/forms launch/launch memory/buffer graph/graph order/call
                memory/resource)
list(TRANSFORM launch_path REPLACE ".+" "core/\\0.c")
set_source_files_properties(${launch_path} PROPERTIES UNITY_GROUP launch_path)
set_target_properties(ccuda_runtime PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_compile_options(ccuda_runtime PRIVATE -fno-plt)
ccuda_add_objects(ccuda_compiler compiler)

# The tuned kernels and their host calls. Each file finds its own NAME.kernel.h.
ccuda_add_objects(ccuda_ops ops)
# They are most of the library's build, which tests of other things need not wait for.
if(CCUDA_TEST_UNTUNED)
  set(speed -O1)
else()
  set(speed -O3 --machine-code)
  set(hopper sm_90a)
endif()
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS ops/*.kernel.c)
ccuda_compile_kernels(ccuda_ops ops_objects ${kernels} ARCH sm_80 ${hopper}
                      OPTIONS ${speed} --module-per-kernel ${kernel_warnings})

# The math libraries. Their few kernels are plain, so one old target serves every GPU.
ccuda_add_objects(ccuda_math libs operand)
target_compile_options(ccuda_math PRIVATE -fno-plt)
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS libs/*.kernel.c)
ccuda_compile_kernels(ccuda_math math_objects ${kernels} ARCH sm_52
                      OPTIONS -O2 --module-per-kernel ${kernel_warnings})

# ASan and TSan lose track of the stack when fibers switch, and abandoned fibers leave its shadow
# poisoned. UBSan still covers these.
file(GLOB checker backend/cpu/check/*.c)
set_source_files_properties(backend/cpu/scheduler.c backend/cpu/collectives.c backend/cpu/fiber.c backend/cpu/cluster.c
                            backend/cpu/lanes.c backend/cpu/warps.c backend/cpu/heap.c system/crash.c system/mapping.c
                            backend/cpu/mbarrier.c backend/cpu/tma.c backend/cpu/wgmma.c system/stack.c ${checker}
                            PROPERTIES COMPILE_OPTIONS -fno-sanitize=address,thread)

set(parts ccuda_runtime ccuda_compiler ccuda_ops ccuda_math)
list(TRANSFORM parts REPLACE ".+" "$<TARGET_OBJECTS:\\0>")
add_library(ccuda SHARED ${parts} ${ops_objects} ${math_objects})
add_library(ccuda_static STATIC ${parts} ${ops_objects} ${math_objects})
add_library(ccuda::ccuda ALIAS ccuda)
add_library(ccuda::static ALIAS ccuda_static)
set_target_properties(ccuda PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set_target_properties(ccuda_static PROPERTIES OUTPUT_NAME ccuda EXPORT_NAME static)
# Its threads may still be running when a plug-in that uses it is unloaded.
target_link_options(ccuda PRIVATE LINKER:-z,nodelete)
# The launchers of its own kernels are not for users.
file(CONFIGURE OUTPUT exports.map CONTENT "{ local: *.kernel_object_must_match_header.*; };\n")
target_link_options(ccuda PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)
foreach(library ccuda ccuda_static)
  # So that only one target runs the commands that make each kernel's object.
  add_dependencies(${library} ccuda_ops ccuda_math)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  # libm is for the CPU form of kernels.
  target_link_libraries(${library} PRIVATE Threads::Threads ${CMAKE_DL_LIBS} PUBLIC m)
endforeach()

add_subdirectory(cudart)

# The commands link the objects and not the library, which may itself hold kernels that they compile.
file(GLOB sources CONFIGURE_DEPENDS cli/*.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(ccuda_commands OBJECT ${sources})
file(GLOB sources CONFIGURE_DEPENDS cli/nvcc/*.c)
add_executable(ccuda_nvcc ${sources})
add_executable(ccuda_cli cli/main.c)
add_executable(ccuda::cli ALIAS ccuda_cli)
add_executable(ccuda::nvcc ALIAS ccuda_nvcc)
set_target_properties(ccuda_cli PROPERTIES OUTPUT_NAME ccuda EXPORT_NAME cli)
set_target_properties(ccuda_nvcc PROPERTIES OUTPUT_NAME ccuda-nvcc EXPORT_NAME nvcc)
foreach(target ccuda_commands ccuda_cli ccuda_nvcc)
  target_link_libraries(${target} PRIVATE ccuda_runtime ccuda_compiler m)
  ccuda_use_strict_warnings(${target})
endforeach()
target_link_libraries(ccuda_cli PRIVATE ccuda_commands)
target_link_libraries(ccuda_nvcc PRIVATE ccuda_commands)
file(RELATIVE_PATH include_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(ccuda_commands PRIVATE CCU_INCLUDE_FROM_BIN="${include_from_bin}"
                           CCU_LIB_FROM_BIN="${lib_from_bin}")
