#!/usr/bin/env bash
# The check of the layers fails for each kind of include that it is there to stop.
source test/support/script.sh

mkdir -p "$scratch"/{runtime,comm,allocator,util,shmem,include/dtl,test}

# check STATUS FILE HEADER
check() {
    echo "#include $3" >"$scratch/$2"
    capture "$1" .ci/check-layers "$scratch"
    (($1 == 0)) || printed "$2:1: "
    rm "$scratch/$2"
}

check 0 runtime/a.c '"comm/b.h"'
check 0 comm/a.c '<mpi.h>'
check 0 util/a.c '<sys/mman.h>'
check 0 include/dtl/mpi.h '<mpi.h>'
check 1 comm/a.c '"runtime/b.h"'
check 1 allocator/a.h '"comm/b.h"'
check 1 allocator/a.c '<mpi.h>'
check 1 util/a.c '<dtl/mpi.h>'
check 1 util/a.c '"../comm/b.h"'
check 1 include/dtl/a.h '<mpi.h>'
check 1 include/dtl/a.h '"util/b.h"'
check 1 shmem/a.c '"util/b.h"'
check 1 runtime/a.c '"test/b.h"'
