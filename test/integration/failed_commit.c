/*
 * A commit that one rank cannot make fails on all, and leaves each array local and intact.
 * layouts: solo mixed
 */
#include "test/support/job.h"

static void check_same_failure(dtl_status status)
{
    CHECK(status != DTL_OK);
    CHECK_EQUAL(job_max(status), status);
}

static void check_local_and_intact(dtl_array *array, size_t bytes)
{
    char byte;
    CHECK_PATTERN(dtl_data(array), bytes, dtl_rank());
    CHECK_FAILS(dtl_get(&byte, dtl_at(array, 0, 0), 1), DTL_ERR_NOT_COMMITTED, "commit");
    CHECK_OK(dtl_commit(array));
    CHECK_REMOTE(dtl_at(array, next_rank(), 0), bytes, next_rank());
    CHECK_OK(dtl_free(array));
}

static void one_rank_commits_null(int culprit, size_t bytes)
{
    dtl_array *array = patterned_local(bytes);
    check_same_failure(dtl_commit(dtl_rank() == culprit ? NULL : array));
    check_local_and_intact(array, bytes);
}

static void one_rank_commits_again(int culprit)
{
    dtl_array *committed = patterned_array(SMALL_ARRAY);
    dtl_array *fresh = patterned_local(SMALL_ARRAY);
    CHECK_FAILS(dtl_commit(committed), DTL_ERR_STATE, "commit");
    CHECK_FAILS(dtl_commit(dtl_rank() == culprit ? committed : fresh), DTL_ERR_STATE, "commit");
    CHECK_REMOTE(dtl_at(committed, next_rank(), 0), SMALL_ARRAY, next_rank());
    CHECK_OK(dtl_free(committed));
    check_local_and_intact(fresh, SMALL_ARRAY);
}

static void one_rank_cannot_allocate(int culprit)
{
    dtl_array *array = (dtl_array *)&culprit;
    size_t bytes = dtl_rank() == culprit ? GIB << 20 : LARGE_ARRAY;
    CHECK_FAILS(dtl_alloc(bytes, NULL, &array), DTL_ERR_NO_MEMORY, "dtl_alloc");
    CHECK(!array);
    CHECK_FAILS(dtl_alloc(8, NULL, dtl_rank() == culprit ? NULL : &array), DTL_ERR_INVALID, "NULL");
}

int main(void)
{
    test_start();
    int last = dtl_size() - 1;
    one_rank_commits_null(0, SMALL_ARRAY);
    one_rank_commits_null(last, LARGE_ARRAY);
    one_rank_commits_again(last);
    one_rank_cannot_allocate(last);
    return test_finish();
}
