/*
 * DTL runs on the ranks of a communicator, numbered as they are there, and leaves that
 * communicator's messages and error handler alone.
 * layouts: crowd
 */
#include "test/support/job.h"

static void check_default_error_handler(MPI_Comm comm)
{
    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(comm, &handler);
    CHECK(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&handler);
}

/* Two runs of DTL side by side, each with its ranks in reverse order. */
int main(void)
{
    test_start_mpi();
    CHECK_FAILS(dtl_init_comm(MPI_COMM_NULL), DTL_ERR_INVALID, "MPI_COMM_NULL");

    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank() % 2, -world_rank(), &half);
    char anything[256];
    MPI_Request catch_all;
    MPI_Irecv(anything, sizeof anything, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &catch_all);

    CHECK_OK(dtl_init_comm(half));
    CHECK_EQUAL(dtl_size(), 2);
    CHECK_EQUAL(dtl_rank(), 1 - world_rank() / 2);
    /* Open MPI mixes up the windows that two halves of a job make at the same moment. */
    for (int round = 0; round < 10; round++) {
        job_sync();
        check_still_usable();
    }

    int caught;
    MPI_Test(&catch_all, &caught, MPI_STATUS_IGNORE);
    CHECK(!caught);
    MPI_Cancel(&catch_all);
    job_wait(&catch_all);
    check_default_error_handler(half);
    check_default_error_handler(MPI_COMM_WORLD);
    check_default_error_handler(MPI_COMM_SELF);
    MPI_Comm_free(&half);

    dtl_array *array;
    CHECK_OK(dtl_alloc_local(LARGE_ARRAY, NULL, &array));
    pattern_fill(dtl_data(array), LARGE_ARRAY, world_rank());
    CHECK_FAILS(dtl_commit_comm(array, MPI_COMM_WORLD), DTL_ERR_INVALID, "dtl_commit_comm");
    CHECK_OK(dtl_commit(array));
    CHECK_REMOTE(dtl_at(array, next_rank(), 0), LARGE_ARRAY, world_rank() ^ 2);
    return test_finish();
}
