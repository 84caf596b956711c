# find_package(gpumat) gives gpumat::gpumat, and gpumat::fortran where the module is installed.
get_filename_component(_gpumat_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_gpumat_prefix "${_gpumat_prefix}/../../.." ABSOLUTE)

if(NOT TARGET gpumat::gpumat)
  add_library(gpumat::gpumat SHARED IMPORTED)
  set_target_properties(gpumat::gpumat PROPERTIES
    IMPORTED_LOCATION "${_gpumat_prefix}/lib/libgpumat.so"
    INTERFACE_INCLUDE_DIRECTORIES "${_gpumat_prefix}/include")
endif()

if(NOT TARGET gpumat::fortran AND EXISTS "${_gpumat_prefix}/lib/libgpumat_fortran.a")
  add_library(gpumat::fortran STATIC IMPORTED)
  set_target_properties(gpumat::fortran PROPERTIES
    IMPORTED_LOCATION "${_gpumat_prefix}/lib/libgpumat_fortran.a"
    INTERFACE_INCLUDE_DIRECTORIES "${_gpumat_prefix}/include/gpumat-fortran"
    INTERFACE_LINK_LIBRARIES gpumat::gpumat)
endif()

set(gpumat_FORTRAN_SOURCE "${_gpumat_prefix}/share/gpumat/gpumat.f90")
unset(_gpumat_prefix)
