/*
 * A put and a get of 2 GiB + 8 bytes, more than an MPI count holds, arrive intact.
 * layouts: node windows nodes windowless
 * limit: 600
 */
#include "test/support/job.h"
#include "test/support/usage.h"

#include <string.h>

#define BYTES (2 * GIB + 8)

static void put_and_get(char *local, dtl_gptr remote)
{
    pattern_fill(local, BYTES, 5);
    CHECK_OK(dtl_put(remote, local, BYTES));
    memset(local, 0, BYTES);
    CHECK_OK(dtl_flush_all());
    CHECK_OK(dtl_get(local, remote, BYTES));
    CHECK_PATTERN(local, BYTES, 5);

    dtl_request request;
    memset(local, 0, BYTES);
    CHECK_OK(dtl_get_start(local, remote, BYTES, &request));
    CHECK_OK(dtl_wait(&request, DTL_FOREVER));
    CHECK_PATTERN(local, BYTES, 5);

    pattern_fill(local, BYTES, 6);
    CHECK_OK(dtl_put_start(remote, local, BYTES, &request));
    CHECK_OK(dtl_wait(&request, DTL_FOREVER));
    memset(local, 0, BYTES);
}

int main(void)
{
    test_start();
    skip_unless_memory(4 * BYTES);
    dtl_array *array;
    CHECK_OK(dtl_alloc_local(BYTES, NULL, &array));
    CHECK_OK(dtl_touch(dtl_data(array), BYTES));
    CHECK_OK(dtl_commit(array));
    if (dtl_rank() == 0)
        put_and_get(dtl_data(array), dtl_at(array, 1, 0));
    CHECK_OK(dtl_barrier());
    if (dtl_rank() == 1)
        CHECK_PATTERN(dtl_data(array), BYTES, 6);
    return test_finish();
}
