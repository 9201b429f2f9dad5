# The parts of the CUDA toolkit that only tests and benchmarks use. ccuda itself needs none.

option(CCUDA_REQUIRE_TOOLKIT "Fail where a test would be skipped for want of the toolkit" OFF)

set(roots $ENV{CCUDA_CUDA_ROOT} $ENV{CUDA_HOME} /usr/local/cuda /opt/cuda)
find_program(CCUDA_NVCC nvcc HINTS ${roots} PATH_SUFFIXES bin)
find_program(CCUDA_PTXAS ptxas HINTS ${roots} PATH_SUFFIXES bin)
find_path(CCUDA_TOOLKIT_HEADERS cuda.h HINTS ${roots} PATH_SUFFIXES include)
find_path(CCUDA_CUDNN_HEADERS cudnn_graph.h HINTS ${roots} PATH_SUFFIXES include ../cudnn/include)
find_library(CCUDA_DRIVER_STUB cuda HINTS ${roots} PATH_SUFFIXES lib64/stubs lib/stubs)

# cuda_driver: the toolkit's headers, and a link to the driver by way of its stub. The stub is named
# as a flag so that its folder stays off the program's search path.
if(CCUDA_TOOLKIT_HEADERS AND CCUDA_DRIVER_STUB AND NOT TARGET cuda_driver)
  cmake_path(GET CCUDA_DRIVER_STUB PARENT_PATH stub_folder)
  add_library(cuda_driver INTERFACE)
  target_include_directories(cuda_driver SYSTEM INTERFACE ${CCUDA_TOOLKIT_HEADERS})
  target_link_libraries(cuda_driver INTERFACE -L${stub_folder} -lcuda)
endif()

# ccuda_add_nvcc_build(TARGET FILE OUTPUT FLAGS...): what nvcc makes of FILE, as data/OUTPUT in the
# build tree, where packed programs find it too.
function(ccuda_add_nvcc_build target file output)
  set(path ${PROJECT_BINARY_DIR}/data/${output})
  cmake_path(ABSOLUTE_PATH file)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/data)
  add_custom_command(OUTPUT ${path}
    COMMAND ${CCUDA_NVCC} -x cu -O3 ${ARGN} -MD -MF ${CMAKE_CURRENT_BINARY_DIR}/${output}.d -o ${path} ${file}
    DEPENDS ${file} DEPFILE ${CMAKE_CURRENT_BINARY_DIR}/${output}.d VERBATIM)
  target_sources(${target} PRIVATE ${path})
endfunction()
