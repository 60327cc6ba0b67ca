/*
 * Accesses complete while their target spins on a plain flag and calls neither DTL nor MPI.
 * Without progress this test hangs.
 * layouts: node windows nodes windowless
 */
#include "test/support/region.h"

#include <sched.h>
#include <stdatomic.h>

enum { BYTES = 300000 };

static void access_then_release(dtl_gptr region)
{
    CHECK_REMOTE(region, BYTES, 1);
    uint64_t old;
    CHECK_OK(dtl_atomic(dtl_gptr_add(region, 8), DTL_UINT64, DTL_ADD, &(uint64_t){1}, &old));
    CHECK_OK(dtl_put(region, "", 1));
    CHECK_OK(dtl_flush(1));
}

/* No byte of a pattern is zero. */
static void compute_until_released(const _Atomic char *flag)
{
    while (*flag != 0)
        sched_yield();
}

int main(void)
{
    test_start();
    int level;
    MPI_Query_thread(&level);
    if (level != MPI_THREAD_MULTIPLE)
        test_skip("this layout has no MPI_THREAD_MULTIPLE");

    bool through_mpi = !dtl_shares_memory(next_rank());
    for (enum region_kind kind = 0; kind < REGION_KINDS; kind++) {
        struct test_region region = test_region_open(kind, BYTES);
        if (through_mpi || kind <= REGION_REGISTERED)
            CHECK_EQUAL(dtl_progress_in_force(), through_mpi || kind == REGION_REGISTERED
                                                     ? DTL_PROGRESS_THREAD
                                                     : DTL_PROGRESS_NOT_NEEDED);
        if (dtl_rank() == 0)
            access_then_release(region.next);
        else
            compute_until_released(region.data);
        test_region_close(&region);
    }
    return test_finish();
}
