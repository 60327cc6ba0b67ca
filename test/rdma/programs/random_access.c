/*
 * Linked with examples/random_access.c, whose calls to allocate and free its table pass through
 * here. When the example has verified the table, it must be on huge pages, on the nodes of the
 * threads that initialised it, and pinned.
 */
#include "test/guest/probe.h"
#include "test/support/check.h"

#include <stdio.h>

dtl_status __real_dtl_alloc_local(size_t bytes, const dtl_alloc_options *options,
                                  dtl_array **array);
dtl_status __real_dtl_free(dtl_array *array);

/* VmPin also counts a few pages in libfabric's registration cache, which come and go. */
enum { CACHED_BYTES = 16 * SMALL_PAGE };

static size_t table_bytes;
static size_t pinned_before;

dtl_status __wrap_dtl_alloc_local(size_t bytes, const dtl_alloc_options *options, dtl_array **array)
{
    table_bytes = bytes;
    pinned_before = pinned_bytes();
    return __real_dtl_alloc_local(bytes, options, array);
}

/* The schedule is the example's, so each thread looks at the part that it initialised. */
static size_t bytes_near_their_thread(const char *table)
{
    size_t near = 0;
#pragma omp parallel for schedule(static) reduction(+ : near)
    for (size_t offset = 0; offset < table_bytes; offset += SMALL_PAGE)
        near += bytes_on_node(table + offset, SMALL_PAGE, own_node());
    return near;
}

static double percent_of_table(size_t bytes)
{
    return 100.0 * (double)bytes / (double)table_bytes;
}

dtl_status __wrap_dtl_free(dtl_array *array)
{
    void *table = dtl_data(array);
    struct huge_bytes pages = smaps_huge_bytes(table, table_bytes);
    size_t huge = pages.hugetlb + pages.thp;
    size_t near = bytes_near_their_thread(table);
    size_t pinned_after = pinned_bytes();
    /* Unless the threads are on different nodes, any placement on one node would pass. */
    for (int node = 0; node < NODES; node++)
        CHECK(bytes_on_node(table, table_bytes, node) > 0);
    size_t immovable = immovable_bytes(table, table_bytes);

    printf("table of rank %d: %zu MiB; %.1f%% on %s pages, %.1f%% on its thread's node, "
           "%.1f%% pinned; VmPin rose from %zu to %zu KiB\n",
           dtl_rank(), table_bytes / MIB, percent_of_table(huge), pages.hugetlb ? "hugetlb" : "thp",
           percent_of_table(near), percent_of_table(immovable), pinned_before / 1024,
           pinned_after / 1024);
    CHECK(huge >= table_bytes);
    CHECK(percent_of_table(near) >= 99);
    CHECK(pinned_after + CACHED_BYTES >= pinned_before + table_bytes);
    CHECK_EQUAL(immovable, table_bytes);
    return __real_dtl_free(array);
}
