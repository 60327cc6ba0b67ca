/*
 * Teams: what DTL keeps about a communicator. One lasts while the communicator or any array
 * committed on it does. Nothing here is collective; team_cache.h makes them.
 */
#ifndef COMM_TEAM_TEAM_H
#define COMM_TEAM_TEAM_H

#include "comm/team/shm_allreduce.h"

#include <stdatomic.h>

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
    struct shm_allreduce allreduce; /* with no channel, the team agrees through MPI */
    struct ballot ballot; /* here and not on the stack, since MPI keeps it after a timeout */
    MPI_Request request;

    atomic_int references;
    struct team *next; /* in the list of subteams */
};

struct team *team_world(void);

/* Makes a team with one reference and no members yet. NULL if malloc fails. */
struct team *team_create(void);

/* Any team that team_create made and that lives; NULL if there is none. */
struct team *team_any_subteam(void);

/* Frees what a team holds, or a team from team_create itself, whatever still refers to it. */
void team_empty(struct team *team);
void team_destroy(struct team *team);

void team_hold(struct team *team);
void team_release(struct team *team);

/* Fills in the members from `comm`, and then the nodes. `team->size` is set. */
MUST_CHECK dtl_status team_list_members(struct team *team, MPI_Comm comm);
MUST_CHECK dtl_status team_list_nodes(struct team *team);

/* The rank of the member that is number `index` in order of rank. */
int team_member_at(const struct team *team, int index);

/* -1 for a non-member. */
int team_rank_of(const struct team *team, int rank);

#endif
