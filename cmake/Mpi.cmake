# Tests that run as several processes. Only Open MPI's mpirun will do.

find_program(CCUDA_MPIRUN NAMES mpirun.openmpi mpirun)
if(CCUDA_MPIRUN)
  execute_process(COMMAND ${CCUDA_MPIRUN} --version OUTPUT_VARIABLE mpirun_version ERROR_QUIET)
endif()

# ccuda_add_mpi_test(NAME PROGRAM RANKS): on the CPU back end, and on loopback alone.
function(ccuda_add_mpi_test name program ranks)
  if(NOT mpirun_version MATCHES "Open MPI|OpenRTE")
    ccuda_skip_test(${name} "Open MPI's mpirun was not found")
  else()
    add_test(NAME ${name} COMMAND ${CCUDA_MPIRUN} --allow-run-as-root --oversubscribe --bind-to none
             --host localhost:${ranks} -n ${ranks} --mca pml ob1 --mca btl self,tcp --mca osc ^ucx
             --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo $<TARGET_FILE:${program}>)
    # Open MPI leaks from plug-ins that it has unloaded, which no suppression can name.
    set_tests_properties(${name} PROPERTIES TIMEOUT 120
                         ENVIRONMENT "CCUDA_BACKEND=cpu;ASAN_OPTIONS=detect_leaks=0")
  endif()
  set_tests_properties(${name} PROPERTIES LABELS comm)
endfunction()
