add_library(conformance_cases OBJECT cases.c inputs.c)
target_link_libraries(conformance_cases PUBLIC ccuda::ccuda)
ccuda_use_strict_warnings(conformance_cases)
configure_file(expected.txt ${PROJECT_BINARY_DIR}/data/conformance.txt COPYONLY)

# Older targets reach many results by other instructions, so each is a program of its own.
set(CCUDA_CONFORMANCE_SMS 90 CACHE STRING "The targets that the conformance suite is built for")
foreach(sm IN LISTS CCUDA_CONFORMANCE_SMS)
  set(name conformance_sm_${sm})
  set(source in_c/conformance.kernel.c)
  if(sm EQUAL 80) # one of them is built as C++
    set(source conformance.cu)
  endif()
  ccuda_add_program(${name}_test test conformance_test.c ${source} ARCH sm_${sm})
  target_link_libraries(${name}_test PRIVATE testing conformance_cases)
  target_compile_definitions(${name}_test PRIVATE BUILT_FOR_SM=${sm})
  ccuda_register_test(${name} device)
endforeach()

if(CCUDA_NVCC AND TARGET cuda_driver)
  ccuda_add_program(conformance_record record record.c)
  set_target_properties(conformance_record PROPERTIES EXCLUDE_FROM_ALL ON)
  target_link_libraries(conformance_record PRIVATE conformance_cases cuda_driver)
  ccuda_add_nvcc_build(conformance_record conformance.cu conformance.cubin -cubin -arch=sm_90
                       --expt-relaxed-constexpr)
endif()

find_package(Python3 3.10 COMPONENTS Interpreter)
if(CCUDA_PTXAS AND Python3_FOUND)
  add_test(NAME every_intrinsic COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/every_intrinsic.py)
  set_tests_properties(every_intrinsic PROPERTIES LABELS "conformance;ptxas;slow"
                       ENVIRONMENT "CCUDA=$<TARGET_FILE:ccuda_cli>;PTXAS=${CCUDA_PTXAS}")
else()
  ccuda_skip_test(every_intrinsic "ptxas or Python 3 was not found")
endif()
