#include "comm/progress/request.h"

static struct waiter wait_for_access(void)
{
    return wait_uninterruptibly("an access through MPI");
}

static dtl_status wait_for_one(struct request *request, struct waiter *waiter)
{
    for (;;) {
        bool done = false;
        dtl_status status = request->test(request, waiter->start != 0, &done);
        if (status == DTL_OK && !done)
            status = wait_step(waiter);
        if (status != DTL_OK || done)
            return status;
    }
}

dtl_status request_finish(struct request *request)
{
    struct waiter waiter = wait_for_access();
    return wait_for_one(request, &waiter);
}

dtl_status requests_add(struct requests *requests, struct request **request)
{
    dtl_status status = requests->count == REQUESTS_CAPACITY ? requests_finish(requests) : DTL_OK;
    if (status == DTL_OK)
        *request = &requests->list[requests->count++];
    return status;
}

dtl_status requests_wait(struct requests *requests, struct waiter *waiter)
{
    dtl_status status = DTL_OK;
    for (; requests->count > 0 && status == DTL_OK; requests->count--) {
        status = wait_for_one(&requests->list[requests->count - 1], waiter);
        if (status == DTL_ERR_TIMEOUT || status == DTL_ERR_STATE)
            return status;
    }
    /* After a failure the others must still finish, or they would go on using the buffers. */
    for (; requests->count > 0; requests->count--)
        status = first_error(status, request_finish(&requests->list[requests->count - 1]));
    return status;
}

dtl_status requests_finish(struct requests *requests)
{
    if (requests->count == 0)
        return DTL_OK;
    struct waiter waiter = wait_for_access();
    return requests_wait(requests, &waiter);
}
