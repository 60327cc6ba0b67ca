#!/usr/bin/env bash
# A job of several nodes ends though one rank is late, whoever ends MPI and in whatever order.
# shellcheck source=test/support/job_output.sh
source test/support/job_output.sh

[[ $MPI_FAMILY == mpich ]] || skip "the hang is MPICH's"
for order in dtl_first mpi_first dtl_alone part_too timed_out; do
    echo "$order"
    succeeds test/launch mixed "$BUILD/test/programs/uneven_ending" $order
done
