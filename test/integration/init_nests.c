/*
 * Only the first dtl_init and the last dtl_finalize do anything, and DTL can then start again.
 * layouts: solo mixed
 */
#include "test/support/job.h"
#include "test/support/usage.h"

static void inner_calls_change_nothing(void)
{
    CHECK_OK(dtl_init());
    dtl_array *array = patterned_array(SMALL_ARRAY);
    CHECK_OK(dtl_init());
    CHECK_OK(dtl_finalize());
    CHECK_EQUAL(dtl_rank(), world_rank());
    CHECK_EQUAL(dtl_size(), world_size());
    CHECK_REMOTE(dtl_at(array, next_rank(), 0), SMALL_ARRAY, next_rank());
    CHECK_OK(dtl_finalize());
    CHECK_EQUAL(dtl_size(), 0);
    CHECK_FAILS(dtl_finalize(), DTL_ERR_STATE, "dtl_init");
}

/* Gives a pointer into the run that it ends. */
static dtl_gptr finalize_releases_what_is_left(void)
{
    CHECK_OK(dtl_init());
    dtl_gptr kept = dtl_at(patterned_array(LARGE_ARRAY), next_rank(), 0);
    CHECK_REMOTE(kept, LARGE_ARRAY, next_rank());

    static char own[100];
    dtl_gptr at;
    void *block;
    CHECK_OK(dtl_register(own, sizeof own, &at));
    CHECK_OK(dtl_publish(patterned_local(LARGE_ARRAY), &at));
    CHECK_OK(dtl_heap_alloc(64, &block));
    CHECK_OK(dtl_gptr_of(block, &at));
    (void)patterned_local(SMALL_ARRAY);
    CHECK(layout_is("solo") || !dtl_shares_memory(next_rank()) || dtl_files_in_use() > 0);
    CHECK_OK(dtl_finalize());
    CHECK_EQUAL(dtl_files_in_use(), 0);
    return kept;
}

int main(void)
{
    test_start_mpi();
    inner_calls_change_nothing();
    dtl_gptr of_last_run = finalize_releases_what_is_left();

    CHECK_OK(dtl_init());
    CHECK_EQUAL(dtl_counter_value(DTL_COUNT_WINDOWS), 0);
    (void)patterned_array(LARGE_ARRAY);
    char byte;
    CHECK(dtl_get(&byte, of_last_run, 1) != DTL_OK);
    check_still_usable();
    return test_finish();
}
