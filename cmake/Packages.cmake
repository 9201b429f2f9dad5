# What `cpack` makes of the installation: a .deb, and a tarball that works wherever it is unpacked.

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_FILE_NAME ccuda-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The ccuda authors")
set(CPACK_PACKAGE_DESCRIPTION
    "Kernels in plain C under CUDA's names, compiled by clang, and a checked host API.
The same program runs on an NVIDIA GPU or on the CPU.")
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # which also runs ldconfig after installing
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-22 | clang-21 | clang-20 | clang (>= 1:20), libc6-dev")
# The CPU forms of the math libraries. NVIDIA's come from many places, so none is named.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libopenblas0, liblapacke")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libfftw3-double3, libfftw3-single3, openmpi-bin")

include(CPack)
