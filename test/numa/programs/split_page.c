/* A commit collapses no huge page that threads on two nodes have touched, since part would move. */
#include "test/guest/probe.h"
#include "test/support/check.h"

#define BYTES (3 * HUGE_PAGE)

int main(void)
{
    test_start();
    dtl_array *array;
    CHECK_OK(dtl_alloc_local(BYTES, &(dtl_alloc_options){.pages = DTL_PAGES_THP}, &array));
    touch_halves(dtl_data(array), BYTES, 1);
    CHECK_OK(dtl_commit(array));
    for (int node = 0; node < NODES; node++)
        CHECK_EQUAL(bytes_on_node(dtl_data(array), BYTES, node), BYTES / NODES);

    dtl_array_info info;
    CHECK_OK(dtl_query_array(array, &info));
    CHECK_EQUAL(info.huge_bytes, 2 * HUGE_PAGE);
    return test_finish();
}
