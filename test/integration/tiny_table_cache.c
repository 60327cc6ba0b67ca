/*
 * With far more regions than a node's cache holds, entries come from their owners.
 * layouts: mixed
 * env: DTL_TABLE_ENTRIES=2
 */
#include "test/support/job.h"

enum { ARRAYS = 12 };

static size_t bytes_of(int array)
{
    return 100 + (size_t)array;
}

static void check_array(dtl_gptr at, int array, bool freed)
{
    char copy[SMALL_ARRAY];
    CHECK_FAILS(dtl_get(copy, at, bytes_of(array) + 1), freed ? DTL_ERR_STALE : DTL_ERR_RANGE, "");
    if (!freed)
        CHECK_REMOTE(at, bytes_of(array), dtl_gptr_rank(at));
}

int main(void)
{
    test_start();
    dtl_array *arrays[ARRAYS];
    dtl_gptr next[ARRAYS];
    for (int i = 0; i < ARRAYS; i++) {
        dtl_gptr own;
        arrays[i] = patterned_local(bytes_of(i));
        CHECK_OK(i % 2 ? dtl_publish(arrays[i], &own) : dtl_commit(arrays[i]));
        next[i] = gptr_from_next(dtl_at(arrays[i], dtl_rank(), 0));
    }
    for (int i = 0; i < ARRAYS; i++)
        check_array(next[i], i, false);
    CHECK(dtl_shares_memory(next_rank()) || dtl_counter_value(DTL_COUNT_TABLE_MISSES) > 0);
    CHECK_OK(dtl_barrier());

    for (int i = 0; i < ARRAYS; i += 3)
        CHECK_OK(dtl_free(arrays[i]));
    job_sync();
    for (int i = ARRAYS - 1; i >= 0; i--)
        check_array(next[i], i, i % 3 == 0);
    return test_finish();
}
