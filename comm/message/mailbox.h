/*
 * A rank's mailbox, in the memory it shares with its node: a ring that any neighbour writes and
 * its owner reads. A message is one cache line, which names a buffer or holds a tiny payload.
 * Zeroed memory is an empty mailbox.
 */
#ifndef COMM_MESSAGE_MAILBOX_H
#define COMM_MESSAGE_MAILBOX_H

#include "comm/node/node.h"

enum {
    MAILBOX_SLOTS = 2048,
    MAILBOX_INLINE_BYTES = 40,
    LINE_PAIR = 2 * CACHE_LINE /* processors fetch lines in pairs, so writers stay this far apart */
};

/* Where a buffer is, in terms that hold for every rank of the node. */
struct buffer_place {
    uint32_t owner; /* its index among the neighbours */
    uint32_t segment;
    uint64_t offset;
};

struct envelope {
    int32_t sender;
    int32_t tag;
    uint64_t bytes;
    union {
        unsigned char payload[MAILBOX_INLINE_BYTES];
        struct buffer_place place; /* if the payload is larger */
    };
};

struct mailbox_slot {
    _Atomic uint64_t stamp; /* 1 + the number of the last message put here */
    struct envelope envelope;
};

_Static_assert(sizeof(struct mailbox_slot) == CACHE_LINE, "a message is one cache line");

/* A struct receipt that its sender reads in place. */
struct shared_receipt {
    _Alignas(CACHE_LINE) _Atomic uint64_t messages;
    _Atomic uint64_t bytes;
    _Atomic uint64_t unbroken;
};

struct mailbox {
    _Alignas(LINE_PAIR) _Atomic uint64_t tail;
    _Atomic uint64_t head_seen; /* spares senders the owner's line until the ring looks full */
    _Alignas(LINE_PAIR) _Atomic uint64_t head;
    _Alignas(LINE_PAIR) _Atomic uint64_t returned; /* a stack of the owner's buffers: see pool.c */
    _Alignas(LINE_PAIR) struct mailbox_slot slots[MAILBOX_SLOTS];
    struct shared_receipt receipts[]; /* for each neighbour, of the messages it sent here */
};

/* For the inline functions below only. */
extern INTERNAL size_t mailbox_section;

/* Reserves it, as the last section of the control block. */
void mailbox_start(void);

static inline struct mailbox *mailbox_of(const struct neighbour *neighbour)
{
    return node_section(neighbour, mailbox_section);
}

static inline struct mailbox *own_mailbox(void)
{
    return mailbox_of(node_own());
}

/* False if the ring is full. */
static inline bool mailbox_push(struct mailbox *mailbox, const struct envelope *envelope)
{
    uint64_t number = atomic_load_explicit(&mailbox->tail, memory_order_relaxed);
    do {
        /* Both loads pair with mailbox_pop, the first by way of the sender that stored it. */
        uint64_t head = atomic_load_explicit(&mailbox->head_seen, memory_order_acquire);
        if (unlikely(number >= head + MAILBOX_SLOTS)) {
            head = atomic_load_explicit(&mailbox->head, memory_order_acquire);
            if (number >= head + MAILBOX_SLOTS)
                return false;
            atomic_store_explicit(&mailbox->head_seen, head, memory_order_release);
        }
    } while (!atomic_compare_exchange_weak_explicit(&mailbox->tail, &number, number + 1,
                                                    memory_order_relaxed, memory_order_relaxed));
    struct mailbox_slot *slot = &mailbox->slots[number % MAILBOX_SLOTS];
    slot->envelope = *envelope;
    /* Pairs with mailbox_peek. */
    atomic_store_explicit(&slot->stamp, number + 1, memory_order_release);
    return true;
}

/*
 * The message with `ahead` others before it, or NULL. Any of the owner's threads may ask whether
 * there is one; only the thread that pops may read it.
 */
static inline const struct envelope *mailbox_peek(const struct mailbox *mailbox, unsigned ahead)
{
    uint64_t number = atomic_load_explicit(&mailbox->head, memory_order_relaxed) + ahead;
    const struct mailbox_slot *slot = &mailbox->slots[number % MAILBOX_SLOTS];
    /* Pairs with mailbox_push. */
    bool is_there = atomic_load_explicit(&slot->stamp, memory_order_acquire) == number + 1;
    return is_there ? &slot->envelope : NULL;
}

static inline void mailbox_pop(struct mailbox *mailbox)
{
    uint64_t head = atomic_load_explicit(&mailbox->head, memory_order_relaxed);
    /* Pairs with mailbox_push, which may then overwrite the slot. */
    atomic_store_explicit(&mailbox->head, head + 1, memory_order_release);
}

#endif
