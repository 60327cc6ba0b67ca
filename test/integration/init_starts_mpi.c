/*
 * dtl_init starts MPI if the program has not, and then dtl_finalize ends it.
 * layouts: solo node
 */
#include "test/support/job.h"

static int mpi_ended(void)
{
    int ended;
    MPI_Finalized(&ended);
    return ended;
}

int main(void)
{
    CHECK_FAILS(dtl_init_comm(MPI_COMM_WORLD), DTL_ERR_STATE, "MPI");
    CHECK_OK(dtl_init());
    int level;
    MPI_Query_thread(&level);
    CHECK_EQUAL(level, MPI_THREAD_MULTIPLE);
    CHECK_EQUAL(dtl_rank(), world_rank());
    check_still_usable();

    CHECK_OK(dtl_init());
    CHECK_OK(dtl_finalize());
    CHECK(!mpi_ended());
    CHECK_OK(dtl_finalize());
    CHECK(mpi_ended());

    CHECK_FAILS(dtl_init(), DTL_ERR_STATE, "MPI");
    return 0;
}
