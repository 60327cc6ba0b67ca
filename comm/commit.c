#include "comm/commit.h"

#include "comm/agree.h"
#include "comm/flush.h"
#include "comm/gptr.h"
#include "comm/node.h"
#include "comm/table/spread.h"
#include "comm/wait.h"

enum { ID, NOT_ID, UNUSED_ID, GENERATION, IS_LARGE, LACKS_WINDOW };

/* What the members settle on before anything is registered. */
struct terms {
    uint32_t id;
    uint32_t generation;
    bool own_window;
};

/*
 * Each member proposes its lowest free id until all propose the same, which is at once unless they
 * are in other teams too. The second try starts from the highest proposal, and later ones above
 * all ids in use, by a step that differs between teams so that two at once stop colliding.
 */
static uint32_t next_lowest_id(const struct votes *votes, unsigned attempt)
{
    if (attempt == 0)
        return (uint32_t)votes->values[ID];
    return (uint32_t)votes->values[UNUSED_ID] + (uint32_t)votes->values[GENERATION] % 8 * 2;
}

/* On success this rank holds the id. */
static dtl_status settle_terms(struct team *team, dtl_status own, bool is_large, bool has_window,
                               struct terms *terms)
{
    uint32_t lowest = 0;
    for (unsigned attempt = 0;; attempt++) {
        uint32_t id = 0;
        if (own == DTL_OK)
            own = region_take_id(lowest, &id);
        struct votes votes = {{
            [ID] = (int32_t)id,
            [NOT_ID] = ~(int32_t)id,
            [UNUSED_ID] = (int32_t)region_unused_even_id(),
            [GENERATION] = team->own_rank == 0 ? (int32_t)region_new_generation() : INT32_MIN,
            [IS_LARGE] = is_large,
            [LACKS_WINDOW] = !has_window,
        }};
        dtl_status status = agree_on(team, OPERATION_COMMIT, 0, own, &votes);
        if (status == DTL_OK && votes.values[ID] == ~votes.values[NOT_ID]) {
            *terms = (struct terms){id, (uint32_t)votes.values[GENERATION],
                                    votes.values[IS_LARGE] && !votes.values[LACKS_WINDOW]};
            return DTL_OK;
        }
        if (own == DTL_OK)
            region_return_id(id);
        if (status != DTL_OK)
            return status;
        lowest = next_lowest_id(&votes, attempt);
    }
}

static dtl_status spread_entries(const struct team *team, uint32_t id)
{
    struct spread spread = {region_table(), id, team->nodes, team->node_count, team->own_node};
    for (int i = 0; i < node.size; i++) {
        const struct neighbour *neighbour = &node.neighbours[i];
        struct entry entry;
        if (team_rank_of(team, neighbour->rank) >= 0 &&
            entry_load(&neighbour->rows[id].entry, &entry))
            spread_add(&spread, neighbour->rank, &entry);
    }
    struct waiter waiter = wait_by_default("the table entries of another node");
    dtl_status status = DTL_OK;
    for (int round = 0; round < spread_rounds(team->node_count) && status == DTL_OK; round++) {
        gate_require(spread_send(&spread, round));
        while (status == DTL_OK && !spread_receive(&spread, round))
            status = wait_step(&waiter);
    }
    if (status != DTL_OK)
        agree_abandon();
    return status;
}

/* Returns once every member's entry is live, and known to the other nodes where that can be done.
 */
static dtl_status announce(struct team *team, dtl_status own, uint32_t id)
{
    bool acts_for_node = team->node_count > 1 && team->nodes[team->own_node] == world.rank;
    bool has_lanes = acts_for_node && spread_claim(region_table());
    /* If another thread's commit has the lanes, peers fetch the entries as they need them. */
    struct votes lanes_taken = {{acts_for_node && !has_lanes}};
    dtl_status status = agree_on(team, OPERATION_COMMIT, 0, own, &lanes_taken);
    if (status == DTL_OK && has_lanes && !lanes_taken.values[0])
        status = spread_entries(team, id);
    if (has_lanes)
        spread_release(region_table());
    /* The others of a node wait for its replica, or each would fetch what is on its way. */
    if (status == DTL_OK && team->node_count > 1 && team->node_count < team->size)
        status = agree(team, OPERATION_COMMIT, DTL_OK);
    return status;
}

static dtl_status expose(const struct region_memory *memory, struct team *team,
                         struct window *window, struct terms terms)
{
    dtl_status status = window ? window_open(window) : DTL_OK;
    return status == DTL_OK ? region_expose(memory, team, window, terms.id, terms.generation, 0)
                            : status;
}

/* Makes the reserved window if the terms call for one; otherwise gives it back and stores NULL. */
static dtl_status make_window(struct team *team, dtl_status own, const struct region_memory *memory,
                              struct terms terms, struct window **window)
{
    /* MPI_Win_create cannot time out, and a member may have given up just after it voted. */
    dtl_status status = terms.own_window ? agree(team, OPERATION_COMMIT, own) : DTL_OK;
    if (status == DTL_OK && terms.own_window)
        return window_create(team, terms.id, memory->data, memory->bytes, window);
    window_unreserve(*window);
    *window = NULL;
    return status;
}

dtl_status commit_array(struct team *team, dtl_status own, const struct region_memory *memory,
                        bool is_large, dtl_gptr *at)
{
    if (own == DTL_OK)
        own = gate_check("a commit");
    struct window *window = own == DTL_OK ? window_reserve(team) : NULL;
    bool is_world = team == team_world();
    if (is_world)
        demand_announce(own == DTL_OK ? memory->untouched_bytes : 0);
    struct terms terms = {0};
    dtl_status status = settle_terms(team, own, is_large, window, &terms);
    if (status != DTL_OK) {
        window_unreserve(window);
        return status;
    }
    own = is_world ? demand_check() : DTL_OK;
    status = make_window(team, own, memory, terms, &window);
    if (status == DTL_OK)
        status =
            announce(team, own == DTL_OK ? expose(memory, team, window, terms) : own, terms.id);
    if (status == DTL_OK) {
        team_hold(team);
        *at = gptr_make(world.rank, terms.id, terms.generation, 0);
        return DTL_OK;
    }
    table_retire(region_table(), terms.id);
    region_return_id(terms.id);
    /* After a timeout the members are out of step, and the window waits for finalize. */
    if (window && status != DTL_ERR_TIMEOUT)
        window_destroy(window);
    return status;
}

dtl_status commit_undo(dtl_gptr at)
{
    uint32_t id = gptr_id(at);
    struct holding holding = *region_holding(id);
    dtl_status status = holding.window ? gate_check("freeing a large array") : DTL_OK;
    if (status == DTL_OK)
        status = flush_rank(FLUSH_EVERY_RANK);
    /* After the first agreement no member is using the array; after the second none can. */
    status = agree_on(holding.team, OPERATION_FREE, gptr_generation(at), status, NULL);
    if (status != DTL_OK)
        return status;
    table_retire(region_table(), id);
    status = agree(holding.team, OPERATION_FREE, DTL_OK);
    if (status != DTL_OK)
        return status;
    if (holding.window)
        window_destroy(holding.window);
    team_release(holding.team);
    region_return_id(id);
    return DTL_OK;
}
