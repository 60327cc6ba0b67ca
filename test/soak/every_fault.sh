#!/usr/bin/env bash
# The fault injection that takes too long for `make test`: every scenario on every kind of job, and
# a job for each call that peers wait for.
# limit: 1800
# shellcheck source=test/support/faults.sh
source test/support/faults.sh

sweep nodes
sweep mixed
sweep windows init heap allocate commit team register send
[[ $MPI_FAMILY != openmpi ]] || sweep windowless

for function in $(nm -u "$BUILD/test/fault/library.o" | sed -n 's/.* __wrap_MPI_/MPI_/p'); do
    for layout in node nodes; do
        for ((call = 0; ; call++)); do
            fail_awaited_call "$layout" "$function" "$call"
            if grep -q 'no call is left' "$log"; then break; fi
        done
    done
done
