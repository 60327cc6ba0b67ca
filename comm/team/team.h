/*
 * Teams: what DTL keeps about a communicator. One is made on a communicator's first use and cached
 * on it; it lasts while the communicator or any array committed on it does.
 */
#ifndef COMM_TEAM_TEAM_H
#define COMM_TEAM_TEAM_H

#include "comm/job/mpi_call.h"
#include "comm/team/shm_allreduce.h"

struct member {
    int rank; /* as of dtl_rank() */
    int team_rank;
};

struct team {
    MPI_Comm comm;      /* our duplicate */
    MPI_Comm user_comm; /* MPI_COMM_NULL once freed */
    int own_rank;       /* in the team */
    int size;
    struct member *members; /* sorted by rank; NULL in the world team */

    int *nodes; /* the lowest member of each node, in order */
    int node_count;
    int own_node;

    /* The state of agree.c. */
    struct board *board; /* this rank's; NULL if the team agrees through MPI */
    struct board *partners[BOARD_ROUNDS];
    uint32_t agreements;
    struct ballot ballot; /* here and not on the stack, since MPI keeps it after a timeout */
    MPI_Request request;

    atomic_int references;
    struct team *next;
};

/* Collective. Readies the world team to agree through MPI. */
void teams_start(void);

/* Collective, once the node is known; all get the same status. `comm` then means the world team. */
MUST_CHECK dtl_status teams_complete(MPI_Comm comm);

void teams_stop(void);

struct team *team_world(void);

/* Collective the first time. The team is good while the communicator is, unless held. */
MUST_CHECK dtl_status team_of(MPI_Comm comm, struct team **team);

void team_hold(struct team *team);
void team_release(struct team *team);

/* -1 for a non-member. */
int team_rank_of(const struct team *team, int rank);

#endif
