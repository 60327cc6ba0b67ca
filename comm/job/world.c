#include "comm/job/world.h"

#include <dtl/runtime.h>

#include <limits.h>
#include <stdlib.h>

int world_own_rank = -1;
int world_rank_count;

static MPI_Comm own_comm = MPI_COMM_NULL;
static bool comm_world_exists;
static int job_size;

static MPI_Comm duplicate(MPI_Comm comm)
{
    MPI_Comm copy = MPI_COMM_NULL;
    REQUIRE_MPI(MPI_Comm_dup, comm, &copy);
    REQUIRE_MPI(MPI_Comm_set_errhandler, copy, MPI_ERRORS_RETURN);
    return copy;
}

static bool has_comm_world(int size)
{
    /* MPICH 4.0 derives a session's larger communicators from it, and frees it with the session. */
    return mpi_call_has_world() || (IS_MPICH_UP_TO_4_0 && size > 1);
}

/* A session of DTL's own could tell, but opening one changes how Open MPI 5.0 treats threads. */
static int launched_size(void)
{
    const char *size = getenv("OMPI_COMM_WORLD_SIZE");
    return size ? (int)strtol(size, NULL, 10) : INT_MAX;
}

dtl_status world_start(MPI_Comm comm)
{
    int size = 0;
    REQUIRE_MPI(MPI_Comm_size, comm, &size);
    if (size > 1 << WORLD_RANK_BITS)
        return fail(DTL_ERR_UNSUPPORTED,
                    "the job has %d ranks and DTL takes at most %d; use dtl_init_comm on fewer",
                    size, 1 << WORLD_RANK_BITS);
    own_comm = duplicate(comm);
    REQUIRE_MPI(MPI_Comm_rank, own_comm, &world_own_rank);
    comm_world_exists = has_comm_world(size);
    if (comm_world_exists)
        REQUIRE_MPI(MPI_Comm_size, MPI_COMM_WORLD, &job_size);
    else
        job_size = launched_size();
    world_rank_count = size;
    return DTL_OK;
}

void world_stop(void)
{
    (void)CALL_MPI(MPI_Comm_free, &own_comm);
    own_comm = MPI_COMM_NULL;
    world_abandon();
}

void world_abandon(void)
{
    world_own_rank = -1;
    world_rank_count = 0;
}

MPI_Comm world_comm(void)
{
    return own_comm;
}

bool world_has_comm_world(void)
{
    return comm_world_exists;
}

int world_job_size(void)
{
    return job_size;
}

MPI_Comm world_duplicate(void)
{
    return duplicate(own_comm);
}

dtl_status world_check_rank(int rank)
{
    if (world_rank_count == 0)
        return fail_not_running();
    if (rank < 0 || rank >= world_rank_count)
        return fail(DTL_ERR_INVALID, "rank %d does not exist; use 0 to %d", rank,
                    world_rank_count - 1);
    return DTL_OK;
}

int dtl_rank(void)
{
    return world_own_rank;
}

int dtl_size(void)
{
    return world_rank_count;
}
