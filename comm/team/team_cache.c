#include "comm/team/team_cache.h"

#include "comm/job/ranks.h"
#include "comm/node/node.h"
#include "comm/team/agree.h"

static int team_key = MPI_KEYVAL_INVALID;

static void use_channel(struct team *team, int index)
{
    int position = 0;
    while (team_member_at(team, position) != world_rank())
        position++;
    int partners[MOST_ROUNDS];
    int rounds = 0;
    for (; 1 << rounds < team->size; rounds++)
        partners[rounds] = team_member_at(team, (position + (1 << rounds)) % team->size);
    shm_allreduce_open(&team->allreduce, index, partners, rounds);
}

/* Collective. Gives a team inside one node a channel that is free on all members, if one is. */
static dtl_status find_channel(struct team *team)
{
    if (team->node_count > 1 || team->size > 1 << MOST_ROUNDS)
        return DTL_OK;
    dtl_status status = DTL_OK;
    for (int lowest = 0; lowest < CHANNEL_COUNT && status == DTL_OK;) {
        int index = channel_claim(lowest);
        struct votes votes = {{index, ~index}};
        status = agree_on(team, OPERATION_TEAM, 0, DTL_OK, &votes);
        lowest = votes.values[0];
        if (status == DTL_OK && lowest == ~votes.values[1] && index < CHANNEL_COUNT) {
            use_channel(team, index);
            break;
        }
        if (index < CHANNEL_COUNT)
            channel_release(index);
    }
    return status;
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
    dtl_status own = team_list_members(team, comm);
    if (own == DTL_ERR_INVALID) /* every member sees this, and an outsider would never come */
        return own;
    if (own == DTL_OK)
        own = team_list_nodes(team);
    if (own == DTL_OK)
        own = cache_on(comm, team);
    dtl_status status = duplicate_for(team, comm);
    if (status == DTL_OK)
        status = agree(team, OPERATION_TEAM, own);
    return status == DTL_OK ? find_channel(team) : status;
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
    team_empty(&stand_in);
    return status;
}

static dtl_status create_subteam(MPI_Comm comm, struct team **result)
{
    struct team *team = team_create();
    if (!team)
        return refuse_subteam(comm);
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
    if (status == DTL_OK && comm != MPI_COMM_NULL && comm == team_world()->user_comm) {
        *team = team_world();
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
    *team_world() = (struct team){.comm = world_duplicate(),
                                  .user_comm = MPI_COMM_NULL,
                                  .own_rank = world_rank(),
                                  .size = world_size(),
                                  .request = MPI_REQUEST_NULL};
}

dtl_status teams_complete(MPI_Comm comm)
{
    shm_allreduce_start();
    dtl_status status = team_list_nodes(team_world());
    if (status == DTL_OK)
        status =
            CALL_MPI(MPI_Comm_create_keyval, MPI_COMM_NULL_COPY_FN, on_comm_freed, &team_key, NULL);
    if (status == DTL_OK)
        status = cache_on(comm, team_world());
    status = agree(team_world(), OPERATION_INIT, status);
    return status == DTL_OK ? find_channel(team_world()) : status;
}

void teams_stop(void)
{
    for (struct team *team; (team = team_any_subteam());) {
        team_hold(team);
        uncache(team);
        team_destroy(team);
    }
    uncache(team_world());
    team_empty(team_world());
    if (team_key != MPI_KEYVAL_INVALID)
        (void)CALL_MPI(MPI_Comm_free_keyval, &team_key);
}
