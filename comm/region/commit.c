#include "comm/region/commit.h"

#include "allocator/pages/pinning.h"
#include "comm/base/gptr.h"
#include "comm/node/node.h"
#include "comm/progress/wait.h"
#include "comm/table/allgather.h"
#include "comm/team/agree.h"
#include "comm/transport/mpi/flush.h"
#include "comm/transport/mpi/probe.h"
#include "comm/transport/mpi/segment_window.h"

enum { ID, NOT_ID, UNUSED_ID, GENERATION, WANTED_WINDOW, LACKS_WINDOW };

/* In the order in which one member's wish prevails over another's. */
enum new_window { NO_NEW_WINDOW, SHARED_WINDOW, OWN_WINDOW };

/* What the members settle on before anything is registered. */
struct terms {
    uint32_t id;
    uint32_t generation;
    enum new_window window;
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
static dtl_status settle_terms(struct team *team, dtl_status own, enum new_window wanted,
                               bool has_window, struct terms *terms)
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
            [WANTED_WINDOW] = (int32_t)wanted,
            [LACKS_WINDOW] = !has_window,
        }};
        dtl_status status = agree_on(team, OPERATION_COMMIT, 0, own, &votes);
        if (status == DTL_OK && votes.values[ID] == ~votes.values[NOT_ID]) {
            *terms = (struct terms){id, (uint32_t)votes.values[GENERATION],
                                    votes.values[LACKS_WINDOW]
                                        ? NO_NEW_WINDOW
                                        : (enum new_window)votes.values[WANTED_WINDOW]};
            return DTL_OK;
        }
        if (own == DTL_OK)
            region_return_id(id);
        if (status != DTL_OK)
            return status;
        lowest = next_lowest_id(&votes, attempt);
    }
}

static dtl_status allgather_entries(const struct team *team, uint32_t id)
{
    struct allgather allgather = {region_table(), id, team->nodes, team->node_count,
                                  team->own_node};
    for (int i = 0; i < node.size; i++) {
        const struct neighbour *neighbour = &node.neighbours[i];
        struct entry entry;
        if (team_rank_of(team, neighbour->rank) >= 0 &&
            entry_load(&neighbour->rows[id].entry, &entry))
            allgather_add(&allgather, neighbour->rank, &entry);
    }
    struct waiter waiter = wait_by_default("the table entries of another node");
    dtl_status status = DTL_OK;
    for (int round = 0; round < allgather_rounds(team->node_count) && status == DTL_OK; round++) {
        mpi_call_require(allgather_send(&allgather, round));
        while (status == DTL_OK && !allgather_receive(&allgather, round))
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
    bool has_lanes = acts_for_node && allgather_claim(region_table());
    /* If another thread's commit has the lanes, peers fetch the entries as they need them. */
    struct votes lanes_taken = {{acts_for_node && !has_lanes}};
    dtl_status status = agree_on(team, OPERATION_COMMIT, 0, own, &lanes_taken);
    if (status == DTL_OK && has_lanes && !lanes_taken.values[0])
        status = allgather_entries(team, id);
    if (has_lanes)
        allgather_release(region_table());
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

static enum new_window wanted_window(const struct team *team, const struct region_memory *memory,
                                     bool is_large)
{
    if (is_large)
        return OWN_WINDOW;
    if (team->node_count == 1 || !segment_window_is_wanted(memory->segment))
        return NO_NEW_WINDOW;
    /* A shared window lasts until finalize, and a smaller team may not. */
    return team == team_world() ? SHARED_WINDOW : OWN_WINDOW;
}

/* What the system has yet to supply, where that is known or a network will soon pin it. */
static size_t demand_of(const struct team *team, const struct region_memory *memory, bool is_large)
{
    if (!probe_found_pinning() || (team->node_count == 1 && !is_large))
        return memory->untouched_bytes;
    struct span range = region_range(memory);
    return pinning_demand(&range);
}

static dtl_status check_demand(struct team *team)
{
    dtl_status own = team == team_world() ? node_budget_check() : DTL_OK;
    /* Or a slow rank would count the pages that a quick one has taken since as lost to both. */
    return probe_found_pinning() ? agree(team, OPERATION_COMMIT, own) : own;
}

/* Uses the reserved window as the terms say. Leaves it in *window only as the array's own. */
static dtl_status make_window(struct team *team, dtl_status own, const struct region_memory *memory,
                              struct terms terms, struct window **window)
{
    struct window *reserved = *window;
    dtl_status status = DTL_OK;
    if (terms.window == OWN_WINDOW) {
        struct span range = region_range(memory);
        if (own == DTL_OK && probe_found_pinning())
            own = pinning_prepare(&range);
        /* MPI_Win_create cannot time out, and a member may have given up just after it voted. */
        status = agree(team, OPERATION_COMMIT, own);
        if (status == DTL_OK)
            return window_create(team, terms.id, memory->data, memory->bytes, window);
    }
    *window = NULL;
    if (terms.window == SHARED_WINDOW && own == DTL_OK)
        return segment_window_share(
            segment_window_is_wanted(memory->segment) ? memory->segment : NULL, reserved);
    window_unreserve(reserved);
    return status;
}

dtl_status commit_array(struct team *team, dtl_status own, const struct region_memory *memory,
                        bool is_large, dtl_gptr *at)
{
    if (own == DTL_OK)
        own = mpi_call_check("a commit");
    struct window *window = own == DTL_OK ? window_reserve(team) : NULL;
    if (team == team_world())
        node_budget_announce(own == DTL_OK ? demand_of(team, memory, is_large) : 0);
    enum new_window wanted = own == DTL_OK ? wanted_window(team, memory, is_large) : NO_NEW_WINDOW;
    struct terms terms = {0};
    dtl_status status = settle_terms(team, own, wanted, window, &terms);
    if (status != DTL_OK) {
        window_unreserve(window);
        return status;
    }
    own = check_demand(team);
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

dtl_status commit_fixed_heap(void)
{
    const struct segment *heap = segment_at(0);
    dtl_status status = DTL_OK;
    if (!node_is_world() && segment_window_is_wanted(heap)) {
        struct span whole = span_of_range(heap, heap->mapping.base, heap->mapping.bytes);
        node_budget_announce(pinning_demand(&whole));
        status = agree(team_world(), OPERATION_INIT, DTL_OK);
        if (status == DTL_OK)
            status = check_demand(team_world());
        if (status == DTL_OK)
            status = segment_window_share(heap, window_reserve_extra());
    }
    dtl_gptr unused;
    return status == DTL_OK
               ? agree(team_world(), OPERATION_INIT, region_of_heap(heap->mapping.base, &unused))
               : status;
}

dtl_status commit_undo(dtl_gptr at)
{
    uint32_t id = gptr_id(at);
    struct local_region local = *region_local(id);
    dtl_status status =
        local.window || local.attachment ? mpi_call_check("freeing a large array") : DTL_OK;
    if (status == DTL_OK)
        status = flush_rank(FLUSH_EVERY_RANK);
    /* After the first agreement no member is using the array; after the second none can. */
    status = agree_on(local.team, OPERATION_FREE, gptr_generation(at), status, NULL);
    if (status != DTL_OK)
        return status;
    table_retire(region_table(), id);
    status = agree(local.team, OPERATION_FREE, DTL_OK);
    if (status != DTL_OK)
        return status;
    if (local.window)
        window_destroy(local.window);
    team_release(local.team);
    region_return_id(id);
    return DTL_OK;
}
