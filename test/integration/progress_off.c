/*
 * With DTL_PROGRESS=off there is no thread, and a target that polls dtl_progress serves its peers.
 * layouts: nodes windowless
 * env: DTL_PROGRESS=off
 */
#include "test/support/job.h"
#include "test/support/usage.h"

#include <sched.h>
#include <stdatomic.h>

int main(void)
{
    test_start_mpi();
    size_t threads = usage_now().threads;
    CHECK_OK(dtl_init());
    dtl_array *array = patterned_array(LARGE_ARRAY);
    CHECK_EQUAL(dtl_progress_in_force(),
                dtl_shares_memory(next_rank()) ? DTL_PROGRESS_NOT_NEEDED : DTL_PROGRESS_CALLS);
    CHECK_EQUAL(usage_now().threads, threads);

    if (dtl_rank() == 0) {
        CHECK_REMOTE(dtl_at(array, 1, 0), LARGE_ARRAY, 1);
        CHECK_OK(dtl_put(dtl_at(array, 1, 0), "", 1));
        CHECK_OK(dtl_flush(1));
    } else {
        for (const _Atomic char *flag = dtl_data(array); *flag != 0; sched_yield())
            CHECK_OK(dtl_progress());
    }
    return test_finish();
}
