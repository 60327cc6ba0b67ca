#!/usr/bin/env bash
# The CMake package leads FindMPI to DTL's MPI in each language, and refuses a project with another.
# limit: 240
source test/support/script.sh
need cmake c++ gfortran
other_mpi
need "mpicxx.$other" "mpifort.$other"
[[ -z $SANITIZE ]] || skip "CMake's programs are not built with the sanitizer"

prefix=$scratch/prefix
mkdir -p "$prefix/lib"
cp -a "$BUILD"/lib/libdtl.so* "$prefix/lib"
# A make in $BUILD would record this test's environment there.
make -s BUILD="$prefix" -o "$prefix/lib/libdtl.so.$VERSION" install-cmake PREFIX="$prefix"
cp -a include "$prefix"

# The other MPI is the one that FindMPI would take if left alone.
mkdir "$scratch/bin"
for name in mpicc mpicxx mpifort mpif90 mpiexec; do
    printf '#!/bin/sh\nexec %s "$@"\n' "$(command -v "$name.$other")" >"$scratch/bin/$name"
    chmod +x "$scratch/bin/$name"
done
own_wrapper=$(command -v "${MPICC%% *}")
PATH=$scratch/bin:$PATH

cd "$scratch"
cp "$OLDPWD/test/install/beside_mpi.c" C.c
cp C.c CXX.cpp
printf 'external mpi_init\ncall mpi_init(i)\nend\n' >Fortran.f90

# configure STATUS LANGUAGE FIRST-PACKAGE SECOND-PACKAGE [OPTION...]
configure() {
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.13)
project(user $2)
find_package($3 REQUIRED)
find_package($4 REQUIRED)
add_executable(user $(echo "$2".*))
target_link_options(user PRIVATE -Wl,--no-as-needed)
target_link_libraries(user dtl::dtl MPI::MPI_$2)
END
    rm -rf build
    capture "$1" cmake -S . -B build -DCMAKE_PREFIX_PATH="$prefix" "${@:5}"
    output=$(tr -s ' \n' ' ' <<<"$output")
}

links_one_mpi() {
    capture 0 cmake --build build
    capture 0 ldd build/user
    (($(grep -cE 'libmpi(ch)?\.so' <<<"$output") == 1)) || fail "not one MPI:"$'\n'"$output"
}

for language in C CXX Fortran; do
    configure 0 $language dtl MPI
    links_one_mpi
    configure 1 $language MPI dtl
    printed "this project's $language uses another"
done

configure 0 C MPI dtl -DMPI_C_COMPILER="$own_wrapper"
links_one_mpi
configure 1 C dtl MPI -DMPI_C_COMPILER="$scratch/bin/mpicc"
printed "this project's C uses another"
configure 1 C dtl MPI -DCMAKE_C_COMPILER="$scratch/bin/mpicc"
printed "this project's C uses another"
configure 0 C MPI dtl -DDTL_SKIP_MPI_CHECK=ON
