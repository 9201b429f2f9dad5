# lib/ccuda/toolkit has the shape of a CUDA toolkit, for builds that take CUDA_HOME or its like, and
# compile or link some files with the host's compiler. It holds only links and linker scripts.

set(toolkit ${CMAKE_INSTALL_LIBDIR}/ccuda/toolkit)
file(REMOVE_RECURSE ${PROJECT_BINARY_DIR}/${toolkit})

function(ccuda_link_into_toolkit folder name target)
  file(RELATIVE_PATH target ${CMAKE_INSTALL_FULL_LIBDIR}/ccuda/toolkit/${folder} ${target})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${toolkit}/${folder})
  file(CREATE_LINK ${target} ${PROJECT_BINARY_DIR}/${toolkit}/${folder}/${name} SYMBOLIC)
endfunction()

ccuda_link_into_toolkit(bin nvcc ${CMAKE_INSTALL_FULL_BINDIR}/ccuda-nvcc)
ccuda_link_into_toolkit(include ccuda ${CMAKE_INSTALL_FULL_INCLUDEDIR}/ccuda)
foreach(folder compat cudart) # the second replaces what both have
  set(source ${PROJECT_SOURCE_DIR}/include/ccuda/${folder})
  file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${source} ${source}/*)
  foreach(header IN LISTS headers)
    ccuda_link_into_toolkit(include ${header} ${CMAKE_INSTALL_FULL_INCLUDEDIR}/ccuda/${folder}/${header})
  endforeach()
endforeach()

foreach(library cudart cudart_static cuda cublas cufft curand nvrtc cublasLt cusolver cusparse)
  file(WRITE ${PROJECT_BINARY_DIR}/${toolkit}/lib64/lib${library}.a
       "GROUP(../../../libccuda_stand_ins.a ../../../libccuda_cudart.a ../../../libccuda.a -lstdc++ -lm -ldl -lpthread)\n")
endforeach()
file(CREATE_LINK lib64 ${PROJECT_BINARY_DIR}/${toolkit}/lib SYMBOLIC)

install(DIRECTORY ${PROJECT_BINARY_DIR}/${toolkit} DESTINATION ${CMAKE_INSTALL_LIBDIR}/ccuda)
