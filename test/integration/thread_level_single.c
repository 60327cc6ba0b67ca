/*
 * After plain MPI_Init everything works, except that a progress thread is refused.
 * layouts: node nodes
 */
#include "test/support/job.h"

#include <stdlib.h>

int main(void)
{
    int level;
    MPI_Init(NULL, NULL);
    MPI_Query_thread(&level);
    if (level != MPI_THREAD_SINGLE)
        test_skip("this MPI's MPI_Init gives more than MPI_THREAD_SINGLE");

    setenv("DTL_PROGRESS", "thread", 1);
    CHECK_FAILS(dtl_init(), DTL_ERR_UNSUPPORTED, "MPI_THREAD_MULTIPLE");
    unsetenv("DTL_PROGRESS");
    CHECK_OK(dtl_init());
    check_still_usable();
    CHECK(dtl_progress_in_force() != DTL_PROGRESS_THREAD);
    return test_finish();
}
