#include "comm/message/local.h"

#include "comm/job/world.h"
#include "comm/message/peer.h"
#include "comm/message/spinlock.h"

#include <string.h>

bool local_send(int rank, int tag, struct loan loan, size_t bytes)
{
    ASSERT_MESSAGES_LOCKED();
    /* Copying a tiny payload saves the receiver a second cache miss, and the buffer its journey. */
    bool is_inline = bytes <= MAILBOX_INLINE_BYTES;
    struct envelope envelope = {.sender = world_rank(), .tag = tag, .bytes = bytes};
    if (is_inline)
        memcpy(envelope.payload, buffer_data(loan.buffer), sizeof envelope.payload);
    else
        envelope.place = loan.buffer->place;
    if (!mailbox_push(mailbox_of(node_neighbour(rank)), &envelope))
        return false;
    loan_end(loan);
    if (is_inline)
        pool_release(loan.buffer);
    return true;
}

bool local_peek(struct arrival *arrival)
{
    ASSERT_MESSAGES_LOCKED();
    const struct envelope *envelope = mailbox_peek(own_mailbox(), 0);
    if (!envelope)
        return false;
    *arrival = (struct arrival){
        .sender = envelope->sender, .tag = envelope->tag, .bytes = envelope->bytes};
    if (envelope->bytes <= MAILBOX_INLINE_BYTES) {
        arrival->protocol = PROTOCOL_EAGER;
        arrival->payload = envelope->payload;
    } else {
        arrival->protocol = PROTOCOL_SHARED;
        arrival->place = envelope->place;
    }
    return true;
}

void local_drain(void)
{
    struct arrival arrival;
    while (local_peek(&arrival) && unexpected_add(&arrival) == DTL_OK)
        mailbox_pop(own_mailbox());
}

static struct shared_receipt *receipt_between(int sender, int receiver)
{
    return &mailbox_of(node_neighbour(receiver))->receipts[node_index_of(node_neighbour(sender))];
}

void local_write_receipt(int rank)
{
    struct shared_receipt *shared = receipt_between(rank, world_rank());
    const struct receipt *taken = &peers[rank].taken;
    /* A reader that sees old and new figures mixed only waits a little longer. */
    atomic_store_explicit(&shared->messages, taken->messages, memory_order_relaxed);
    atomic_store_explicit(&shared->bytes, taken->bytes, memory_order_relaxed);
    /* Pairs with local_read_receipt: dtl_wait_taken follows what the receiver did before. */
    atomic_store_explicit(&shared->unbroken, taken->unbroken, memory_order_release);
}

void local_read_receipt(int rank)
{
    const struct shared_receipt *shared = receipt_between(world_rank(), rank);
    struct receipt *confirmed = &peers[rank].confirmed;
    confirmed->unbroken = atomic_load_explicit(&shared->unbroken, memory_order_acquire);
    confirmed->messages = atomic_load_explicit(&shared->messages, memory_order_relaxed);
    confirmed->bytes = atomic_load_explicit(&shared->bytes, memory_order_relaxed);
}
