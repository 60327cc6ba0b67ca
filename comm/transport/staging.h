/*
 * A ring of small buffers for operations through MPI. MPI may read an operand until its operation
 * completes, often a round trip later; from a copy here the caller need not wait for that.
 */
#ifndef COMM_TRANSPORT_STAGING_H
#define COMM_TRANSPORT_STAGING_H

#include "comm/inflight.h"

enum { STAGED_BYTES = 256 };

struct staged {
    _Alignas(CACHE_LINE) char data[STAGED_BYTES];
    MPI_Request request;
    int rank;
    bool busy;
};

/*
 * A buffer that holds a copy of `from`, for one operation on `rank` with its `request`; NULL if
 * another thread has the ring. Waits for the oldest operation, which bounds what is in flight.
 */
struct staged *staging_begin(int rank, const void *from, size_t bytes);
void staging_end(void);

/* Finishes every request, so that none outlives its window. */
void staging_finish(void);

#endif
