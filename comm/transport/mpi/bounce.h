/*
 * A ring of bounce buffers for operations through MPI. MPI may read an operand until its operation
 * completes, often a round trip later; from a copy here the caller need not wait for that.
 */
#ifndef COMM_TRANSPORT_MPI_BOUNCE_H
#define COMM_TRANSPORT_MPI_BOUNCE_H

#include "comm/progress/request.h"

enum { BOUNCE_BYTES = 256 };

struct bounce_buffer {
    _Alignas(CACHE_LINE) char data[BOUNCE_BYTES];
    struct request request;
    bool busy;
};

/*
 * A buffer that holds a copy of `from`, for one operation, which must begin its `request`;
 * NULL if another thread has the ring. Waits for the oldest operation, which bounds what is in
 * flight.
 */
struct bounce_buffer *bounce_begin(const void *from, size_t bytes);
void bounce_end(void);

/* Finishes every request, so that none outlives its window. */
void bounce_finish(void);

#endif
