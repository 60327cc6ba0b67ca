/*
 * Usage: fill array|heap MEBIBYTES [kill]
 *
 * Allocates, touches every page and says what the kernel gave. If the memory is refused, it checks
 * that the library still works and exits with status 3. With `kill`, the last rank gets SIGKILL
 * while every rank holds its memory.
 */
#include "test/guest/probe.h"
#include "test/support/check.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REFUSED = 3 };

static void describe(const void *data, size_t bytes)
{
    dtl_page_info info;
    CHECK_OK(dtl_query_pages(data, bytes, &info));
    CHECK_EQUAL(info.resident_bytes, bytes);
    size_t hugetlb = smaps_huge_bytes(data, bytes).hugetlb;
    const char *kind = hugetlb > 0 ? "hugetlb" : info.huge_bytes > 0 ? "thp" : "small";
    printf("filled: %s pages of %zu KiB, %zu MiB on node 0, %zu MiB on node 1\n", kind,
           info.page_size / 1024, bytes_on_node(data, bytes, 0) / MIB,
           bytes_on_node(data, bytes, 1) / MIB);
    fflush(stdout);
}

static dtl_status fill_array(size_t bytes)
{
    dtl_array *array;
    dtl_status status = dtl_alloc_local(bytes, NULL, &array);
    if (status != DTL_OK)
        return status;
    touch_pages(dtl_data(array), bytes, 1);
    CHECK_OK(dtl_commit(array));
    describe(dtl_data(array), bytes);
    return DTL_OK;
}

static dtl_status fill_heap_block(size_t bytes)
{
    void *block;
    dtl_status status = dtl_heap_alloc_aligned(bytes, SMALL_PAGE, &block);
    if (status != DTL_OK)
        return status;
    touch_pages(block, bytes, 1);
    CHECK_OK(dtl_collapse(block, bytes));
    describe(block, bytes);
    return DTL_OK;
}

static int finish_after_refusal(dtl_status status)
{
    CHECK_EQUAL(status, DTL_ERR_NO_MEMORY);
    dtl_array *array;
    CHECK_OK(dtl_alloc(MIB, &(dtl_alloc_options){.pages = DTL_PAGES_SMALL}, &array));
    touch_pages(dtl_data(array), MIB, 1);
    CHECK_EQUAL(test_finish(), 0);
    return REFUSED;
}

int main(int argc, char **argv)
{
    test_start();
    CHECK(argc >= 3);
    size_t bytes = strtoul(argv[2], NULL, 10) * MIB;
    dtl_status status = strcmp(argv[1], "heap") == 0 ? fill_heap_block(bytes) : fill_array(bytes);
    if (status != DTL_OK)
        return finish_after_refusal(status);

    CHECK_OK(dtl_barrier());
    if (argc > 3 && dtl_rank() == dtl_size() - 1)
        raise(SIGKILL);
    CHECK_OK(dtl_barrier());
    return test_finish();
}
