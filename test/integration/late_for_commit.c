/*
 * A rank that reaches a large commit just after its peer has given up, before it hears of that,
 * times out too. It does not block in MPI_Win_create.
 * layouts: nodes
 */
#include "test/support/job.h"

#include <stdlib.h>

static bool network_is_slow;

/* Simulates an active message that has yet to cross the network. */
__attribute__((visibility("default"))) int MPI_Issend(const void *buf, int count,
                                                      MPI_Datatype datatype, int dest, int tag,
                                                      MPI_Comm comm, MPI_Request *request)
{
    return PMPI_Issend(buf, count, datatype, network_is_slow ? MPI_PROC_NULL : dest, tag, comm,
                       request);
}

int main(void)
{
    setenv("DTL_TIMEOUT", "1", 1);
    test_start_mpi();
    job_sync();
    CHECK_OK(dtl_init());
    dtl_array *array = patterned_local(LARGE_ARRAY);

    network_is_slow = true;
    if (dtl_rank() == 1)
        job_sync();
    CHECK_FAILS(dtl_commit(array), DTL_ERR_TIMEOUT, "DTL_TIMEOUT");
    if (dtl_rank() == 0)
        job_sync();
    network_is_slow = false;
    job_sync();
    return test_finish();
}
