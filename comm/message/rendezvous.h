/*
 * Large payloads between nodes. The sender offers one with a synchronous send under a tag of its
 * own, and it stays there until a dtl_recv pulls it, so unreceived payloads cost their receiver no
 * memory. The caller holds the message lock.
 */
#ifndef COMM_MESSAGE_RENDEZVOUS_H
#define COMM_MESSAGE_RENDEZVOUS_H

#include "comm/message/unexpected.h"

/* Collective. */
MUST_CHECK dtl_status rendezvous_start(void);

/* Finishes a discard that is under way. */
void rendezvous_stop(void);

/* Follows outbox_reserve and outbox_take_tag, and takes over the buffer and the tag. */
MUST_CHECK dtl_status rendezvous_offer(int rank, int tag, struct buffer *buffer, size_t bytes);

/*
 * Starts or continues the pull. Once it has `arrived`, the payload is in
 * unexpected->pull.buffer.
 */
MUST_CHECK dtl_status rendezvous_pull(struct unexpected_message *unexpected, bool *arrived);

/* Empties the unexpected queue, a step a call. MPI cannot take an offer back, so each is pulled. */
void rendezvous_discard(void);

#endif
