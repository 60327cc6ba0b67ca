#include "comm/progress/request.h"

#include "comm/progress/progress.h"

dtl_status requests_add(struct requests *requests, int rank, MPI_Request **request)
{
    dtl_status status = requests->count == REQUESTS_CAPACITY ? requests_finish(requests) : DTL_OK;
    if (status != DTL_OK)
        return status;
    requests->ranks[requests->count] = rank;
    *request = &requests->requests[requests->count++];
    **request = MPI_REQUEST_NULL;
    return DTL_OK;
}

/* The others must be finished even so, or MPI would go on using the caller's buffers. */
static dtl_status finish_after_failure(struct requests *requests, dtl_status status)
{
    for (requests->count--; requests->count > 0; requests->count--) {
        struct waiter waiter = wait_uninterruptibly("an access through MPI");
        status =
            first_error(status, wait_request(&requests->requests[requests->count - 1], &waiter));
    }
    return status;
}

dtl_status requests_wait(struct requests *requests, struct waiter *waiter)
{
    while (requests->count > 0) {
        int last = requests->count - 1;
        int done = 0;
        dtl_status status = CALL_MPI(MPI_Test, &requests->requests[last], &done, MPI_STATUS_IGNORE);
        if (unlikely(status == DTL_ERR_MPI))
            return finish_after_failure(requests, status);
        if (status == DTL_OK && !done)
            status = wait_step(waiter);
        if (status != DTL_OK)
            return status;
        if (done) {
            requests->count--;
        } else if (waiter->start != 0) {
            /* A long transfer needs both ends to keep calling MPI. */
            progress_wake(requests->ranks[last]);
            progress_note_demand();
        }
    }
    return DTL_OK;
}

dtl_status requests_finish(struct requests *requests)
{
    if (requests->count == 0)
        return DTL_OK;
    struct waiter waiter = wait_uninterruptibly("an access through MPI");
    return requests_wait(requests, &waiter);
}
