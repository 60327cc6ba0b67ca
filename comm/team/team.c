#include "comm/team/team.h"

#include "comm/job/ranks.h"
#include "comm/node/node.h"
#include "comm/progress/wait.h"
#include "comm/team/agree.h"

#include <stdlib.h>
#include <string.h>

static struct team everyone;
static int team_key = MPI_KEYVAL_INVALID;

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static struct team *subteams;
static bool board_in_use[BOARD_COUNT];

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

/* The rank of the member that is number `index` in order of rank. */
static int member_at(const struct team *team, int index)
{
    return team->members ? team->members[index].rank : index;
}

static dtl_status list_members(struct team *team, MPI_Comm comm)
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
    dtl_status status = ranks_translate(comm, team->size, team_ranks, world.comm, ranks);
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

static dtl_status list_nodes(struct team *team)
{
    bool *seen = calloc((size_t)world.size, sizeof *seen);
    team->nodes = calloc((size_t)team->size, sizeof *team->nodes);
    if (!seen || !team->nodes) {
        free(seen);
        return fail_malloc("a team");
    }
    for (int i = 0; i < team->size; i++) {
        int rank = member_at(team, i);
        int leader = node_leader_of(rank);
        if (seen[leader])
            continue;
        seen[leader] = true;
        if (leader == node_leader_of(world.rank))
            team->own_node = team->node_count;
        team->nodes[team->node_count++] = rank;
    }
    free(seen);
    return DTL_OK;
}

/* Claims the lowest free board from `lowest` up; BOARD_COUNT if there is none. */
static int claim_board(int lowest)
{
    int index = lowest;
    pthread_mutex_lock(&list_lock);
    while (index < BOARD_COUNT && board_in_use[index])
        index++;
    if (index < BOARD_COUNT) {
        board_in_use[index] = true;
        memset(&node.own->control->boards[index], 0, sizeof(struct board));
    }
    pthread_mutex_unlock(&list_lock);
    return index;
}

static void release_board(const struct board *board)
{
    pthread_mutex_lock(&list_lock);
    board_in_use[board - node.own->control->boards] = false;
    pthread_mutex_unlock(&list_lock);
}

static void use_board(struct team *team, int index)
{
    int position = 0;
    while (member_at(team, position) != world.rank)
        position++;
    for (int round = 0; 1 << round < team->size; round++) {
        int partner = member_at(team, (position + (1 << round)) % team->size);
        team->partners[round] = &node.by_rank[partner]->control->boards[index];
    }
    team->board = &node.own->control->boards[index];
}

/* Collective. Gives a team inside one node a board that is free on all members, if there is one. */
static dtl_status find_board(struct team *team)
{
    if (team->node_count > 1 || team->size > 1 << BOARD_ROUNDS)
        return DTL_OK;
    dtl_status status = DTL_OK;
    for (int lowest = 0; lowest < BOARD_COUNT && status == DTL_OK;) {
        int index = claim_board(lowest);
        struct votes votes = {{index, ~index}};
        status = agree_on(team, OPERATION_TEAM, 0, DTL_OK, &votes);
        lowest = votes.values[0];
        if (status == DTL_OK && lowest == ~votes.values[1] && index < BOARD_COUNT) {
            use_board(team, index);
            break;
        }
        if (index < BOARD_COUNT)
            release_board(&node.own->control->boards[index]);
    }
    return status;
}

static void empty_team(struct team *team)
{
    if (team->board)
        release_board(team->board);
    /* An agreement that timed out is still running on the communicator. */
    if (team->comm != MPI_COMM_NULL && team->request == MPI_REQUEST_NULL)
        (void)CALL_MPI(MPI_Comm_free, &team->comm);
    free(team->members);
    free(team->nodes);
}

static void destroy_subteam(struct team *team)
{
    pthread_mutex_lock(&list_lock);
    struct team **link = &subteams;
    while (*link != team)
        link = &(*link)->next;
    *link = team->next;
    pthread_mutex_unlock(&list_lock);
    empty_team(team);
    if (team->request == MPI_REQUEST_NULL)
        free(team);
}

void team_hold(struct team *team)
{
    team->references++;
}

void team_release(struct team *team)
{
    if (--team->references == 0 && team != &everyone)
        destroy_subteam(team);
}

static int on_comm_freed(MPI_Comm comm, int key, void *team, void *unused)
{
    (void)comm, (void)key, (void)unused;
    ((struct team *)team)->user_comm = MPI_COMM_NULL;
    team_release(team);
    return MPI_SUCCESS;
}

static dtl_status cache_on(MPI_Comm comm, struct team *team)
{
    dtl_status status = CALL_MPI(MPI_Comm_set_attr, comm, team_key, team);
    if (status == DTL_OK) {
        team->user_comm = comm;
        team_hold(team);
    }
    return status;
}

static void uncache(struct team *team)
{
    if (team->user_comm != MPI_COMM_NULL)
        (void)CALL_MPI(MPI_Comm_delete_attr, team->user_comm, team_key);
}

/* Non-blocking, so that it obeys DTL_TIMEOUT and serves peers while it waits. */
static dtl_status duplicate_for(struct team *team, MPI_Comm comm)
{
    struct waiter waiter = wait_by_default("the other members of a new team");
    REQUIRE_MPI(MPI_Comm_idup, comm, &team->comm, &team->request);
    dtl_status status = wait_request(&team->request, &waiter);
    if (status == DTL_ERR_TIMEOUT) {
        agree_abandon();
        return status;
    }
    mpi_call_require(status);
    REQUIRE_MPI(MPI_Comm_set_errhandler, team->comm, MPI_ERRORS_RETURN);
    return DTL_OK;
}

static dtl_status build_subteam(struct team *team, MPI_Comm comm)
{
    REQUIRE_MPI(MPI_Comm_rank, comm, &team->own_rank);
    REQUIRE_MPI(MPI_Comm_size, comm, &team->size);
    dtl_status own = list_members(team, comm);
    if (own == DTL_ERR_INVALID) /* every member sees this, and an outsider would never come */
        return own;
    if (own == DTL_OK)
        own = list_nodes(team);
    if (own == DTL_OK)
        own = cache_on(comm, team);
    dtl_status status = duplicate_for(team, comm);
    if (status == DTL_OK)
        status = agree(team, OPERATION_TEAM, own);
    return status == DTL_OK ? find_board(team) : status;
}

/* The other members are waiting, so this rank goes as far as telling them. */
static dtl_status refuse_subteam(MPI_Comm comm)
{
    struct team stand_in = {.comm = MPI_COMM_NULL, .request = MPI_REQUEST_NULL};
    dtl_status status = duplicate_for(&stand_in, comm);
    if (status == DTL_OK)
        status = agree(&stand_in, OPERATION_TEAM, fail_malloc("a team"));
    if (stand_in.request != MPI_REQUEST_NULL) /* MPI would go on writing to this stack */
        mpi_call_require(status);
    empty_team(&stand_in);
    return status;
}

static dtl_status create_subteam(MPI_Comm comm, struct team **result)
{
    struct team *team = malloc(sizeof *team);
    if (!team)
        return refuse_subteam(comm);
    *team = (struct team){.comm = MPI_COMM_NULL,
                          .user_comm = MPI_COMM_NULL,
                          .request = MPI_REQUEST_NULL,
                          .references = 1};
    pthread_mutex_lock(&list_lock);
    team->next = subteams;
    subteams = team;
    pthread_mutex_unlock(&list_lock);

    dtl_status status = build_subteam(team, comm);
    if (status == DTL_OK)
        *result = team;
    else
        uncache(team);
    team_release(team);
    return status;
}

dtl_status team_of(MPI_Comm comm, struct team **team)
{
    dtl_status status = world_check_running();
    if (status == DTL_OK && comm != MPI_COMM_NULL && comm == everyone.user_comm) {
        *team = &everyone;
        return DTL_OK;
    }
    if (status == DTL_OK)
        status = agree_check_possible();
    if (status == DTL_OK)
        status = ranks_check_comm(comm);
    if (status != DTL_OK)
        return status;
    int cached = 0;
    REQUIRE_MPI(MPI_Comm_get_attr, comm, team_key, team, &cached);
    return cached ? DTL_OK : create_subteam(comm, team);
}

void teams_start(void)
{
    everyone = (struct team){.comm = world_duplicate(),
                             .user_comm = MPI_COMM_NULL,
                             .own_rank = world.rank,
                             .size = world.size,
                             .request = MPI_REQUEST_NULL};
}

dtl_status teams_complete(MPI_Comm comm)
{
    dtl_status status = list_nodes(&everyone);
    if (status == DTL_OK)
        status =
            CALL_MPI(MPI_Comm_create_keyval, MPI_COMM_NULL_COPY_FN, on_comm_freed, &team_key, NULL);
    if (status == DTL_OK)
        status = cache_on(comm, &everyone);
    status = agree(&everyone, OPERATION_INIT, status);
    return status == DTL_OK ? find_board(&everyone) : status;
}

void teams_stop(void)
{
    while (subteams) {
        struct team *team = subteams;
        team_hold(team);
        uncache(team);
        destroy_subteam(team);
    }
    uncache(&everyone);
    empty_team(&everyone);
    if (team_key != MPI_KEYVAL_INVALID)
        (void)CALL_MPI(MPI_Comm_free_keyval, &team_key);
}
