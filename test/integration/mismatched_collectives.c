/*
 * Ranks that enter different collectives all get DTL_ERR_MISMATCH, and nothing has changed.
 * layouts: node mixed
 */
#include "test/support/job.h"

enum call { COMMIT, FREE_SMALL, FREE_LARGE, BARRIER, FINALIZE, CALLS };

static dtl_array *local;
static dtl_array *small;
static dtl_array *large;

static dtl_status make(enum call call)
{
    switch (call) {
    case COMMIT:
        return dtl_commit(local);
    case FREE_SMALL:
        return dtl_free(small);
    case FREE_LARGE:
        return dtl_free(large);
    case BARRIER:
        return dtl_barrier();
    default:
        return dtl_finalize();
    }
}

int main(void)
{
    test_start();
    local = patterned_local(LARGE_ARRAY);
    small = patterned_array(SMALL_ARRAY);
    large = patterned_array(LARGE_ARRAY);

    int odd_one = 0;
    for (enum call usual = 0; usual < CALLS; usual++) {
        for (enum call odd = usual + 1; odd < CALLS; odd++) {
            odd_one = (odd_one + 1) % dtl_size();
            CHECK_FAILS(make(dtl_rank() == odd_one ? odd : usual), DTL_ERR_MISMATCH, "");
        }
    }

    CHECK_OK(dtl_commit(local));
    CHECK_REMOTE(dtl_at(local, next_rank(), 0), LARGE_ARRAY, next_rank());
    CHECK_REMOTE(dtl_at(small, next_rank(), 0), SMALL_ARRAY, next_rank());
    CHECK_REMOTE(dtl_at(large, next_rank(), 0), LARGE_ARRAY, next_rank());
    CHECK_OK(dtl_free(small));
    CHECK_OK(dtl_free(large));
    return test_finish();
}
