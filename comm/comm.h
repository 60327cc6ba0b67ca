/* Starting and stopping this layer. All of these are collective, and all ranks get one status. */
#ifndef COMM_COMM_H
#define COMM_COMM_H

#include "comm/base/settings.h"
#include "comm/job/world.h"

/* The least that lets ranks agree: the world and its team. On success comm_stop must follow. */
MUST_CHECK dtl_status comm_connect(MPI_Comm comm, const struct comm_settings *settings);

/* The rest: nodes, transports, the table and progress. */
MUST_CHECK dtl_status comm_start(MPI_Comm comm, const struct comm_settings *settings);

/*
 * Waits until every rank has stopped using DTL. After DTL_ERR_MISMATCH nothing has changed. After
 * DTL_ERR_TIMEOUT some rank never came, and comm_abandon must be used in place of comm_stop.
 */
MUST_CHECK dtl_status comm_quiesce(void);

/* Undoes as much as was started. The allocator is still running. */
void comm_stop(void);

/* Not collective: stops the thread and turns every call away, but frees nothing. */
void comm_abandon(void);

#endif
