/*
 * Open MPI attaches only so many regions to a window, and hangs after refusing one. DTL refuses
 * first, naming the parameter to raise, and goes on working.
 * layouts: node
 */
#include "test/support/job.h"

#include <stdlib.h>

enum { WANTED = 200, BYTES = 100, SPACING = 8192 };

static char memory[WANTED][SPACING];
static dtl_gptr own[WANTED];

static int register_until_refused(void)
{
    for (int count = 0; count < WANTED; count++) {
        pattern_fill(memory[count], BYTES, count);
        dtl_status status = dtl_register(memory[count], BYTES, &own[count]);
        if (status != DTL_OK) {
            CHECK(mpi_is_open_mpi() && !getenv("OMPI_MCA_osc_rdma_max_attach"));
            CHECK_FAILS(status, DTL_ERR_NO_MEMORY, "osc_rdma_max_attach");
            return count;
        }
    }
    return WANTED;
}

int main(void)
{
    test_start();
    int count = register_until_refused();
    CHECK(count >= 32);
    CHECK_REMOTE(gptr_from_next(own[0]), BYTES, 0);
    CHECK_REMOTE(gptr_from_next(own[count - 1]), BYTES, count - 1);
    check_still_usable();

    for (int i = 0; i < count; i++)
        CHECK_OK(dtl_deregister(own[i]));
    CHECK_EQUAL(register_until_refused(), count);
    CHECK_REMOTE(gptr_from_next(own[count - 1]), BYTES, count - 1);
    return test_finish();
}
