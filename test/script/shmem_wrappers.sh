#!/usr/bin/env bash
# One program gives the same output however it is built, and on Open MPI's OpenSHMEM.
source test/support/script.sh

program=test/programs/shmem_portable.c
strict=(-Wall -Wextra -Wpedantic -Werror)
export PATH=$BUILD/bin:$PATH OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1

expected=$(test/launch node "$BUILD/${program%.c}" 2>&1)
[[ $expected == *$'\ncount 3; the root keeps -1' ]] || fail "the program printed: $expected"

agrees() {
    diff <(echo "$expected") <("$@" || echo "failed: $*")
}

dtl-oshcc -std=c99 "${strict[@]}" -fPIE -c $program -o "$scratch/c99.o"
dtl-oshcc -pie -Wl,-z,relro,-z,now "$scratch/c99.o" -o "$scratch/pie"
agrees dtl-oshrun -np 2 "$scratch/pie"

dtl-oshcc -std=c11 "${strict[@]}" -fno-PIE -no-pie -Wl,-z,norelro $program -o "$scratch/fixed"
agrees dtl-oshrun -n 2 "$scratch/fixed"

dtl-oshc++ -std=c++11 "${strict[@]}" -x c++ $program -o "$scratch/c++"
agrees test/launch node "$scratch/c++"

# Here the libraries' own variables lie among those that become symmetric.
agrees test/launch node "$BUILD/${program%.c}_static"
agrees test/launch windows "$BUILD/${program%.c}_static"
restarts=$(test/launch nodes "$BUILD/test/programs/shmem_restarts_static")
[[ $restarts == $'100 visits\n100 visits' ]] || fail "after 100 restarts: $restarts"

capture 1 dtl-oshcc -std=c11 -fsyntax-only -x c - \
    <<<$'#include <shmem.h>\nvoid f(float *x) { shmem_atomic_add(x, 1, 0); }'
printed unsupported_type

need oshcc oshrun
oshcc $program -o "$scratch/theirs"
# Open MPI 4.1's OpenSHMEM crashes in shmem_finalize with its default one-sided component.
UCX_TLS=sm,self UCX_LOG_LEVEL=error agrees oshrun --mca osc ucx -np 2 "$scratch/theirs"
