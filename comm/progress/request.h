/* The operations of a transfer whose local buffer is still busy. */
#ifndef COMM_PROGRESS_REQUEST_H
#define COMM_PROGRESS_REQUEST_H

#include "comm/progress/wait.h"

struct request {
    /*
     * Its transport's. `is_late` if the waiter has stopped spinning. After any failure but
     * DTL_ERR_STATE, which refuses the thread, the request is over.
     */
    dtl_status (*test)(struct request *request, bool is_late, bool *done);
    int rank;
    _Alignas(void *) unsigned char handle[sizeof(void *)];
};

enum { REQUESTS_CAPACITY = 16 };

/* Zeroed, it is empty. */
struct requests {
    int count;
    bool outlives_call; /* the program holds it, and may flush rather than wait */
    struct request list[REQUESTS_CAPACITY];
};

/* Waits however long it takes: a network cannot take a one-sided operation back. */
MUST_CHECK dtl_status request_finish(struct request *request);

/* Gives the place for one more request, first finishing the others if the list is full. */
MUST_CHECK dtl_status requests_add(struct requests *requests, struct request **request);

/* After a timeout, what is left is still in flight. */
MUST_CHECK dtl_status requests_wait(struct requests *requests, struct waiter *waiter);

/* As request_finish. */
MUST_CHECK dtl_status requests_finish(struct requests *requests);

#endif
