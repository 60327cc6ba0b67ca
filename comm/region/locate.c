#include "comm/region/locate.h"

#include "comm/job/world.h"
#include "comm/region/iov.h"
#include "comm/region/region.h"

#include "comm/transport/mpi/segment_window.h"
#include <dtl/atomic.h>
#include <dtl/runtime.h>

static dtl_status fail_stale(int rank)
{
    return fail(DTL_ERR_STALE,
                "the global pointer names no live region of rank %d; it was freed or deregistered, "
                "or is not one that DTL made. Take a new pointer",
                rank);
}

/* Leaves a head of 0 if the owner has no such entry. */
static dtl_status read_entry(dtl_gptr at, bool may_use_copy, struct entry *entry)
{
    const struct neighbour *owner = node.by_rank[gptr_rank(at)];
    if (!owner)
        return (may_use_copy ? table_look_up : table_fetch)(
            region_table(), gptr_rank(at), gptr_id(at), gptr_generation(at), entry);
    if (!entry_load(&owner->rows[gptr_id(at)].entry, entry) ||
        !head_matches(entry->head, gptr_generation(at), 0))
        entry->head = 0;
    return DTL_OK;
}

static dtl_status find_entry(dtl_gptr at, struct entry *entry)
{
    int rank = gptr_rank(at);
    if (world.size == 0)
        return fail_not_running();
    if (gptr_generation(at) == 0)
        return gptr_fail_spoilt(at);
    dtl_status status = world_check_rank(rank);
    if (status != DTL_OK)
        return status;

    bool is_collective = id_is_collective(gptr_id(at));
    bool may_access = !is_collective || is_member_of(at);
    if (is_collective && may_access && team_rank_of(region_local(gptr_id(at))->team, rank) < 0)
        return fail(DTL_ERR_INVALID,
                    "rank %d is not in the team that committed this array; use a member", rank);
    status = read_entry(at, may_access, entry);
    if (status != DTL_OK)
        return status;
    if (entry->head != 0 && !may_access && entry->head & ENTRY_SUBTEAM)
        return fail(DTL_ERR_INVALID, "this rank is not in the team that committed the array; "
                                     "commit it on a team that includes this rank");
    return entry->head != 0 && may_access ? DTL_OK : fail_stale(rank);
}

struct target target_attached(struct window *window, int rank, uint64_t address, size_t bytes)
{
    return (struct target){.transport = window ? &mpi_transport : &am_transport,
                           .rank = rank,
                           .bytes = bytes,
                           .window = window,
                           .window_rank = rank,
                           .displacement = address};
}

/* `run` is where the bytes are in the owner's process. NULL if they cannot be had here. */
static char *map_run(dtl_gptr at, const struct entry *entry, struct run run)
{
    struct neighbour *owner = node.by_rank[gptr_rank(at)];
    if (owner == node.own)
        return pointer_from(run.address);
    if (!owner || head_segment(entry->head) == ENTRY_NO_SEGMENT)
        return NULL;
    char *segment = node_map_segment(owner, head_segment(entry->head));
    return segment ? segment + entry->segment_offset + gptr_offset(at) : NULL;
}

static struct target route_through_mpi(dtl_gptr at, const struct entry *entry, struct run run)
{
    int rank = gptr_rank(at);
    enum entry_window kind = head_window(entry->head);
    if (kind == ENTRY_SHARED_WINDOW)
        return target_attached(segment_window_shared((unsigned)head_lead(entry->head)), rank,
                               entry->segment_offset + gptr_offset(at), run.bytes);
    if (kind == ENTRY_OWN_WINDOW) {
        struct window *window = region_local(gptr_id(at))->window;
        struct target target =
            target_attached(window, rank, head_lead(entry->head) + gptr_offset(at), run.bytes);
        target.window_rank = team_rank_of(window->team, rank);
        return target;
    }
    struct window *window = kind == ENTRY_NO_WINDOW          ? NULL
                            : entry->head & ENTRY_REGISTERED ? window_for_registrations()
                                                             : window_for_segments();
    return target_attached(window, rank, run.address, run.bytes);
}

static struct target route(dtl_gptr at, const struct entry *entry, struct run run,
                           enum purpose purpose)
{
    int rank = gptr_rank(at);
    bool cpu_atomics = entry->head & ENTRY_CPU_ATOMICS;
    char *mapped = purpose == FOR_DATA || cpu_atomics ? map_run(at, entry, run) : NULL;
    if (mapped)
        return (struct target){
            .transport = &shm_transport, .rank = rank, .bytes = run.bytes, .mapped = mapped};
    if (purpose == FOR_ATOMICS && cpu_atomics)
        return target_attached(NULL, rank, run.address, run.bytes);
    struct target target = route_through_mpi(at, entry, run);
    if (purpose == FOR_ATOMICS && windows_serialize_atomics())
        target.transport = &serialized_atomic_transport;
    return target;
}

static dtl_status find_run(dtl_gptr at, size_t bytes, struct entry *entry, struct run *run)
{
    dtl_status status = find_entry(at, entry);
    if (status != DTL_OK)
        return status;
    if (!is_in_range(gptr_offset(at), bytes, entry->bytes))
        return fail(DTL_ERR_RANGE,
                    "%zu bytes at offset %llu go past the end of rank %d's region, which has %llu; "
                    "check the offset and the size",
                    bytes, (unsigned long long)gptr_offset(at), gptr_rank(at),
                    (unsigned long long)entry->bytes);
    *run = (struct run){entry->address + gptr_offset(at), bytes};
    return entry->head & ENTRY_IN_PARTS ? iov_find(at, entry, bytes, run) : DTL_OK;
}

dtl_status locate(dtl_gptr at, size_t bytes, enum purpose purpose, struct target *target)
{
    struct entry entry;
    struct run run;
    dtl_status status = find_run(at, bytes, &entry, &run);
    if (status == DTL_OK)
        *target = route(at, &entry, run, purpose);
    return status;
}

dtl_status locate_cache_fill(dtl_gptr at, size_t bytes, enum purpose purpose,
                             struct locate_cache *cache)
{
    struct entry entry;
    struct run run;
    dtl_status status = find_run(at, bytes, &entry, &run);
    if (status != DTL_OK)
        return status;
    if (entry.head & ENTRY_IN_PARTS) {
        status = iov_find(at, &entry, entry.bytes - gptr_offset(at), &run);
    } else {
        at = gptr_region(at);
        run = (struct run){entry.address, entry.bytes};
    }
    if (status == DTL_OK)
        *cache = (struct locate_cache){at, run.address, route(at, &entry, run, purpose)};
    return status;
}

dtl_status locate_word(dtl_gptr at, size_t bytes, struct target *target)
{
    struct entry entry;
    struct run run;
    dtl_status status = find_run(at, bytes, &entry, &run);
    if (status != DTL_OK)
        return status;
    if (run.address % bytes != 0)
        return fail(
            DTL_ERR_INVALID,
            "the word at offset %llu is misaligned; an atomic on %zu bytes needs an address "
            "that is a multiple of %zu",
            (unsigned long long)gptr_offset(at), bytes, bytes);
    if (run.bytes < bytes)
        return fail(DTL_ERR_INVALID,
                    "the word at offset %llu straddles two parts of its registration, or the edge "
                    "of an earlier one that it overlaps; keep each "
                    "atomic word inside one",
                    (unsigned long long)gptr_offset(at));
    *target = route(at, &entry, run, FOR_ATOMICS);
    return DTL_OK;
}

/* Never needs MPI: memory of another node is not mapped, whatever its entry says. */
SLOW_PATH static char *map_byte(dtl_gptr at, unsigned flags)
{
    struct entry entry = {0};
    struct run run;
    if (!dtl_shares_memory(gptr_rank(at)) || find_entry(at, &entry) != DTL_OK ||
        !head_matches(entry.head, gptr_generation(at), flags))
        return NULL;
    if (gptr_rank(at) != world.rank && head_segment(entry.head) == ENTRY_NO_SEGMENT)
        return NULL;
    if (find_run(at, 1, &entry, &run) != DTL_OK)
        return NULL;
    /* Adopted memory is mapped twice, and the program knows it by its own address. */
    if (gptr_rank(at) == world.rank && !(entry.head & ENTRY_IN_PARTS))
        return (char *)region_local(gptr_id(at))->data + gptr_offset(at);
    return map_run(at, &entry, run);
}

void *dtl_direct(dtl_gptr at)
{
    char *mapped = gptr_rank(at) == world.rank ? NULL : locate_mapped(at, 1, 0);
    if (unlikely(!mapped))
        mapped = map_byte(at, 0);
    if (likely(mapped))
        node_catch_up(node.by_rank[gptr_rank(at)]);
    return mapped;
}

int dtl_cpu_atomics_safe(dtl_gptr at)
{
    return locate_mapped(at, 1, ENTRY_CPU_ATOMICS) || map_byte(at, ENTRY_CPU_ATOMICS);
}
