/*
 * The lock over all state of this folder. Nobody waits for a peer while holding it. A mutex would
 * cost a second locked instruction to release, and took a third of a small message's time.
 */
#ifndef COMM_MESSAGE_SPINLOCK_H
#define COMM_MESSAGE_SPINLOCK_H

#include "util/assert.h"

#include <stdatomic.h>
#include <stdbool.h>

extern INTERNAL atomic_bool messages_are_locked;

static inline bool message_try_lock(void)
{
    /* Pairs with message_unlock. */
    return !atomic_exchange_explicit(&messages_are_locked, true, memory_order_acquire);
}

void message_wait_for_lock(void);

static inline void message_lock(void)
{
    if (unlikely(!message_try_lock()))
        message_wait_for_lock();
}

/* It cannot tell which thread holds the lock. */
#define ASSERT_MESSAGES_LOCKED() ASSERT(messages_are_locked)

static inline void message_unlock(void)
{
    ASSERT_MESSAGES_LOCKED();
    atomic_store_explicit(&messages_are_locked, false, memory_order_release);
}

#endif
