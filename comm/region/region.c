#include "comm/region/region.h"

#include "comm/base/gptr.h"
#include "comm/job/world.h"
#include "comm/node/node.h"
#include "comm/progress/progress.h"
#include "comm/region/table_link.h"
#include "comm/table/id_pool.h"
#include "comm/transport/mpi/flush.h"
#include "comm/transport/mpi/probe.h"
#include "comm/transport/mpi/segment_window.h"
#include "util/hash.h"

static struct table table;
static struct mapping local_regions; /* a struct holding for each id */

static pthread_mutex_t id_lock = PTHREAD_MUTEX_INITIALIZER;
static struct id_pool ids[2]; /* even, odd */
/* Not reset at a stop, so that pointers from before it stay stale. */
static _Atomic uint32_t generations_given;

static pthread_mutex_t heap_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    atomic_bool published;
    bool needs_attachment;
    dtl_gptr start;
} heap_regions[SEGMENT_MAX];

dtl_status regions_start(void)
{
    dtl_status status = mapping_create("dtl-holdings", GPTR_ID_LIMIT * sizeof(struct local_region),
                                       false, &local_regions);
    if (status != DTL_OK)
        return status;
    const struct neighbour *leader = &node.neighbours[0];
    return table_start(&table, &table_link_through_transports, world.rank, world.size, leader->rank,
                       node.own->table_block, leader->table_block);
}

void regions_stop(void)
{
    table_stop(&table);
    if (local_regions.base)
        mapping_destroy(&local_regions);
    local_regions = (struct mapping){0};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        id_pool_clear(&ids[i]);
    for (size_t i = 0; i < SEGMENT_MAX; i++)
        heap_regions[i].published = false;
    segment_windows_forget();
}

struct table *region_table(void)
{
    return &table;
}

struct local_region *region_local(uint32_t id)
{
    return (struct local_region *)(void *)local_regions.base + id;
}

dtl_status region_take_id(uint32_t lowest, uint32_t *id)
{
    uint32_t number;
    pthread_mutex_lock(&id_lock);
    bool found = id_pool_take(&ids[lowest % 2], lowest / 2, &number);
    pthread_mutex_unlock(&id_lock);
    if (!found)
        return fail(DTL_ERR_UNSUPPORTED,
                    "a rank can hold %d %s at a time; free some, or take small blocks from the "
                    "heap, which needs no entry for each",
                    ID_POOL_SIZE,
                    id_is_collective(lowest) ? "committed arrays"
                                             : "published arrays and registrations");
    *id = number * 2 + lowest % 2;
    return DTL_OK;
}

void region_return_id(uint32_t id)
{
    struct local_region *local = region_local(id);
    if (local->attachment) {
        window_detach(window_for_segments(), local->attachment);
        local->attachment = NULL;
    }
    pthread_mutex_lock(&id_lock);
    id_pool_return(&ids[id % 2], id / 2);
    pthread_mutex_unlock(&id_lock);
}

uint32_t region_unused_even_id(void)
{
    pthread_mutex_lock(&id_lock);
    uint32_t id = ids[0].end * 2;
    pthread_mutex_unlock(&id_lock);
    return id;
}

uint32_t region_new_generation(void)
{
    uint32_t generation = 0;
    while (generation == 0)
        generation = (uint32_t)hash_mix((uint64_t)world.rank + 1) + generations_given++;
    return generation;
}

dtl_status region_expose(const struct region_memory *memory, struct team *team,
                         struct window *window, uint32_t id, uint32_t generation, unsigned flags)
{
    if (memory->bytes >= GPTR_OFFSET_LIMIT)
        return fail(DTL_ERR_UNSUPPORTED, "a region is at most 4 TiB on one rank; split it");
    bool spans_nodes = team->node_count > 1;
    struct reach reach = {.window = window ? ENTRY_OWN_WINDOW : ENTRY_NO_WINDOW};
    if (spans_nodes && !window && window_for_segments()) {
        struct span range = region_range(memory);
        dtl_status status = segment_window_cover(&range, &reach);
        if (status != DTL_OK)
            return status;
    }
    flags |= reach.window;
    /* The processor's atomics and MPI's lose each other's updates, so a region has one kind. */
    if (!spans_nodes || reach.window == ENTRY_NO_WINDOW || !probe_trusts_atomics())
        flags |= ENTRY_CPU_ATOMICS;
    if (team->size < world.size)
        flags |= ENTRY_SUBTEAM;
    if (spans_nodes)
        progress_is_needed();

    node_share_segment(memory->segment);
    *region_local(id) = (struct local_region){
        .data = memory->data, .team = team, .window = window, .attachment = reach.attachment};
    size_t lead = window ? window_lead(memory->data) : reach.shared_number;
    struct entry entry = {
        .head = head_make(generation, lead, memory->segment->index, flags),
        .bytes = memory->bytes,
        .segment_offset = memory->segment_offset,
        .address = (uintptr_t)memory->segment->mapping.base + memory->segment_offset,
    };
    return table_publish(&table, id, &entry);
}

static dtl_status publish(const struct region_memory *memory, unsigned flags, dtl_gptr *at)
{
    uint32_t id;
    dtl_status status = region_take_id(FIRST_ODD_ID, &id);
    if (status != DTL_OK)
        return status;
    uint32_t generation = region_new_generation();
    status = region_expose(memory, team_world(), NULL, id, generation, flags);
    if (status == DTL_OK)
        *at = gptr_make(world.rank, id, generation, 0);
    else
        region_return_id(id);
    return status;
}

dtl_status region_publish(const struct region_memory *memory, dtl_gptr *at)
{
    return publish(memory, 0, at);
}

dtl_status region_withdraw(uint32_t id)
{
    struct entry entry;
    entry_load(&table.rows[id].entry, &entry);
    dtl_status status =
        region_local(id)->attachment ? mpi_call_check("freeing a large array") : DTL_OK;
    /* This rank's own atomics may still be on their way through MPI. */
    if (status == DTL_OK)
        status = flush_rank(world.rank);
    if (status != DTL_OK)
        return status;
    table_retire(&table, id);
    status = node_is_world() ? DTL_OK : table_recall(&table);
    if (status == DTL_OK)
        region_return_id(id);
    else
        entry_store(&table.rows[id].entry, &entry);
    return status;
}

/* A segment of the heap becomes a region when the first pointer into it is asked for. */
SLOW_PATH static dtl_status publish_heap_segment(const struct segment *segment)
{
    dtl_status status = DTL_OK;
    pthread_mutex_lock(&heap_lock);
    if (!heap_regions[segment->index].published) {
        struct region_memory whole = {
            .data = segment->mapping.base, .bytes = segment->mapping.bytes, .segment = segment};
        dtl_gptr *start = &heap_regions[segment->index].start;
        status = publish(&whole, ENTRY_PERMANENT, start);
        heap_regions[segment->index].needs_attachment =
            status == DTL_OK &&
            head_window(table.rows[gptr_id(*start)].entry.head) == ENTRY_DYNAMIC_WINDOW;
        heap_regions[segment->index].published = status == DTL_OK;
    }
    pthread_mutex_unlock(&heap_lock);
    return status;
}

dtl_status region_of_heap(const void *data, dtl_gptr *at)
{
    const struct segment *segment = segment_of(data);
    if (!segment || !segment->is_heap)
        return fail(DTL_ERR_INVALID,
                    "%p is not in this rank's heap; pass a block from dtl_heap_alloc, or use "
                    "dtl_at for an array and dtl_register for other memory",
                    data);
    dtl_status status =
        likely(heap_regions[segment->index].published) ? DTL_OK : publish_heap_segment(segment);
    if (status == DTL_OK && heap_regions[segment->index].needs_attachment)
        status = segment_window_reattach(segment);
    if (status != DTL_OK)
        return status;
    *at = gptr_advance(heap_regions[segment->index].start,
                       (uint64_t)((const char *)data - segment->mapping.base));
    return DTL_OK;
}

dtl_status dtl_gptr_of(const void *data, dtl_gptr *at)
{
    dtl_status status = world_check_running();
    if (status == DTL_OK)
        status = at ? region_of_heap(data, at) : fail_null("at");
    return report(__func__, status);
}
