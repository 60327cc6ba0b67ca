/*
 * A free gives the pool back its pages and its reservations, however much of the array was
 * touched.
 */
#include "test/guest/probe.h"
#include "test/support/check.h"

#include <stdbool.h>
#include <stdlib.h>

enum { PAGES = 8 };

struct counts {
    long free;
    long reserved;
};

static struct counts counts_while_all_wait(void)
{
    CHECK_OK(dtl_barrier());
    struct counts counts = {pool_count("free_hugepages"), pool_count("resv_hugepages")};
    CHECK_OK(dtl_barrier());
    return counts;
}

static void allocate_touch_and_free(long touched_pages, bool reserves)
{
    struct counts before = counts_while_all_wait();

    dtl_array *array;
    CHECK_OK(dtl_alloc_local(PAGES * HUGE_PAGE, NULL, &array));
    touch_pages(dtl_data(array), (size_t)touched_pages * HUGE_PAGE, 1);
    CHECK_OK(dtl_commit(array));

    /* An untouched page is reserved, or already taken, but none is both and none is extra. */
    struct counts during = counts_while_all_wait();
    long taken = before.free - during.free;
    CHECK(taken >= touched_pages * dtl_size());
    CHECK_EQUAL(taken + during.reserved - before.reserved,
                (reserves ? PAGES : touched_pages) * dtl_size());

    CHECK_OK(dtl_free(array));
    struct counts after = counts_while_all_wait();
    CHECK_EQUAL(after.free, before.free);
    CHECK_EQUAL(after.reserved, before.reserved);
}

int main(void)
{
    test_start();
    bool reserves = !getenv("DTL_HUGEPAGE_RESERVE");
    allocate_touch_and_free(PAGES, reserves);
    allocate_touch_and_free(0, reserves);
    allocate_touch_and_free(PAGES / 2, reserves);
    allocate_touch_and_free(PAGES, reserves);
    return test_finish();
}
