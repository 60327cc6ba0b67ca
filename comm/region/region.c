#include "comm/region/region.h"

#include "comm/base/gptr.h"
#include "comm/job/world.h"
#include "comm/node/node.h"
#include "comm/progress/progress.h"
#include "comm/region/table_link.h"
#include "comm/table/id_pool.h"
#include "comm/transport/flush.h"
#include "comm/transport/registry.h"
#include "util/hash.h"

#include "allocator/segment/address_pool.h"
#include <stdlib.h>

static struct table table;
static struct mapping local_regions; /* a struct local_region for each id */

static pthread_mutex_t id_lock = PTHREAD_MUTEX_INITIALIZER;
static struct id_pool ids[2]; /* even, odd */
/* Not reset at a stop, so that pointers from before it stay stale. */
static _Atomic uint32_t generations_given;

static pthread_mutex_t heap_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    atomic_bool published;
    struct registration registration;
    dtl_gptr start;
} heap_regions[SEGMENT_MAX];

dtl_status regions_start(void)
{
    dtl_status status = mapping_create("dtl-regions", GPTR_ID_LIMIT * sizeof(struct local_region),
                                       false, &local_regions);
    if (status != DTL_OK)
        return status;
    const struct neighbour *leader = node_neighbour_at(0);
    return table_start(&table, &table_link_through_transports, world_rank(), world_size(),
                       leader->rank, node_own()->table_block, leader->table_block);
}

void regions_stop(void)
{
    table_stop(&table);
    for (uint32_t parity = 0; parity < COUNT_OF(ids); parity++)
        for (uint32_t number = 0; number < ids[parity].end; number++)
            free(region_local(2 * number + parity)->registration); /* closing has undone it */
    mapping_destroy(&local_regions);
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        id_pool_clear(&ids[i]);
    for (size_t i = 0; i < SEGMENT_MAX; i++)
        heap_regions[i].published = false;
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

void region_forget_registration(uint32_t id)
{
    free(region_local(id)->registration);
    region_local(id)->registration = NULL;
}

void region_return_id(uint32_t id)
{
    if (region_local(id)->registration) {
        registration_undo(region_local(id)->registration);
        region_forget_registration(id);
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
        generation = (uint32_t)hash_mix((uint64_t)world_rank() + 1) + generations_given++;
    return generation;
}

static dtl_status publish_entry(const struct memory *memory, const struct team *team,
                                const struct registration *registration, uint32_t generation)
{
    unsigned flags = (registration->has_cpu_atomics ? ENTRY_CPU_ATOMICS : 0) |
                     (team->size < world_size() ? ENTRY_SUBTEAM : 0) |
                     (memory->kind == MEMORY_HEAP_SEGMENT ? ENTRY_PERMANENT : 0);
    struct entry entry = {
        .head = head_make(generation, registration->key, memory->segment->index, flags),
        .bytes = memory->bytes,
        .segment_offset = memory->segment_offset,
        .address = (uintptr_t)memory_span(memory).data,
    };
    return table_publish(&table, memory->id, &entry);
}

dtl_status region_expose(const struct memory *memory, struct team *team,
                         struct registration *registration, uint32_t generation)
{
    if (memory->bytes >= GPTR_OFFSET_LIMIT)
        return fail(DTL_ERR_UNSUPPORTED, "a region is at most 4 TiB on one rank; split it");
    dtl_status status = transports_register(memory, registration);
    if (status != DTL_OK)
        return status;
    struct registration *kept = NULL;
    if (registration->undo != UNDO_NOTHING) {
        kept = malloc(sizeof *kept);
        if (!kept)
            return fail_malloc("a registration");
        *kept = *registration;
    }
    if (memory->is_remote)
        progress_is_needed();
    *region_local(memory->id) =
        (struct local_region){.data = memory->data, .team = team, .registration = kept};
    status = publish_entry(memory, team, registration, generation);
    if (status != DTL_OK)
        region_forget_registration(memory->id);
    return status;
}

static dtl_status publish(struct memory memory, struct registration *registration, dtl_gptr *at)
{
    dtl_status status = region_take_id(FIRST_ODD_ID, &memory.id);
    if (status != DTL_OK)
        return status;
    uint32_t generation = region_new_generation();
    *registration = (struct registration){0};
    status = region_expose(&memory, team_world(), registration, generation);
    if (status == DTL_OK) {
        *at = gptr_make(world_rank(), memory.id, generation, 0);
        return DTL_OK;
    }
    registration_undo(registration);
    region_return_id(memory.id);
    return status;
}

dtl_status region_publish(struct memory memory, dtl_gptr *at)
{
    struct registration registration;
    memory.is_remote = !node_is_world();
    return publish(memory, &registration, at);
}

dtl_status region_admit_undo(uint32_t id)
{
    const struct registration *registration = region_local(id)->registration;
    return registration ? registration_admit(registration, "freeing a large array") : DTL_OK;
}

bool region_is_registered_together(uint32_t id)
{
    const struct registration *registration = region_local(id)->registration;
    return registration && registration->undo == UNDO_TOGETHER;
}

dtl_status region_withdraw(uint32_t id)
{
    struct entry entry;
    entry_load(&table.rows[id].entry, &entry);
    dtl_status status = region_admit_undo(id);
    /* This rank's own atomics may still be on their way through the network. */
    if (status == DTL_OK)
        status = flush_rank(world_rank());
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

struct memory region_heap_memory(const struct segment *segment)
{
    return (struct memory){.kind = MEMORY_HEAP_SEGMENT,
                           .data = segment->mapping.base,
                           .bytes = segment->mapping.bytes,
                           .segment = segment,
                           .is_remote = !node_is_world()};
}

/* A segment of the heap becomes a region when the first pointer into it is asked for. */
SLOW_PATH static dtl_status publish_heap_segment(const struct segment *segment)
{
    dtl_status status = DTL_OK;
    pthread_mutex_lock(&heap_lock);
    if (!heap_regions[segment->index].published) {
        status = publish(region_heap_memory(segment), &heap_regions[segment->index].registration,
                         &heap_regions[segment->index].start);
        heap_regions[segment->index].published = status == DTL_OK;
    }
    pthread_mutex_unlock(&heap_lock);
    return status;
}

/* Registering a segment for a freed block would pin too little of it for its next blocks. */
static bool is_out_of_use(const struct segment *segment, const char *data)
{
    return (size_t)(data - segment->mapping.base) >= address_pool_offered_bytes(segment);
}

dtl_status region_of_heap(const void *data, dtl_gptr *at)
{
    const struct segment *segment = segment_of(data);
    if (!segment || !segment->is_heap || (transports_pin() && is_out_of_use(segment, data)))
        return fail(DTL_ERR_INVALID,
                    "%p is not in this rank's heap; pass a block from dtl_heap_alloc, or use "
                    "dtl_at for an array and dtl_register for other memory",
                    data);
    dtl_status status =
        likely(heap_regions[segment->index].published) ? DTL_OK : publish_heap_segment(segment);
    if (status == DTL_OK && transports_pin()) { /* it may have been trimmed since */
        struct memory memory = region_heap_memory(segment);
        status = transports_renew(&memory, &heap_regions[segment->index].registration);
    }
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
