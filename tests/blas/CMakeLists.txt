foreach(name blas blas_products blas_refusals blas_order)
  ccuda_add_test(${name} test dense device)
endforeach()

find_path(CCUDA_CBLAS_HEADERS openblas_config.h PATH_SUFFIXES openblas)
find_path(CCUDA_LAPACKE_HEADERS lapacke.h)
set(toolkit ${CCUDA_TOOLKIT_HEADERS})
if(CCUDA_CBLAS_HEADERS AND CCUDA_LAPACKE_HEADERS AND EXISTS ${toolkit}/cublasLt.h
   AND EXISTS ${toolkit}/cusolverDn.h AND EXISTS ${toolkit}/cusparse.h)
  ccuda_add_host_test(math_abi)
  target_include_directories(math_abi_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(math_abi_test SYSTEM PRIVATE ${toolkit} ${CCUDA_CBLAS_HEADERS}
                             ${CCUDA_LAPACKE_HEADERS})
  set_property(TEST math_abi APPEND PROPERTY LABELS solver sparse)
else()
  ccuda_skip_test(math_abi "a header of cuBLAS, cuSOLVER, cuSPARSE, OpenBLAS or LAPACKE was not found")
endif()

set(broken ${CMAKE_CURRENT_BINARY_DIR}/broken)
foreach(soname libopenblas.so.0 libfftw3f.so.3 libmpi.so.40)
  file(CONFIGURE OUTPUT ${broken}/${soname} CONTENT "not a library")
endforeach()
file(CONFIGURE OUTPUT ${broken}/empty.c CONTENT "int nothing;")
add_library(empty_lapacke SHARED ${broken}/empty.c)
set_target_properties(empty_lapacke PROPERTIES OUTPUT_NAME lapacke SOVERSION 3
                      LIBRARY_OUTPUT_DIRECTORY ${broken})
ccuda_add_test(missing_library host-test testing host)
add_dependencies(missing_library_test empty_lapacke)
set_tests_properties(missing_library PROPERTIES
                     ENVIRONMENT "CCUDA_BACKEND=cpu;LD_LIBRARY_PATH=${broken}")
