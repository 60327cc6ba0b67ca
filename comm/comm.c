#include "comm/comm.h"

#include "comm/job/ending.h"
#include "comm/message/message.h"
#include "comm/node/node.h"
#include "comm/progress/active_message.h"
#include "comm/progress/progress.h"
#include "comm/region/iov.h"
#include "comm/region/region.h"
#include "comm/region/register.h"
#include "comm/team/agree.h"
#include "comm/transport/mpi/flush.h"
#include "comm/transport/mpi/probe.h"

dtl_status comm_connect(MPI_Comm comm, const struct comm_settings *settings)
{
    dtl_status status = world_start(comm, settings);
    if (status == DTL_OK) {
        ending_prepare();
        agree_reset();
        teams_start();
    }
    return status;
}

static dtl_status start_services(void)
{
    dtl_status status = am_start();
    status = first_error(status, messages_start()); /* collective, so no rank may leave it out */
    if (status == DTL_OK)
        status = regions_start();
    if (status == DTL_OK)
        status = progress_start();
    /* Other nodes put marks here for ranks of this one, which cannot start this rank's thread. */
    if (status == DTL_OK && !node_is_world() && node.size > 1 && node.own == &node.neighbours[0])
        progress_is_needed();
    return status;
}

dtl_status comm_start(MPI_Comm comm)
{
    dtl_status status = agree(team_world(), OPERATION_INIT, node_start());
    if (status == DTL_OK)
        status = teams_complete(comm);
    if (status == DTL_OK)
        status = windows_start();
    if (status == DTL_OK)
        status = agree(team_world(), OPERATION_INIT, start_services());
    return status == DTL_OK ? probe_network() : status;
}

dtl_status comm_quiesce(void)
{
    mpi_call_require(flush_rank(FLUSH_EVERY_RANK));
    /* After a timeout there can be no agreement, and am_drain alone brings the ranks together.
     */
    dtl_status status = agree(team_world(), OPERATION_FINALIZE, DTL_OK);
    if (status == DTL_ERR_MISMATCH)
        return status;
    status = messages_quiesce();
    return status == DTL_OK ? am_drain() : status;
}

void comm_stop(void)
{
    progress_stop();
    messages_stop();
    registrations_stop();
    iov_stop();
    windows_stop();
    probe_forget();
    am_stop();
    regions_stop();
    teams_stop();
    node_stop();
    world_stop();
}

void comm_abandon(void)
{
    progress_stop();
    node.rank_count = 0;
    world.rank = -1;
    world.size = 0;
}
