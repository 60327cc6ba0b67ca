/* The MPI requests of a transfer whose local buffer is still busy. */
#ifndef COMM_INFLIGHT_H
#define COMM_INFLIGHT_H

#include "comm/wait.h"

enum { INFLIGHT_CAPACITY = 16 };

/* Zeroed, it is empty. */
struct inflight {
    int count;
    bool outlives_call; /* the program holds it as a request, and may flush rather than wait */
    int ranks[INFLIGHT_CAPACITY];
    MPI_Request requests[INFLIGHT_CAPACITY];
};

/* Gives the place for one more request to `rank`, first finishing the others if it is full. */
MUST_CHECK dtl_status inflight_add(struct inflight *inflight, int rank, MPI_Request **request);

/* After a timeout, what is left is still in flight. */
MUST_CHECK dtl_status inflight_wait(struct inflight *inflight, struct waiter *waiter);

/* Waits however long it takes: MPI cannot take a one-sided operation back. */
MUST_CHECK dtl_status inflight_finish(struct inflight *inflight);

#endif
