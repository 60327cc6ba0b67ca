#!/usr/bin/env bash
# Raising the parameter that DTL names at Open MPI's limit on registrations does lift it.
# shellcheck source=test/support/job_output.sh
source test/support/job_output.sh

[[ $MPI_FAMILY == openmpi ]] || skip "only Open MPI has this limit"
OMPI_MCA_osc_rdma_max_attach=256 succeeds test/launch node "$BUILD/test/integration/register_many"
lines 0 osc_rdma_max_attach
