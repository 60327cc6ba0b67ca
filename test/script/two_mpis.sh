#!/usr/bin/env bash
# A process with two MPI libraries gets one message that names both, and one MPI gets none.
# limit: 180
# shellcheck source=test/support/job_output.sh
source test/support/job_output.sh
other_mpi
[[ -z $SANITIZE ]] || skip "the other MPI's programs are not built with the sanitizer"

lib=$(realpath "$BUILD/lib")
program=$scratch/program
beside=test/install/beside_mpi.c
use_dtl=(-Iinclude -Ishmem/include "-L$lib" "-Wl,-rpath,$lib" "-Wl,--no-as-needed" -o "$program")
read -ra libraries <"$BUILD/libraries"
own_mpi=$(ldd "$lib/libdtl.so" | awk '$1 ~ /^libmpi/ { print $3; exit }')
# Both MPIs may need UCX, and DTL's has the newer one.
use_dtl+=("-Wl,--disable-new-dtags,-rpath,${own_mpi%/*}")

# refused WORDS COMMAND...: it ends with status 1 and one line.
refused() {
    local status=0
    "${@:2}" >"$log" 2>&1 || status=$?
    ((status == 1)) || fail_with_log "'${*:2}' exited with $status"
    lines 1 .
    lines 1 "$1.*; build the program with .*${MPICC%% *}"
    lines 1 'MPICH [0-9]'
    lines 1 'Open MPI v[0-9]'
}

"mpicc.$other" $beside "${use_dtl[@]}" -ldtl
refused 'two MPI libraries' "$program"

# DTL's MPI comes first, so the program's own calls would crash before it reaches DTL.
"mpicc.$other" $beside "${use_dtl[@]}" "$own_mpi" -ldtl
refused 'two MPI libraries' "$program"

"mpicc.$other" test/programs/shmem_portable.c "${use_dtl[@]}" -ldtl-shmem -ldtl
refused 'two MPI libraries' "$program"

if [[ -f $lib/libdtl_fortran.a ]] && command -v "mpifort.$other" >/dev/null; then
    printf 'use mpi\nuse dtl\ncall mpi_init(i)\ni = dtl_init()\nend\n' >"$scratch/both.f90"
    "mpifort.$other" "-I$BUILD/fortran" "$scratch/both.f90" "${use_dtl[@]}" -ldtl_fortran -ldtl
    refused 'two MPI libraries' "$program"
fi

# Under dlopen the host lives, and dtl_init gives the error.
cat >"$scratch/host.c" <<'END'
#include <dlfcn.h>
#include <dtl.h>
int main(void)
{
    dtl_status (*init)(void) = dlsym(dlopen("libdtl.so", RTLD_NOW | RTLD_GLOBAL), "dtl_init");
    return init() == DTL_ERR_MPI;
}
END
"mpicc.$other" "$scratch/host.c" "${use_dtl[@]}" -ldl
GLIBC_TUNABLES=glibc.rtld.optional_static_tls=16384 refused 'dtl_init: .*two MPI' "$program"

if [[ $MPI_FAMILY == mpich ]]; then
    mpicc.openmpi $beside "${use_dtl[@]}" "$lib/libdtl.a" "${libraries[@]}"
    refused 'dtl_init_comm: DTL was compiled for MPICH' "$program"
fi

# From here on there is one MPI.
accepted() {
    succeeds test/launch solo "$@"
    lines 0 'dtl.*MPI'
}

# A profiler that wraps even the call by which DTL knows a library, under both of its names.
cat >"$scratch/profiler.c" <<'END'
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
int PMPI_Get_library_version(char *version, int *length)
{
    int (*next)(char *, int *) = dlsym(RTLD_NEXT, __func__);
    return next(version, length);
}
int MPI_Get_library_version(char *version, int *length)
{
    return PMPI_Get_library_version(version, length);
}
END
compile -shared -fPIC "$scratch/profiler.c" -Wl,--no-as-needed -ldl -o "$scratch/libmpiprofiler.so"
mapfile -t companions < <(find "${own_mpi%/*}/" -maxdepth 1 -regextype posix-extended \
    -regex "${own_mpi%%.so*}_?(fort|cxx|mpifh)\.so")
compile $beside "${use_dtl[@]}" "$scratch/libmpiprofiler.so" "${companions[@]}" -ldtl
accepted "$program"

archive=${own_mpi%%.so*}.a
if [[ -f $archive ]]; then
    mapfile -t needed < <(ldd "$own_mpi" | awk '$3 ~ /^\// { print $3 }')
    compile $beside "${use_dtl[@]}" -Wl,--as-needed "$lib/libdtl.a" "$archive" "${needed[@]}" \
        "${libraries[@]}"
    capture 0 ldd "$program"
    not_printed libmpi
    accepted "$program"
fi
