ccuda_add_program(differential_run host-test run.c compare.c)
# It travels alone, so it takes the static library.
set_property(TARGET differential_run PROPERTY LINK_LIBRARIES ccuda::static)

add_executable(differential_generate generate.c expressions.c)
set_target_properties(differential_generate PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                      ${PROJECT_BINARY_DIR}/host-test)
ccuda_use_strict_warnings(differential_generate)

# The same batch twice: for ccuda, and for the host's compiler.
set(batch ${CMAKE_CURRENT_BINARY_DIR}/random.kernel.c)
set(answers ${CMAKE_CURRENT_BINARY_DIR}/answers.c)
add_custom_command(OUTPUT ${batch} ${answers} DEPENDS differential_generate
                   COMMAND differential_generate 0 16 ${batch}
                   COMMAND ${CMAKE_COMMAND} -E copy ${batch} ${answers})
set_source_files_properties(${answers} PROPERTIES COMPILE_OPTIONS
                            "-w;-Wno-packed-bitfield-compat;-O1;-fno-strict-aliasing")
ccuda_add_device_test(differential compare.c ${answers} ${batch} OPTIONS -Wno-everything)
target_include_directories(differential_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})

ccuda_add_device_test(miscompiles ARCH sm_80)
ccuda_add_device_test(loops ARCH sm_80)
ccuda_add_device_test(c_atomics ARCH sm_52 sm_70 OPTIONS -Wno-atomic-alignment)
ccuda_add_host_test(ptx)
