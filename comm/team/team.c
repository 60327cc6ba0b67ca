#include "comm/team/team.h"

#include "comm/job/ranks.h"
#include "comm/node/node.h"
#include "util/assert.h"

#include <stdlib.h>

static struct team everyone;

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static struct team *subteams;

struct team *team_world(void)
{
    return &everyone;
}

static int compare_members(const void *a, const void *b)
{
    return ((const struct member *)a)->rank - ((const struct member *)b)->rank;
}

int team_rank_of(const struct team *team, int rank)
{
    if (!team->members)
        return rank;
    const struct member *found = bsearch(&(struct member){.rank = rank}, team->members,
                                         (size_t)team->size, sizeof *found, compare_members);
    return found ? found->team_rank : -1;
}

int team_member_at(const struct team *team, int index)
{
    return team->members ? team->members[index].rank : index;
}

dtl_status team_list_members(struct team *team, MPI_Comm comm)
{
    int *ranks = calloc((size_t)team->size * 2, sizeof *ranks);
    team->members = calloc((size_t)team->size, sizeof *team->members);
    if (!ranks || !team->members) {
        free(ranks);
        return fail_malloc("a team");
    }
    int *team_ranks = ranks + team->size;
    for (int i = 0; i < team->size; i++)
        team_ranks[i] = i;
    dtl_status status = ranks_translate(comm, team->size, team_ranks, world_comm(), ranks);
    for (int i = 0; i < team->size && status == DTL_OK; i++) {
        team->members[i] = (struct member){ranks[i], i};
        if (ranks[i] == MPI_UNDEFINED)
            status = ranks_fail_outsider();
    }
    free(ranks);
    if (status == DTL_OK)
        qsort(team->members, (size_t)team->size, sizeof *team->members, compare_members);
    return status;
}

dtl_status team_list_nodes(struct team *team)
{
    bool *seen = calloc((size_t)world_size(), sizeof *seen);
    team->nodes = calloc((size_t)team->size, sizeof *team->nodes);
    if (!seen || !team->nodes) {
        free(seen);
        return fail_malloc("a team");
    }
    for (int i = 0; i < team->size; i++) {
        int rank = team_member_at(team, i);
        int leader = node_leader_of(rank);
        if (seen[leader])
            continue;
        seen[leader] = true;
        if (leader == node_leader_of(world_rank()))
            team->own_node = team->node_count;
        team->nodes[team->node_count++] = rank;
    }
    free(seen);
    return DTL_OK;
}

struct team *team_create(void)
{
    struct team *team = malloc(sizeof *team);
    if (!team)
        return NULL;
    *team = (struct team){.comm = MPI_COMM_NULL,
                          .user_comm = MPI_COMM_NULL,
                          .request = MPI_REQUEST_NULL,
                          .references = 1};
    pthread_mutex_lock(&list_lock);
    team->next = subteams;
    subteams = team;
    pthread_mutex_unlock(&list_lock);
    return team;
}

struct team *team_any_subteam(void)
{
    return subteams;
}

void team_empty(struct team *team)
{
    shm_allreduce_close(&team->allreduce);
    /* An agreement that timed out is still running on the communicator. */
    if (team->comm != MPI_COMM_NULL && team->request == MPI_REQUEST_NULL)
        (void)CALL_MPI(MPI_Comm_free, &team->comm);
    free(team->members);
    free(team->nodes);
}

void team_destroy(struct team *team)
{
    pthread_mutex_lock(&list_lock);
    struct team **link = &subteams;
    while (*link != team)
        link = &(*link)->next;
    *link = team->next;
    pthread_mutex_unlock(&list_lock);
    team_empty(team);
    if (team->request == MPI_REQUEST_NULL)
        free(team);
}

void team_hold(struct team *team)
{
    team->references++;
}

void team_release(struct team *team)
{
    ASSERT(team->references > 0);
    if (--team->references == 0 && team != &everyone)
        team_destroy(team);
}
