#include "comm/comm.h"

#include "comm/agree.h"
#include "comm/ending.h"
#include "comm/flush.h"
#include "comm/message/message.h"
#include "comm/node.h"
#include "comm/notice.h"
#include "comm/parts.h"
#include "comm/probe.h"
#include "comm/progress.h"
#include "comm/region.h"
#include "comm/register.h"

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
    dtl_status status = notice_start();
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
    gate_require(flush_rank(FLUSH_EVERY_RANK));
    /* After a timeout there can be no agreement, and notice_drain alone brings the ranks together.
     */
    dtl_status status = agree(team_world(), OPERATION_FINALIZE, DTL_OK);
    if (status == DTL_ERR_MISMATCH)
        return status;
    status = messages_quiesce();
    return status == DTL_OK ? notice_drain() : status;
}

void comm_stop(void)
{
    progress_stop();
    messages_stop();
    registrations_stop();
    parts_stop();
    windows_stop();
    probe_forget();
    notice_stop();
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
