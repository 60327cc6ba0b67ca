/*
 * dtl_touch, dtl_collapse and the queries, and what they do with bad input.
 * layouts: solo node
 */
#include "test/support/check.h"

#include <stdlib.h>
#include <string.h>

#define BYTES ((size_t)8 << 20)

static dtl_page_info pages_of(const void *data, size_t bytes)
{
    dtl_page_info info;
    CHECK_OK(dtl_query_pages(data, bytes, &info));
    return info;
}

static size_t bytes_on_all_nodes(const void *data, size_t bytes)
{
    int nodes = dtl_numa_nodes();
    size_t *node_bytes = malloc(nodes * sizeof *node_bytes);
    CHECK_OK(dtl_query_numa(data, bytes, node_bytes, nodes));
    size_t sum = 0;
    for (int node = 0; node < nodes; node++)
        sum += node_bytes[node];
    free(node_bytes);
    return sum;
}

static void touch_one_half_and_collapse_the_other(dtl_array *array)
{
    char *data = dtl_data(array);
    dtl_array_info info;
    CHECK_OK(dtl_query_array(array, &info));
    size_t huge_half = info.pages == DTL_PAGES_SMALL ? 0 : BYTES / 2;

    CHECK_OK(dtl_collapse(data, BYTES));
    CHECK_EQUAL(bytes_on_all_nodes(data, BYTES), 0);
    CHECK_EQUAL(pages_of(data, BYTES).resident_bytes, 0);

    data[1] = 1;
    CHECK_OK(dtl_touch(data, BYTES / 2));
    CHECK_EQUAL(pages_of(data, BYTES).resident_bytes, BYTES / 2);
    CHECK_EQUAL(pages_of(data, BYTES).huge_bytes, huge_half);
    CHECK_EQUAL(bytes_on_all_nodes(data + 100, BYTES - 100), BYTES / 2 - 100);

    memset(data + BYTES / 2, 2, BYTES / 2);
    CHECK_OK(dtl_collapse(data + BYTES / 2, BYTES / 2));
    CHECK_EQUAL(pages_of(data, BYTES).huge_bytes, 2 * huge_half);
    CHECK(data[1] == 1 && data[BYTES - 1] == 2);
}

static void bad_arguments_are_refused(char *data)
{
    size_t local = 7;
    CHECK_OK(dtl_touch(NULL, 0));
    CHECK_FAILS(dtl_touch(NULL, 1), DTL_ERR_INVALID, "NULL");
    CHECK_FAILS(dtl_touch(&local, sizeof local), DTL_ERR_INVALID, "not DTL's memory");
    CHECK_FAILS(dtl_collapse(data, (size_t)-1), DTL_ERR_RANGE, "past the end");
    CHECK_FAILS(dtl_query_pages(data, BYTES, NULL), DTL_ERR_INVALID, "NULL");
    CHECK_FAILS(dtl_query_numa(data, BYTES, NULL, dtl_numa_nodes()), DTL_ERR_INVALID, "NULL");
    CHECK_FAILS(dtl_query_numa(data, BYTES, &local, 0), DTL_ERR_INVALID, "dtl_numa_nodes");
    CHECK_EQUAL(local, 7);
}

int main(void)
{
    CHECK_EQUAL(dtl_numa_nodes(), 0);
    CHECK_FAILS(dtl_touch(NULL, 0), DTL_ERR_STATE, "dtl_init");
    test_start();
    for (dtl_pages pages = DTL_PAGES_THP; pages <= DTL_PAGES_SMALL; pages++) {
        dtl_array *array;
        CHECK_OK(dtl_alloc_local(BYTES, &(dtl_alloc_options){.pages = pages}, &array));
        char *data = dtl_data(array);
        touch_one_half_and_collapse_the_other(array);
        bad_arguments_are_refused(data);
        CHECK_OK(dtl_free(array));
        CHECK_FAILS(dtl_touch(data, BYTES), DTL_ERR_INVALID, "freed");
    }
    return test_finish();
}
