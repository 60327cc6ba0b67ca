/* The MPI requests of a transfer whose local buffer is still busy. */
#ifndef COMM_PROGRESS_REQUEST_H
#define COMM_PROGRESS_REQUEST_H

#include "comm/progress/wait.h"

enum { REQUESTS_CAPACITY = 16 };

/* Zeroed, it is empty. */
struct requests {
    int count;
    bool outlives_call; /* the program holds it as a request, and may flush rather than wait */
    int ranks[REQUESTS_CAPACITY];
    MPI_Request requests[REQUESTS_CAPACITY];
};

/* Gives the place for one more request to `rank`, first finishing the others if it is full. */
MUST_CHECK dtl_status requests_add(struct requests *requests, int rank, MPI_Request **request);

/* After a timeout, what is left is still in flight. */
MUST_CHECK dtl_status requests_wait(struct requests *requests, struct waiter *waiter);

/* Waits however long it takes: MPI cannot take a one-sided operation back. */
MUST_CHECK dtl_status requests_finish(struct requests *requests);

#endif
