#include "comm/comm.h"

#include "comm/job/ending.h"
#include "comm/message/message.h"
#include "comm/node/node.h"
#include "comm/progress/active_message.h"
#include "comm/progress/progress.h"
#include "comm/region/iov.h"
#include "comm/region/node_budget.h"
#include "comm/region/region.h"
#include "comm/region/register.h"
#include "comm/team/agree.h"
#include "comm/team/team_cache.h"
#include "comm/transport/flush.h"
#include "comm/transport/registry.h"

dtl_status comm_connect(MPI_Comm comm, const struct comm_settings *settings)
{
    dtl_status status = world_start(comm);
    if (status == DTL_OK) {
        ending_prepare();
        wait_configure(settings->timeout);
        agree_start();
        teams_start();
    }
    return status;
}

static dtl_status start_node(const struct comm_settings *settings)
{
    dtl_status status = agree(team_world(), OPERATION_INIT, node_prepare(settings));
    if (status != DTL_OK)
        return status;
    dtl_status own = node_connect(settings->transport);
    agree_use_node();
    own = first_error(own, am_start()); /* collective, so no rank may leave it out */
    return agree(team_world(), OPERATION_INIT, own);
}

static dtl_status start_services(const struct comm_settings *settings)
{
    node_budget_start();
    dtl_status status = messages_start(settings->max_message_bytes);
    if (status == DTL_OK)
        status = regions_start();
    if (status == DTL_OK)
        status = progress_start(settings->progress);
    /* Other nodes put epochs here for ranks of this one, which cannot start this rank's thread. */
    if (status == DTL_OK && !node_is_world() && node_size() > 1 &&
        node_own() == node_neighbour_at(0))
        progress_is_needed();
    return status;
}

dtl_status comm_start(MPI_Comm comm, const struct comm_settings *settings)
{
    dtl_status status = start_node(settings);
    if (status == DTL_OK)
        status = teams_complete(comm);
    if (status == DTL_OK)
        status = transports_open(settings);
    if (status == DTL_OK)
        status = agree(team_world(), OPERATION_INIT, start_services(settings));
    return status;
}

dtl_status comm_quiesce(void)
{
    mpi_call_require(flush_rank(FLUSH_EVERY_RANK));
    /*
     * After a timeout there can be no agreement, and am_drain alone brings the ranks
     * together.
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
    transports_close();
    am_stop();
    regions_stop();
    teams_stop();
    node_stop();
    world_stop();
}

void comm_abandon(void)
{
    progress_stop();
    node_abandon();
    world_abandon();
}
