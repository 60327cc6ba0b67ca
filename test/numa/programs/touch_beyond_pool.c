/*
 * For two ranks and a pool of unreserved pages that is too small. dtl_touch gives the owner an
 * error, and then its peer dies of a put.
 */
#include "test/guest/probe.h"
#include "test/support/check.h"

#define BYTES (16 * HUGE_PAGE)

int main(void)
{
    test_start();
    dtl_array *array;
    CHECK_OK(dtl_alloc(BYTES, NULL, &array));
    if (dtl_rank() == 0)
        CHECK_FAILS(dtl_touch(dtl_data(array), BYTES), DTL_ERR_NO_MEMORY, "vm.nr_hugepages");
    CHECK_OK(dtl_barrier());
    if (dtl_rank() == 1)
        CHECK_OK(dtl_put(dtl_at(array, 0, BYTES - 1), "", 1));
    CHECK_OK(dtl_barrier());
    return test_finish();
}
