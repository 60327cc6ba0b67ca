#include "allocator/residency.h"

#include "allocator/topology.h"
#include "util/error.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22 /* Linux 5.14 */
#endif

enum { PAGES_A_CALL = 512 };

static void visit_run(const struct span *range, char *start, char *end, resident_visitor *visit,
                      void *context)
{
    if (segment_file(range->segment) >= 0)
        madvise(start, (size_t)(end - start), MADV_POPULATE_READ);
    if (start < range->data)
        start = range->data;
    if (end > range->data + range->bytes)
        end = range->data + range->bytes;
    visit(context, start, (size_t)(end - start));
}

dtl_status residency_visit(const struct span *range, resident_visitor *visit, void *context)
{
    size_t page = small_page_size();
    char *at = range->data - (uintptr_t)range->data % page;
    size_t left = round_up((size_t)(range->data - at) + range->bytes, page) / page;
    while (left > 0) {
        unsigned char resident[PAGES_A_CALL];
        size_t count = min_size(left, PAGES_A_CALL);
        if (mincore(at, count * page, resident) != 0)
            return fail(DTL_ERR_SYSTEM, "mincore failed (%m); in a container, allow that call");
        for (size_t first = 0; first < count; first++) {
            size_t end = first;
            while (end < count && (resident[end] & 1))
                end++;
            if (end > first)
                visit_run(range, at + first * page, at + end * page, visit, context);
            first = end;
        }
        at += count * page;
        left -= count;
    }
    return DTL_OK;
}

struct census {
    size_t *node_bytes;
    size_t nodes;
    int first_node; /* negative until a page is seen */
    bool mixed;
    int error;
};

static void record(struct census *census, int node, size_t bytes)
{
    if (node < 0)
        return;
    if ((size_t)node < census->nodes)
        census->node_bytes[node] += bytes;
    if (census->first_node < 0)
        census->first_node = node;
    census->mixed |= node != census->first_node;
}

/* hwloc gives only the set of nodes under a range, not how much is on each. */
static void count_run(void *context, char *start, size_t bytes)
{
    struct census *census = context;
    if (topology_number_limit() == 1) {
        record(census, 0, bytes);
        return;
    }
    size_t page = small_page_size();
    void *pages[PAGES_A_CALL];
    size_t lengths[PAGES_A_CALL];
    int nodes[PAGES_A_CALL];
    size_t count = 0;
    for (; bytes > 0; count++) {
        pages[count] = start;
        lengths[count] = min_size(bytes, page - (uintptr_t)start % page);
        start += lengths[count];
        bytes -= lengths[count];
    }
    if (syscall(SYS_move_pages, 0, count, pages, NULL, nodes, 0) != 0) {
        census->error = errno;
        return;
    }
    for (size_t i = 0; i < count; i++)
        record(census, nodes[i], lengths[i]);
}

static dtl_status take_census(const struct span *range, struct census *census)
{
    dtl_status status = residency_visit(range, count_run, census);
    if (status != DTL_OK || census->error == 0)
        return status;
    errno = census->error;
    return fail(DTL_ERR_SYSTEM, "move_pages cannot say where pages are (%m); in a container, "
                                "allow that call");
}

dtl_status residency_by_node(const struct span *range, size_t *node_bytes, size_t nodes)
{
    struct census census = {.nodes = nodes, .first_node = -1};
    census.node_bytes = node_bytes;
    return take_census(range, &census);
}

bool residency_is_mixed(const struct span *range)
{
    struct census census = {.first_node = -1};
    return take_census(range, &census) == DTL_OK && census.mixed;
}
