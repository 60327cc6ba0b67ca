/*
 * Messages. A sender fills a registered buffer from a pool and hands it over; a receiver on the
 * same node reads that very buffer. The receiver need not know the size, and returns the buffer
 * when done, or changes it and sends it on. Messages of one sender and tag arrive in order. A
 * sender that outruns its receiver is held back. A call that times out loses and duplicates
 * nothing.
 *
 * Tags are any non-negative int. A message may be empty; the largest is DTL_MAX_TRANSFER_SIZE.
 */
#ifndef DTL_MESSAGE_H
#define DTL_MESSAGE_H

#include <dtl/status.h>

#define DTL_ANY_RANK (-1)
#define DTL_ANY_TAG (-1)

DTL_BEGIN_DECLS

typedef struct dtl_message {
    void *data;
    size_t bytes;
    int rank;
    int tag;
} dtl_message;

/*
 * Aligned to 64 bytes. If the heap is full it waits for sent buffers to come back; with none to
 * wait for, it gives DTL_ERR_NO_MEMORY. Stores NULL on failure.
 */
dtl_status dtl_get_buffer(size_t bytes, double timeout, void **buffer);

/* Takes a buffer from dtl_get_buffer that was not sent, or the data of a received message. */
dtl_status dtl_return_buffer(void *buffer);

/*
 * Hands the buffer over; a failed send leaves it with the caller. `bytes` is at most the size it
 * was asked for or received with. Waits while `rank` has yet to receive 1,024 messages from this
 * rank, or 64 MiB in four or more.
 */
dtl_status dtl_send(int rank, int tag, void *buffer, size_t bytes, double timeout);

/* Sends a copy of any memory. */
dtl_status dtl_send_copy(int rank, int tag, const void *data, size_t bytes, double timeout);

/* Waits until `rank` has received every message that this rank sent it before the call. */
dtl_status dtl_wait_taken(int rank, double timeout);

/* Takes the oldest match. `rank` may be DTL_ANY_RANK and `tag` may be DTL_ANY_TAG. */
dtl_status dtl_recv(int rank, int tag, double timeout, dtl_message *message);

DTL_END_DECLS

#endif
