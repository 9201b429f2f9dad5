include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/ccudaTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/ccudaKernels.cmake")
