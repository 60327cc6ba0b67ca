#include "comm/job/ranks.h"

#include "comm/job/world.h"

#include <dtl/mpi.h>

dtl_status ranks_check_comm(MPI_Comm comm)
{
    int is_inter = 1;
    dtl_status status =
        comm == MPI_COMM_NULL ? DTL_OK : CALL_MPI(MPI_Comm_test_inter, comm, &is_inter);
    if (status == DTL_ERR_MPI) /* this rank could not tell the others, who may be waiting */
        mpi_call_require(status);
    if (status == DTL_OK && is_inter)
        return fail(DTL_ERR_INVALID,
                    "the communicator is %s; pass an intracommunicator that this rank is in",
                    comm == MPI_COMM_NULL ? "MPI_COMM_NULL" : "an intercommunicator");
    return status;
}

dtl_status ranks_translate(MPI_Comm from, int count, const int *ranks, MPI_Comm to, int *result)
{
    MPI_Group groups[2] = {MPI_GROUP_NULL, MPI_GROUP_NULL};
    dtl_status status = CALL_MPI(MPI_Comm_group, from, &groups[0]);
    if (status == DTL_OK)
        status = CALL_MPI(MPI_Comm_group, to, &groups[1]);
    if (status == DTL_OK)
        status = CALL_MPI(MPI_Group_translate_ranks, groups[0], count, ranks, groups[1], result);
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        if (groups[i] != MPI_GROUP_NULL)
            (void)CALL_MPI(MPI_Group_free, &groups[i]);
    return status;
}

dtl_status ranks_fail_outsider(void)
{
    return fail(DTL_ERR_INVALID, "the communicator has a rank that is not running DTL with this "
                                 "one; pass a part of the communicator that DTL was started on");
}

static dtl_status translate_one(MPI_Comm team, bool from_team, int rank, int *result)
{
    int size = world_size();
    dtl_status status = world_check_running();
    if (status == DTL_OK)
        status = result ? ranks_check_comm(team) : fail_null(from_team ? "rank" : "team_rank");
    if (status == DTL_OK && from_team)
        status = CALL_MPI(MPI_Comm_size, team, &size);
    if (status == DTL_OK && (rank < 0 || rank >= size))
        status = fail(DTL_ERR_INVALID, "rank %d does not exist; use 0 to %d", rank, size - 1);
    int found = MPI_UNDEFINED;
    if (status == DTL_OK)
        status = ranks_translate(from_team ? team : world_comm(), 1, &rank,
                                 from_team ? world_comm() : team, &found);
    if (status != DTL_OK)
        return status;
    if (found == MPI_UNDEFINED)
        return from_team ? ranks_fail_outsider()
                         : fail(DTL_ERR_INVALID, "rank %d is not in the team; pass a member", rank);
    *result = found;
    return DTL_OK;
}

dtl_status dtl_rank_from_team(MPI_Comm team, int team_rank, int *rank)
{
    return report(__func__, translate_one(team, true, team_rank, rank));
}

dtl_status dtl_rank_in_team(MPI_Comm team, int rank, int *team_rank)
{
    return report(__func__, translate_one(team, false, rank, team_rank));
}
