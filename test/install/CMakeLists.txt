# A user's project, for the tests of an installed DTL.
cmake_minimum_required(VERSION 3.13)
project(user C CXX)

find_package(dtl 99 QUIET)
if(dtl_FOUND)
  message(FATAL_ERROR "DTL ${dtl_VERSION} claims to be version 99")
endif()

find_package(dtl ${WANTED_VERSION} REQUIRED)
find_package(OpenMP REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)

add_executable(hello_c hello.c)
target_link_libraries(hello_c dtl::dtl OpenMP::OpenMP_C)

add_executable(hello_cxx hello.cpp)
target_link_libraries(hello_cxx dtl::dtl OpenMP::OpenMP_CXX)

# Works only if find_package(MPI) found the MPI that DTL was built with.
add_executable(beside_mpi beside_mpi.c)
target_link_libraries(beside_mpi dtl::dtl MPI::MPI_C)
