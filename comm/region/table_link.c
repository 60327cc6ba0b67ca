#include "comm/region/table_link.h"

#include "comm/node/node.h"
#include "comm/progress/progress.h"
#include "comm/transport/registry.h"

static unsigned table_key;

static struct target target_in_block(int rank, size_t offset, size_t bytes)
{
    struct place place = {.rank = rank,
                          .bytes = bytes,
                          .address = node_table_address_of(rank) + offset,
                          .segment = ENTRY_NO_SEGMENT,
                          .key = table_key};
    return transports_route(&place, FOR_DATA);
}

static dtl_status put(void *unused, int rank, size_t offset, const void *from, size_t bytes)
{
    (void)unused;
    struct target to = target_in_block(rank, offset, bytes);
    return to.transport->put(&to, from, NULL);
}

/* Not flush_rank, so that the table never waits for the program's large transfers. */
static dtl_status flush(void *unused, int rank)
{
    (void)unused;
    struct target block = target_in_block(rank, 0, 0);
    return block.transport->flush_target ? block.transport->flush_target(&block) : DTL_OK;
}

static dtl_status get(void *unused, void *to, int rank, size_t offset, size_t bytes)
{
    (void)unused;
    struct target from = target_in_block(rank, offset, bytes);
    return target_get(to, &from);
}

static dtl_status expose(void *unused, size_t offset, size_t bytes)
{
    (void)unused;
    struct memory memory = {.kind = MEMORY_TABLE,
                            .data = node_own()->table_block + offset,
                            .bytes = bytes,
                            .is_remote = !node_is_world()};
    struct registration registration = {0};
    dtl_status status = transports_register(&memory, &registration);
    if (offset == 0)
        table_key = registration.key;
    return status;
}

static void listen(void *unused)
{
    (void)unused;
    if (node_own() == node_neighbour_at(0))
        progress_is_needed();
}

const struct table_link table_link_through_transports = {
    .put = put, .flush = flush, .get = get, .expose = expose, .listen = listen};
