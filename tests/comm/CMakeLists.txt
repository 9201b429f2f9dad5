ccuda_add_program(comm_test test comm_test.c)
target_link_libraries(comm_test PRIVATE dense)
ccuda_add_mpi_test(comm comm_test 3)

find_path(CCUDA_NCCL_HEADERS nccl.h HINTS ${CCUDA_TOOLKIT_HEADERS} ${CCUDA_TOOLKIT_HEADERS}/../../nccl/include)
find_path(CCUDA_MPI_HEADERS mpi_portable_platform.h
          PATH_SUFFIXES openmpi ../lib/${CMAKE_LIBRARY_ARCHITECTURE}/openmpi/include)
ccuda_add_abi_test(comm_abi ${CCUDA_TOOLKIT_HEADERS}/cuda_runtime.h ${CCUDA_NCCL_HEADERS}/nccl.h
                   ${CCUDA_MPI_HEADERS}/mpi.h)
