/*
 * Finalize copes with unreceived messages and unreturned buffers, and none outlives it.
 *
 * layouts: solo node windows nodes mixed windowless
 */
#include "test/support/messages.h"

enum { STARTS = 2, SLOW_BYTES = 4 << 20 };

/* Gives a buffer that is never returned. */
static void *leave_things_undone(int start)
{
    for (int rank = 0; rank < dtl_size(); rank++) {
        for (int i = 0; i < 20; i++) {
            send_numbered(rank, 0, TINY_BYTES, 0);
            send_numbered(rank, 0, 8192, 0);
            send_numbered(rank, 0, LARGE_BYTES, 0);
        }
    }
    void *slow;
    CHECK_OK(dtl_get_buffer(SLOW_BYTES, 0, &slow));
    CHECK_OK(dtl_send(next_rank(), 1, slow, SLOW_BYTES, 0));
    send_numbered(next_rank(), 2, LARGE_BYTES, start);

    dtl_message kept;
    CHECK_OK(dtl_recv(previous_rank(), 2, DTL_FOREVER, &kept));
    check_numbered(&kept, LARGE_BYTES, start);
    /* Between nodes this leaves a transfer half done. */
    dtl_message message;
    dtl_status status = dtl_recv(previous_rank(), 1, 0, &message);
    CHECK(status == DTL_OK || status == DTL_ERR_TIMEOUT);
    send_numbered(next_rank(), 2, LARGE_BYTES, 99);
    return kept.data;
}

int main(void)
{
    test_start_mpi();
    void *kept = NULL;
    for (int start = 0; start < STARTS; start++) {
        CHECK_OK(dtl_init());
        expect_nothing(DTL_ANY_RANK, DTL_ANY_TAG);
        CHECK_OK(dtl_wait_taken(next_rank(), 0));
        if (kept)
            CHECK_FAILS(dtl_return_buffer(kept), DTL_ERR_INVALID, "not a buffer");
        CHECK_OK(dtl_barrier());
        kept = leave_things_undone(start);
        CHECK_OK(dtl_finalize());
    }
    test_finish_mpi();
    return 0;
}
