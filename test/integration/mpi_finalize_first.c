/*
 * MPI_Finalize may come before dtl_finalize, with windows, transfers and the progress thread live.
 * layouts: solo windows nodes windowless
 */
#include "test/support/job.h"
#include "test/support/usage.h"

#include <stdlib.h>

int main(void)
{
#ifdef MPICH_NUMVERSION /* which cannot be finalized beside a thread: see dtl_finalize */
    setenv("DTL_PROGRESS", "off", 1);
#endif
    test_start();
    dtl_array *large = patterned_array(LARGE_ARRAY);
    dtl_array *small = patterned_array(SMALL_ARRAY);
    dtl_gptr next = dtl_at(large, next_rank(), 0);
    CHECK_OK(dtl_put(next, "unflushed", sizeof "unflushed"));
    CHECK_OK(dtl_put(dtl_at(small, next_rank(), 0), "unflushed", sizeof "unflushed"));

    test_finish_mpi();

    CHECK_EQUAL(dtl_files_in_use(), 0);
    char byte;
    CHECK_FAILS(dtl_get(&byte, next, 1), DTL_ERR_STATE, "dtl_get");
    CHECK_OK(dtl_finalize());
    return 0;
}
