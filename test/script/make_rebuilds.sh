#!/usr/bin/env bash
# make rebuilds what a change of header or flags affects, remembers choices, and refuses bad ones.
source test/support/script.sh

cp -r Makefile mk include util "$scratch"
cd "$scratch"
mpicc=$MPICC
unset BUILD MPICC SANITIZE CFLAGS
object=build/obj/util/log.o

rebuilds() {
    capture 0 make "$object" "$@"
    printed "CC      $object"
}

keeps() {
    capture 0 make "$object" "$@"
    not_printed "CC      $object"
}

rebuilds MPICC="$mpicc"
keeps
rebuilds --what-if=util/log.h
keeps --what-if=util/size_text.c
rebuilds CFLAGS=-O0
keeps
rebuilds MAX_TRANSFER_SIZE=1G

capture 2 make MPICC=no-such-mpicc
printed "MPICC=no-such-mpicc cannot compile with mpi.h"
capture 2 make MPICC="$mpicc" install PREFIX=relative
printed "absolute path"
capture 2 make clean BUILD=.
capture 2 make clean BUILD=util
[[ -f Makefile && -d util ]] || fail "make clean removed the sources"

# The launcher is that of the wrapper's own MPI.
for family in mpich openmpi; do
    command -v "mpicc.$family" >/dev/null || continue
    capture 0 make "$object" MPICC="mpicc.$family"
    grep -q "mpiexec.$family' MPI_FAMILY='$family'" build/config.sh ||
        fail "for mpicc.$family: $(cat build/config.sh)"
done

capture 0 make clean
[[ ! -e build ]] || fail "make clean left the build folder"
