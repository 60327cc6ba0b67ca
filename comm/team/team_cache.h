/* A team is made on its communicator's first use, by all members together, and cached on it. */
#ifndef COMM_TEAM_TEAM_CACHE_H
#define COMM_TEAM_TEAM_CACHE_H

#include "comm/team/team.h"

/* Collective. Readies the world team to agree through MPI. */
void teams_start(void);

/* Collective, once the node is known; all get the same status. `comm` then means the world team. */
MUST_CHECK dtl_status teams_complete(MPI_Comm comm);

void teams_stop(void);

/* Collective the first time. The team is good while the communicator is, unless held. */
MUST_CHECK dtl_status team_of(MPI_Comm comm, struct team **team);

#endif
