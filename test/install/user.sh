# shellcheck shell=bash
# What a user does with an installed DTL, for the tests of `make install`.
source test/support/script.sh
need git cmake cc c++ pkg-config
[[ -e .git ]] || skip "this is not a git checkout"

root=$PWD
unset LD_LIBRARY_PATH

# make_in FOLDER ARGUMENT...: unoptimised, which is quicker and installs the same files.
make_in() {
    make -s -j"$(nproc)" -C "$1" BUILD=build SANITIZE= CFLAGS=-O0 "${@:2}"
}

says_hello() {
    capture 0 "$root/test/launch" node "$1"
    printed "rank 0 read 1.5 from rank 1"
}

# use_installed PREFIX LIBDIR: leaves the user's programs in the current folder.
use_installed() {
    local prefix=$1 libdir=$2 flags
    mkdir "$scratch/user"
    cd "$scratch/user" || exit
    cp "$root"/test/install/{CMakeLists.txt,beside_mpi.c} "$root/examples/hello.c" .
    cp hello.c hello.cpp

    export PKG_CONFIG_PATH=$libdir/pkgconfig
    [[ $(pkg-config --modversion dtl) == "$VERSION" ]] || fail "dtl.pc has the wrong version"
    read -ra flags < <(pkg-config --cflags --libs dtl)
    cc -fopenmp hello.c "${flags[@]}" -o hello_c
    c++ -fopenmp hello.cpp "${flags[@]}" -o hello_cxx
    says_hello ./hello_c
    says_hello ./hello_cxx

    capture 0 cmake -S . -B cmake -DCMAKE_PREFIX_PATH="$prefix;$libdir/cmake" \
        -DWANTED_VERSION="${VERSION%.*}"
    capture 0 cmake --build cmake
    says_hello cmake/hello_c
    says_hello cmake/hello_cxx
    capture 0 "$root/test/launch" node cmake/beside_mpi

    "$prefix/bin/dtl-oshcc" "$root/test/programs/shmem_portable.c" -o shmem_wrapped
    read -ra flags < <(pkg-config --cflags --libs dtl-shmem)
    cc "$root/test/programs/shmem_portable.c" "${flags[@]}" -o shmem_plain
    for program in shmem_wrapped shmem_plain; do
        OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
            capture 0 "$prefix/bin/dtl-oshrun" -np 2 "./$program"
        printed "count 3"
    done
    [[ ! -e $prefix/include/shmem.h ]] || fail "shmem.h would collide with another OpenSHMEM's"

    for tool in dtl-info dtl-bench; do
        capture 0 "$prefix/bin/$tool" --help
        [[ -s $prefix/share/man/man1/$tool.1 ]] || fail "$tool has no manual page"
    done
}
