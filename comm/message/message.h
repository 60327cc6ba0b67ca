/*
 * Messages, as the rest of this layer sees them.
 *
 *   send.c, receive.c, buffer.c   the public calls
 *   local, mailbox                within a node
 *   remote, payload, outbox       between nodes
 *   pool, backlog, peer           buffers, matching and credits
 *   lock, map                     what all of them use
 */
#ifndef COMM_MESSAGE_MESSAGE_H
#define COMM_MESSAGE_MESSAGE_H

#include "comm/progress/wait.h"

/* Collective. Needs no allocator yet. messages_stop undoes it, even after a failure. */
MUST_CHECK dtl_status messages_start(void);
void messages_stop(void);

/* Drops what was not received, and waits until this rank's sends are over. am_drain follows. */
MUST_CHECK dtl_status messages_quiesce(void);

/* Frees what has been sent or returned, and makes room in the mailbox. Works on any thread. */
void messages_poll(void);

/* Acts on a AM_MESSAGE. */
void messages_accept(int sender, const void *frame);

/* The rest is for this folder itself. */

/* As wait_step, but it also serves on a thread that may not call MPI. */
MUST_CHECK dtl_status message_wait_step(struct waiter *waiter);

/* DTL_ERR_TOO_LARGE above DTL_MAX_TRANSFER_SIZE. */
MUST_CHECK dtl_status message_check_size(size_t bytes);

/* As the public calls, with their arguments checked, but they report nothing. */
MUST_CHECK dtl_status buffer_get(size_t bytes, struct waiter *waiter, void **data);
dtl_status buffer_return(void *data);

#endif
