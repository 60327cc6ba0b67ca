/* The public calls on pages and their placement. */
#include "allocator/allocator.h"
#include "allocator/array_pages.h"
#include "allocator/os/topology.h"
#include "allocator/pages/collapse.h"
#include "allocator/pages/residency.h"
#include "util/error.h"

#include <stdlib.h>
#include <string.h>

/* An empty range is valid anywhere, since an empty array has no memory. */
static dtl_status locate(const void *data, size_t bytes, struct span *range)
{
    if (!allocator_is_started())
        return fail_not_running();
    if (bytes == 0)
        return DTL_OK;
    return data ? span_locate(data, bytes, range) : fail_null("data");
}

dtl_status dtl_touch(void *data, size_t bytes)
{
    struct span range;
    dtl_status status = locate(data, bytes, &range);
    if (status == DTL_OK && bytes > 0)
        status = collapse_by_touching(&range);
    return report(__func__, status);
}

dtl_status dtl_collapse(void *data, size_t bytes)
{
    struct span range;
    dtl_status status = locate(data, bytes, &range);
    if (status == DTL_OK && bytes > 0)
        collapse_touched(&range, false);
    return report(__func__, status);
}

dtl_status dtl_query_pages(const void *data, size_t bytes, dtl_page_info *info)
{
    if (!allocator_is_started())
        return report(__func__, fail_not_running());
    return report(__func__, info ? pages_query(data, bytes, info) : fail_null("info"));
}

int dtl_numa_nodes(void)
{
    return allocator_is_started() ? (int)topology_number_limit() : 0;
}

static dtl_status query_numa(const void *data, size_t bytes, size_t *node_bytes, int nodes)
{
    struct span range;
    dtl_status status = locate(data, bytes, &range);
    if (status != DTL_OK)
        return status;
    if (!node_bytes)
        return fail_null("node_bytes");
    if (nodes < 1 || nodes < dtl_numa_nodes())
        return fail(DTL_ERR_INVALID,
                    "`nodes` is %d; pass an array of dtl_numa_nodes(), which is %d", nodes,
                    dtl_numa_nodes());

    size_t *found = calloc((size_t)nodes, sizeof *found);
    if (!found)
        return fail_malloc("the count of pages");
    if (bytes > 0)
        status = residency_by_numa(&range, found, (size_t)nodes);
    if (status == DTL_OK)
        memcpy(node_bytes, found, (size_t)nodes * sizeof *found);
    free(found);
    return status;
}

dtl_status dtl_query_numa(const void *data, size_t bytes, size_t *node_bytes, int nodes)
{
    return report(__func__, query_numa(data, bytes, node_bytes, nodes));
}
