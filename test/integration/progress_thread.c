/*
 * With DTL_PROGRESS=thread there is a thread from start to end, needed or not.
 * layouts: solo node
 * env: DTL_PROGRESS=thread
 */
#include "test/support/job.h"
#include "test/support/usage.h"

int main(void)
{
    test_start_mpi();
    size_t threads = usage_now().threads;
    CHECK_OK(dtl_init());
    CHECK_EQUAL(dtl_progress_in_force(), DTL_PROGRESS_THREAD);
    CHECK(usage_now().threads > threads);
    check_still_usable();
    return test_finish();
}
