/*
 * The messages that have arrived and are not yet received. Each is in four queues, one for each
 * pattern that matches it, so finding the oldest match takes one look-up however many there are.
 * The caller holds the message lock.
 */
#ifndef COMM_MESSAGE_BACKLOG_H
#define COMM_MESSAGE_BACKLOG_H

#include "comm/gate.h"
#include "comm/message/pool.h"

enum carriage {
    CARRIED_ALONG,    /* the payload came with the news of it */
    CARRIED_IN_PLACE, /* it is in a buffer on this node */
    CARRIED_APART     /* it is on another node until it is pulled */
};

struct arrival {
    int sender;
    int tag;
    size_t bytes;
    enum carriage carriage;
    union {
        const void *payload;
        struct buffer_place place;
        int payload_tag;
    };
};

/* The transfer of a payload that is carried apart. It outlives a dtl_recv that times out. */
struct pull {
    struct buffer *buffer; /* NULL until it starts */
    MPI_Request request;
    double start;
};

enum { PATTERN_COUNT = 4 };

struct letter {
    struct arrival arrival;
    uint64_t number; /* how many its sender had sent here before */
    struct pull pull;
    struct {
        struct letter *older, *newer;
    } queues[PATTERN_COUNT]; /* rings */
    unsigned char payload[];
};

/* Copies a payload that is carried along. */
MUST_CHECK dtl_status backlog_add(const struct arrival *arrival);

/* The oldest match, or NULL. Takes wildcards. */
struct letter *backlog_find(int sender, int tag);

/* Frees the letter. */
void backlog_remove(struct letter *letter);

/* Changes with every addition and removal. Needs no lock. */
unsigned backlog_version(void);

void backlog_clear(void);

#endif
