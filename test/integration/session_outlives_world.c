/*
 * After dtl_finalize has ended the world model, DTL starts again in a session that is still open.
 * layouts: node nodes
 */
#include "test/support/job.h"
#include "test/support/session.h"

int main(void)
{
    MPI_Comm everyone = session_open("MPI_THREAD_MULTIPLE");
    CHECK_OK(dtl_init());
    check_still_usable();
    CHECK_OK(dtl_finalize());
    CHECK_FAILS(dtl_init_comm(MPI_COMM_WORLD), DTL_ERR_STATE, "MPI has ended");

    CHECK_OK(dtl_init_comm(everyone));
    check_still_usable();
    CHECK_OK(dtl_finalize());
    session_close(&everyone);
    return 0;
}
