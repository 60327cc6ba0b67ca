#!/usr/bin/env bash
# From the tarball of `make dist`, staged under DESTDIR as a packager does it. Also the static
# library, the Fortran module and `make uninstall`.
# limit: 300
source test/install/user.sh

prefix=$scratch/prefix tree=$scratch/dtl-$VERSION
make -s dist BUILD="$scratch"
tar -C "$scratch" -xf "$tree.tar.gz"
make_in "$tree" install PREFIX="$prefix" DESTDIR="$scratch/stage"
[[ ! -e $prefix ]] || fail "make install wrote outside DESTDIR"
cp -a "$scratch/stage$prefix" "$prefix"

make_in "$tree" uninstall PREFIX="$prefix" DESTDIR="$scratch/stage"
left=$(find "$scratch/stage" ! -type d -o -name dtl)
[[ -z $left ]] || fail "make uninstall left: $left"
rm -rf "$tree" "$scratch/stage"

use_installed "$prefix" "$prefix/lib"

read -ra flags < <(pkg-config --cflags --libs --static dtl | sed 's/-ldtl /-l:libdtl.a /')
"$(pkg-config --variable=mpicc dtl)" -fopenmp hello.c "${flags[@]}" -o hello_static
says_hello ./hello_static
capture 0 readelf -d hello_static
not_printed libdtl.so

if [[ -f $BUILD/lib/libdtl_fortran.a ]] && command -v gfortran >/dev/null; then
    read -ra flags < <(pkg-config --cflags --libs dtl-fortran)
    gfortran -fopenmp "$root/examples/histogram.f90" "${flags[@]}" -o histogram
    capture 0 "$root/test/launch" node ./histogram
fi
