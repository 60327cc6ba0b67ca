/*
 * DTL runs, nests and restarts on a communicator of a session, and never starts the world model.
 * layouts: solo node windows nodes mixed
 */
#include "test/support/job.h"
#include "test/support/session.h"

static void check_team(MPI_Comm everyone)
{
    MPI_Comm team;
    MPI_Comm_split(everyone, dtl_rank() / 2, 0, &team);
    dtl_array *array = patterned_local(LARGE_ARRAY);
    CHECK_OK(dtl_commit_comm(array, team));
    int first;
    CHECK_OK(dtl_rank_from_team(team, 0, &first));
    CHECK_REMOTE(dtl_at(array, first, 0), LARGE_ARRAY, first);
    CHECK_OK(dtl_free(array));
    MPI_Comm_free(&team);
}

int main(void)
{
    CHECK_FAILS(dtl_init_comm(MPI_COMM_SELF), DTL_ERR_STATE, "MPI is not running");
    CHECK_FAILS(dtl_init_comm(MPI_COMM_NULL), DTL_ERR_STATE, "MPI is not running");
    CHECK_FAILS(dtl_init_comm((MPI_Comm)0), DTL_ERR_STATE, "MPI is not running");

    MPI_Comm everyone = session_open("MPI_THREAD_MULTIPLE");
    int rank;
    MPI_Comm_rank(everyone, &rank);
    for (int round = 0; round < 2; round++) {
        CHECK_OK(dtl_init_comm(everyone));
        CHECK_EQUAL(dtl_rank(), rank);
        CHECK_OK(dtl_init());
        CHECK_OK(dtl_init_comm(everyone));
        if (!layout_is("solo"))
            CHECK_FAILS(dtl_init_comm(MPI_COMM_WORLD), DTL_ERR_STATE, "MPI is not running");
        check_still_usable();
        check_team(everyone);
        for (int depth = 3; depth > 0; depth--)
            CHECK_OK(dtl_finalize());
        CHECK_EQUAL(dtl_size(), 0);
    }
    int started;
    MPI_Initialized(&started);
    CHECK(!started || layout_is("solo")); /* where MPICH 4.0 crashes without it */
    session_close(&everyone);
    return 0;
}
