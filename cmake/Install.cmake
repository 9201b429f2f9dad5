# A relocatable installation: every path in it is relative to its own files.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/ccuda)

install(TARGETS ccuda ccuda_static ccuda_cudart ccuda_cudart_static ccuda_stand_ins ccuda_cli ccuda_nvcc
        EXPORT ccudaTargets)
install(DIRECTORY include/ccuda TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
if(PROJECT_IS_TOP_LEVEL)
  install(FILES README.md CHANGELOG.md TYPE DOC)
  install(DIRECTORY docs examples TYPE DOC)
endif()
install(EXPORT ccudaTargets NAMESPACE ccuda:: DESTINATION ${package_folder})

write_basic_package_version_file(ccudaConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/ccudaConfig.cmake cmake/ccudaKernels.cmake
              ${PROJECT_BINARY_DIR}/ccudaConfigVersion.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH bin_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(package ccuda ccuda-cudart)
  configure_file(cmake/${package}.pc.in ${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
