#include "comm/region/table_link.h"

#include "comm/progress/progress.h"
#include "comm/region/locate.h"

static struct target target_in_block(int rank, size_t offset, size_t bytes)
{
    return target_attached(window_for_segments(), rank, node_table_address_of(rank) + offset,
                           bytes);
}

static dtl_status put(void *unused, int rank, size_t offset, const void *from, size_t bytes)
{
    (void)unused;
    struct target to = target_in_block(rank, offset, bytes);
    return to.transport->put(&to, from, NULL);
}

/* Only this window, so that the table never waits for the program's large transfers elsewhere. */
static dtl_status flush(void *unused, int rank)
{
    (void)unused;
    const struct window *window = window_for_segments();
    return window ? CALL_MPI(MPI_Win_flush, rank, window->handle) : DTL_OK;
}

static dtl_status get(void *unused, void *to, int rank, size_t offset, size_t bytes)
{
    (void)unused;
    struct target from = target_in_block(rank, offset, bytes);
    struct requests requests = {0};
    dtl_status status = from.transport->get(to, &from, &requests);
    return first_error(status, requests_finish(&requests));
}

static dtl_status expose(void *unused, size_t offset, size_t bytes)
{
    (void)unused;
    if (node_is_world() || !window_for_segments())
        return DTL_OK;
    return window_attach(window_for_segments(), node.own->table_block + offset, bytes);
}

static void listen(void *unused)
{
    (void)unused;
    if (node.own == &node.neighbours[0])
        progress_is_needed();
}

const struct table_link table_link_through_transports = {
    .put = put, .flush = flush, .get = get, .expose = expose, .listen = listen};
