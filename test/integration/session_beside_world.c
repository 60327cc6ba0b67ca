/*
 * DTL runs on a session's communicator in a program that has called MPI_Init too.
 * layouts: node nodes
 */
#include "test/support/job.h"
#include "test/support/session.h"

int main(void)
{
    test_start_mpi();
    MPI_Comm everyone = session_open("MPI_THREAD_MULTIPLE");
    CHECK_OK(dtl_init_comm(everyone));
    check_still_usable();
    CHECK_OK(dtl_finalize());
    session_close(&everyone);
    test_finish_mpi();
    return 0;
}
