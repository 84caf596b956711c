# Builds some of the examples against an installed libgpumat. `ctest` runs them.
cmake_minimum_required(VERSION 3.16)
project(gpumat_examples C CXX)
enable_testing()
find_package(gpumat 0.1 REQUIRED)

function(example source library)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${library})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

example(row_major.c gpumat::gpumat)
example(gram_matrix.cpp gpumat::gpumat)
if(TARGET gpumat::fortran)
  enable_language(Fortran)
  example(fortran_arrays.f90 gpumat::fortran)
endif()
