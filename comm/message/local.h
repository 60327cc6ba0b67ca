/* Messages within a node: loads and stores, and no MPI. The caller holds the message lock. */
#ifndef COMM_MESSAGE_LOCAL_H
#define COMM_MESSAGE_LOCAL_H

#include "comm/message/unexpected.h"

/* Ends the loan, unless the mailbox is full: then it gives false. */
bool local_send(int rank, int tag, struct loan loan, size_t bytes);

/* The next message in the mailbox, if any. It is good until mailbox_pop. */
bool local_peek(struct arrival *arrival);

/* Moves what is in the mailbox to the unexpected queue. What there is no memory for stays. */
void local_drain(void);

/* Shows `rank` what has been taken of its messages. */
void local_write_receipt(int rank);

/* Learns what `rank` has taken of this rank's. */
void local_read_receipt(int rank);

#endif
