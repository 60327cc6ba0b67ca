#!/bin/bash
# One program gives the same output however it is built, and on Open MPI's OpenSHMEM.
set -euo pipefail

source=test/programs/shmem_portable.c
strict=(-Wall -Wextra -Wpedantic -Werror)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
export PATH=$BUILD/bin:$PATH OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1

expected=$(test/launch node "$BUILD/${source%.c}" 2>&1)
[[ $expected == *$'\ncount 3; the root keeps -1' ]]

agrees() {
    diff <(echo "$expected") <("$@" || echo "failed: $*")
}

dtl-oshcc -std=c99 "${strict[@]}" -fPIE -c $source -o "$folder/c99.o"
dtl-oshcc -pie -Wl,-z,relro,-z,now "$folder/c99.o" -o "$folder/pie"
agrees dtl-oshrun -np 2 "$folder/pie"

dtl-oshcc -std=c11 "${strict[@]}" -fno-PIE -no-pie -Wl,-z,norelro $source -o "$folder/fixed"
agrees dtl-oshrun -n 2 "$folder/fixed"

dtl-oshc++ -std=c++11 "${strict[@]}" -x c++ $source -o "$folder/c++"
agrees test/launch node "$folder/c++"

# Here the libraries' own variables lie among those that become symmetric.
agrees test/launch node "$BUILD/${source%.c}_static"
agrees test/launch windows "$BUILD/${source%.c}_static"

if dtl-oshcc -std=c11 -fsyntax-only -x c - 2>"$folder/errors" \
    <<<$'#include <shmem.h>\nvoid f(float *x) { shmem_atomic_add(x, 1, 0); }'; then
    echo "a generic call compiled for a type that it does not have"
    exit 1
fi
grep -q unsupported_type "$folder/errors"

if ! command -v oshcc oshrun >/dev/null; then
    echo "test: skipped: all passed but the comparison, since there is no other OpenSHMEM"
    exit
fi
oshcc $source -o "$folder/theirs"
# Open MPI 4.1's OpenSHMEM crashes in shmem_finalize with its default one-sided component.
UCX_TLS=sm,self UCX_LOG_LEVEL=error agrees oshrun --mca osc ucx -np 2 "$folder/theirs"
