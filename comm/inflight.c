#include "comm/inflight.h"

#include "comm/progress.h"

dtl_status inflight_add(struct inflight *inflight, int rank, MPI_Request **request)
{
    dtl_status status = inflight->count == INFLIGHT_CAPACITY ? inflight_finish(inflight) : DTL_OK;
    if (status != DTL_OK)
        return status;
    inflight->ranks[inflight->count] = rank;
    *request = &inflight->requests[inflight->count++];
    **request = MPI_REQUEST_NULL;
    return DTL_OK;
}

/* The others must be finished even so, or MPI would go on using the caller's buffers. */
static dtl_status finish_after_failure(struct inflight *inflight, dtl_status status)
{
    for (inflight->count--; inflight->count > 0; inflight->count--) {
        struct waiter waiter = wait_uninterruptibly("an access through MPI");
        status =
            first_error(status, wait_request(&inflight->requests[inflight->count - 1], &waiter));
    }
    return status;
}

dtl_status inflight_wait(struct inflight *inflight, struct waiter *waiter)
{
    while (inflight->count > 0) {
        int last = inflight->count - 1;
        int done = 0;
        dtl_status status = CALL_MPI(MPI_Test, &inflight->requests[last], &done, MPI_STATUS_IGNORE);
        if (unlikely(status == DTL_ERR_MPI))
            return finish_after_failure(inflight, status);
        if (status == DTL_OK && !done)
            status = wait_step(waiter);
        if (status != DTL_OK)
            return status;
        if (done) {
            inflight->count--;
        } else if (waiter->start != 0) {
            /* A long transfer needs both ends to keep calling MPI. */
            progress_wake(inflight->ranks[last]);
            progress_note_demand();
        }
    }
    return DTL_OK;
}

dtl_status inflight_finish(struct inflight *inflight)
{
    if (inflight->count == 0)
        return DTL_OK;
    struct waiter waiter = wait_uninterruptibly("an access through MPI");
    return inflight_wait(inflight, &waiter);
}
