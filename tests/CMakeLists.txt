find_library(cmocka_library cmocka REQUIRED)

add_library(testing STATIC support/testing.c)
target_include_directories(testing PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(testing PUBLIC ccuda::ccuda ${cmocka_library} Threads::Threads)
ccuda_use_strict_warnings(testing)

add_library(dense STATIC support/dense.c)
target_link_libraries(dense PUBLIC testing)
ccuda_use_strict_warnings(dense)

add_library(workspace STATIC support/workspace.c ${PROJECT_SOURCE_DIR}/src/system/paths.c
                             ${PROJECT_SOURCE_DIR}/src/system/process.c)
target_include_directories(workspace PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(workspace PUBLIC testing ${CMAKE_DL_LIBS})
target_compile_definitions(workspace PUBLIC CCUDA_COMMAND="$<TARGET_FILE:ccuda_cli>"
                           SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" BUILD_FOLDER="${PROJECT_BINARY_DIR}"
                           LIB_FOLDER="${CMAKE_INSTALL_LIBDIR}")
add_dependencies(workspace ccuda_cli ccuda_nvcc ccuda_cudart ccuda_static ccuda_cudart_static
                 ccuda_stand_ins)
ccuda_use_strict_warnings(workspace)

# Makes a test of the program NAME_test. It runs at the top of the build tree, above data/.
function(ccuda_register_test name labels)
  add_test(NAME ${name} COMMAND ${name}_test WORKING_DIRECTORY ${PROJECT_BINARY_DIR})
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME topic)
  set_tests_properties(${name} PROPERTIES LABELS "${topic};${labels}" TIMEOUT 600)
endfunction()

function(ccuda_add_test name folder library labels)
  file(GLOB kernels CONFIGURE_DEPENDS ${name}.kernel.c ${name}.cu)
  ccuda_add_program(${name}_test ${folder} ${name}_test.c ${kernels} ${ARGN})
  target_link_libraries(${name}_test PRIVATE ${library})
  ccuda_register_test(${name} "${labels}")
endfunction()

# NAME_test.c, with NAME.kernel.c or NAME.cu if there is one, and what ccuda_add_program takes.
# A device test runs on the back end that CCUDA_BACKEND chooses, and travels to GPU hosts. One that
# faults the GPU on purpose has "fault" in its name, which keeps it from compute-sanitizer.
function(ccuda_add_device_test name)
  ccuda_add_test(${name} test testing device ${ARGN})
endfunction()

# A host test needs clang, the source tree or a fake driver, and stays on this machine.
function(ccuda_add_host_test name)
  ccuda_add_test(${name} host-test workspace host ${ARGN})
  if(CCUDA_SANITIZE) # for programs that `ccuda run` links to this build's library
    set_tests_properties(${name} PROPERTIES
                         ENVIRONMENT "CC=${CMAKE_C_COMPILER} -fsanitize=${CCUDA_SANITIZE}")
  endif()
endfunction()

function(ccuda_skip_test name reason)
  if(CCUDA_REQUIRE_TOOLKIT)
    message(FATAL_ERROR "The test ${name} cannot run: ${reason}")
  endif()
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped")
endfunction()

# ccuda_add_abi_test(NAME HEADERS...): a host test that needs these headers of other libraries.
function(ccuda_add_abi_test name)
  set(folders)
  foreach(header IN LISTS ARGN)
    if(NOT EXISTS ${header})
      cmake_path(GET header FILENAME file)
      ccuda_skip_test(${name} "${file} was not found")
      cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME topic)
      set_tests_properties(${name} PROPERTIES LABELS ${topic})
      return()
    endif()
    cmake_path(GET header PARENT_PATH folder)
    list(APPEND folders ${folder})
  endforeach()
  ccuda_add_test(${name} host-test testing host)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(${name}_test SYSTEM PRIVATE ${folders})
endfunction()

include(${PROJECT_SOURCE_DIR}/cmake/Toolkit.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/Mpi.cmake)

# Each folder is a topic, and its tests carry its name as a label.
file(GLOB topics CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(topic IN LISTS topics)
  cmake_path(GET topic PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
