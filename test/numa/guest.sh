#!/bin/bash
# Runs inside the guest, with the arguments of test/numa/run.
source test/guest/scenario.sh

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader UCX_TLS=self,posix
export UCX_POSIX_HUGETLB_MODE=n # or UCX takes pages from the pool that the scenarios count
# As for hwloc, only the plug-ins that the guest can use.
export UCX_MODULES=cma
export OMPI_MCA_osc=sm,rdma OMPI_MCA_coll=basic,libnbc,self OMPI_MCA_plm=isolated

# One rank has private memory; two share theirs.
try_on() { # RANKS COMMAND...
    if [[ $1 == 1 ]]; then
        try "${@:2}"
    else
        try "$MPIEXEC" -n "$1" --bind-to none "${@:2}"
    fi
}

run_on() {
    try_on "$@"
    ends_with 0
}

run_scenarios "$@"
summarize
