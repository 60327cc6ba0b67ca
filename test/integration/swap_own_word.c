/*
 * An owner's 64-bit compare-and-swap on its own word, which crashes Open MPI's default component,
 * is atomic with peers' updates. It needs no progress thread, even while the owner waits in MPI.
 *
 * layouts: node windows nodes
 * env: DTL_PROGRESS=off
 */
#include "test/support/check.h"

enum { UPDATES = 200 };

static void increment_by_swap(dtl_gptr at)
{
    uint64_t expected;
    uint64_t seen = 0;
    do {
        expected = seen;
        CHECK_OK(dtl_compare_swap(at, DTL_UINT64, &expected, &(uint64_t){expected + 1}, &seen));
    } while (seen != expected);
}

int main(void)
{
    test_start();
    uint64_t word = 0;
    dtl_gptr at = DTL_GPTR_NULL;
    if (dtl_rank() == 0)
        CHECK_OK(dtl_register(&word, sizeof word, &at));
    MPI_Bcast(&at, sizeof at, MPI_BYTE, 0, MPI_COMM_WORLD);

    /* Rank 1 goes on for twice as long, so rank 0 is in MPI_Barrier for some of it. */
    for (int i = 0; i < UPDATES * (dtl_rank() + 1); i++) {
        if (dtl_rank() == 0 || i % 4 == 0)
            increment_by_swap(at);
        else
            CHECK_OK(dtl_atomic(at, DTL_UINT64, DTL_ADD, &(uint64_t){1}, NULL));
    }
    CHECK_OK(dtl_flush_all());
    MPI_Barrier(MPI_COMM_WORLD);
    if (dtl_rank() == 0)
        CHECK_EQUAL(word, 3 * UPDATES);
    return test_finish();
}
