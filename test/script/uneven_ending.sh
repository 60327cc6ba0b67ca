#!/usr/bin/env bash
# A job of several nodes ends though one rank is late, whoever ends MPI and in whatever order.
# shellcheck source=test/support/job_output.sh
source test/support/job_output.sh

[[ $MPI_FAMILY == mpich ]] || skip "the hang is MPICH's"
orders=(dtl_first mpi_first dtl_alone part_too session session_last)
# A timeout leaves windows open, with which MPICH 5 on libfabric cannot end.
((MPI_MAJOR >= 5)) || orders+=(timed_out)
for order in "${orders[@]}"; do
    echo "$order"
    succeeds test/launch mixed "$BUILD/test/programs/uneven_ending" "$order"
done
