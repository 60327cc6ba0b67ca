#include "comm/table/table.h"

#include "comm/base/gptr.h"
#include "comm/table/lanes.h"
#include "util/counters.h"
#include "util/error.h"
#include "util/hash.h"

#include <stdlib.h>

/* Few steps, because an MPI may limit attachments; small at first, because a network pins them. */
enum { FIRST_ROWS = 8192, GROWTH = 8, SECTION_ALIGNMENT = 4096 };

_Static_assert(FIRST_ROWS *GROWTH *GROWTH *GROWTH == GPTR_ID_LIMIT, "growth ends at the limit");

/* What this rank has learnt of an owner on another node. */
struct table_peer {
    _Atomic uint32_t exposed_rows;
    atomic_bool subscribed;
};

struct table_layout table_layout_for(int size)
{
    struct table_layout layout = {.epochs = CACHE_LINE};
    layout.subscribers = layout.epochs + (size_t)size * sizeof(uint64_t);
    layout.lanes = round_up(layout.subscribers + (size_t)size, CACHE_LINE);
    layout.rows = round_up(layout.lanes + lanes_bytes(size), SECTION_ALIGNMENT);
    layout.cache = layout.rows + GPTR_ID_LIMIT * sizeof(struct table_row);
    return layout;
}

size_t table_block_bytes(int size, size_t cache_slots)
{
    return table_layout_for(size).cache + cache_slots * sizeof(struct cache_slot);
}

static struct table_header *header_of(char *block)
{
    return (struct table_header *)(void *)block;
}

void table_format_block(char *block, size_t cache_slots)
{
    header_of(block)->cache_slots = cache_slots;
    header_of(block)->exposed_rows = FIRST_ROWS;
}

static size_t row_offset(const struct table *table, size_t id)
{
    return table->layout.rows + id * sizeof(struct table_row);
}

dtl_status table_start(struct table *table, const struct table_link *link, int rank, int size,
                       int leader, char *block, char *leader_block)
{
    struct table_layout layout = table_layout_for(size);
    *table = (struct table){
        .link = *link,
        .layout = layout,
        .rank = rank,
        .size = size,
        .leader = leader,
        .block = block,
        .rows = (void *)(block + layout.rows),
        .epochs = (void *)(leader_block + layout.epochs),
        .cache = {(void *)(leader_block + layout.cache), header_of(leader_block)->cache_slots},
        .peers = calloc((size_t)size, sizeof(struct table_peer)),
        .change_lock = PTHREAD_MUTEX_INITIALIZER,
        .lanes_in_use = ATOMIC_FLAG_INIT,
    };
    if (!table->peers)
        return fail_malloc("the registration table");
    return link->expose(link->context, 0, row_offset(table, FIRST_ROWS));
}

void table_stop(struct table *table)
{
    free(table->peers);
    table->peers = NULL;
}

static uint64_t checksum_of(const struct entry *entry)
{
    uint64_t sum = hash_mix(entry->head);
    sum = hash_mix(sum ^ entry->bytes);
    sum = hash_mix(sum ^ entry->segment_offset);
    return hash_mix(sum ^ entry->address);
}

static dtl_status grow_to_hold(struct table *table, uint32_t id)
{
    _Atomic uint64_t *exposed = &header_of(table->block)->exposed_rows;
    dtl_status status = DTL_OK;
    pthread_mutex_lock(&table->change_lock);
    for (size_t rows = *exposed; id >= rows && status == DTL_OK; rows *= GROWTH) {
        status = table->link.expose(table->link.context, row_offset(table, rows),
                                    rows * (GROWTH - 1) * sizeof(struct table_row));
        if (status == DTL_OK)
            *exposed = rows * GROWTH;
    }
    pthread_mutex_unlock(&table->change_lock);
    return status;
}

dtl_status table_publish(struct table *table, uint32_t id, const struct entry *entry)
{
    if (id >= header_of(table->block)->exposed_rows) {
        dtl_status status = grow_to_hold(table, id);
        if (status != DTL_OK)
            return status;
    }
    atomic_store_explicit(&table->rows[id].checksum, checksum_of(entry), memory_order_relaxed);
    entry_store(&table->rows[id].entry, entry);
    return DTL_OK;
}

void table_retire(struct table *table, uint32_t id)
{
    /* Sequentially consistent with table_recall's reads: a subscriber it misses finds this dead. */
    atomic_store(&table->rows[id].entry.head, 0);
}

static dtl_status flush_subscribers(struct table *table, const atomic_uchar *subscribers, int end)
{
    dtl_status status = DTL_OK;
    for (int leader = 0; leader < end; leader++)
        if (subscribers[leader])
            status = first_error(status, table->link.flush(table->link.context, leader));
    return status;
}

dtl_status table_recall(struct table *table)
{
    const atomic_uchar *subscribers = (void *)(table->block + table->layout.subscribers);
    size_t offset = table->layout.epochs + (size_t)table->rank * sizeof(uint64_t);
    pthread_mutex_lock(&table->change_lock);
    /* Mixed, so that a half-landed epoch does not equal one that comes later. */
    uint64_t epoch = hash_mix(++table->recalls);
    dtl_status status = DTL_OK;
    int leader = 0;
    for (; leader < table->size && status == DTL_OK; leader++) {
        if (!subscribers[leader])
            continue;
        status = table->link.put(table->link.context, leader, offset, &epoch, sizeof epoch);
        counter_add(DTL_COUNT_TABLE_PUTS, 1);
    }
    status = first_error(status, flush_subscribers(table, subscribers, leader));
    pthread_mutex_unlock(&table->change_lock);
    return status;
}

static dtl_status subscribe(struct table *table, int rank)
{
    static const unsigned char yes = 1;
    if (table->peers[rank].subscribed)
        return DTL_OK;
    table->link.listen(table->link.context);
    dtl_status status =
        table->link.put(table->link.context, rank,
                        table->layout.subscribers + (size_t)table->leader, &yes, sizeof yes);
    if (status == DTL_OK)
        status = table->link.flush(table->link.context, rank);
    if (status == DTL_OK)
        table->peers[rank].subscribed = true;
    return status;
}

/* A get outside what the owner has exposed would be a stray access, and the id may be garbage. */
static dtl_status has_row(struct table *table, int rank, uint32_t id, bool *exposed)
{
    uint64_t rows = max_size(table->peers[rank].exposed_rows, FIRST_ROWS);
    if (id >= rows) {
        dtl_status status =
            table->link.get(table->link.context, &rows, rank,
                            offsetof(struct table_header, exposed_rows), sizeof rows);
        if (status != DTL_OK)
            return status;
        /* The count is a power of two, so a get that crosses a change sees 0, 1 or 2 bits. */
        rows = rows == 0 ? FIRST_ROWS : (uint64_t)1 << (63 - __builtin_clzll(rows));
        table->peers[rank].exposed_rows = (uint32_t)rows;
    }
    *exposed = id < rows;
    return DTL_OK;
}

dtl_status table_fetch(struct table *table, int rank, uint32_t id, uint32_t generation,
                       struct entry *entry)
{
    struct {
        struct entry entry;
        uint64_t checksum;
    } row = {{0}, 0};
    _Static_assert(sizeof row == sizeof(struct table_row), "a row is read as plain words");

    counter_add(DTL_COUNT_TABLE_MISSES, 1);
    bool exposed = false;
    dtl_status status = has_row(table, rank, id, &exposed);
    if (status == DTL_OK && exposed)
        status =
            table->link.get(table->link.context, &row, rank, row_offset(table, id), sizeof row);
    /* A live entry never changes, so a torn one was being withdrawn. */
    bool found =
        head_matches(row.entry.head, generation, 0) && row.checksum == checksum_of(&row.entry);
    *entry = found ? row.entry : (struct entry){0};
    return status;
}

dtl_status table_look_up(struct table *table, int rank, uint32_t id, uint32_t generation,
                         struct entry *entry)
{
    uint64_t epoch = id_is_collective(id) ? 0 : table->epochs[rank];
    uint64_t stamp;
    if (cache_find(&table->cache, rank, id, generation, entry, &stamp) &&
        (stamp == epoch || entry->head & ENTRY_PERMANENT))
        return DTL_OK;

    dtl_status status = id_is_collective(id) ? DTL_OK : subscribe(table, rank);
    if (status == DTL_OK)
        status = table_fetch(table, rank, id, generation, entry);
    if (status == DTL_OK && entry->head != 0)
        cache_install(&table->cache, rank, id, entry, epoch);
    return status;
}
