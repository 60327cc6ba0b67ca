/*
 * Transfers. A get returns with the data. A put returns when its source can be reused, and a flush
 * or a barrier completes it at the target. Transfers that overlap are unordered unless a flush or
 * a fence lies between them. A transfer's source and destination must not overlap. Local memory
 * needs no registration. A transfer that fails its checks moves no byte.
 */
#ifndef DTL_TRANSFER_H
#define DTL_TRANSFER_H

#include <dtl/gptr.h>

DTL_BEGIN_DECLS

dtl_status dtl_put(dtl_gptr to, const void *from, size_t bytes);
dtl_status dtl_get(void *to, dtl_gptr from, size_t bytes);

/* Complete every transfer and atomic that any thread of this rank issued before. */
dtl_status dtl_flush(int rank);
dtl_status dtl_flush_all(void);

/* Puts and atomics issued before it reach each target before those issued after it. */
dtl_status dtl_fence(void);

/* A transfer in flight, for one thread at a time. All zero is a finished request. */
typedef struct dtl_request {
    void *opaque;
} dtl_request;

/*
 * Start a transfer. Leave the local buffer alone until a flush, or until dtl_wait or dtl_test
 * finishes the request: it then stands where dtl_put or dtl_get would have returned. `request` may
 * be NULL; one that is not must be finished, even after a flush.
 */
dtl_status dtl_put_start(dtl_gptr to, const void *from, size_t bytes, dtl_request *request);
dtl_status dtl_get_start(void *to, dtl_gptr from, size_t bytes, dtl_request *request);

/* After DTL_ERR_TIMEOUT the request is still in flight. */
dtl_status dtl_wait(dtl_request *request, double timeout);
dtl_status dtl_test(dtl_request *request, int *finished);

typedef struct dtl_piece {
    dtl_gptr remote;
    void *local;
    size_t bytes;
} dtl_piece;

/* Any number of pieces, of any regions and ranks. */
dtl_status dtl_putv(const dtl_piece *pieces, size_t count);
dtl_status dtl_getv(const dtl_piece *pieces, size_t count);

/* One dimension of a strided transfer. Strides are in bytes and may be negative. */
typedef struct dtl_dimension {
    size_t count;
    ptrdiff_t remote_stride;
    ptrdiff_t local_stride;
} dtl_dimension;

#define DTL_MAX_DIMENSIONS 32

/*
 * Move blocks of `block_bytes`, one for each point of an N-dimensional grid inside one region.
 * dimensions[0] varies fastest. With no dimensions they move one block.
 */
dtl_status dtl_put_strided(dtl_gptr to, const void *from, size_t block_bytes,
                           const dtl_dimension *dimensions, size_t dimension_count);
dtl_status dtl_get_strided(void *to, dtl_gptr from, size_t block_bytes,
                           const dtl_dimension *dimensions, size_t dimension_count);

DTL_END_DECLS

#endif
