#!/usr/bin/env bash
# With no MPI_COMM_WORLD, a fatal error still prints its line and ends every rank.
# shellcheck source=test/support/job_output.sh
source test/support/job_output.sh
program=$BUILD/test/programs/shmem_in_session
export ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 # these jobs are cut short

for layout in node nodes; do
    status=0
    DTL_ON_ERROR=abort test/launch $layout "$program" >"$log" 2>&1 || status=$?
    ! grep '^test: skipped' "$log" || exit 0
    ((status == 1)) || fail_with_log "the job ended with $status, not by MPI_Abort"
    lines 1 '^dtl\[1\]: dtl_alloc_local: '
    lines 0 'Invalid communicator|MPI_ERR_COMM'
done

fails test/launch node "$program" shmem
lines 1 'shmem_init: DTL runs in an MPI session'
