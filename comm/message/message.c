#include "comm/message/message.h"

#include "comm/message/local.h"
#include "comm/message/outbox.h"
#include "comm/message/peer.h"
#include "comm/message/remote.h"
#include "comm/message/rendezvous.h"
#include "comm/message/spinlock.h"

#include <stdlib.h>

struct peer *peers;

static atomic_bool is_running;
static atomic_bool is_closing;

dtl_status messages_start(void)
{
    dtl_status status = node_is_world() ? DTL_OK : rendezvous_start();
    if (status != DTL_OK)
        return status;
    peers = calloc((size_t)world.size, sizeof *peers);
    if (!peers)
        return fail_malloc("the list of ranks");
    is_running = true;
    return DTL_OK;
}

dtl_status messages_quiesce(void)
{
    if (node_is_world())
        return DTL_OK;
    message_lock();
    if (!is_closing)
        remote_say_farewell();
    is_closing = true;
    message_unlock();

    struct waiter waiter = wait_by_default("the other ranks to reach dtl_finalize");
    dtl_status status = DTL_OK;
    while (status == DTL_OK && !outbox_is_empty())
        status = wait_step(&waiter);
    return status;
}

void messages_stop(void)
{
    is_running = false;
    is_closing = false;
    rendezvous_stop();
    outbox_stop();
    unexpected_clear();
    pool_stop();
    free(peers);
    peers = NULL;
}

/* Until then messages are left in the mailbox, from which dtl_recv takes them fastest. */
static bool is_mailbox_crowded(void)
{
    return mailbox_peek(own_mailbox(), 0) && mailbox_peek(own_mailbox(), MAILBOX_SLOTS / 2);
}

static bool has_work(void)
{
    return !outbox_is_empty() || is_closing || is_mailbox_crowded() ||
           atomic_load_explicit(&own_mailbox()->returned, memory_order_relaxed) != 0;
}

void messages_poll(void)
{
    if (!is_running || !has_work() || !message_try_lock())
        return;
    pool_collect();
    if (is_mailbox_crowded())
        local_drain();
    if (mpi_call_is_allowed()) {
        outbox_poll();
        if (is_closing)
            rendezvous_discard();
    }
    message_unlock();
}

void messages_accept(int sender, const void *frame)
{
    message_lock();
    /* dtl_recv prefers the backlog, so other nodes could otherwise starve this one's senders. */
    local_drain();
    remote_accept(sender, frame);
    message_unlock();
}

dtl_status message_wait_step(struct waiter *waiter)
{
    if (waiter->start != 0 && !mpi_call_is_allowed())
        messages_poll();
    return wait_step(waiter);
}
